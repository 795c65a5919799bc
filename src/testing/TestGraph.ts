/**
 * Checks and drills for your own graphs. They are Effects, so they work with any test runner.
 */
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Formatter from "effect/Formatter"
import type * as Layer from "effect/Layer"
import * as Stream from "effect/Stream"
import type { Call } from "../agent/Call.ts"
import type { StateAccess } from "../agent/ToolState.ts"
import type { Question } from "../graph/Checkpoint.ts"
import type { Command } from "../graph/Command.ts"
import type { AnswerOf, Compiled, IfTrait, Shape } from "../graph/Compiled.ts"
import {
  type InvalidAnswerError,
  InvalidGraphError,
  type InvalidInputError,
  type InvalidUpdateError
} from "../graph/GraphError.ts"
import { definitionOf, fromDefinition } from "../graph/internal.ts"
import type * as State from "../graph/State.ts"
import type { Pause, Task } from "../graph/Task.ts"
import { runAlone } from "./internal/alone.ts"
import { compare, crashTrials, orderTrials } from "./internal/trials.ts"

/** A run took other supersteps than expected. */
export class PathError extends Data.TaggedError("PathError")<{
  readonly expected: ReadonlyArray<string>
  readonly actual: ReadonlyArray<string>
}> {
  override get message(): string {
    return `Expected the path ${this.expected.join(" -> ")}, but the run took ${this.actual.join(" -> ")}`
  }
}

/** One way in which a disturbed run differed from an undisturbed one. */
export interface Finding {
  /** The disturbance: a seed, or the write at which the process died. */
  readonly trial: string
  readonly what: "result" | "side effects"
  readonly expected: unknown
  readonly actual: unknown
}

/** A drill found runs that differ. */
export class DrillError extends Data.TaggedError("DrillError")<{ readonly findings: ReadonlyArray<Finding> }> {
  override get message(): string {
    const lines = this.findings.map(
      ({ actual, expected, trial, what }) =>
        `${trial}: expected the ${what} ${Formatter.format(expected)}, got ${Formatter.format(actual)}`
    )
    return lines.join("\n")
  }
}

/**
 * Runs a graph until it ends or pauses, checks that it ran the nodes in `path`, and returns its last state. `path` has
 * one entry for each superstep. For a superstep with several tasks, the entry is a list in any order. An error of the
 * run becomes a defect.
 *
 * **Example** (Checking which nodes run)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { END, START, State, StateGraph } from "effect-stategraph"
 * import { TestGraph } from "effect-stategraph/testing"
 *
 * const graph = StateGraph.make(State.make({ n: Schema.Int }))
 *   .addNode("halve", ({ n }) => Effect.succeed({ n: n / 2 }))
 *   .addEdge(START, "halve")
 *   .addConditionalEdges("halve", ({ n }) => (n % 2 === 0 ? "halve" : END))
 *   .compile()
 *
 * const state = await Effect.runPromise(TestGraph.assertPath(graph, { n: 12 }, ["halve", "halve"]))
 * console.log(state) // => { n: 3 }
 * ```
 */
export const assertPath = <D extends Shape, N extends string, E, R, T>(
  graph: Compiled<D, N, E, R, T>,
  input: NoInfer<D["input"]>,
  path: ReadonlyArray<NoInfer<N> | ReadonlyArray<NoInfer<N>>>
): Effect.Effect<D["state"], PathError, Exclude<R, Pause>> =>
  Effect.flatMap(Effect.orDie(Stream.runCollect(graph.stream(input))), (events) => {
    const label = (nodes: string | ReadonlyArray<string>) => [nodes].flat().sort().join(" + ")
    const expected = path.map(label)
    const actual = events.flatMap((event) =>
      event._tag === "StepStart" && event.path.length === 0 ? [label(event.nodes)] : []
    )
    const same = actual.length === expected.length && actual.every((step, index) => step === expected[index])
    return same
      ? Effect.succeed((events.at(-1) as { checkpoint: { state: unknown } }).checkpoint.state)
      : Effect.fail(new PathError({ expected, actual }))
  })

/**
 * Copies a graph, with one node or subgraph replaced by `run`. The node keeps its edges and options, and the graph
 * keeps the old node's errors and services in its type. If the node is the target of a Send, annotate `input` with the
 * payload's type.
 *
 * **Example** (Replacing a node that needs the network)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { START, State, StateGraph } from "effect-stategraph"
 * import { TestGraph } from "effect-stategraph/testing"
 *
 * const graph = StateGraph.make(State.make({ rate: Schema.optionalKey(Schema.Finite) }))
 *   .addNode("fetchRate", () => Effect.fail("offline"))
 *   .addEdge(START, "fetchRate")
 *   .compile()
 *
 * const offline = TestGraph.replaceNode(graph, "fetchRate", () => Effect.succeed({ rate: 1.1 }))
 * console.log(await Effect.runPromise(offline.invoke({}))) // => { rate: 1.1 }
 * ```
 */
export const replaceNode = <D extends Shape, N extends string, E, R, T, E2 = never, R2 = never, Input = D["state"]>(
  graph: Compiled<D, N, E, R, T>,
  name: NoInfer<N>,
  run: (input: Input) => Effect.Effect<D["update"] | Command<D["update"]> | void, E2, R2>
): Compiled<D, N, E | E2, R | Exclude<R2, Task>, T> => {
  const definition = definitionOf(graph)
  const node = definition.nodes.get(name)
  if (node === undefined) throw new InvalidGraphError({ problems: [`There is no node "${name}" to replace`] })
  const nodes = new Map(definition.nodes).set(name, {
    ...node,
    run: run as (input: unknown) => unknown,
    subgraph: undefined
  })
  return fromDefinition({ ...definition, identity: {}, nodes })
}

/** What a task emitted and asked under `runTask`, in order and over all the times that it started. */
interface Shown {
  /** The values that it, and the graphs that it called, gave to `Task.emit`. */
  readonly emitted: ReadonlyArray<unknown>
  /** Its questions, answered or not. */
  readonly questions: ReadonlyArray<Question>
}

/** The task has ended with `value`. If it was a tool's handler, `state` includes its writes. */
export interface TaskDone<out A, out S> extends Shown {
  readonly _tag: "Done"
  readonly value: A
  readonly state: S
}

/** The task has asked more questions than `answers` could answer. */
export interface TaskPaused extends Shown {
  readonly _tag: "Paused"
}

/**
 * Runs a node, a router or a tool's handler without a graph. As in a graph, it runs again from its first line after
 * each pause, and `Task.once` returns what it recorded.
 *
 * **Example** (Testing a node that asks a question)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { Task } from "effect-stategraph"
 * import { TestGraph } from "effect-stategraph/testing"
 *
 * const confirm = Effect.map(Task.ask("Ship it?", Schema.Boolean), (approved) => ({ approved }))
 *
 * const run = await Effect.runPromise(TestGraph.runTask(confirm, { answers: [true] }))
 * console.log(run._tag === "Done" && run.value) // => { approved: true }
 * ```
 */
export const runTask = <A, E, R, F extends State.Fields = {}>(
  task: Effect.Effect<A, E, R>,
  options?: {
    /** The answers to its questions, in the order in which they are asked. */
    readonly answers?: ReadonlyArray<NoInfer<AnswerOf<R>>> | undefined
    /** The state that a tool reads and writes. */
    readonly state?: State.State<F> | undefined
    /** What `state` starts from, as the input of a run. */
    readonly input?: NoInfer<State.Input<F>> | undefined
  }
): Effect.Effect<
  TaskDone<A, State.Value<F>> | IfTrait<R, Pause, TaskPaused>,
  E | State.Error<F> | InvalidAnswerError | InvalidInputError | InvalidUpdateError,
  Exclude<R, Task | Pause | Call | StateAccess<F>> | State.Services<F>
> => runAlone(task, options as Parameters<typeof runAlone>[1]) as Effect.Effect<never>

/** The options of the drills. */
export interface DrillOptions<R, Services, E> {
  /** The graph's services, built anew for each trial. Script a model by its prompt, since a call may be repeated. */
  readonly layer: Layer.Layer<Services, E>
  /** Reads the side effects that a trial has had, from a mock in `layer`. */
  readonly sideEffects?: Effect.Effect<unknown, never, NoInfer<Services>> | undefined
  /**
   * Answers each question, including those about unknown outcomes. A graph that calls `Task.ask` needs it. Without it,
   * a side effect whose outcome is unknown is run again.
   */
  readonly answer?: ((question: Question) => NoInfer<AnswerOf<R>>) | undefined
}

/**
 * A check that runs a graph many times under disturbances. It returns the number of trials, or fails with `DrillError`.
 */
export interface Drill<More = unknown> {
  <D extends Shape, N extends string, E, R, T, Services, E2>(
    graph: Compiled<D, N, E, R, T>,
    input: NoInfer<D["input"]>,
    options: DrillOptions<R, Services, E2> & More
  ): Effect.Effect<number, DrillError | E2, Exclude<R, Pause | Services>>
}

const verdict = ({ findings, trials }: Effect.Success<ReturnType<typeof compare>>): Effect.Effect<number, DrillError> =>
  findings.length > 0 ? Effect.fail(new DrillError({ findings })) : Effect.succeed(trials)

/**
 * Checks that a graph does not depend on the timing of its parallel tasks. It reruns the graph with them starting and
 * ending in other orders, for the seeds 1 to `seeds` (20 by default). It fails with `DrillError` if a run's result or
 * side effects differ. Sort the side effects if their order does not matter.
 */
export const checkOrders: Drill<{ readonly seeds?: number | undefined }> = (graph, input, options) =>
  Effect.flatMap(
    compare(orderTrials(graph, input, options, options.seeds ?? 20), options),
    verdict
  ) as Effect.Effect<never>

/**
 * Checks that a graph survives a crash at any point. It runs the graph as a thread, once for each write to the store.
 * Each time, it simulates a crash just before that write and continues the thread from what was stored. It fails with
 * `DrillError` if a run's result or side effects differ.
 *
 * **Example** (Finding a side effect that a crash would repeat)
 *
 * ```ts
 * import { Context, Effect, Layer } from "effect"
 * import { START, State, StateGraph } from "effect-stategraph"
 * import { TestGraph } from "effect-stategraph/testing"
 *
 * class Outbox extends Context.Service<Outbox, Array<string>>()("Outbox") {}
 *
 * // The node should send its mail in `Task.once`.
 * const graph = StateGraph.make(State.make({}))
 *   .addNode("mail", () => Outbox.useSync((outbox) => void outbox.push("Welcome!")))
 *   .addEdge(START, "mail")
 *   .compile()
 *
 * const drill = TestGraph.checkResume(
 *   graph,
 *   {},
 *   { layer: Layer.sync(Outbox, () => []), sideEffects: Outbox }
 * )
 * const { findings } = await Effect.runPromise(Effect.flip(drill))
 * console.log(findings[0].actual) // => [ 'Welcome!', 'Welcome!' ]
 * ```
 */
export const checkResume: Drill = (graph, input, options) =>
  Effect.flatMap(compare(crashTrials(graph, input, options), options), verdict) as Effect.Effect<never>
