import { assert, describe, it } from "@effect/vitest"
import { lastAssistantMessageIsCompleteWithApprovalResponses as sendAutomaticallyWhen } from "ai"
import { Deferred, Effect, Layer, Schedule, Schema } from "effect"
import { Agent, END, Messages, START, State, StateGraph, Task, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { TestModel } from "effect-stategraph/testing"
import { Prompt } from "effect/ai"
import { byRole, delegate, member, sub } from "../agent/firm.ts"
import { call, calls, restless, scenario, toolkit } from "../agent/fixtures.ts"
import { clusterAt } from "../support/cluster.ts"
import { freePort } from "../../scripts/postgres.ts"
import { freshPostgres, hasPostgres } from "../support/stores.ts"
import { act, connect, lines, until } from "./use-chat-client.ts"

const agent = (options?) => Agent.make({ toolkit, stream: true, system: "SECRET", ...options })
const approving = (options?) => agent({ approval: { refund: true }, ...options })
const say = (chat, text, options?) => act(() => chat.sendMessage({ text }, options))
const approvalIn = (chat) =>
  chat.messages.flatMap(({ parts }) => parts).find(({ approval }) => approval && !approval.isAutomatic).approval
const sees = (chat, text) => until(() => lines(chat).join("\n").includes(text))
const decide = (chat, decision) =>
  act(async () => {
    await chat.addToolApprovalResponse({ id: approvalIn(chat).id, ...decision })
    await chat.sendMessage()
  })
/** The tool `look` ends when the test lets it. */
const held = (script, body) =>
  Effect.flatMap(Deferred.make(), (gate) =>
    scenario(script, (ran) => body(Deferred.succeed(gate, 1), ran), { look: () => Deferred.await(gate) })
  )

const withScheduler = (Threads) => Layer.provideMerge(Thread.layerScheduler(Threads), Thread.layer(Threads))

const onCluster = (Threads) =>
  Layer.unwrap(
    Effect.map(Effect.promise(freePort), (port) =>
      Layer.provide(ClusterThreads.layer(Threads), clusterAt(freshPostgres(), port))
    )
  )

for (const [name, backend] of Object.entries({ local: undefined, cluster: onCluster }))
  describe.skipIf(backend && !hasPostgres)(`useChat on ${name} threads`, () => {
    it.live("streams, approves, regenerates, edits, resumes and stops, and always holds what a reload gives", () =>
      scenario(
        [
          { reasoning: "Hm.", text: "Let me see.", toolCalls: [call("look", 3), call("refund", 9)] },
          "It is refunded.",
          "Bye.",
          "See you.",
          "Hello again.",
          { text: "Once upon a time", breaks: "hangs" },
          "Fine."
        ],
        function* (ran) {
          const { agrees, open, reload, send } = yield* connect(approving(), { backend })
          const chat = open({ sendAutomaticallyWhen })
          yield* say(chat, "Refund me")
          assert.match(lines(chat)[1], /^assistant: Hm. \| Let me see. \| tool-look .* tool-refund approval-requested$/)
          assert.deepEqual(ran, ["look 3"])
          yield* agrees(chat)

          yield* act(() => chat.addToolApprovalResponse({ id: approvalIn(chat).id, approved: true }))
          yield* until(() => lines(chat)[1].endsWith("It is refunded.") && chat.status === "ready")
          assert.deepEqual(ran, ["look 3", "refund 9"])
          yield* agrees(chat)

          yield* say(chat, "Thanks")
          yield* act(() => chat.regenerate())
          assert.deepEqual(lines(chat).slice(2), ["user: Thanks", "assistant: See you."])
          yield* agrees(chat)

          yield* act(() => chat.sendMessage({ text: "Hello", messageId: chat.messages[0].id }))
          assert.deepEqual(lines(chat), ["user: Hello", "assistant: Hello again."])
          yield* agrees(chat)

          // Leaving the page aborts the request, as `stop` does.
          void chat.sendMessage({ text: "A story" })
          yield* sees(chat, "upon a time")
          yield* act(() => chat.stop())
          const again = yield* reload()
          const resumed = again.resumeStream()
          yield* sees(again, "assistant: Once upon a time")
          assert.equal((yield* send("/threads/t/cancel", {})).status, 200)
          yield* act(() => resumed)
          assert.deepEqual([again.status, again.lastMessage.metadata], ["ready", { cutShort: true }])
          assert.equal(lines(again).at(-1), "assistant: Once upon a time")
          yield* agrees(again)

          yield* say(again, "Never mind")
          assert.equal(lines(again).at(-1), "assistant: Fine.")
          yield* agrees(again)
        }
      )
    )
  })

it.live("a model that does not stream, and repeats its call ids, gives the same parts", () => {
  const look = (n) => calls({ ...call("look", n), id: "same" })
  const lenient = TestModel.layer([look(1), look(2), { reasoning: "So.", text: "Two." }])
  return scenario([], function* () {
    const { agrees, open } = yield* Effect.provide(connect(agent({ stream: false })), lenient)
    const chat = open({ onToolCall: () => assert.fail("The client must not run the server's tools") })
    yield* say(chat, "Count")
    assert.deepEqual(
      chat.lastMessage.parts.map(({ output, text }) => output ?? text),
      [1, 2, "So.", "Two."]
    )
    yield* agrees(chat)
    assert.notInclude(JSON.stringify(chat.shown), "SECRET")
  })
})

it.live("text arrives as it is written, and a reply that starts again replaces what it had shown", () =>
  scenario([calls(call("look", 1)), { text: "Wrong start", breaks: "fails", wordDelay: 20 }, "Right."], function* () {
    const { agrees, open } = yield* connect(agent({ retry: Schedule.recurs(1) }))
    const chat = open()
    yield* say(chat, "Go")
    assert.isTrue(chat.shown.some(({ parts }) => parts.at(-1)?.text?.trim() === "Wrong"))
    assert.equal(lines(chat)[1], "assistant: tool-look output-available | Right.")
    yield* agrees(chat)
  })
)

describe("approvals", () => {
  const script = [calls(call("refund", 9)), "Noted.", "Next."]

  it.live("a rejection's reason reaches the model, and is kept", () =>
    scenario(script, function* (ran) {
      const { agrees, open } = yield* connect(approving())
      const chat = open()
      yield* say(chat, "Refund me")
      yield* decide(chat, { approved: false, reason: "Too much" })
      assert.deepEqual([lines(chat)[1], ran], ["assistant: tool-refund output-denied | Noted.", []])
      assert.equal(approvalIn(chat).reason, "Too much")
      assert.include(JSON.stringify((yield* TestModel.prompts).at(-1)), "Too much")
      yield* agrees(chat)
    })
  )

  it.live("one that somebody else must give is marked, refused, waited behind, and seen once given", () =>
    scenario(script, function* (ran) {
      const probes = []
      const allows = ({ operation, probe }) => {
        if (operation === "answer") probes.push(probe)
        return Effect.succeed(operation !== "answer")
      }
      const { agrees, open, reload, threads } = yield* connect(approving(), { allows })
      const chat = open()
      yield* say(chat, "Refund me")
      const { descriptor, id } = approvalIn(chat)
      assert.isFalse(descriptor.mayAnswer)
      yield* decide(chat, { approved: true })
      assert.deepEqual([chat.error.statusCode, ran], [403, []])
      assert.deepEqual(probes, [true, undefined])
      yield* act(() => chat.resumeStream())
      yield* agrees(chat)

      const other = yield* reload()
      yield* say(other, "Any news?")
      assert.deepEqual([other.status, other.data.at(-1).type], ["ready", "data-queued"])
      assert.lengthOf((yield* threads.inbox("t")).items, 1)
      yield* threads.withdraw("t", (yield* threads.inbox("t")).items[0].id)

      yield* threads.answer("t", { [id]: { decision: "approve" } })
      yield* act(() => chat.resumeStream())
      assert.equal(lines(chat)[1], "assistant: tool-refund output-available | Noted.")
      yield* agrees(chat)
    })
  )

  it.live("one that has expired is refused", () =>
    scenario(script, function* (ran) {
      const { open } = yield* connect(approving({ approvalTimeout: 100 }))
      const chat = open()
      yield* say(chat, "Refund me")
      yield* until(() => Date.now() > approvalIn(chat).descriptor.expiresAt)
      yield* decide(chat, { approved: true })
      assert.deepEqual([chat.error.statusCode, ran], [400, []])
    })
  )

  it.live("one that the scheduler has let expire shows why, on resuming", () =>
    scenario(script, function* () {
      const { agrees, open, threads } = yield* connect(approving({ approvalTimeout: 100 }), { backend: withScheduler })
      const chat = open()
      yield* say(chat, "Refund me")
      yield* Effect.repeat(threads.state("t"), {
        until: ({ status }) => status === "done",
        schedule: Schedule.spaced(20)
      })
      yield* act(() => chat.resumeStream())
      assert.match(chat.lastMessage.parts[0].errorText, /nobody approved it in time/)
      yield* agrees(chat)
    })
  )

  it.live("a new message declines the user's own", () =>
    scenario(script, function* (ran) {
      const { load, open } = yield* connect(approving())
      const chat = open()
      yield* say(chat, "Refund me")
      yield* say(chat, "No, wait")
      assert.deepEqual([lines(chat).at(-1), ran], ["assistant: Noted.", []])
      assert.equal(lines(yield* load())[1], "assistant: tool-refund output-error")
    })
  )

  it.live("a sub-agent shows its progress, and its approval can be given", () =>
    scenario(
      byRole({ boss: [calls(delegate("clerk"))], clerk: [{ text: "On it.", toolCalls: [call("refund", 2)] }] }),
      function* (ran) {
        const clerk = member("clerk", { toolkit, approval: { refund: true }, stream: true })
        const boss = member("boss", { toolkit: sub("clerk", clerk) })
        const { agrees, open } = yield* connect(boss, { make: { showProgress: () => true } })
        const chat = open()
        yield* say(chat, "Go")
        const { calls: made, path, text } = chat.data.findLast(({ type }) => type === "data-subagent").data
        assert.deepEqual([path, text, made[0].name], [["tools", "clerk"], "On it.", "refund"])
        assert.equal(lines(chat)[1], "assistant: tool-clerk approval-responded | tool-refund approval-requested")
        yield* agrees(chat)
        yield* decide(chat, { approved: true })
        assert.deepEqual(
          [lines(chat)[1], ran],
          ["assistant: tool-clerk output-available | boss: clerk: 2", ["refund 2"]]
        )
        yield* agrees(chat)
      }
    )
  )
})

describe("a message sent while the agent works", () => {
  for (const { expected, script, whenBusy } of [
    { whenBusy: undefined, script: ["Second."], expected: "tool-look output-error" },
    { whenBusy: "queue", script: ["First.", "Second."], expected: "tool-look output-available | First." },
    { whenBusy: "steer", script: ["Second."], expected: "tool-look output-available" }
  ])
    it.live(`is answered with whenBusy: ${whenBusy}`, () =>
      held([calls(call("look", 1)), ...script], function* (release, ran) {
        const { agrees, load, open, threads } = yield* connect(agent(), { backend: withScheduler })
        const chat = open()
        const first = chat.sendMessage({ text: "One" })
        yield* until(() => ran.length > 0 && chat.messages.length === 2)
        const second = chat.sendMessage({ text: "Two" }, { body: { whenBusy } })
        if (whenBusy) {
          yield* Effect.repeat(threads.inbox("t"), { until: ({ items }) => items.length > 0 })
          yield* release
        }
        yield* act(() => Promise.all([first, second]))
        assert.deepEqual(lines(yield* load()), [
          "user: One",
          `assistant: ${expected}`,
          "user: Two",
          "assistant: Second."
        ])
        assert.deepEqual([chat.error, lines(chat).at(-1)], [undefined, "assistant: Second."])
        if (whenBusy) yield* agrees(chat)
      })
    )
})

it.live("after a bare stop the turn runs on, and regenerating takes its place", () =>
  scenario([{ text: "Once upon", breaks: "hangs" }, "Short."], function* () {
    const { agrees, load, open } = yield* connect(agent())
    const chat = open()
    void chat.sendMessage({ text: "A story" })
    yield* sees(chat, "Once upon")
    yield* act(() => chat.stop())
    assert.equal((yield* load()).status, "running")
    yield* act(() => chat.regenerate())
    assert.deepEqual(lines(chat), ["user: A story", "assistant: Short."])
    yield* agrees(chat)
  })
)

it.live("a queued message cannot replace a message that has taken its id meanwhile", () =>
  held(
    ({ content }) => (content.at(-1).role === "user" && content.length < 3 ? calls(call("look", 1)) : "Done."),
    function* (release) {
      const graph = StateGraph.make(State.make({ messages: Messages.field }))
        .addSubgraph("agent", agent())
        .addNode("note", () => Effect.succeed({ messages: [Messages.withId(Messages.user("Note"), "taken")] }))
        .addEdge(START, "agent")
        .addConditionalEdges("agent", ({ messages }) => (messages.length < 5 ? "note" : END), ["note", END])
        .compile()
      const { load, open, threads } = yield* connect(graph, { backend: withScheduler })
      yield* threads.submit("t", { input: { messages: "One" } })
      const sent = open({ generateId: () => "taken" }).sendMessage({ text: "Two" }, { body: { whenBusy: "queue" } })
      yield* Effect.repeat(threads.inbox("t"), { until: ({ items }) => items.length > 0 })
      yield* release
      yield* act(() => sent)
      const page = yield* Effect.repeat(load(), { until: (one) => lines(one).includes("user: Two") })
      assert.include(lines(page), "user: Note")
    }
  )
)

it.live("an error can be shown to the user, and regenerating tries again", () =>
  scenario([TestModel.serverError, "Better.", restless({}, 1), restless({}, 2), restless({}, 3)], function* () {
    const { agrees, open } = yield* connect(agent({ retry: Schedule.recurs(0) }), { layer: { recursionLimit: 3 } })
    const chat = open()
    yield* say(chat, "Hi")
    assert.deepEqual([chat.status, chat.error.message], ["error", "Something went wrong on the server"])
    yield* agrees(chat)
    yield* act(() => chat.regenerate())
    assert.deepEqual([chat.status, ...lines(chat)], ["ready", "user: Hi", "assistant: Better."])
    yield* say(chat, "Loop")
    assert.match(chat.error.message, /limit/i)
    yield* agrees(chat)
  })
)

it.live(
  "a question, a breakpoint, public state and emitted values are data parts, and looking lifts no breakpoint",
  () =>
    Effect.gen(function* () {
      const fields = {
        messages: Messages.field,
        cart: State.last(Schema.Int, { initial: 0 }),
        secret: State.last(Schema.String, { initial: "" })
      }
      const graph = StateGraph.make(State.make(fields), {
        input: Schema.Struct({ messages: Messages.Update }),
        output: Schema.Struct({ messages: Schema.Array(Prompt.Message), cart: Schema.Int })
      })
        .addNode("pick", () =>
          Task.ask("How many?", Schema.Int).pipe(
            Effect.tap(Task.emit),
            Effect.map((cart) => ({ cart, secret: "SECRET" }))
          )
        )
        .addNode("pay", () => Effect.die("Nobody asked to go on"))
        .addEdge(START, "pick")
        .addEdge("pick", "pay")
        .compile({ pauseBefore: ["pay"] })
      const { agrees, load, open, reload } = yield* connect(graph, { make: { emitted: Schema.Int } })
      const chat = open()
      yield* say(chat, "Apples")
      const [{ data, id, type }] = chat.lastMessage.parts
      assert.deepEqual([type, data.question, data.mayAnswer], ["data-question", "How many?", true])
      yield* agrees(chat)

      yield* act(() => chat.sendMessage(undefined, { body: { answers: { [id]: 3 } } }))
      const last = (wanted) => chat.data.findLast((part) => part.type === wanted).data
      assert.deepEqual([last("data-emitted"), last("data-state")], [3, { cart: 3 }])
      assert.equal(lines(chat)[1], "assistant: data-breakpoint")

      const again = yield* reload()
      yield* act(() => again.resumeStream())
      yield* agrees(again)
      yield* act(() => again.sendMessage())
      assert.equal(again.error.statusCode, 400)
      assert.deepInclude(yield* load(), { status: "paused", state: { cart: 3 } })
    })
)

it.live("an agent in a subgraph shows its reply so far when it asks for approval, and all of it afterwards", () =>
  scenario([{ text: "Sure.", toolCalls: [call("refund", 9)] }, "Done."], function* () {
    const graph = StateGraph.make(State.make({ messages: Messages.field }))
      .addSubgraph("agent", approving())
      .addEdge(START, "agent")
      .compile()
    const { agrees, open } = yield* connect(graph)
    const chat = open()
    yield* say(chat, "Refund me")
    assert.equal(lines(chat)[1], "assistant: Sure. | tool-refund approval-requested")
    yield* agrees(chat)
    yield* decide(chat, { approved: true })
    assert.equal(lines(chat)[1], "assistant: Sure. | tool-refund output-available | Done.")
    yield* agrees(chat)
  })
)
