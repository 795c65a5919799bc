import { assert, it } from "@effect/vitest"
import { Effect } from "effect"
import { Agent } from "effect-stategraph"
import { Boom, call, calls, question, scenario, toolkit } from "./fixtures.ts"

it.live("a tool call that fails lets the calls that are running finish", () =>
  scenario(
    [calls(call("refund", 1), call("look", 2))],
    function* (ran) {
      assert.instanceOf(yield* Effect.flip(Agent.make({ toolkit }).invoke(question)), Boom)
      assert.deepEqual(ran, ["refund 1", "look 2", "refunded"])
    },
    {
      refund: (_, ran) =>
        Effect.delay(
          Effect.sync(() => ran.push("refunded")),
          200
        ),
      look: () => Effect.fail(new Boom())
    }
  )
)
