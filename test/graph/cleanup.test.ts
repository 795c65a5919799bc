import { expect, it } from "@effect/vitest"
import { Cause, Effect, Exit, Schema } from "effect"
import { Task } from "effect-stategraph"
import { say, single } from "./fixtures.ts"

it.effect("a finalizer that dies while its node pauses ends the run with that defect", () =>
  Effect.gen(function* () {
    const graph = single(() => Effect.ensuring(Task.ask("Go on?", Schema.Boolean), Effect.die("leak")))
    expect(Exit.findDefect(yield* Effect.exit(graph.run({})))).toMatchObject({ success: "leak" })
  })
)

it.effect("`recover` does not hide a defect that comes with the node's error", () =>
  Effect.gen(function* () {
    const both = Cause.combine(Cause.fail("declined"), Cause.die("leak"))
    const graph = single(() => Effect.failCause(both), { recover: say("fine") })
    expect(Exit.findDefect(yield* Effect.exit(graph.run({})))).toMatchObject({ success: "leak" })
  })
)
