/**
 * How a tool's handler reads and writes the state of its graph. `ToolNode` exports it.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as State from "../graph/State.ts"
import type { Problem } from "../graph/Typing.ts"

/**
 * The requirement of a handler that uses the fields `F`. An agent or tool node whose `state` has those fields meets it.
 * With any other it stays in the run's type, so the run does not compile.
 */
export interface StateAccess<in F extends State.Fields> {
  readonly "~effect-stategraph/ToolNode/StateAccess": (fields: F) => void
}

/** What `read` and `write` use. */
export interface StateService<Value, Update> {
  readonly value: Value
  readonly write: (update: Update) => Effect.Effect<void>
}

/** @internal */
export const CurrentState: Context.Service<never, StateService<object, object>> = Context.Service<
  never,
  StateService<object, object>
>("effect-stategraph/ToolNode/StateAccess")

/**
 * For the `dependencies` of a tool whose handler calls `read` or `write`. A test of the handler alone can provide it.
 */
export const access = <F extends State.Fields>(
  _state: State.State<F>
): Context.Service<StateAccess<F>, StateService<State.Value<F>, State.Update<F>>> => CurrentState as never

/** The state as it was when the model's reply arrived. It shows no write of this round of calls. */
export const read = <F extends State.Fields>(
  state: State.State<F>
): Effect.Effect<State.Value<F>, never, StateAccess<F>> => access(state).use(({ value }) => Effect.succeed(value))

/**
 * Writes to the state, if the call goes on to succeed. The writes are recorded with its result, and merged in call
 * order once the round has ended. `messages` is written by the tool node alone.
 *
 * @example
 * ```ts
 * import { Schema } from "effect"
 * import { State, ToolNode } from "effect-stategraph"
 * import { Tool, Toolkit } from "effect/ai"
 *
 * const Shop = State.make({ cart: State.append(Schema.String) })
 * const parameters = Schema.Struct({ item: Schema.String })
 * const toolkit = Toolkit.make(Tool.make("add", { parameters, dependencies: [ToolNode.access(Shop)] }))
 * const Handlers = toolkit.toLayer({ add: ({ item }) => ToolNode.write(Shop, { cart: [item] }) })
 * ```
 */
export const write = <F extends State.Fields, const U extends State.Update<F>>(
  state: State.State<F>,
  update: U & NoInfer<Problem<"A tool cannot write", Exclude<keyof U, Exclude<keyof F, "messages">>>>
): Effect.Effect<void, never, StateAccess<F>> => access(state).use((service) => service.write(update))
