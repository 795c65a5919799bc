// A graph that takes one value through every place where a value is stored or sent.
import { assert } from "@effect/vitest"
import { Effect, Schema, Stream } from "effect"
import { Send, START, State, StateGraph, Task } from "effect-stategraph"
import { inspect, isDeepStrictEqual } from "node:util"
import { generated } from "./generated.ts"

export const carrying = (seed) => {
  const { schema, value: make } = generated(seed)
  const Holder = Schema.Struct({ value: schema })
  class Failed extends Schema.TaggedError<Failed>()("Failed", { value: schema }) {}
  const value = make()
  const seen = {}
  const graph = StateGraph.make(
    State.make({ input: Holder, list: State.append(schema), sibling: Schema.optionalKey(Holder) })
  )
    .addNode("write", () => Effect.succeed({ list: [value] }))
    .addNode("sibling", () => Effect.succeed({ sibling: { value } }))
    .addNode(
      "ask",
      Effect.fnUntraced(function* (payload) {
        const recorded = yield* Task.once("once", schema, () => Effect.succeed(value))
        const answer = yield* Task.ask("first", schema)
        yield* Task.ask("second", Schema.Boolean)
        Object.assign(seen, { payload: payload.value, recorded, answer })
      }),
      { input: Holder }
    )
    .addNode("fail", () => Effect.fail(new Failed({ value }, { disableChecks: true })))
    .addEdge(START, "write")
    .addConditionalEdges("write", () => ["sibling", Send.make("ask", { value })], ["sibling", "ask"])
    .addEdge("ask", "fail")
    .compile()

  const same = (place, read, written = value) =>
    assert.isTrue(
      isDeepStrictEqual(read, written),
      `seed ${seed}, ${place}: wrote ${inspect(written, { depth: 9 })}, read ${inspect(read, { depth: 9 })}`
    )

  /** `opened` gives the threads anew for each call, so that nothing comes from memory. */
  const check = Effect.fnUntraced(function* (opened) {
    const events = yield* Stream.runCollect((yield* opened).stream("t", { input: { input: { value } } }))
    same("live update", events.find(({ _tag, node }) => _tag === "Update" && node === "write").update.list[0])
    const first = events.at(-1)
    same("outcome", first.state.list[0])
    const second = yield* (yield* opened).answer("t", { [first.questions[0].id]: value })
    const last = [{ [second.questions[0].id]: true }, { requestId: "last" }]
    yield* Effect.flip((yield* opened).answer("t", ...last))
    const repeated = yield* Effect.flip((yield* opened).answer("t", ...last))
    same("error", repeated.value, new Failed({ value }, { disableChecks: true }).value)
    for (const place of ["payload", "recorded", "answer"]) same(place, seen[place])
    const { state } = yield* (yield* opened).state("t")
    same("state", state, { input: { value }, list: [value], sibling: { value } })
  })
  return { graph, errors: Failed, check }
}
