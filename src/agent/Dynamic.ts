/**
 * The types of options that may be Effects of the state, and what they add to a run's errors and services.
 */
import type * as Tool from "effect/ai/Tool"
import type * as Effect from "effect/Effect"
import type * as State from "../graph/State.ts"
import type { Problem } from "../graph/Typing.ts"
import type { Kits, ToolsOf } from "./Kits.ts"
import type * as Messages from "./Messages.ts"
import type { DownstreamError, Middleware } from "./Middleware.ts"
import type { Approval } from "./ToolNode.ts"
import type { StateAccess } from "./ToolState.ts"

/** `Base`, with `More` if there are any fields. */
export type WithFields<F, Base, More> = [keyof F] extends [never] ? Base : Base & More

/** What a node reads: the history and the fields `F`. */
export type StateWith<F extends State.Fields> = WithFields<F, Messages.WithHistory, State.Value<F>>

/** What a graph with a history and the fields `F` gives to tools. */
export type AccessTo<F extends State.Fields> = StateAccess<F & { readonly messages: typeof Messages.field }>

/** A value, an Effect of one, or a function from the state to either. */
export type Dynamic<F extends State.Fields, A, E = unknown, R = unknown> =
  | A
  | Effect.Effect<A, E, R>
  | ((state: StateWith<F>) => A | Effect.Effect<A, E, R>)

/** A list of names of the tools in `K`. */
export type ToolNames<K> = ReadonlyArray<ToolsOf<K>["name"]>

/** A list of middleware that may read the fields `F`. */
export type Middlewares<F extends State.Fields> = ReadonlyArray<Middleware<unknown, unknown, StateWith<F>>>

type RuleContext<F extends State.Fields> = Tool.NeedsApprovalContext & { readonly state: StateWith<F> }

/** The comparison is made inside objects so that it is decided even where `K` is a type parameter. */
type IfPlain<A, K extends Kits, Then, Else> = { readonly rules: A } extends { readonly rules: Approval<K> }
  ? Then
  : Else

/** An `approval` option. `A` is inferred whole, because each rule may have errors and services of its own. */
export type CheckedRules<A, K extends Kits, F extends State.Fields> = A &
  NoInfer<Approval<K, unknown, unknown, RuleContext<F>> & Problem<"Not a tool", Exclude<keyof A, keyof Approval<K>>>>

/** The rules of an `approval` option that may fail or need services. */
export type Rules<A, K extends Kits> = IfPlain<A, K, never, A[keyof A]>

/** The functions of one chain in a list of middleware. */
export type Chain<M, Key extends keyof Middleware> =
  M extends ReadonlyArray<infer Item> ? (Item extends unknown ? Item[Key & keyof Item] : never) : never

type EffectsOf<Fn> = Extract<
  Fn extends (...args: never) => infer Returned ? Returned : never,
  Effect.Effect<unknown, unknown, unknown>
>

/** The errors of a union of functions. */
export type ErrorOf<Fn> = Exclude<Effect.Error<EffectsOf<Fn>>, DownstreamError>

/** The services of a union of functions. */
export type ServicesOf<Fn> = Effect.Services<EffectsOf<Fn>>
