// The module that the command is given, and the runs that its stores hold.
import { Effect, Layer, Schema } from "effect"
import { Agent, END, Send, START, State, StateGraph, Task, Thread } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { Tool, Toolkit } from "effect/ai"

export const MARKUP = `<img src=x onerror="document.title='broken'"></pre><script>document.title='broken'</script>`
export const ESCAPES = "\u001b[2J\u009b31m\u202e"

export const counter = StateGraph.make(
  State.make({ to: Schema.Int, gate: Schema.optionalKey(Schema.Int), log: State.append(Schema.String) })
)
  .addNode("count", ({ gate, log }) =>
    Effect.map(log.length === gate ? Task.ask("Go on?", Schema.Boolean) : Effect.void, (answer) => ({
      log: [`line ${log.length + 1}${answer === undefined ? "" : `: ${JSON.stringify(answer)}`}`]
    }))
  )
  .addEdge(START, "count")
  .addConditionalEdges("count", ({ log, to }) => (log.length < to ? "count" : END), ["count", END])
  .compile()

export const Counters = Thread.define("counters", counter)

const Text = State.make({ text: Schema.String, sizes: State.append(Schema.Int) })

const spin = StateGraph.make(Text)
  .addNode("ping", () => Effect.void)
  .addNode("pong", () => Effect.void)
  .addEdge(START, "ping")
  .addEdge("ping", "pong")
  .addEdge("pong", "ping")
  .compile()

export const Tangles = Thread.define(
  "tangles",
  StateGraph.make(Text)
    .addNode(MARKUP, ({ size }) => Effect.succeed({ sizes: [size] }), { input: Schema.Struct({ size: Schema.Int }) })
    .addNode("check", ({ text }) => (text === "spin" ? Effect.void : Effect.fail(new Error(text))))
    .addSubgraph("inner", spin)
    .addConditionalEdges(START, () => [1, 2, 3].map((size) => Send.make(MARKUP, { size })), [MARKUP])
    .addEdge(MARKUP, "check")
    .addEdge("check", "inner")
    .compile()
)

export const Drafts = Thread.define(
  "drafts",
  StateGraph.make(State.make({}))
    .addNode("review", () => Effect.void)
    .addNode("revise", () => Effect.void, { maxVisits: 2, otherwise: "escalate" })
    .addNode("escalate", () => Effect.void, { maxVisits: 1 })
    .addEdge(START, "review")
    .addEdge("review", "revise")
    .addEdge("revise", "review")
    .addEdge("escalate", "review")
    .compile()
)

const vote = () => Effect.asVoid(Task.ask("Agreed?", Schema.Boolean))

export const Votes = Thread.define(
  "votes",
  StateGraph.make(State.make({}))
    .addNode("left", vote)
    .addNode("right", vote)
    .addEdge(START, "left")
    .addEdge(START, "right")
    .compile()
)

const toolkit = Toolkit.make(Tool.make("look", { success: Schema.String }))

export const Stuck = Thread.define("stuck", Agent.make({ toolkit }))

/** Only the nodes' services. */
export const layer = Layer.merge(
  toolkit.toLayer({ look: () => Effect.succeed(MARKUP) }),
  TestModel.layer(() => ({ toolCalls: [{ name: "look" }] }), { strict: true })
)

export const threadsOn = (store) =>
  Layer.mergeAll(
    Thread.layer(Counters),
    Thread.layer(Tangles),
    Thread.layer(Stuck),
    Thread.layer(Votes),
    Thread.layer(Drafts)
  ).pipe(Layer.provide([layer, store]))

export const populate = Effect.gen(function* () {
  const [counters, tangles, stuck] = yield* Effect.all([Counters, Tangles, Stuck])
  yield* counters.start("done", { to: 3 }, { metadata: { owner: "ada" } })
  yield* counters.start("asking", { to: 4, gate: 2 })
  yield* Effect.flip(counters.start("runaway", { to: 12 }, { recursionLimit: 5 }))
  yield* Effect.flip(tangles.start("runaway", { text: "spin" }, { recursionLimit: 6 }))
  yield* Effect.flip(tangles.start(MARKUP + ESCAPES, { text: MARKUP + ESCAPES }))
  yield* Effect.flip(stuck.start("agent", { messages: MARKUP }))
})
