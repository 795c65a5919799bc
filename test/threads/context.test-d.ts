import { Context, Effect, Layer, type Option, Schema } from "effect"
import { type Checkpointer, START, State, StateGraph, Task, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { expectTypeOf, it } from "vitest"

class User extends Context.Service<User, string>()("User") {}
class Vault extends Context.Service<Vault, string>()("Vault") {}

const Paid = Task.signal("paid", Schema.Int)
const graph = StateGraph.make(State.make({ cents: State.last(Schema.Int, { initial: 0 }) }))
  .addNode("a", () =>
    Effect.andThen(
      Effect.all([User, Thread.Current]),
      Effect.map(Task.receive(Paid), (cents) => ({ cents }))
    )
  )
  .addEdge(START, "a")
  .compile()
const Chats = Thread.define("chats", graph, { context: Schema.Struct({ user: Schema.String }) })
declare const threads: typeof Chats.Service
declare const plain: Thread.Service<{ state: {}; update: {}; input: {}; output: {} }>

it("needs the right context with new input, and only then", () => {
  void threads.start("t", {}, { context: { user: "u1" } })
  void threads.submit("t", { input: {}, context: { user: "u1" } })
  void threads.submit("t", { answers: {} })
  void threads.continue("t")
  // @ts-expect-error
  void threads.start("t", {})
  // @ts-expect-error
  void threads.send("t", {}, { whenBusy: "queue" })
  // @ts-expect-error
  void threads.start("t", {}, { context: { user: 1 } })
  // @ts-expect-error
  void threads.stream("t", { input: {} })
  // @ts-expect-error
  void plain.start("t", {}, { context: { user: "u1" } })
})

it("asks the Layer for what `provide` needs in place of what it gives", () => {
  const bare = Thread.layer(Chats)
  expectTypeOf<Layer.Services<typeof bare>>().toEqualTypeOf<Checkpointer.Checkpointer | User>()
  const live = Thread.layer(Chats, { provide: ({ context }) => Layer.effect(User, Effect.as(Vault, context.user)) })
  expectTypeOf<Layer.Services<typeof live>>().toEqualTypeOf<Checkpointer.Checkpointer | Vault>()
  const runner = ClusterThreads.layer(Chats, { provide: ({ context }) => Layer.succeed(User, context.user) })
  expectTypeOf<Extract<Layer.Services<typeof runner>, User>>().toBeNever()
})

it("types signals and deadlines", () => {
  // @ts-expect-error
  void threads.signal("t", Paid, "12")
  const answer = Task.ask("?", Schema.Boolean).pipe(Task.timeout("1 day"))
  expectTypeOf<Effect.Success<typeof answer>>().toEqualTypeOf<Option.Option<boolean>>()
})
