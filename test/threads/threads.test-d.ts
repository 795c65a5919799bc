import { Context, Data, Effect, Layer, Schema } from "effect"
import { Budget, Checkpointer, START, State, StateGraph, Task, Thread } from "effect-stategraph"
import { expectTypeOf, test } from "vitest"

class Boom extends Data.TaggedError("Boom") {}
class Db extends Context.Service<Db, number>()("Db") {}

const graph = StateGraph.make(State.make({ topic: Schema.String }))
  .addNode("a", () =>
    Effect.asVoid(Effect.all([Db, Task.ask("?", Schema.Boolean), Budget.usage("money"), Effect.fail(new Boom())]))
  )
  .addEdge(START, "a")
  .compile()
const Reviews = Thread.define("reviews", graph)
declare const threads: typeof Reviews.Service

test("the Layer needs the store and the nodes' services", () => {
  const plain = Thread.layer(Reviews)
  const budgeted = Thread.layer(Reviews, { budget: { money: 1 } })
  expectTypeOf<Layer.Services<typeof plain>>().toEqualTypeOf<Checkpointer.Checkpointer | Db | Budget.Budget>()
  expectTypeOf<Layer.Services<typeof budgeted>>().toEqualTypeOf<Checkpointer.Checkpointer | Db>()
  const program = Reviews.use((reviews) => reviews.list())
  const withDb = Layer.provide(budgeted, Layer.succeed(Db, 1))
  // @ts-expect-error The store is missing.
  void Effect.runPromise(Effect.provide(program, withDb))
  void Effect.runPromise(Effect.provide(program, Layer.provide(withDb, Checkpointer.layerMemory)))
  // @ts-expect-error These are another graph's threads.
  void Effect.runPromise(Effect.provide(Thread.define("other", graph), Layer.provide(withDb, Checkpointer.layerMemory)))
})

test("input, answers, updates and errors are typed", () => {
  const started = threads.start("t", { topic: "x" })
  expectTypeOf<Extract<Effect.Error<typeof started>, Boom>>().toEqualTypeOf<Boom>()
  // @ts-expect-error
  void threads.start("t", {})
  // @ts-expect-error
  void threads.answer("t", { id: "yes" })
  // @ts-expect-error
  void threads.update("t", "b", {})
  // @ts-expect-error
  void threads.update("t", "a", { topic: 1 })
})
