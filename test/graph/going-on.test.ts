import { expect, it } from "@effect/vitest"
import { Cause, Effect, Exit, Option, Scheduler, Schema } from "effect"
import { Checkpoint, END, Send, START, Task } from "effect-stategraph"
import { answer, Boom, make } from "./fixtures.ts"

const seeded = (seed) => (below) => (seed = (seed * 48_271) % 2_147_483_647) % below

/** A random graph with loops, joins, Sends and subgraphs. Every node and router passes through `hazard`. */
const generate = (pick, hazard, paid, depth = 0) => {
  const names = ["a", "b", "c", "d"]
  const work =
    (name) =>
    ({ n }) =>
      Effect.gen(function* () {
        yield* hazard
        yield* Task.once("pay", Schema.Int, (key) => Effect.sync(() => paid.add(key).size), { repeatable: true })
        yield* hazard
        return { log: [`${name}@${n}`], n: 1 }
      })
  let builder = make()
  for (const [index, name] of names.entries()) {
    const options = { defer: pick(6) === 0 }
    builder =
      depth < 2 && pick(6) === 0
        ? builder.addSubgraph(name, generate(pick, hazard, paid, depth + 1), options)
        : builder.addNode(name, work(name), options)
    builder = builder.addEdge([START, ...names][pick(index + 1)], name)
  }
  return builder
    .addNode("w", work("w"))
    .addEdge(["a", "c"], "w", { allowIncomplete: true })
    .addConditionalEdges(names[pick(4)], ({ n }) =>
      Effect.as(hazard, n < 6 ? ["a", Send.make("w", { n, log: [] }), Send.make("w", { n: -1, log: [] })] : END)
    )
    .compile()
}

it.live("gives the unbroken result, however and wherever a run is stopped", () =>
  Effect.gen(function* () {
    const stops = new Set()
    for (let seed = 1; seed <= 60; seed++) {
      const unbroken = new Set()
      const expected = yield* generate(seeded(seed * 7919), Effect.void, unbroken).invoke({})
      const pick = seeded(seed * 104_729)
      let controller
      let faults = 12
      const hazards = [
        Effect.fail(new Boom()),
        Effect.die("crash"),
        Task.ask("Go?", Schema.Null),
        Effect.sync(() => controller.abort()),
        Effect.suspend(() => (controller.abort(), Effect.never))
      ]
      const hazard = Effect.andThen(
        Effect.suspend(() => (pick(2) === 0 ? Effect.yieldNow : Effect.void)),
        () => (pick(6) === 0 && faults-- > 0 ? hazards[pick(hazards.length)] : Effect.void)
      )
      const paid = new Set()
      const graph = generate(seeded(seed * 7919), hazard, paid)
      let outcome
      for (let from = {}; outcome?._tag !== "Done";) {
        controller = new AbortController()
        const exit = yield* Effect.exit(
          graph
            .run(from, {
              signal: controller.signal,
              maxSupersteps: 1 + pick(3),
              recursionLimit: 1 + pick(5),
              concurrency: [undefined, 1, 2][pick(3)],
              ...(from.questions && answer(from, null))
            })
            .pipe(Effect.provideService(Scheduler.MaxOpsBeforeYield, seed % 2 === 0 ? 2048 : 5 + pick(40)))
        )
        outcome = Exit.isSuccess(exit) ? exit.value : Cause.squash(exit.cause)
        from = Exit.isSuccess(exit) ? outcome.checkpoint : Option.getOrThrow(Checkpoint.fromCause(exit.cause))
        stops.add(outcome._tag ?? outcome)
      }
      expect([outcome.output, paid.size], `seed ${seed}`).toEqual([expected, unbroken.size])
    }
    expect(stops).toEqual(
      new Set(["Done", "Paused", "Suspended", "Boom", "crash", "RunAbortedError", "GraphRecursionError"])
    )
  })
)
