/** The graph that drills interrupt: a loop over parallel Sends and a subgraph, with side effects in a ledger. */
import { Effect, Schema } from "effect"
import { END, Send, START, State, StateGraph, Task, Thread } from "effect-stategraph"
import assert from "node:assert/strict"
import * as Ledger from "./ledger.ts"

const rounds = [0, 1, 2]
const items = [0, 1, 2]

/** Every side effect of a run, in the order in which their receipts reach the state. */
export const effects = rounds.flatMap((round) => [
  ...items.map((item) => `charge ${round}.${item}`),
  `pack ${round}`,
  `ship ${round}`
])

export const limits = { recursionLimit: 100 }

/** `at` is told of each moment inside a node, so that a drill can strike there. */
export const makeThreads = (ledger: string, at: (moment: string) => Effect.Effect<void> = () => Effect.void) => {
  const act = Effect.fnUntraced(function* (order: string, name: string) {
    const { node, path, step } = yield* Task.Task
    if (path.length === 0) Ledger.append(ledger, { kind: "ran", order, step })
    yield* at(`${node}: before once`)
    const receipt = yield* Task.once("act", Schema.String, (key) =>
      Effect.gen(function* () {
        yield* at(`${node}: before the effect`)
        const receipt = `${name} #${crypto.randomUUID()}`
        Ledger.append(ledger, { kind: "effect", order, name, key, receipt })
        yield* at(`${node}: after the effect`)
        return receipt
      })
    )
    yield* at(`${node}: after once`)
    return { receipts: [receipt] }
  })

  const state = State.make({ order: Schema.String, round: Schema.Int, receipts: State.append(Schema.String) })
  const deliver = StateGraph.make(state)
    .addNode("pack", ({ order, round }) => act(order, `pack ${round}`))
    .addNode("ship", ({ order, round }) => act(order, `ship ${round}`))
    .addEdge(START, "pack")
    .addEdge("pack", "ship")
    .compile()
  const plain = Effect.fnUntraced(function* (order: string) {
    const { node, step } = yield* Task.Task
    Ledger.append(ledger, { kind: "ran", order, step })
    yield* at(node)
  })
  const graph = StateGraph.make(state)
    .addNode("plan", ({ order }) => Effect.as(plain(order), {}))
    .addNode("charge", ({ name, order }) => act(order, name), {
      input: Schema.Struct({ order: Schema.String, name: Schema.String })
    })
    .addSubgraph("deliver", deliver)
    .addNode("tally", ({ order, round }) => Effect.as(plain(order), { round: round + 1 }))
    .addEdge(START, "plan")
    .addConditionalEdges("plan", ({ order, round }) =>
      items.map((item) => Send.make("charge", { order, name: `charge ${round}.${item}` }))
    )
    .addEdge("charge", "deliver")
    .addEdge("deliver", "tally")
    .addConditionalEdges("tally", ({ round }) => (round < rounds.length ? "again" : "end"), { again: "plan", end: END })
    .compile()
  return Thread.define("drill", graph)
}

/** The moments that an unbroken run passes. */
export const moments = effects.length * 4 + rounds.length * 2

/** Checks a finished thread, given its history oldest first, against an unbroken run and the ledger. */
export const checkFinished = (
  ledger: string,
  order: string,
  history: ReadonlyArray<Thread.Step<{ readonly round: number; readonly receipts: ReadonlyArray<string> }>>
) => {
  assert.deepEqual(
    history.filter(({ source }) => source === "step").map(({ ran }) => ran),
    rounds.flatMap(() => [["plan"], items.map(() => "charge"), ["deliver"], ["tally"]]),
    "Each superstep is stored once."
  )
  const { receipts, round } = history.at(-1)!.state
  assert.equal(round, rounds.length)
  assert.deepEqual(receipts, Ledger.exactlyOnce(ledger, order, effects), "The state holds the ledger's receipts.")
}
