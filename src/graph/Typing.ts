/**
 * The compile-time checks of the builder. A failed check is a `Problem`, whose text shows in the compiler's message.
 */
import type { Command } from "./Command.ts"
import type { Any, Shape } from "./Compiled.ts"
import type { END } from "./Endpoints.ts"
import type { InvalidRouteError, VisitLimitError } from "./GraphError.ts"
import type { GraphTypeId } from "./internal/ids.ts"
import type { Send } from "./Send.ts"

export type End = typeof END

/** Nothing is assignable to it, unless there are no `Names`. */
export type Problem<Text extends string, Names> = [Names] extends [never]
  ? unknown
  : { readonly [K in `${Text}: ${Names & string}`]: never }

/** Keeps the context of a call from deciding `A`. Unlike `NoInfer`, it leaves no wrapper that hides a union. */
export type Settled<A> = [A][A extends unknown ? 0 : never]

/** Any value. As the bound of a `const` type parameter, it keeps array literals fit for mutable arrays. */
export type Writable = {} | null | undefined | Array<Writable> | { readonly [key: string]: Writable }

type Keys<A> = A extends unknown ? keyof A : never

/** A widened name is left to the run to check. */
type Literal<Name> = Name extends string ? (string extends Name ? never : Name) : never

type NameOf<Target> = Target extends Send<infer Name> ? Name : Target

type AnyCommand = Command<unknown, unknown, "self" | "parent">

/** What a node may succeed with. */
export type NodeResult<Update> =
  | Update
  | Command<Update, string | Send>
  | Command<unknown, string | Send, "parent">
  | void

type UpdateIn<A> = A extends Command<infer Update, unknown> ? Update : A extends AnyCommand | void ? never : A

/** Lets `addNode` take a compiled graph far enough to say what is wrong. `G` is `never` for anything else. */
export type IfGraph<G> = [G] extends [never] ? never : { readonly [GraphTypeId]: G }

export type GotoIn<A> = A extends Command<unknown, infer Goto> ? Goto : never

export type CheckResult<A, Update, Ends> = Problem<
  "Not a state field",
  Literal<Exclude<Keys<UpdateIn<A>>, keyof Update>>
> &
  Problem<"Add this goto target to the node's ends option", Literal<Exclude<NameOf<GotoIn<A>>, Ends | End>>>

/** Targets to check at `compile`, when all nodes are known. */
export interface Wanted<out Target, out Declared> {
  readonly "~wanted": Target
  readonly "~declared": Declared
}

/** `A`, unless any string names a node. It looks at `A` first, so that most nodes add nothing where `N` is generic. */
export type UnlessWidened<N, A> = [A] extends [never] ? never : string extends N ? never : A

/** What a node's result, `ends` and `otherwise` add to the builder's traits. */
export type Wants<N, A, Ends, Otherwise = never> = UnlessWidened<
  N,
  | ([GotoIn<A> | Ends | Otherwise] extends [never] ? never : Wanted<GotoIn<A> | Otherwise, Ends | Otherwise>)
  | Extract<A, Command<unknown, unknown, "parent">>
>

export type RouteErrorIn<A> = [Extract<A, AnyCommand>] extends [never] ? never : InvalidRouteError

/** The error of a node that has `maxVisits` and no `otherwise`. */
export type VisitErrorIn<Max, Otherwise> = [Max] extends [never]
  ? never
  : [Otherwise] extends [never]
    ? VisitLimitError
    : never

/** The Sends that a graph takes. `P` has one for each node with an input of its own; the others take the state. */
export type Sends<S, N extends string, P extends Send> = string extends N ? Send : P | Send<Exclude<N, P["node"]>, S>

/** The nodes whose input the state does not fit, so that only a Send can trigger them. */
export type SendOnly<S, P> = P extends { readonly sendOnly: infer Name }
  ? Name
  : P extends Send<infer Name, infer Payload>
    ? S extends Payload
      ? never
      : Name
    : never

/** The nodes that an edge or a label may trigger. */
export type Named<S, N, P> = Exclude<N | End, SendOnly<S, P>>

/**
 * What an edge may lead to. It repeats `Named`, so that the compiler's message lists the names.
 *
 * In a function that is generic in the builder, `P` is not known, and a plain conditional type would take nothing.
 * Behind an index, the compiler takes what either branch takes. So such a function has its names checked, and the run
 * checks its nodes' inputs.
 */
export type EdgeTarget<S, N, P> = ([P] extends [never]
  ? { readonly type: N | End }
  : { readonly type: Exclude<N | End, SendOnly<S, P>> })["type"]

export type Picks<Target> = Target | ReadonlyArray<Target>

export type PathMap<N> = ReadonlyArray<N | End> | Readonly<Record<string, N | End>>

type SendsTo<All, Names> = All extends Send<infer Name, infer Payload> ? Send<Name & Names, Payload> : never

type AnyPayload<M> =
  M extends ReadonlyArray<infer Name> ? Name | Send<Name & string> : keyof M | Send<M[keyof M] & string>

/** The Sends to these of a graph's nodes. Going through all nodes for each router would be quadratic. */
type SendsAmong<S, N, P extends Send, Names> = SendsTo<
  string extends N ? Send : P | Send<Extract<Exclude<Names, End | P["node"]>, string>, S>,
  Names
>

/** What a router may return under a path map. */
export type Labels<S, N extends string, P extends Send, M> =
  M extends ReadonlyArray<infer Name>
    ? Exclude<Name, SendOnly<S, P>> | SendsAmong<S, N, P, Name>
    : { [K in keyof M]: M[K] extends SendOnly<S, P> ? never : K }[keyof M] | SendsAmong<S, N, P, M[keyof M]>

/** `Labels`. As in `EdgeTarget`, the second branch serves only a function that is generic in the builder. */
export type RouteTarget<S, N extends string, P extends Send, M> = ([N, P] extends [unknown, unknown]
  ? { readonly type: Labels<S, N, P, M> }
  : { readonly type: AnyPayload<M> })["type"]

/** Nothing is assignable to it. In such a function it keeps the label in `Effect.succeed("label")` from widening. */
export type KeepLiterals<N, P> = [N, P] extends [unknown, unknown] ? never : string

type WantedIn<T> = T extends Wanted<infer Target, unknown> ? Target : never
type DeclaredIn<T> = T extends Wanted<unknown, infer Declared> ? Declared : never

export type CheckTargets<S, N extends string, P extends Send, T> = Problem<
  "Unknown node in ends or otherwise",
  Literal<Exclude<DeclaredIn<T>, N | End>>
> &
  Problem<
    "A goto or otherwise gives this node an input that it cannot take",
    Literal<NameOf<Exclude<WantedIn<T>, Named<S, N, P> | Sends<S, N, P>>> & N>
  >

type Types<G extends Any> = G[typeof GraphTypeId]
type ParentCommands<G extends Any> = Extract<Types<G>["traits"], Command<unknown, unknown, "parent">>

/** A subgraph's Commands to its parent, as if the node that runs it had returned them. */
export type Forwarded<G extends Any> =
  ParentCommands<G> extends infer C
    ? C extends Command<infer U, infer Goto, "parent">
      ? Command<U, Goto>
      : never
    : never

type Misfits<From, To, K> = K extends keyof From & keyof To
  ? Exclude<From[K], undefined> extends To[K]
    ? never
    : K
  : never
type MisfitsOfEach<From, To> = From extends unknown ? Misfits<From, To, keyof From> : never

export type CheckSubgraph<D extends Shape, G extends Any, Ends, Sub extends Shape = Types<G>["shape"]> = Problem<
  "The subgraph and its parent disagree on the type of",
  | Misfits<D["state"], Sub["state"], keyof Sub["input"]>
  | Misfits<Sub["update"], D["update"], keyof Sub["output"]>
  | MisfitsOfEach<UpdateIn<Forwarded<G>>, D["update"]>
> &
  CheckResult<Forwarded<G>, D["update"], Ends>

type RequiredKeys<A> = { [K in keyof A]-?: {} extends Pick<A, K> ? never : K }[keyof A]

/** A subgraph takes its input from a Send, and needs one if the parent lacks a field that it requires. */
export type SubgraphSend<S, K extends string, Input> = Send<K, Input> & {
  readonly sendOnly: [Exclude<RequiredKeys<Input>, keyof S>] extends [never] ? never : K
}

/** What a subgraph's limits mean for its parent's guards. */
export type InnerTraits<G extends Any, T = Types<G>["traits"]> =
  | ([Extract<T, "limit" | "maybeLimit">] extends [never] ? never : "maybeLimit")
  | ("limit" extends T ? never : "innerCeiling")

export type CheckSchemas<Fields, Value, Update, Input, In, Out> = Problem<
  "Not a state field",
  Literal<Exclude<Keys<In> | Keys<Out>, keyof Fields>>
> &
  Problem<
    "The input or output Schema and the state disagree on the type of",
    MisfitsOfEach<In, Update> | Misfits<Value, Out, Keys<Out>>
  > &
  Problem<
    "The input Schema must require",
    [In] extends [never] ? never : Exclude<RequiredKeys<Input>, RequiredKeys<In>>
  >
