import { assert, it } from "@effect/vitest"
import { Effect, Random, Schema } from "effect"
import { Agent, Command, Messages, Send, START, State, StateGraph, Task } from "effect-stategraph"
import { chain } from "../threads/fixtures.ts"
import { approve } from "./firm.ts"
import { call, calls, scenario, threadsOf, toolkit, transcript } from "./fixtures.ts"

const Chat = State.make({ messages: Messages.field })
const { idOf, remove, text, user, withId } = Messages
const texts = ({ messages }) => messages.map(text).join(" ")
const users = (line) => line.split(" ").map(user)
const named = (messages, wanted) => idOf(messages.findLast((message) => text(message) === wanted))

/** A graph with one node for each function from the history to a write. */
const steps = (...writes) =>
  chain(
    Object.fromEntries(
      writes.map((write, index) => [
        `n${index}`,
        ({ messages }) => {
          const written = write(messages)
          return Effect.isEffect(written) ? written : Effect.succeed({ messages: written })
        }
      ])
    ),
    {},
    Chat
  )
const adding = (line) => () => users(line)
const removing = (line) => (messages) => line.split(" ").map((one) => remove(named(messages, one)))
const editing = (from, to) => (messages) => [withId(user(to), named(messages, from))]
const leaving = (write) => (messages) => Effect.succeed(Command.parent({ update: { messages: write(messages) } }))
/** As `compact` does it: everything is removed, and what stays is added again. */
const summing = (summary, keep) => (messages) => [
  ...messages.map((message) => remove(idOf(message))),
  user(summary),
  ...messages.slice(messages.length - keep)
]

const sideBySide = (...children) =>
  children
    .reduce(
      (builder, child, index) => builder.addSubgraph(`c${index}`, child).addEdge(START, `c${index}`),
      StateGraph.make(Chat).widen()
    )
    .compile()
const sending = (child, payloads) =>
  StateGraph.make(Chat)
    .addSubgraph("child", child)
    .addConditionalEdges(
      START,
      ({ messages }) => payloads(messages).map((one) => Send.make("child", { messages: one })),
      ["child"]
    )
    .compile()

const cases = [
  [
    "an edit of its own message, when the parent has one like it",
    sending(steps(adding("a"), editing("a", "A")), () => ["x"]),
    "a b A"
  ],
  ["the removal of what it was sent", sending(steps(removing("a"), adding("c")), () => ["a"]), "a b c"],
  ["the removal of a parent's message that it was sent", sending(steps(removing("b")), (all) => [all.slice(1)]), "a"],
  [
    "a summary, without what it was sent",
    sending(steps(adding("c"), summing("S", 2)), () => ["x", "y"]),
    "a b S c S c"
  ],
  [
    "an id that the program chose",
    sending(
      steps(() => [withId(user("c"), "note")]),
      () => ["x", "y"]
    ),
    "a b c"
  ],
  [
    "an edit beside a sibling's equal message",
    sideBySide(steps(adding("c")), steps(adding("c"), editing("c", "C"))),
    "a b c C"
  ],
  ["a removal that a sibling made too", sideBySide(steps(removing("a")), steps(removing("a"))), "b"],
  ["an edit of what a sibling removed", sideBySide(steps(removing("a")), steps(editing("a", "A"))), "b"],
  ["a summary beside a sibling's edit", sideBySide(steps(editing("b", "B")), steps(summing("S", 1))), "S B"],
  ["two summaries", sideBySide(steps(summing("S", 1), adding("c")), steps(summing("T", 1), adding("d"))), "S T b c d"],
  [
    "a removal, after a sibling used the id again",
    sideBySide(steps(removing("b"), adding("b")), steps(removing("b"))),
    "a b"
  ],
  [
    "an edit two levels down",
    sideBySide(
      steps(adding("c")),
      sending(steps(adding("c"), editing("c", "C")), () => ["x"])
    ),
    "a b c C"
  ],
  [
    "its whole history by a Command",
    sending(
      steps(
        adding("b"),
        leaving((all) => all)
      ),
      () => ["a"]
    ),
    "a b a b"
  ],
  [
    "its summed-up history by a Command",
    sideBySide(
      steps(
        summing("S", 1),
        leaving((all) => [...all, user("c")])
      )
    ),
    "S b c"
  ],
  ["one message by a Command", sending(steps(adding("b"), leaving(editing("b", "B"))), () => ["x"]), "a b B"],
  [
    "no removal of its own message by a Command",
    sending(steps(adding("b"), leaving(removing("b"))), () => ["x"]),
    "a b"
  ]
]

for (const [name, graph, expected] of cases) {
  it.effect(`a subgraph gives its parent ${name}`, () =>
    Effect.map(graph.invoke({ messages: users("a b") }), (state) => {
      assert.equal(texts(state), expected)
      for (const { options } of state.messages) assert.hasAllKeys(options, ["stategraph"])
    })
  )
}

it.effect("a Command's removal of a message that neither graph holds still fails", () =>
  Effect.map(Effect.flip(sideBySide(steps(leaving(() => [remove("nope")]))).invoke({})), (error) =>
    assert.equal(error._tag, "MessageNotFoundError")
  )
)

it.effect("abandoned subgraphs give their edits to their own messages", () =>
  Effect.gen(function* () {
    const waiting = StateGraph.make(Chat)
      .addNode("draft", () => Effect.succeed({ messages: users("b") }))
      .addNode("ask", () => Effect.asVoid(Task.ask("?", Schema.Int)), {
        onAbandon: ({ messages }) => ({ messages: [...removing("a")(messages), ...editing("b", "B")(messages)] })
      })
      .addEdge(START, "draft")
      .addEdge("draft", "ask")
      .compile()
    const graph = sending(waiting, () => ["a", "a"])
    const { checkpoint } = yield* graph.run({ messages: users("a b") })
    assert.equal(texts((yield* graph.run({ messages: "c" }, { after: checkpoint })).state), "a b B B c")
  })
)

it.effect("random writes give the same messages and ids alone as one or two subgraphs down", () =>
  Effect.gen(function* () {
    for (let round = 0; round < 150; round++) {
      const numbers = yield* Effect.replicateEffect(Random.nextIntBetween(0, 1000), 6)
      const graph = steps(
        ...numbers.map((n) => (messages) => {
          const [letter, some] = [user("abc"[n % 3]), messages[(n >> 3) % messages.length]]
          if (some === undefined) return [letter]
          const writes = [
            [letter],
            [remove(idOf(some))],
            [withId(letter, idOf(some))],
            [remove(idOf(some)), some],
            [withId(letter, "note")]
          ]
          return writes[n % 7] ?? summing("S", n % 2)(messages)
        })
      )
      const [alone, ...nested] = yield* Effect.forEach(
        [graph, sideBySide(graph), sideBySide(sideBySide(graph))],
        (one) => one.invoke({ messages: users("a b a") })
      )
      assert.deepEqual(nested, [alone, alone], String(numbers))
    }
  }).pipe(Random.withSeed(1))
)

it.effect("two Sends to an agent keep both calls when the model repeats an id and the second is edited", () =>
  scenario(
    ({ content }) => (content.at(-1).role === "tool" ? "paid" : calls({ ...call("refund", 5), id: "call_0" })),
    function* () {
      const restarted = threadsOf(sending(Agent.make({ toolkit, approval: { refund: true } }), () => ["ann", "bob"]))
      const [first, second] = (yield* (yield* restarted).start("t", {})).questions
      yield* (yield* restarted).answer("t", { [second.id]: { decision: "edit", params: { n: 1 } } })
      const { output } = yield* (yield* restarted).answer("t", { [first.id]: approve })
      assert.deepEqual(transcript(output), ['refund({"n":5})', "5", "paid", 'refund({"n":1})', "1", "paid"])
    }
  )
)
