// The drills' first graph: a loop of parallel Sends and a subgraph, whose side effects go to a ledger outside the store.
import { Effect, Schema } from "effect"
import { Budget, END, Send, START, State, StateGraph, Task, Thread } from "effect-stategraph"
import assert from "node:assert/strict"
import { note, notes } from "./ledger.ts"

const LAPS = 2
const ITEMS = ["a", "b", "c"]

const state = State.make({
  order: Schema.String,
  log: State.append(Schema.String),
  lap: State.last(Schema.Int, { initial: 0 })
})

/** For the Layer that runs the orders. Each side effect spends one tool call. */
export const budget = { toolCalls: 1000 }

/**
 * `ledger` is a file. Each side effect appends its idempotency key and name, between two waits of `millis`, and calls
 * `onDone` just before its result is stored.
 */
export const ordersOn = (ledger: string, millis: number, onDone?: (name: string) => void) => {
  const effect = (order, name) =>
    Task.once(name, Schema.String, (key) =>
      note(ledger, "effect", key, `${order}/${name}`).pipe(
        Effect.delay(millis),
        Effect.andThen(Effect.sleep(millis)),
        Effect.map(() => (onDone?.(name), name))
      )
    ).pipe(
      (work) => Budget.spend({ toolCalls: 1 }, work),
      Effect.map((result) => ({ log: [result] }))
    )
  const shipping = StateGraph.make(state)
    .addNode("pack", ({ lap, order }) => effect(order, `pack${lap}`))
    .addNode("post", ({ lap, order }) => effect(order, `post${lap}`))
    .addEdge(START, "pack")
    .addEdge("pack", "post")
    .compile()
  const graph = StateGraph.make(state)
    .addNode("plan", ({ lap }) => Effect.delay(Effect.succeed({ lap: lap + 1 }), millis))
    .addNode("charge", ({ name, order }) => effect(order, name), {
      input: Schema.Struct({ order: Schema.String, name: Schema.String })
    })
    .addSubgraph("ship", shipping)
    .addEdge(START, "plan")
    .addConditionalEdges(
      "plan",
      ({ lap, order }) => ITEMS.map((item) => Send.make("charge", { order, name: `${item}${lap}` })),
      ["charge"]
    )
    .addEdge("charge", "ship")
    .addConditionalEdges("ship", ({ lap }) => (lap < LAPS ? "plan" : END), ["plan", END])
    .compile()
  return Thread.define("orders", graph)
}

/** Resolves unknown outcomes as an operator would: by looking in the ledger. */
export const resolve = (ledger: string, questions) => {
  const done = new Set(notes(ledger, "effect").map(([key]) => key))
  return Object.fromEntries(
    questions.map(({ id, question }) => [id, done.has(question.idempotencyKey) ? { result: question.key } : "rerun"])
  )
}

const EFFECTS = Array.from({ length: LAPS }, (_, lap) =>
  [...ITEMS, "pack", "post"].map((name) => `${name}${lap + 1}`)
).flat()

/**
 * Every order is done, each step was committed once, and each side effect is in the ledger once and was paid for. Gives
 * their number.
 */
export const audit = Effect.fnUntraced(function* (threads, ledger: string, orders: ReadonlyArray<string>) {
  for (const order of orders) {
    const { spent, state, status } = yield* threads.state(order)
    assert.deepEqual([status, state.log], ["done", EFFECTS])
    assert.ok(spent.toolCalls >= EFFECTS.length, `${order} counts ${spent.toolCalls} of ${EFFECTS.length} tool calls`)
    const steps = (yield* threads.history(order, { branches: true })).map(({ step }) => step)
    assert.deepEqual(
      steps.reverse(),
      Array.from({ length: 3 * LAPS + 1 }, (_, step) => step)
    )
  }
  const expected: Array<string> = orders.flatMap((order) => EFFECTS.map((name) => `${order}/${name}`))
  assert.deepEqual(
    notes(ledger, "effect")
      .map(([, name]): string => name)
      .sort(),
    expected.sort()
  )
  return expected.length
})
