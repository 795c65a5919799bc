/**
 * The type of a compiled graph, and of its runs. `StateGraph` exports what users need of it.
 */
import type * as Effect from "effect/Effect"
import type { Pipeable } from "effect/Pipeable"
import type * as Stream from "effect/Stream"
import type { Checkpoint } from "./Checkpoint.ts"
import type { Done, Event, Paused, Suspended } from "./Events.ts"
import type * as GraphError from "./GraphError.ts"
import type { GraphTypeId } from "./internal/ids.ts"
import type { Pause } from "./Task.ts"

/** The data types of a graph. */
export interface Shape<out State = unknown, out Update = unknown, out Input = unknown, out Output = unknown> {
  readonly state: State
  readonly update: Update
  readonly input: Input
  readonly output: Output
}

/** Any compiled graph. */
export interface Any {
  readonly [GraphTypeId]: {
    readonly shape: Shape
    readonly nodes: string
    readonly error: unknown
    readonly services: unknown
    readonly traits: unknown
  }
  readonly name: string | undefined
}

/** The state type of a compiled graph. */
export type StateOf<G extends Any> = G[typeof GraphTypeId]["shape"]["state"]

/** The input type of a compiled graph. */
export type InputOf<G extends Any> = G[typeof GraphTypeId]["shape"]["input"]

/** The output type of a compiled graph. */
export type OutputOf<G extends Any> = G[typeof GraphTypeId]["shape"]["output"]

/** What `invoke` of a compiled graph can fail with, when it is given no options. */
export type ErrorOf<G extends Any> =
  | RunError<StateOf<G>, G[typeof GraphTypeId]["error"], G[typeof GraphTypeId]["traits"], {}>
  | IfTrait<G[typeof GraphTypeId]["services"], Pause, GraphError.GraphPausedError<StateOf<G>>>

/** The services that a run of a compiled graph needs. */
export type ServicesOf<G extends Any> = Exclude<G[typeof GraphTypeId]["services"], Pause>

/** The options of `invoke`. */
export interface InvokeOptions<S = unknown, Answer = unknown> {
  /**
   * Fails the run with `GraphRecursionError` if work is still pending after this many supersteps. It overrides the
   * limit given to `compile`.
   */
  readonly recursionLimit?: number | undefined
  /** The most nodes that run at once, counting those in subgraphs. */
  readonly concurrency?: number | undefined
  /** When it fires, running nodes are interrupted and the run fails with `RunAbortedError`. */
  readonly signal?: AbortSignal | undefined
  /** Answers to the checkpoint's open questions, by their ids. */
  readonly answers?: Readonly<Record<string, Answer>> | undefined
  /** Starts a new turn from this checkpoint: the input is merged into its state, and its pending work is abandoned. */
  readonly after?: Checkpoint<S> | undefined
}

/** The options of `run` and `stream`. */
export interface RunOptions<S = unknown, Answer = unknown> extends InvokeOptions<S, Answer> {
  /** Ends the run with `Suspended` after this many supersteps. The supersteps inside subgraphs do not count. */
  readonly maxSupersteps?: number | undefined
}

/** Refuses the keys of `O` that `Known` does not have, which inference would otherwise let through. */
export type Exact<O, Known> = O & { readonly [K in Exclude<keyof O, keyof Known>]: { readonly "Unknown option": K } }

type Option<O, K> = O extends unknown ? (K extends keyof O ? O[K] : undefined) : never

/** `A`, if the option may be present. */
export type IfGiven<O, K, A> = [Option<O, K>] extends [undefined] ? never : A

/** `A`, if the option may be absent. */
export type IfOmitted<O, K, A> = undefined extends Option<O, K> ? A : never

/** `A`, if the graph has any of these traits. */
export type IfTrait<T, Trait, A> = [Extract<T, Trait>] extends [never] ? never : A

/** The types of the answers that a graph's questions take. */
export type AnswerOf<R> = R extends Pause<infer Answer> ? Answer : never

/** The errors of the guards that apply to a run with the options `O`. */
export type Guards<S, T, O> =
  | IfGiven<O, "recursionLimit", GraphError.GraphRecursionError<S>>
  | IfTrait<T, "limit" | "maybeLimit", GraphError.GraphRecursionError<S>>
  | ("limit" extends T
      ? never
      : IfOmitted<
          O,
          "recursionLimit",
          | IfOmitted<O, "maxSupersteps", GraphError.SafetyCeilingError<S>>
          | IfTrait<T, "innerCeiling", GraphError.SafetyCeilingError<S>>
        >)
  | IfGiven<O, "signal", GraphError.RunAbortedError<S>>
  | IfGiven<O, "recursionLimit" | "maxSupersteps" | "concurrency", GraphError.InvalidLimitError>
  | IfTrait<T, "limit" | "maybeLimit", GraphError.InvalidLimitError>

type RunError<S, E, T, O> =
  | E
  | Guards<S, T, O>
  | IfGiven<O, "answers", GraphError.InvalidAnswerError>
  | GraphError.InvalidInputError
  | GraphError.InvalidUpdateError

type Outcome<D extends Shape, R, O> =
  | Done<D["state"], D["output"]>
  | IfGiven<O, "maxSupersteps", Suspended<D["state"]>>
  | IfTrait<R, Pause, Paused<D["state"]>>

/**
 * A graph that is ready to run, any number of times and concurrently.
 *
 * `D` is its data types and `N` its node names. `E` and `R` are the errors and services of its nodes, routers, reducers
 * and subgraphs. A `Task.Pause` in `R` means that it can pause.
 *
 * `T` decides which limit errors a run can fail with. It holds `"limit"` if the graph was compiled with a
 * `recursionLimit`, `"maybeLimit"` if a subgraph was, and `"innerCeiling"` if a subgraph was not.
 */
export interface Compiled<
  D extends Shape,
  N extends string = string,
  E = never,
  R = never,
  T = never
> extends Pipeable {
  readonly [GraphTypeId]: {
    readonly shape: D
    readonly nodes: N
    readonly error: E
    readonly services: R
    readonly traits: T
  }
  /** The name given at `compile`. */
  readonly name: string | undefined

  /**
   * Runs the graph to its end, from an input or a checkpoint, and returns the final state. A pause fails it with
   * `GraphPausedError`, so use `run` for a graph that pauses.
   *
   * **Example** (Handling a run that does not end)
   *
   * ```ts
   * import { Effect, Schema } from "effect"
   * import { START, State, StateGraph } from "effect-stategraph"
   *
   * const graph = StateGraph.make(State.make({ n: Schema.Int }))
   *   .addNode("count", ({ n }) => Effect.succeed({ n: n + 1 }))
   *   .addEdge(START, "count")
   *   .addEdge("count", "count")
   *   .compile()
   *
   * const program = graph
   *   .invoke({ n: 0 }, { recursionLimit: 5 })
   *   .pipe(Effect.catchTag("GraphRecursionError", (error) => Effect.succeed(error.state)))
   * console.log(await Effect.runPromise(program)) // => { n: 5 }
   * ```
   */
  readonly invoke: <O extends InvokeOptions<D["state"], AnswerOf<R>> = {}>(
    input: D["input"] | Checkpoint<D["state"]>,
    options?: Exact<O, InvokeOptions>
  ) => Effect.Effect<
    D["output"],
    RunError<D["state"], E, T, O> | IfTrait<R, Pause, GraphError.GraphPausedError<D["state"]>>,
    Exclude<R, Pause>
  >

  /**
   * Runs the graph until it is `Done`, `Suspended` or `Paused`. Each of these outcomes has a checkpoint.
   *
   * **Example** (Running a few supersteps at a time)
   *
   * ```ts
   * import { Effect, Schema } from "effect"
   * import { END, START, State, StateGraph } from "effect-stategraph"
   *
   * const graph = StateGraph.make(State.make({ n: Schema.Int }))
   *   .addNode("count", ({ n }) => Effect.succeed({ n: n + 1 }))
   *   .addEdge(START, "count")
   *   .addConditionalEdges("count", ({ n }) => (n < 3 ? "count" : END))
   *   .compile()
   *
   * const first = await Effect.runPromise(graph.run({ n: 0 }, { maxSupersteps: 2 }))
   * console.log(first._tag, first.checkpoint.state) // => Suspended { n: 2 }
   *
   * const second = await Effect.runPromise(graph.run(first.checkpoint))
   * console.log(second._tag, second.output) // => Done { n: 3 }
   * ```
   */
  readonly run: <O extends RunOptions<D["state"], AnswerOf<R>> = {}>(
    input: D["input"] | Checkpoint<D["state"]>,
    options?: Exact<O, RunOptions>
  ) => Effect.Effect<Outcome<D, R, O>, RunError<D["state"], E, T, O>, Exclude<R, Pause>>

  /**
   * Runs the graph as `run` does, and streams its events. The last element is the outcome. A slow reader slows the run.
   *
   * **Example** (Printing each node's update)
   *
   * ```ts
   * import { Effect, Schema, Stream } from "effect"
   * import { START, State, StateGraph } from "effect-stategraph"
   *
   * const graph = StateGraph.make(State.make({ n: Schema.Int }))
   *   .addNode("double", ({ n }) => Effect.succeed({ n: n * 2 }))
   *   .addEdge(START, "double")
   *   .compile()
   *
   * const program = Stream.runForEach(graph.stream({ n: 21 }), (event) =>
   *   Effect.sync(() => {
   *     if (event._tag === "Update") console.log(event.node, event.update) // => double { n: 42 }
   *   })
   * )
   * await Effect.runPromise(program)
   * ```
   */
  readonly stream: <O extends RunOptions<D["state"], AnswerOf<R>> = {}>(
    input: D["input"] | Checkpoint<D["state"]>,
    options?: Exact<O, RunOptions>
  ) => Stream.Stream<
    Event<D["state"], D["update"]> | Outcome<D, R, O>,
    RunError<D["state"], E, T, O>,
    Exclude<R, Pause>
  >
}
