/**
 * How a tool's handler reads and writes the state of its graph. `ToolNode` exports it.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as State from "../graph/State.ts"
import type { Problem } from "../graph/Typing.ts"

/**
 * In a handler's requirements, this says that it uses the state fields `F`. An agent or a tool node provides it if its
 * `state` option has those fields. Otherwise it stays unmet, and the run does not compile.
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
 * The service to list in the `dependencies` of a tool whose handler calls `read` or `write`. A test of the handler
 * alone can provide it.
 */
export const access = <F extends State.Fields>(
  _state: State.State<F>
): Context.Service<StateAccess<F>, StateService<State.Value<F>, State.Update<F>>> => CurrentState as never

/**
 * Reads the graph's state from a tool's handler. It is the state from when the model's reply arrived, so it does not
 * show the writes of this round's calls.
 */
export const read = <F extends State.Fields>(
  state: State.State<F>
): Effect.Effect<State.Value<F>, never, StateAccess<F>> => access(state).use(({ value }) => Effect.succeed(value))

/**
 * Writes to the graph's state from a tool's handler. The write takes effect only if the call succeeds. It is recorded
 * with the call's result, and merged in the order of the calls once all have ended. A handler cannot write `messages`.
 *
 * **Example** (A tool that adds to a cart)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { Agent, State, ToolNode } from "effect-stategraph"
 * import { TestModel } from "effect-stategraph/testing"
 * import { Tool, Toolkit } from "effect/ai"
 *
 * const Shop = State.make({ cart: State.append(Schema.String) })
 * const parameters = Schema.Struct({ item: Schema.String })
 * const toolkit = Toolkit.make(
 *   Tool.make("add", { parameters, dependencies: [ToolNode.access(Shop)] })
 * )
 *
 * const Handlers = toolkit.toLayer({ add: ({ item }) => ToolNode.write(Shop, { cart: [item] }) })
 * const StandIn = TestModel.layer([
 *   { toolCalls: [{ name: "add", params: { item: "tea" } }] },
 *   "Added."
 * ])
 *
 * const { cart } = await Agent.make({ toolkit, state: Shop })
 *   .invoke({ messages: "Some tea, please." })
 *   .pipe(Effect.provide([Handlers, StandIn]), Effect.runPromise)
 * console.log(cart) // => [ 'tea' ]
 * ```
 */
export const write = <F extends State.Fields, const U extends State.Update<F>>(
  state: State.State<F>,
  update: U & NoInfer<Problem<"A tool cannot write", Exclude<keyof U, Exclude<keyof F, "messages">>>>
): Effect.Effect<void, never, StateAccess<F>> => access(state).use((service) => service.write(update))
