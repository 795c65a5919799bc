import { Context, Effect, Schema } from "effect"
import { Agent, type GraphError, Messages, START, State, StateGraph, Task } from "effect-stategraph"
import { type LanguageModel, Tool, Toolkit } from "effect/ai"
import { expectTypeOf, test } from "vitest"

class Boom extends Schema.TaggedError<Boom>()("Boom", {}) {}
class Db extends Context.Service<Db, { readonly n: number }>()("Db") {}

const toolkit = Toolkit.make(Tool.make("count", { success: Schema.Int, failure: Boom, dependencies: [Db] }))
const options = { name: "clerk", description: "Counts" } as const
const lead = Agent.make({ toolkit: Agent.subagent(Agent.make({ toolkit }), options) })
const boss = Agent.make({
  toolkit: [Agent.subagent(lead, { name: "lead", description: "Leads" })],
  approval: { lead: ({ task }) => task.length > 9 }
})

test("the errors and services of sub-agents reach the run from any depth", () => {
  const run = boss.invoke({ messages: "q" })
  type Errors = Effect.Error<typeof run>
  expectTypeOf<Extract<Errors, Boom | GraphError.CallDepthError>>().toEqualTypeOf<Boom | GraphError.CallDepthError>()
  expectTypeOf<Effect.Services<typeof run>>().toEqualTypeOf<LanguageModel.LanguageModel | Tool.Handler<"count"> | Db>()
})

test("an agent without sub-agents has no CallDepthError", () => {
  const run = Agent.make({ toolkit }).invoke({ messages: "q" })
  expectTypeOf<Extract<Effect.Error<typeof run>, GraphError.CallDepthError>>().toBeNever()
})

test("the run takes the answers to a sub-agent's own questions", () => {
  const asking = StateGraph.make(State.make({ messages: Messages.field }))
    .addNode("ask", () => Task.ask("How many?", Schema.Int).pipe(Effect.asVoid))
    .addEdge(START, "ask")
    .compile()
  void Agent.make({ toolkit: Agent.subagent(asking, options) }).run({}, { answers: { id: 3 } })
  // @ts-expect-error
  void boss.run({}, { answers: { id: 3 } })
})

test("a sub-agent cannot hand over, or need more input than its task", () => {
  // @ts-expect-error
  Agent.subagent(Agent.make({ handoffs: { billing: "Invoices" } }), options)
  const needy = StateGraph.make(State.make({ messages: Messages.field, user: Schema.String }))
    .addNode("idle", () => Effect.void)
    .addEdge(START, "idle")
    .compile()
  // @ts-expect-error
  Agent.subagent(needy, options)
})
