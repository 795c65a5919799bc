import { assert, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { END, Messages, START, State, StateGraph } from "effect-stategraph"
import { Prompt } from "effect/ai"

const Chat = State.make({ messages: Messages.field })
const writing = (write) =>
  StateGraph.make(Chat)
    .addNode("write", (state) => Effect.succeed({ messages: write(state.messages) }))
    .addEdge(START, "write")
    .addEdge("write", END)
    .compile()
const apply = (messages, write) => Effect.map(writing(write).invoke({ messages }), (state) => state.messages)
const ids = (messages) => messages.map(Messages.idOf)
const users = (...texts) => texts.map(Messages.user)
const frozen = (value) => typeof value !== "object" || (Object.isFrozen(value) && Object.values(value).every(frozen))

it.effect("appends, replaces in place and removes, keeping the other messages identical", () =>
  Effect.gen(function* () {
    let before
    const after = yield* apply(users("a", "b", "c"), (messages) => {
      before = messages
      const [a, b] = ids(messages)
      return [Messages.withId(Messages.user("B"), b), Messages.remove(a), Messages.user("d")]
    })
    assert.deepEqual(after.map(Messages.text), ["B", "c", "d"])
    assert.strictEqual(after[1], before[2])
    assert.isTrue(frozen(after))
    assert.isTrue(frozen(yield* apply("a", () => "b")))
  })
)

it.effect("fails on removing an unknown id", () =>
  Effect.gen(function* () {
    const error = yield* Effect.flip(apply("a", () => [Messages.remove("nope")]))
    assert.deepEqual([error._tag, error.id], ["MessageNotFoundError", "nope"])
  })
)

it.effect("keeps equal messages apart, also in a trimmed history that is fed into a new run", () =>
  Effect.gen(function* () {
    const first = yield* apply(users(...Array(10_000).fill("hi")), () => "hi")
    assert.equal(new Set(ids(first)).size, 10_001)
    const second = yield* apply([Messages.user("hi"), ...first.slice(0, 2), ...first.slice(5, 9)], () => "hi")
    assert.equal(new Set(ids(second)).size, 8)
  })
)

it.effect("merges parallel branches whose routers preview their own writes", () =>
  Effect.gen(function* () {
    const seen = []
    const router = (state) => (seen.push(state.messages.length), END)
    const graph = StateGraph.make(Chat)
      .addNode("a", () => Effect.succeed({ messages: "same" }))
      .addNode("b", () => Effect.succeed({ messages: "same" }))
      .addEdge(START, "a")
      .addEdge(START, "b")
      .addConditionalEdges("a", router)
      .addConditionalEdges("b", router)
      .compile()
    const { messages } = yield* graph.invoke({ messages: "q" })
    assert.deepEqual(seen, [2, 2])
    assert.deepEqual(messages, yield* apply(users("q", "same"), () => "same"))
  })
)

it.effect("lets a subgraph remove a message that it wrote", () =>
  Effect.gen(function* () {
    const inner = StateGraph.make(Chat)
      .addNode("draft", () => Effect.succeed({ messages: users("draft", "final") }))
      .addNode("tidy", (state) => Effect.succeed({ messages: [Messages.remove(ids(state.messages)[1])] }))
      .addEdge(START, "draft")
      .addEdge("draft", "tidy")
      .compile()
    const outer = StateGraph.make(Chat).addSubgraph("inner", inner).addEdge(START, "inner").compile()
    assert.deepEqual((yield* outer.invoke({ messages: "q" })).messages.map(Messages.text), ["q", "final"])
  })
)

it.effect("round-trips through JSON with its ids", () =>
  Effect.gen(function* () {
    const codec = Schema.fromJsonString(Schema.toCodecJson(Schema.Array(Prompt.Message)))
    const given = Prompt.make([
      { role: "system", content: "s" },
      { role: "user", content: [{ type: "file", mediaType: "image/png", data: new Uint8Array([1, 2]) }] },
      { role: "assistant", content: [{ type: "tool-call", id: "c", name: "t", params: { a: 1 } }] },
      { role: "tool", content: [{ type: "tool-result", id: "c", name: "t", isFailure: false, result: [1] }] }
    ])
    const messages = yield* apply(given.content, () => "q")
    assert.deepEqual(yield* Schema.decodeEffect(codec)(yield* Schema.encodeEffect(codec)(messages)), messages)
  })
)

it.effect("knows nothing of the ids that a sibling history added, moved or removed", () =>
  Effect.gen(function* () {
    const graph = writing(() => [])
    const named = (id, text = id) => Messages.withId(Messages.user(text), id)
    const { checkpoint } = yield* graph.run({ messages: [named("a"), named("b")] })
    const branch = (...messages) =>
      Effect.map(graph.invoke({ messages }, { after: checkpoint }), (state) => state.messages.map(Messages.text))
    assert.deepEqual(yield* branch(named("x")), ["a", "b", "x"])
    // The index last saw "x" in the place that "y" takes here.
    assert.deepEqual(yield* branch(named("y"), named("x")), ["a", "b", "y", "x"])
    assert.equal((yield* Effect.flip(branch(named("z"), Messages.remove("y"))))._tag, "MessageNotFoundError")
    assert.deepEqual(yield* branch(Messages.remove("a"), named("a", "A")), ["b", "A"])
    assert.deepEqual(yield* branch(named("a", "A"), named("b", "B")), ["A", "B"])
  })
)

it.effect("finds a message at its new place after a removal", () =>
  Effect.gen(function* () {
    const graph = writing((messages) => [Messages.withId(Messages.user("C"), ids(messages)[1])])
    const [a, b, c] = users("a", "b", "c").map((message, index) => Messages.withId(message, String(index)))
    const { messages } = yield* graph.invoke({ messages: [a, b, c, Messages.remove("0")] })
    assert.deepEqual(messages.map(Messages.text), ["b", "C"])
  })
)
