import { assert, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { Checkpointer, Messages, START, State, StateGraph, Thread } from "effect-stategraph"
import { Prompt } from "effect/ai"
import { serve } from "./server.ts"

const reply = (text) => Prompt.makeMessage("assistant", { content: [Prompt.makePart("text", { text })] })
const said = (id) => ({ messages: [Messages.withId(Messages.user(id), id)], topic: `on ${id}`, tags: [id] })

const editable = Effect.fnUntraced(function* (options = {}) {
  const fields = { messages: Messages.field, topic: Schema.String, tags: State.append(Schema.String) }
  const ran = []
  const graph = StateGraph.make(State.make(fields))
    .addNode("pay", ({ messages }) =>
      Effect.sync(() => (ran.push("pay"), { messages: [reply(`re ${Messages.text(messages.at(-1))}`)] }))
    )
    .addConditionalEdges(
      START,
      ({ messages }) => (Messages.text(messages.at(-1)) === "refused" ? Effect.fail("refused") : Effect.succeed("pay")),
      ["pay"]
    )
    .compile(options)
  const Chats = Thread.define("chats", graph)
  const server = yield* serve(Chats, {
    make: { routes: ["edit"] },
    authorization: { allowsOptIn: () => Effect.succeed(true) },
    backend: Layer.provide(Thread.layer(Chats), Checkpointer.layerMemory)
  })
  const edit = (messageId, text = "new") => server.send("/threads/t/edit", { messageId, text })
  const texts = Effect.map(server.threads.state("t"), ({ state }) => state.messages.map(Messages.text))
  return { ...server, edit, ran, texts }
})

it.live("an early message of a long thread is edited, with the rest of its input kept", () =>
  Effect.gen(function* () {
    const { edit, texts, threads } = yield* editable()
    for (let turn = 0; turn < 80; turn++) yield* threads.start("t", said(`m${turn}`))
    yield* edit("m1")
    const { state } = yield* threads.state("t")
    assert.deepEqual([yield* texts, state.topic, state.tags], [["m0", "re m0", "new", "re new"], "on m1", ["m0", "m1"]])
    const sources = (yield* threads.history("t")).map(({ source }) => source)
    assert.deepEqual(sources, ["step", "input", "fork", "input", "step", "input"])
  })
)

it.live("a pruned thread is edited as far back as it goes, and says so beyond that", () =>
  Effect.gen(function* () {
    const { edit, texts, threads } = yield* editable()
    for (const id of ["a", "b", "c"]) yield* threads.start("t", said(id))
    yield* threads.prune("t", { keep: 3 })
    assert.include((yield* edit("b")).json.message, "no longer goes back")
    yield* threads.prune("t", { keep: 2 })
    assert.equal((yield* edit("a")).status, 400)
    yield* edit("c")
    assert.deepEqual((yield* texts).slice(3), ["re b", "new", "re new"])
  })
)

it.live("editing and regenerating stop at a breakpoint, whether or not it was lifted before", () =>
  Effect.gen(function* () {
    const { edit, ran, send, threads } = yield* editable({ pauseBefore: ["pay"] })
    yield* threads.start("t", said("a"))
    assert.include((yield* edit("a")).text, '"_tag":"Paused"')
    assert.deepEqual(ran, [])
    yield* threads.continue("t")
    assert.include((yield* send("/threads/t/regenerate", {})).text, '"_tag":"Paused"')
    assert.deepEqual(ran, ["pay"])
  })
)

it.live("an edit that the graph refuses leaves the thread as it was", () =>
  Effect.gen(function* () {
    const { edit, threads } = yield* editable()
    for (const id of ["a", "b"]) yield* threads.start("t", said(id))
    const before = yield* threads.history("t", { branches: true })
    assert.equal((yield* edit("a", "refused")).status, 500)
    assert.deepEqual(yield* threads.history("t", { branches: true }), before)
  })
)
