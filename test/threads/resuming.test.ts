// For seeded random graphs, a thread that stops anywhere and goes on from its store ends as an unbroken run does.
import { assert, it } from "@effect/vitest"
import { Context, Effect, Layer, Random, Schema } from "effect"
import { Command, END, Send, START, State, StateGraph, Task } from "effect-stategraph"
import { TestGraph } from "effect-stategraph/testing"
import { open, withStore } from "./fixtures.ts"

class Ledger extends Context.Service()("Ledger") {}

const state = State.make({
  log: State.append(Schema.String),
  sum: State.reduce(Schema.Int, { initial: 0, combine: (a, b) => a + b })
})

const randomGraph = (pick, prefix = "", depth = 2) => {
  const names = Array.from({ length: 2 + pick(3) }, (_, index) => `${prefix}n${index}`)
  let builder = StateGraph.make(state).widen()
  for (const [index, name] of names.entries()) {
    const later = names[index + 1 + pick(names.length - index)] ?? END
    const write = (seen, extra = "") => ({ log: [`${name}@${seen.sum}${extra}`], sum: 1 })
    const bodies = [
      (seen) => Effect.succeed(write(seen)),
      (seen) => Effect.map(Task.ask(name, Schema.String), (answer) => write(seen, answer)),
      (seen) =>
        Effect.as(
          Task.once("effect", Schema.Int, () => Ledger.useSync((ledger) => ledger.push(name))),
          write(seen)
        ),
      (seen) => Effect.succeed(Command.make({ update: write(seen), goto: later }))
    ]
    const options = { defer: pick(6) === 0, ends: [later] }
    builder =
      depth > 0 && pick(5) === 0
        ? builder.addSubgraph(name, randomGraph(pick, `${name}.`, depth - 1), options)
        : builder.addNode(name, bodies[pick(4)], options)
    const [from, other] = [names[pick(index + 1) - 1] ?? START, names[pick(index + 1) - 1]]
    const ways = [
      () => builder.addEdge(from, name),
      () =>
        other && from !== START
          ? builder.addEdge([from, other], name, { allowIncomplete: true })
          : builder.addEdge(from, name),
      () =>
        builder.addConditionalEdges(from, ({ sum }) => [0, 1].map((n) => Send.make(name, { log: [], sum: sum + n })), [
          name
        ])
    ]
    builder = ways[pick(3)]()
  }
  if (depth === 2)
    builder = builder.addConditionalEdges(names[0], ({ sum }) => (sum < 3 ? names[0] : END), [names[0], END])
  return builder.compile({ recursionLimit: 12, pauseBefore: names.filter(() => pick(8) === 0) })
}

const finish = Effect.fnUntraced(function* (first, next) {
  let outcome = yield* first
  while (outcome._tag !== "Done")
    outcome = yield* next(
      outcome,
      Object.fromEntries((outcome.questions ?? []).map(({ id, question }) => [id, question]))
    )
  return outcome.output
})

for (let seed = 1; seed <= 40; seed++) {
  it.effect(
    `seed ${seed}`,
    withStore(function* () {
      const source = yield* Random.withSeed(
        Random.Random.useSync((random) => random),
        seed
      )
      const graph = randomGraph((below) => Math.floor(source.nextDoubleUnsafe() * below))
      const layer = Layer.sync(Ledger, () => [])
      const unbroken = yield* Effect.provide(
        finish(graph.run({}), ({ checkpoint }, answers) => graph.run(checkpoint, { answers })),
        layer
      )

      const turn = (use) => Effect.scoped(Effect.provide(Effect.flatMap(open(graph), use), layer))
      const one = { maxSupersteps: 1 }
      const stepwise = finish(
        turn((threads) => threads.start("t", {}, one)),
        (_, answers) =>
          turn((threads) =>
            Object.keys(answers).length > 0 ? threads.answer("t", answers, one) : threads.continue("t", one)
          )
      )
      assert.deepEqual(yield* stepwise, unbroken)

      const sideEffects = Ledger.useSync((ledger) => ledger.toSorted())
      const answer = ({ kind, question }) => (kind === "ask" ? question : assert.fail("no outcome should be unknown"))
      assert.isAbove(yield* TestGraph.checkResume(graph, {}, { layer, sideEffects, answer }), 1)
    })
  )
}
