import { assert, describe, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Layer, Stream } from "effect"
import { Agent, Messages } from "effect-stategraph"
import { LanguageModel } from "effect/ai"
import { call, calls, modelCalls, scenario, toolkit } from "../agent/fixtures.ts"
import { backends, connect, resume, textOf } from "./ag-ui.ts"

const editing = {
  make: { routes: ["edit"], agUi: { regenerate: true } },
  allowsOptIn: () => Effect.succeed(true)
}
const user = (id, content) => ({ id, role: "user", content })
const texts = ({ threads }) => Effect.map(threads.state("t"), ({ state }) => state.messages.map(Messages.text))
const hanging = { text: "Once upon", breaks: "hangs" }

/** Sends a message, and returns once its reply has begun to arrive. */
const begin = Effect.fnUntraced(function* ({ say }, text, parameters?) {
  const begun = Promise.withResolvers()
  const fiber = yield* Effect.forkChild(
    say(text, parameters, ({ type }) => type === "TEXT_MESSAGE_CONTENT" && begun.resolve())
  )
  yield* Effect.promise(() => begun.promise)
  return fiber
})

const stopAfterAWord = Effect.fnUntraced(function* (server, text) {
  const running = yield* begin(server, text)
  server.agent.abortRun()
  yield* Fiber.await(running)
})

for (const [name, on] of Object.entries(backends))
  describe(`on ${name} threads`, () => {
    it.live("a message after a stop cancels the turn and is answered", () =>
      scenario([hanging, "Four."], function* () {
        const server = yield* connect(Agent.make({ stream: true }), { on })
        yield* stopAfterAWord(server, "A story")
        assert.equal((yield* server.say("2 + 2?")).last.type, "RUN_FINISHED")
        assert.deepEqual(server.shown().slice(-2), ["user: 2 + 2?", "assistant: Four."])
        assert.deepEqual(
          server.agent.messages.map(({ content }) => content),
          yield* texts(server)
        )
      })
    )

    it.live("an edit replaces the message and all after it, and regenerate replaces the reply", () =>
      scenario(["A.", "B.", "C.", "D.", hanging, "E."], function* () {
        const server = yield* connect(Agent.make({ stream: true }), { ...editing, on })
        const { agent, run, say, shown, tab } = server
        yield* say("One")
        yield* say("Two")
        const before = structuredClone(agent.messages)
        agent.setMessages([{ ...before[0], content: "Uno" }])
        assert.deepEqual([textOf(yield* run()), shown()], ["C.", ["user: Uno", "assistant: C."]])
        // A tab that missed the edit must not undo it.
        for (const length of [2, 4]) yield* tab(before.slice(0, length)).run()
        assert.deepEqual(yield* texts(server), ["Uno", "C."])

        for (const _ of ["the button", "the same run after a lost connection"]) {
          agent.setMessages(agent.messages.slice(0, 1))
          yield* run({ runId: "again" })
          assert.deepEqual([shown(), yield* modelCalls], [["user: Uno", "assistant: D."], 4])
        }

        yield* stopAfterAWord(server, "Tree")
        agent.setMessages([...agent.messages.slice(0, 2), { ...agent.messages[2], content: "Three" }])
        yield* run()
        assert.deepEqual(yield* texts(server), ["Uno", "D.", "Three", "E."])
      })
    )

    for (const runId of ["first", "another"])
      it.live(`a client that reconnects as the ${runId} run gets the whole reply once`, () =>
        Effect.gen(function* () {
          const rest = yield* Deferred.make()
          const delta = (text) => ({ type: "text-delta", id: "t", delta: text })
          const finish = { type: "finish", reason: "stop", usage: { inputTokens: {}, outputTokens: {} } }
          const streamText = () =>
            Stream.make({ type: "text-start", id: "t" }, delta("one ")).pipe(
              Stream.concat(Stream.fromEffect(Effect.as(Deferred.await(rest), delta("two")))),
              Stream.concat(Stream.make({ type: "text-end", id: "t" }, finish))
            )
          const model = Layer.effect(
            LanguageModel.LanguageModel,
            LanguageModel.make({ generateText: Effect.die, streamText })
          )
          const server = yield* connect(Agent.make({ stream: true }), {
            ...editing,
            on: (Threads) => Layer.provide(on(Threads), model)
          })
          const first = yield* begin(server, "Count", { runId: "first" })
          const tab = server.tab([server.agent.messages[0], { id: "half", role: "assistant", content: "on" }])
          const seen = []
          tab.agent.subscribe({ onMessagesChanged: () => void seen.push(tab.shown().slice(1).join()) })
          const again = yield* tab.run({ runId }, ({ delta }) => delta && Effect.runSync(Deferred.succeed(rest, 0)))
          yield* Fiber.join(first)
          assert.deepEqual([textOf(again), tab.shown()], ["one two", ["user: Count", "assistant: one two"]])
          assert.isTrue(seen.every((reply) => "assistant: one two".startsWith(reply)))
        })
      )
  })

it.live("an Authorization gains nothing: an edit needs its own right, and a stop that of cancel", () =>
  scenario(
    ({ content }) => (content.length === 1 ? "Hello." : hanging),
    function* () {
      const allows = ({ operation }) => Effect.succeed(operation !== "cancel")
      for (const [make, status] of [
        [undefined, 400],
        [editing.make, 403]
      ]) {
        const server = yield* connect(Agent.make({ stream: true }), { make, allows })
        yield* server.post({ messages: [user("q", "Hi")] })
        assert.equal((yield* server.post({ messages: [user("q", "Changed")] })).status, status)
        assert.equal((yield* server.post({ messages: [user("q", "Hi")] })).status, make ? 403 : 200)
        assert.deepEqual(yield* texts(server), ["Hi", "Hello."])
        yield* stopAfterAWord(server, "A story")
        const refused = yield* server.post({ messages: [user("r", "Stop")] })
        assert.deepEqual([refused.json.reason, (yield* server.threads.state("t")).status], ["busy", "running"])
      }
    }
  )
)

it.live("a thread that waits for approval is regenerated only when the approval is cancelled", () =>
  scenario([calls(call("refund", 9)), "No refund."], function* (ran) {
    const { agent, run, say, shown, tab } = yield* connect(Agent.make({ toolkit, approval: { refund: true } }), editing)
    const paused = yield* say("Refund me")
    agent.setMessages(agent.messages.slice(0, 1))
    assert.deepEqual((yield* tab(agent.messages).run()).last.outcome, paused.last.outcome)
    yield* run(resume(paused, { status: "cancelled" }))
    assert.deepEqual([shown(), ran], [["user: Refund me", "assistant: No refund."], []])
  })
)

it.live("a tab that is behind adds its message, and ends with the stored order", () =>
  scenario(["A.", "B."], function* () {
    const { say, tab } = yield* connect(Agent.make())
    yield* say("One")
    const other = tab()
    yield* other.say("Two")
    assert.deepEqual(other.shown(), ["user: One", "assistant: A.", "user: Two", "assistant: B."])
  })
)

it.live("a file is taken within the group's limits, and never from a URL", () =>
  scenario(["A dot."], function* () {
    const { agent, post, run, say } = yield* connect(Agent.make(), { make: { attachments: {} } })
    const image = (type, value) => [{ type: "image", source: { type, value, mimeType: "image/png" } }]
    assert.match(
      (yield* post({ messages: [user("q", image("url", "https://example.com/a.png"))] })).json.message,
      /URL/
    )
    const png = image("data", btoa("\x89PNG\r\n\x1a\n"))
    yield* say(png)
    yield* run()
    assert.deepEqual(
      agent.messages.map(({ content }) => content),
      [png, "A dot."]
    )
  })
)
