import { assert, it } from "@effect/vitest"
import { Effect, Exit, Layer, Schema, Stream } from "effect"
import { Agent, Checkpointer, Messages, START, State, StateGraph, Thread } from "effect-stategraph"
import { ThreadApi } from "effect-stategraph/http"
import { TestModel } from "effect-stategraph/testing"
import { backends } from "./ag-ui.ts"
import { serve } from "./server.ts"

const params = { id: "t" }
const make = { routes: ["changes"] }

const open = (graph, { on = backends.local, script = [], ...options }: any = {}) => {
  const Threads = Thread.define("chat", graph)
  const backend = Layer.provide(on(Threads), [Checkpointer.layerMemory, TestModel.layer(script)])
  return serve(Threads, { make, ...options, backend })
}

const Doc = State.make({
  note: Schema.optionalKey(Schema.String),
  tags: Schema.optionalKey(Schema.Array(Schema.String)),
  log: State.append(Schema.String)
})
const docs = (options?) =>
  StateGraph.make(Doc, options)
    .addNode("look", () => Effect.succeed({ log: ["ok"] }))
    .addEdge(START, "look")
    .compile()

/** Six turns on a state of 10 kB, where a page has room for three states. */
const heavy = Effect.fnUntraced(function* (on) {
  const server = yield* open(docs(), { on, layer: { maxPageBytes: 35_000 } })
  for (let turn = 0; turn < 6; turn++) yield* server.threads.start("t", turn === 0 ? { note: "é".repeat(5000) } : {})
  return { ...server, ids: (yield* server.threads.history("t")).map(({ checkpointId }) => checkpointId) }
})

/** A client of the stream of changes. */
const follower = (client) => {
  const self = {
    replica: undefined,
    read: (opening, onEvent = (_) => Effect.void) =>
      Stream.unwrap(opening).pipe(
        Stream.map(({ data }) => data),
        Stream.tap((event) =>
          event._tag === "Changed"
            ? Effect.map(ThreadApi.applyChanges(self.replica, event), (next) => (self.replica = next))
            : onEvent(event)
        ),
        Stream.runCollect
      ),
    turn: (payload, onEvent?) =>
      self.read(client.streamChanges({ params, query: { after: self.replica?.checkpointId }, payload }), onEvent),
    attach: () =>
      self.read(client.attachChanges({ params, query: { after: self.replica?.checkpointId }, headers: {} })),
    texts: () => self.replica.state.messages.map(Messages.text)
  }
  return self
}

it.live("a page of history ends at the bound, says so, and `before` gives the rest", () =>
  Effect.gen(function* () {
    const { client, ids } = yield* heavy(backends.local)
    const pages = [yield* client.history({ params, query: {} })]
    while (pages.at(-1).at(-1).olderOmitted)
      pages.push(yield* client.history({ params, query: { before: pages.at(-1).at(-1).checkpointId } }))
    assert.deepEqual(
      pages.map(({ length }) => length),
      [3, 3, 3, 3]
    )
    assert.deepEqual(
      pages.flat().map(({ checkpointId }) => checkpointId),
      ids
    )
  })
)

it.live("a state over the bound comes alone, and small states fill their page", () =>
  Effect.gen(function* () {
    const { client, threads } = yield* open(docs(), { layer: { maxPageBytes: 10_000 } })
    for (let turn = 0; turn < 20; turn++) yield* threads.start("t", {})
    assert.lengthOf(yield* client.history({ params, query: { limit: 35 } }), 35)
    assert.lengthOf(yield* client.history({ params, query: {} }), 40)
    yield* threads.start("t", { note: "x".repeat(20_000) })
    assert.deepEqual(
      (yield* client.history({ params, query: {} })).map(({ olderOmitted }) => olderOmitted),
      [true]
    )
  })
)

for (const [name, on] of Object.entries(backends)) {
  it.live(`${name}: a replay from far back goes on at the newest checkpoint once it reaches the bound`, () =>
    Effect.gen(function* () {
      const { client, ids } = yield* heavy(on)
      const events = yield* Stream.runCollect(yield* client.attach({ params, query: { after: 0 }, headers: {} }))
      assert.deepEqual(
        events.map(({ data }) => [data.checkpointId ?? data._tag, data.olderOmitted]),
        [
          ...ids
            .slice(-3)
            .toReversed()
            .map((id) => [id, undefined]),
          [ids[0], true],
          ["Done", undefined]
        ]
      )
    })
  )

  it.live(`${name}: changes keep a replica equal to the thread, across a stop, a reload and a fork`, () =>
    Effect.gen(function* () {
      const script = ["One.", { text: "Tw", breaks: "hangs" }, "Two.", "Uno."]
      const { client, threads } = yield* open(Agent.make({ stream: true }), { on, script })
      const tab = follower(client)
      yield* tab.turn({ input: { messages: "1" } })
      const stop = ({ value }) => (value?._tag === "TextDelta" ? threads.cancel("t") : Effect.void)
      assert.include(yield* Effect.flip(tab.turn({ input: { messages: "2" } }, stop)), { reason: "RunAbortedError" })
      assert.deepEqual(tab.texts(), ["1", "One.", "2", "Tw"])

      const reloaded = follower(client)
      yield* Effect.flip(reloaded.attach())
      assert.deepEqual(reloaded.replica, tab.replica)

      yield* tab.turn({})
      assert.deepEqual(tab.texts(), ["1", "One.", "2", "Two."])
      yield* threads.fork("t", (yield* threads.history("t")).at(-1).checkpointId)
      yield* tab.turn({})
      assert.deepEqual(tab.texts(), ["1", "Uno."])
      assert.deepEqual(tab.replica.state, (yield* client.state({ params })).state)
    })
  )
}

it.live("changes hold only the public fields that changed, and a list's new end", () =>
  Effect.gen(function* () {
    const output = Schema.Struct({
      note: Schema.optionalKey(Schema.NonEmptyString),
      tags: Schema.optionalKey(Schema.Array(Schema.String))
    })
    const tab = follower((yield* open(docs({ output }))).client)
    const changesOf = (input) =>
      Effect.map(tab.turn({ input }), ([{ from, removed, values }]) => ({ values, from, removed }))
    yield* tab.turn({ input: { note: "Hi", tags: ["a", "b", "c"] } })
    assert.deepEqual(yield* changesOf({ tags: ["a", "x"] }), {
      values: { tags: ["x"] },
      from: { tags: 1 },
      removed: []
    })
    assert.deepEqual(yield* changesOf({ tags: ["a"] }), { values: { tags: [] }, from: { tags: 1 }, removed: [] })
    assert.deepEqual(tab.replica.state, { note: "Hi", tags: ["a"] })
    // The note no longer fits the output Schema, so it is hidden and the turn fails.
    yield* Effect.flip(tab.turn({ input: { note: "" } }))
    assert.deepEqual(tab.replica.state, { tags: ["a"] })

    const stale = { _tag: "Changed", checkpointId: 99, base: 98, values: {}, from: {}, removed: [] }
    assert.isTrue(Exit.isFailure(yield* Effect.exit(ThreadApi.applyChanges(tab.replica, stale))))
  })
)

it.live("a short turn on a long thread sends little, and its conversation is read in pages", () =>
  Effect.gen(function* () {
    const { client, send, threads } = yield* open(Agent.make({ stream: true }), { script: () => "Fine, thanks." })
    const texts = [...Array.from({ length: 2000 }, (_, index) => `Message ${index}`), "Fine, thanks."]
    yield* threads.start("t", { messages: texts.slice(0, -1).map(Messages.user) })
    const tab = follower(client)
    yield* tab.attach()
    assert.deepEqual([tab.texts(), tab.replica.offsets.messages], [texts.slice(-50), 1951])

    while (tab.replica.offsets.messages > 0) {
      const query = { before: Messages.idOf(tab.replica.state.messages[0]), limit: 1000 }
      tab.replica = ThreadApi.prependMessages(tab.replica, yield* client.messages({ params, query }))
    }
    yield* tab.turn({ input: { messages: "And you?" } })
    assert.deepEqual(tab.texts(), [...texts, "And you?", "Fine, thanks."])

    const { text } = yield* send(`/threads/t/changes?after=${tab.replica.checkpointId}`, { input: { messages: "Bye" } })
    assert.include(text, '"Done"')
    assert.isBelow(text.length, 2000)
    assert.equal((yield* send("/threads/t/messages?before=nothing")).status, 400)
  })
)

it.live("the routes are opt-in, need the right to read the state, and show no hidden conversation", () =>
  Effect.gen(function* () {
    const statuses = Effect.fnUntraced(function* (graph, options) {
      const { send, threads } = yield* open(graph, { script: () => "Hello", ...options })
      yield* threads.start("t", { messages: "Hi" })
      const turn = send("/threads/t/changes", { input: { messages: "Hi" } })
      return (yield* Effect.all([turn, send("/threads/t/changes"), send("/threads/t/messages")])).map((it) => it.status)
    })
    const hiding = StateGraph.make(State.make({ messages: Messages.field }), { output: Schema.Struct({}) })
      .addSubgraph("agent", Agent.make())
      .addEdge(START, "agent")
      .compile()
    const allows = ({ operation }) => Effect.succeed(operation !== "state")
    assert.deepEqual(yield* statuses(Agent.make(), { make: {} }), [404, 404, 404])
    assert.deepEqual(yield* statuses(Agent.make(), { allows }), [403, 403, 403])
    assert.deepEqual(yield* statuses(hiding, {}), [200, 200, 400])
  })
)
