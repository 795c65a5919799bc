/**
 * A Loop runs one whole graph after another. It chooses each from its state, and ends only when `done` says so.
 */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Formatter from "effect/Formatter"
import { dual } from "effect/Function"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import type { ExcludeTag, ExtractTag, Tags } from "effect/Types"
import type { Checkpoint } from "../graph/Checkpoint.ts"
import type {
  AnswerOf,
  Any,
  Compiled,
  Exact,
  Guards,
  IfGiven,
  IfTrait,
  InputOf,
  OutputOf,
  Shape,
  StateOf
} from "../graph/Compiled.ts"
import {
  annotate,
  catchTagWith,
  type CauseAnnotation,
  checkLimit,
  Checkpoints,
  type GraphTypeId,
  outputOf,
  readAnnotation
} from "../graph/internal.ts"
import type { Pause } from "../graph/Task.ts"
import { RuntimeSettings } from "./internal/runtime.ts"
import { type InvalidPlacementError, place, type Placement, type Workers } from "./Workers.ts"
import type * as GraphError from "../graph/GraphError.ts"

const DEFAULT_MAX_ITERATIONS = 32

/**
 * What a Loop does. The callbacks are synchronous: whatever waits or writes belongs in a node. `Next` and `Input` only
 * keep the literals in their results from widening.
 */
export interface Definition<S, G extends Any, Next extends S = S, Input = InputOfAll<G>> {
  /** The graph of each iteration, or a choice of it from the state. */
  readonly graph: G | ((state: S) => G)
  /** Defaults to the configuration's `runtime.loopMaxIterations`, else 32. */
  readonly maxIterations?: number | undefined
  /** Makes the graph's input. It must suit every graph that can be chosen. */
  readonly bind: (state: S) => Input
  readonly update: (state: S, output: NoInfer<OutputOf<G>>) => Next
  /** Decides whether the Loop ends. It sees the state after `update`. */
  readonly done: (state: S, output: NoInfer<OutputOf<G>>) => boolean
}

type InputOfAll<G extends Any> = (G extends unknown ? (input: InputOf<G>) => void : never) extends (
  input: infer I
) => void
  ? I
  : never
type Types<G extends Any> = G[typeof GraphTypeId]

/** The options of a Loop's `run`. */
export interface RunOptions<Answer = unknown> {
  /** When it fires, the running graph is interrupted and the Loop fails with `LoopAbortedError`. */
  readonly signal?: AbortSignal | undefined
  /** Caps the active nodes of each graph. Defaults to the configuration's `runtime.graphConcurrency`. */
  readonly concurrency?: number | undefined
  /** The `recursionLimit` of each graph's run. */
  readonly recursionLimit?: number | undefined
  /** A placement for each graph, by the name it was compiled with. */
  readonly workers?: Readonly<Record<string, Placement>> | undefined
  /** The first iteration goes on from this checkpoint of its graph, instead of calling `bind`. */
  readonly checkpoint?: Checkpoint | undefined
  /** Answers to that checkpoint's questions. */
  readonly answers?: Readonly<Record<string, Answer>> | undefined
}

type GraphErrors<G, O> = G extends Any
  ? | Types<G>["error"]
    | Guards<StateOf<G>, Types<G>["traits"], Pick<O, keyof O & "recursionLimit">>
    | IfTrait<Types<G>["services"], Pause, GraphError.GraphPausedError<StateOf<G>>>
  : never

/** A Loop over the state `S` and the graphs `G`. It stores nothing, so it can be run any number of times. */
export interface Loop<S, G extends Any = Any> {
  /** Runs at least one iteration, and gives the last state. */
  readonly run: <O extends RunOptions<AnswerOf<Types<G>["services"]>> = {}>(
    initial: S,
    options?: Exact<O, RunOptions>
  ) => Effect.Effect<
    S,
    | GraphErrors<G, O>
    | IterationLimitError<S>
    | GraphError.InvalidLimitError
    | GraphError.InvalidInputError
    | GraphError.InvalidUpdateError
    | IfGiven<O, "answers", GraphError.InvalidAnswerError>
    | IfGiven<O, "signal", LoopAbortedError<S>>
    | IfGiven<O, "workers", InvalidPlacementError>,
    Exclude<Types<G>["services"], Pause> | IfGiven<O, "workers", Workers>
  >
}

/** `done` was still false after `limit` iterations. Run the Loop on `state` to go on. */
export class IterationLimitError<out S = unknown> extends Data.TaggedError("IterationLimitError")<{
  readonly limit: number
  readonly state: S
}> {
  override get message(): string {
    return `The loop was not done after ${this.limit} ${this.limit === 1 ? "iteration" : "iterations"}`
  }
}

/** The caller's `signal` fired. `state` is that of the last whole iteration. */
export class LoopAbortedError<out S = unknown> extends Data.TaggedError("LoopAbortedError")<{
  readonly reason: unknown
  readonly state: S
}> {
  override get message(): string {
    return `The loop was aborted: ${this.reason instanceof Error ? this.reason.message : Formatter.format(this.reason)}`
  }
}

/** Where a Loop failed. To continue it, call `loop.run(state, { checkpoint })`. */
export interface Stop<out S> {
  /** The state after the last whole iteration. */
  readonly state: S
  /** The checkpoint of the unfinished iteration's graph, if that had started. */
  readonly checkpoint: Checkpoint | undefined
}

interface Mark extends Stop<unknown> {
  readonly loop: object
}

const Stops: CauseAnnotation<Mark> = Context.Service<never, () => ReadonlyArray<Mark>>("effect-stategraph/Loop/Stops")

type Erased = Compiled<Shape, string, unknown, Pause>

/**
 * Defines a Loop, which runs one graph after another until `done` returns true. Annotate the state's type in `graph` or
 * `bind`, and the other types are inferred.
 *
 * **Example** (Running a graph until its result is short enough)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { Loop, START, State, StateGraph } from "effect-stategraph"
 *
 * const shorten = StateGraph.make(State.make({ text: Schema.String }))
 *   .addNode("cut", ({ text }) => Effect.succeed({ text: text.replace(/ \S+$/, "") }))
 *   .addEdge(START, "cut")
 *   .compile()
 *
 * const loop = Loop.make({
 *   graph: shorten,
 *   bind: (text: string) => ({ text }),
 *   update: (_text, output) => output.text,
 *   done: (text) => text.length <= 10
 * })
 * console.log(await Effect.runPromise(loop.run("one two three four"))) // => one two
 * ```
 */
export const make = <S, G extends Any, const Next extends S = S, const Input extends InputOfAll<G> = InputOfAll<G>>(
  definition: Definition<S, G, Next, Input>
): Loop<S, G> => {
  const run = (initial: S, options: RunOptions = {}): Effect.Effect<S, unknown> =>
    RuntimeSettings.use((settings) => {
      const { recursionLimit, signal, workers } = options
      const limit = definition.maxIterations ?? settings.loopMaxIterations ?? DEFAULT_MAX_ITERATIONS
      const concurrency = options.concurrency ?? settings.graphConcurrency
      let state = initial
      let { answers, checkpoint } = options
      let inGraph = false

      const aborted = () => new LoopAbortedError({ reason: signal!.reason, state })
      const iterate = (count: number): Effect.Effect<S, unknown> => {
        if (signal?.aborted) return Effect.fail(aborted())
        const chosen = (typeof definition.graph === "function"
          ? definition.graph(state)
          : definition.graph) as Any as Erased
        const placement =
          workers && chosen.name !== undefined && Object.hasOwn(workers, chosen.name) && workers[chosen.name]
        const graph = placement ? (place(chosen, placement) as Any as Erased) : chosen
        const input = checkpoint ?? definition.bind(state)
        inGraph = true
        return Effect.flatMap(graph.run(input, { answers, concurrency, recursionLimit, signal }), (outcome) => {
          if (outcome._tag !== "Done") return outputOf(outcome) as Effect.Effect<never, unknown>
          const { output } = outcome
          inGraph = false
          // Until `update` has taken the output, a stop must keep it, or going on would run the graph again.
          checkpoint = outcome.checkpoint
          if (signal?.aborted) return Effect.fail(aborted())
          state = definition.update(state, output)
          answers = checkpoint = undefined
          if (definition.done(state, output)) return Effect.succeed(state)
          return count === limit ? Effect.fail(new IterationLimitError({ limit, state })) : iterate(count + 1)
        })
      }

      const invalid =
        checkLimit("maxIterations", limit) ??
        checkLimit("concurrency", concurrency) ??
        checkLimit("recursionLimit", recursionLimit)
      return Effect.catchCause(invalid ? Effect.fail(invalid) : Effect.suspend(() => iterate(1)), (cause) => {
        const mark = {
          loop,
          state,
          checkpoint: (inGraph ? readAnnotation(Checkpoints, cause)[0] : undefined) ?? checkpoint
        }
        const bySignal = signal?.aborted === true && Predicate.isTagged(Cause.squash(cause), "RunAbortedError")
        return Effect.failCause(annotate(Stops, bySignal ? Cause.fail(aborted()) : cause, mark))
      })
    })
  const loop = { run } as Loop<S, G>
  return loop
}

/** Reads where `loop` stopped from the Cause of its failure. */
export const fromCause = <S, G extends Any>(cause: Cause.Cause<unknown>, loop: Loop<S, G>): Option.Option<Stop<S>> =>
  Option.map(
    Option.fromUndefinedOr(readAnnotation(Stops, cause).find((mark) => mark.loop === loop)),
    ({ checkpoint, state }) => ({
      state: state as S,
      checkpoint
    })
  )

/**
 * Catches an error by its tag, as `Effect.catchTag` does, and also tells the handler where `loop` stopped. A matching
 * error that did not come from a run of `loop` becomes a defect.
 */
export const catchTag: {
  <S, G extends Any, E, const K extends Tags<E>, A2, E2, R2>(
    loop: Loop<S, G>,
    tag: K | ReadonlyArray<K>,
    handle: (error: NoInfer<ExtractTag<E, K>>, stop: Stop<S>) => Effect.Effect<A2, E2, R2>
  ): <A, R>(self: Effect.Effect<A, E, R>) => Effect.Effect<A | A2, ExcludeTag<E, K> | E2, R | R2>
  <A, E, R, S, G extends Any, const K extends Tags<E>, A2, E2, R2>(
    self: Effect.Effect<A, E, R>,
    loop: Loop<S, G>,
    tag: K | ReadonlyArray<K>,
    handle: (error: ExtractTag<E, K>, stop: Stop<S>) => Effect.Effect<A2, E2, R2>
  ): Effect.Effect<A | A2, ExcludeTag<E, K> | E2, R | R2>
} = dual(
  4,
  (
    self: Effect.Effect<unknown>,
    loop: Loop<unknown>,
    tag: string,
    handle: (error: never, stop: Stop<unknown>) => Effect.Effect<unknown>
  ) => catchTagWith(self, tag, (cause) => fromCause(cause, loop), handle)
)
