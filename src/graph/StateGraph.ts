/**
 * Builds graphs whose nodes, routers and reducers are Effects. A graph runs in supersteps: all the nodes that are due
 * run in parallel on the same state, and then their writes are merged.
 *
 * A builder is immutable. Each method returns a new one, whose type includes the node names, errors and services so
 * far.
 */
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import type { Pipeable } from "effect/Pipeable"
import type * as Result from "effect/Result"
import type * as Schedule from "effect/Schedule"
import type * as Schema from "effect/Schema"
import type { Command } from "./Command.ts"
import type { AnswerOf as AnswerIn, Any, Compiled, Exact, IfGiven, IfOmitted, Shape } from "./Compiled.ts"
import type { START } from "./Endpoints.ts"
import type {
  IncompleteJoinError,
  InvalidGraphError,
  InvalidOutputError,
  InvalidRouteError,
  NodeTimeoutError,
  RepeatError,
  VisitLimitError
} from "./GraphError.ts"
import { makeBuilder } from "./internal/builder.ts"
import type { GraphTypeId } from "./internal/ids.ts"
import type { Send } from "./Send.ts"
import type { Pause, Task } from "./Task.ts"
import type * as T from "./Typing.ts"
import type * as State from "./State.ts"

export { type Analysis, analyze, type Cycle, type Edge, toMermaid } from "./Analysis.ts"
export type {
  Any,
  Compiled,
  ErrorOf,
  InputOf,
  InvokeOptions,
  OutputOf,
  RunOptions,
  ServicesOf,
  Shape,
  StateOf
} from "./Compiled.ts"
export type { Done, Event, Paused, Suspended } from "./Events.ts"

type Codec = Schema.Codec<unknown, unknown>
type Struct = Codec & { readonly fields: Schema.Struct.Fields }
type Types<G extends Any> = G[typeof GraphTypeId]
type Timeout<D> = [D] extends [never] ? never : NodeTimeoutError
type Or<A, Default> = [A] extends [never] ? Default : A
type Route<Target, E, R> = T.Picks<Target> | Effect.Effect<T.Picks<Target>, E, R>

/** The answers that a compiled graph's questions take. It is `never` for a graph that asks none. */
export type AnswerOf<G extends Any> = AnswerIn<Types<G>["services"]>

/** The data types of a builder. Use it to type a function that adds nodes to that builder. */
export type ShapeOf<B> = B extends Builder<infer D, infer _N, infer _P, infer _E, infer _R, infer _Tr> ? D : never

/**
 * The type of a node that is declared apart from its graph. `S` is the state, `Goto` is the nodes that its Commands go
 * to, and `Input` is its payload if it has an `input` Schema. It may use `Task` without listing it in `R`.
 *
 * **Example** (Declaring a node on its own)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { START, State, StateGraph } from "effect-stategraph"
 *
 * const Count = State.make({ n: Schema.Int })
 * const double: StateGraph.Node<typeof Count> = ({ n }) => Effect.succeed({ n: n * 2 })
 *
 * const graph = StateGraph.make(Count).addNode("double", double).addEdge(START, "double").compile()
 * console.log(await Effect.runPromise(graph.invoke({ n: 21 }))) // => { n: 42 }
 * ```
 */
export type Node<
  S extends { readonly Value: unknown; readonly Update: unknown },
  E = never,
  R = never,
  Goto extends string | Send = never,
  Input = S["Value"]
> = (
  input: Input
) => Effect.Effect<S["Update"] | void | ([Goto] extends [never] ? never : Command<S["Update"], Goto>), E, R | Task>

/** The options that nodes and subgraphs share. `E` is what the node fails with. */
interface TaskOptions<Input, E, Ends, D, RetryE, RetryR, A2, E2, R2> {
  /** The nodes that its Commands may go to. Include `END` if it may also go to no node. */
  readonly ends?: ReadonlyArray<Ends> | undefined
  /**
   * Delays the node, once it is triggered, until no other work is pending. Use it to join branches of unequal length.
   */
  readonly defer?: boolean | undefined
  /** Interrupts an attempt that takes longer than this, and fails it with `NodeTimeoutError`. */
  readonly timeout?: D | undefined
  /** When to try again after a failure or a timeout. A subgraph continues from where it failed. */
  readonly retry?: Schedule.Schedule<unknown, T.Settled<E | Timeout<D>>, RetryE, RetryR> | undefined
  /** Handles the error that is left after `retry`. What it returns becomes the node's result, and the run continues. */
  // Not `| undefined`: its presence takes the node's error out of the run's type.
  readonly recover?: (error: T.Settled<E | Timeout<D> | RetryE>, input: T.Settled<Input>) => Effect.Effect<A2, E2, R2>
}

/** The options that bound a cycle. */
interface VisitOptions<Max, Otherwise> {
  /**
   * How often the node may run. All its tasks in one superstep count as one visit. Only new input resets the count.
   *
   * **Example** (Allowing three drafts, and then giving up)
   *
   * ```ts
   * import { Effect, Schema } from "effect"
   * import { START, State, StateGraph } from "effect-stategraph"
   *
   * const graph = StateGraph.make(State.make({ log: State.append(Schema.String) }))
   *   .addNode("draft", () => Effect.succeed({ log: ["draft"] }), {
   *     maxVisits: 3,
   *     otherwise: "escalate"
   *   })
   *   .addNode("escalate", () => Effect.succeed({ log: ["escalate"] }))
   *   .addEdge(START, "draft")
   *   .addEdge("draft", "draft")
   *   .compile()
   *
   * const { log } = await Effect.runPromise(graph.invoke({}))
   * console.log(log) // => [ 'draft', 'draft', 'draft', 'escalate' ]
   * ```
   */
  readonly maxVisits?: Max | undefined
  /**
   * The node, or `END`, to go to instead once `maxVisits` is used up. Without it the run fails with `VisitLimitError`.
   */
  // Not `| undefined`: its presence takes that error out of the run's type.
  readonly otherwise?: Otherwise
}

/** The options of `compile`. */
export interface CompileOptions<N extends string = string> {
  /** Names the graph in spans, metrics, placements and stores. */
  readonly name?: string | undefined
  /** The default `recursionLimit` of the graph's runs. */
  readonly recursionLimit?: number | undefined
  /**
   * Fails a run with `RepeatError` once it has reached the same state and pending tasks this many times. A repeat
   * counts only if it comes within 16 supersteps of the one before.
   */
  readonly maxRepeats?: number | undefined
  /** Pauses the run before any superstep that runs one of these nodes. */
  readonly pauseBefore?: ReadonlyArray<N> | undefined
  /** Pauses the run after any superstep that ran one of these nodes. */
  readonly pauseAfter?: ReadonlyArray<N> | undefined
  /** The nodes before which a running thread takes in new input that was sent with `whenBusy: "steer"`. */
  readonly steerBefore?: ReadonlyArray<N> | undefined
}

type Built<D extends Shape, N extends string, E, R, Tr, O> = Compiled<
  D,
  N,
  E | IfGiven<O, "maxRepeats", RepeatError>,
  R | IfGiven<O, "pauseBefore" | "pauseAfter", Pause<never>>,
  | Exclude<Tr, T.Wanted<unknown, unknown>>
  | IfGiven<O, "recursionLimit", Or<IfOmitted<O, "recursionLimit", "maybeLimit">, "limit">>
>

/**
 * A graph under construction. Add a node before the edges that name it.
 *
 * `D` is its data types and `N` its node names. `P` is the Sends of the nodes that have their own `input`. `E` and `R`
 * are its errors and services, and `Tr` is the targets that `compile` has yet to check. To split the wiring over
 * several files, write functions that are generic in all but `D`, and apply them with `pipe`.
 */
export interface Builder<D extends Shape, N extends string, P extends Send, E, R, Tr> extends Pipeable {
  /**
   * Adds a node. `run` takes the state and returns an Effect of an update, a `Command` or nothing. A node with an
   * `input` Schema takes the payload of a `Send` instead of the state.
   *
   * **Example** (A node with a timeout, retries and a fallback)
   *
   * ```ts
   * import { Effect, Schedule, Schema } from "effect"
   * import { START, State, StateGraph } from "effect-stategraph"
   *
   * const graph = StateGraph.make(State.make({ price: Schema.optionalKey(Schema.Finite) }))
   *   .addNode("quote", () => Effect.fail("The exchange is closed"), {
   *     timeout: "5 seconds",
   *     retry: Schedule.recurs(2),
   *     recover: () => Effect.succeed({ price: 100 })
   *   })
   *   .addEdge(START, "quote")
   *   .compile()
   *
   * console.log(await Effect.runPromise(graph.invoke({}))) // => { price: 100 }
   * ```
   */
  addNode<
    const K extends string,
    // The Effect is inferred whole, so that a node's branches may return different ones.
    Run extends Effect.Effect<T.NodeResult<D["update"]>, unknown, unknown>,
    In extends Codec = never,
    const Ends extends string = never,
    Limit extends Duration.Input = never,
    RetryE = never,
    RetryR = never,
    const A2 extends T.NodeResult<D["update"]> = never,
    E2 = Effect.Error<Run> | Timeout<Limit> | RetryE,
    R2 = never,
    const A3 extends D["update"] | void = never,
    E3 = never,
    R3 = never,
    Max extends number = never,
    const Otherwise extends string = never,
    Graph = never
  >(
    name: [Graph] extends [never]
      ? K & NoInfer<T.CheckResult<Effect.Success<Run> | A2 | A3, D["update"], Ends>>
      : "A compiled graph is added with addSubgraph, not addNode",
    run: ((input: T.Settled<Or<In["Type"], D["state"]>>) => Run) | T.IfGraph<Graph>,
    options?: TaskOptions<Or<In["Type"], D["state"]>, Effect.Error<Run>, Ends, Limit, RetryE, RetryR, A2, E2, R2> &
      VisitOptions<Max, Otherwise> & {
        /** The Schema of the payloads that Sends bring. */
        readonly input?: In | undefined
        /**
         * Runs when new input abandons an unfinished task of this node. Its result is written to the state, to tidy up.
         */
        readonly onAbandon?: ((input: T.Settled<Or<In["Type"], D["state"]>>) => Effect.Effect<A3, E3, R3>) | undefined
      }
  ): Builder<
    D,
    N | K,
    P | T.UnlessWidened<N, [In] extends [never] ? never : Send<K, In["Type"]>>,
    E | T.Settled<E2 | E3> | T.RouteErrorIn<Effect.Success<Run> | A2> | T.VisitErrorIn<Max, Otherwise>,
    R | Exclude<Effect.Services<Run> | RetryR | R2 | R3, Task>,
    Tr | T.Wants<N, Effect.Success<Run> | A2, Ends, Otherwise>
  >

  /**
   * Adds a compiled graph as a node. Its input is the fields that both graphs have under the same name, or the payload
   * of a `Send`. Its writes to those fields reach this graph when it ends.
   *
   * **Example** (Reusing a graph as a node)
   *
   * ```ts
   * import { Effect, Schema } from "effect"
   * import { START, State, StateGraph } from "effect-stategraph"
   *
   * const Text = State.make({ text: Schema.String })
   * const tidy = StateGraph.make(Text)
   *   .addNode("trim", ({ text }) => Effect.succeed({ text: text.trim() }))
   *   .addEdge(START, "trim")
   *   .compile()
   *
   * const graph = StateGraph.make(State.make({ ...Text.fields, id: Schema.Int }))
   *   .addSubgraph("tidy", tidy)
   *   .addEdge(START, "tidy")
   *   .compile()
   *
   * const state = await Effect.runPromise(graph.invoke({ text: " hi ", id: 7 }))
   * console.log(state) // => { text: 'hi', id: 7 }
   * ```
   */
  addSubgraph<
    const K extends string,
    G extends Any,
    const Ends extends string = never,
    Limit extends Duration.Input = never,
    RetryE = never,
    RetryR = never,
    const A2 extends T.NodeResult<D["update"]> = never,
    E2 = Types<G>["error"] | Timeout<Limit> | RetryE,
    R2 = never,
    Max extends number = never,
    const Otherwise extends string = never
  >(
    name: K & NoInfer<T.CheckSubgraph<D, G, Ends> & T.CheckResult<A2, D["update"], Ends>>,
    graph: G,
    options?: TaskOptions<unknown, Types<G>["error"], Ends, Limit, RetryE, RetryR, A2, E2, R2> &
      VisitOptions<Max, Otherwise>
  ): Builder<
    D,
    N | K,
    P | T.UnlessWidened<N, T.SubgraphSend<D["state"], K, Types<G>["shape"]["input"]>>,
    | E
    | T.Settled<E2>
    | Extract<Types<G>["error"], InvalidRouteError | IncompleteJoinError | VisitLimitError>
    | T.RouteErrorIn<A2>
    | T.VisitErrorIn<Max, Otherwise>,
    R | Types<G>["services"] | Exclude<RetryR | R2, Task>,
    Tr | T.InnerTraits<G> | T.Wants<N, T.Forwarded<G> | A2, Ends, Otherwise>
  >

  /**
   * Adds an edge, which runs `to` after `from`. If `from` is a list, the edge is a join: `to` runs once all of them
   * have finished. A run that ends while a join still waits fails with `IncompleteJoinError`, unless the join has
   * `allowIncomplete`.
   *
   * **Example** (Running two nodes in parallel, and joining them)
   *
   * ```ts
   * import { Effect, Schema } from "effect"
   * import { START, State, StateGraph } from "effect-stategraph"
   *
   * const graph = StateGraph.make(State.make({ done: State.append(Schema.String) }))
   *   .addNode("flight", () => Effect.succeed({ done: ["flight"] }))
   *   .addNode("hotel", () => Effect.succeed({ done: ["hotel"] }))
   *   .addNode("pay", () => Effect.succeed({ done: ["pay"] }))
   *   .addEdge(START, "flight")
   *   .addEdge(START, "hotel")
   *   .addEdge(["flight", "hotel"], "pay")
   *   .compile()
   *
   * const { done } = await Effect.runPromise(graph.invoke({}))
   * console.log(done) // => [ 'flight', 'hotel', 'pay' ]
   * ```
   */
  addEdge<const From extends N | typeof START | ReadonlyArray<N>, const Allow extends boolean = false>(
    from: From,
    to: T.EdgeTarget<D["state"], N, P>,
    options?: { readonly allowIncomplete?: Allow | undefined }
  ): Builder<D, N, P, E | (From extends string ? never : Allow extends true ? never : IncompleteJoinError), R, Tr>

  /**
   * Adds a router, which decides what runs after `from`. It returns a label, a `Send` or a list of them, directly or as
   * an Effect. It sees the state with the write of `from`, but not those of parallel tasks.
   *
   * `pathMap` maps labels to nodes, or lists the nodes that the router may choose. Without it, a label is a node's
   * name.
   *
   * **Example** (Looping until a condition holds)
   *
   * ```ts
   * import { Effect, Schema } from "effect"
   * import { END, START, State, StateGraph } from "effect-stategraph"
   *
   * const graph = StateGraph.make(State.make({ n: Schema.Int }))
   *   .addNode("double", ({ n }) => Effect.succeed({ n: n * 2 }))
   *   .addEdge(START, "double")
   *   .addConditionalEdges("double", ({ n }) => (n < 100 ? "again" : "enough"), {
   *     again: "double",
   *     enough: END
   *   })
   *   .compile()
   *
   * console.log(await Effect.runPromise(graph.invoke({ n: 1 }))) // => { n: 128 }
   * ```
   */
  addConditionalEdges<const M extends T.PathMap<N> = ReadonlyArray<N | T.End>, E1 = never, R1 = never>(
    from: N | typeof START,
    router: (state: D["state"]) => Route<NoInfer<T.RouteTarget<D["state"], N, P, M>> | T.KeepLiterals<N, P>, E1, R1>,
    pathMap?: M
  ): Builder<D, N, P, E | E1 | InvalidRouteError, R | Exclude<R1, Task>, Tr>

  /**
   * Allows any string as a node's name, for a graph that is built in a loop or from data. `compile` then checks the
   * names at run time. Pass the errors and services of the later nodes as type arguments, so that
   * `builder = builder.addNode(...)` keeps one type.
   *
   * **Example** (Building a pipeline from a list)
   *
   * ```ts
   * import { Effect, Schema } from "effect"
   * import { START, State, StateGraph } from "effect-stategraph"
   *
   * let builder = StateGraph.make(State.make({ done: State.append(Schema.String) })).widen()
   * let previous: string = START
   * for (const stage of ["build", "test", "ship"]) {
   *   builder = builder.addNode(stage, () => Effect.succeed({ done: [stage] })).addEdge(previous, stage)
   *   previous = stage
   * }
   *
   * const { done } = await Effect.runPromise(builder.compile().invoke({}))
   * console.log(done) // => [ 'build', 'test', 'ship' ]
   * ```
   */
  widen<E1 = never, R1 = never>(): Builder<
    D,
    string,
    never,
    E | E1 | InvalidRouteError | IncompleteJoinError,
    R | R1,
    Exclude<Tr, T.Wanted<unknown, unknown>> | "innerCeiling"
  >

  /**
   * Checks the structure and returns a graph that can run. Throws `InvalidGraphError`, which lists every problem.
   *
   * **Example** (Stopping at a breakpoint, and continuing)
   *
   * ```ts
   * import { Effect, Schema } from "effect"
   * import { START, State, StateGraph } from "effect-stategraph"
   *
   * const graph = StateGraph.make(State.make({ live: Schema.Boolean }))
   *   .addNode("publish", () => Effect.succeed({ live: true }))
   *   .addEdge(START, "publish")
   *   .compile({ name: "release", pauseBefore: ["publish"] })
   *
   * const { checkpoint } = await Effect.runPromise(graph.run({ live: false }))
   * console.log(checkpoint.next) // => [ 'publish' ]
   * console.log(await Effect.runPromise(graph.invoke(checkpoint))) // => { live: true }
   * ```
   */
  compile<O extends CompileOptions<N> = {}>(
    this: T.CheckTargets<D["state"], N, P, Tr>,
    options?: Exact<O, CompileOptions>
  ): Built<D, N, E, R, Tr, O>

  /** Does what `compile` does, but returns a `Result` instead of throwing. */
  compileResult<O extends CompileOptions<N> = {}>(
    this: T.CheckTargets<D["state"], N, P, Tr>,
    options?: Exact<O, CompileOptions>
  ): Result.Result<Built<D, N, E, R, Tr, O>, InvalidGraphError>
}

/**
 * Starts building a graph over a state. `input` and `output` are Structs that name some of its fields. With them, a
 * caller can pass and see only those fields.
 *
 * **Example** (A graph with two nodes)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { START, State, StateGraph } from "effect-stategraph"
 *
 * const graph = StateGraph.make(State.make({ text: Schema.String }))
 *   .addNode("trim", ({ text }) => Effect.succeed({ text: text.trim() }))
 *   .addNode("shout", ({ text }) => Effect.succeed({ text: text.toUpperCase() }))
 *   .addEdge(START, "trim")
 *   .addEdge("trim", "shout")
 *   .compile()
 *
 * console.log(await Effect.runPromise(graph.invoke({ text: " hello " }))) // => { text: 'HELLO' }
 * ```
 */
export const make = <F extends State.Fields, In extends Struct = never, Out extends Struct = never>(
  state: State.State<F>,
  options?: { readonly input?: In | undefined; readonly output?: Out | undefined } & NoInfer<
    T.CheckSchemas<F, State.Value<F>, State.Update<F>, State.Input<F>, In["Type"], Out["Type"]>
  >
): Builder<
  Shape<State.Value<F>, State.Update<F>, Or<In["Type"], State.Input<F>>, Or<Out["Type"], State.Value<F>>>,
  never,
  never,
  State.Error<F> | ([Out] extends [never] ? never : InvalidOutputError),
  State.Services<F>,
  never
> => makeBuilder(state.fields, options)
