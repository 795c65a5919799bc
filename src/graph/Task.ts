/**
 * What a running node or router can know and do: its place in the run, its own events, questions for a person, side
 * effects that must not be repeated, and other graphs.
 */
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { dual } from "effect/Function"
import type * as Option from "effect/Option"
import type * as Schema from "effect/Schema"
import type { Concurrency } from "effect/Types"
import type { Compiled, Guards, Shape } from "./Compiled.ts"
import type { CallDepthError, InvalidInputError, InvalidUpdateError } from "./GraphError.ts"
import { call as callGraph } from "./internal/call.ts"
import { definitionOf } from "./internal/definition.ts"
import { segment } from "./internal/ids.ts"
import * as journal from "./internal/journal.ts"
import { PAUSED, PauseScope, supervise, TaskKey, withScope } from "./internal/pause.ts"
import * as waiting from "./internal/waiting.ts"

type Codec = Schema.Codec<unknown, unknown>

/** A task's place in its run. */
export interface Info {
  /** Unique within the run, and the same when the run goes on from a checkpoint. */
  readonly id: string
  /** Unique to the run, and the same when it goes on from a checkpoint. */
  readonly runId: string
  readonly node: string
  /** The subgraphs that lead to the node. A called graph adds two names: the calling node and the key. */
  readonly path: ReadonlyArray<string>
  /** The number of this superstep, from 1. It keeps counting when a run goes on from a checkpoint. */
  readonly step: number
  /** The supersteps that this call allows: `recursionLimit` or `maxSupersteps`, else the safety ceiling. */
  readonly limit: number
  /** The supersteps that may still follow this one. */
  readonly remaining: number
  /** The number of this attempt under the node's `retry`, from 1. */
  readonly attempt: number
}

/** The running task. The graph provides it to its nodes and routers: `const { remaining } = yield* Task.Task`. */
export class Task extends Context.Service<Task, Info>()(TaskKey) {}

/** The requirement of code that may pause for an `Answer`. The graph meets it, and shows the pause in its types. */
export interface Pause<out Answer = unknown> {
  readonly "~effect-stategraph/Task/Pause": { readonly answer: Answer }
}

/** For the `dependencies` of a tool whose handler pauses. */
export const Pause: Context.Service<Pause, Info> = Context.Service<Pause, Info>(TaskKey)

/** Puts an `Emitted` event on the run's stream, waiting while its reader is behind. Without a stream it does nothing. */
export const emit = (value: unknown): Effect.Effect<void, never, Task> =>
  withScope(
    ({ task: { id, injected, level, node } }) =>
      level.run.emit?.({
        _tag: "Emitted",
        path: level.path,
        step: level.frame.step + (injected ? 0 : 1),
        node,
        taskId: id,
        value
      }) ?? Effect.void,
    () => Effect.void
  )

/**
 * Pauses the run on a question, and gives the answer once there is one. No error handler or retry sees the pause.
 *
 * The node starts again from its top when the run goes on, so put side effects that come before the question in
 * `once`. Answers are matched to questions by their order, or by `key`. To ask in parallel, use `all`.
 */
export const ask = <S extends Codec>(
  question: Schema.Json,
  answer: S,
  options?: { readonly key?: string | undefined }
): Effect.Effect<S["Type"], never, Pause<S["Encoded"]>> =>
  withScope((scope) => {
    const key = options?.key === undefined ? `ask:${scope.nextNumber()}` : `ask=${segment(options.key)}`
    return journal.ask(scope, scope.prefix + key, "ask", question, answer)
  })

/**
 * Pauses until `duration` has passed, counted from when the task first got here. A thread holds no lease and no memory
 * meanwhile, and `Thread.layerScheduler` wakes it. Like `ask`, it starts the node again from its top.
 */
export const sleep = (duration: Duration.Input): Effect.Effect<void, never, Pause<never>> =>
  withScope((scope) => waiting.sleep(scope, duration))

/** A named kind of event that is sent to a thread from outside, such as a webhook's. */
export interface Signal<A> {
  readonly name: string
  readonly schema: Schema.Codec<A, unknown>
}

/** Declares a signal, for `receive` in a node and for `signal` on a thread. */
export const signal = <A>(name: string, schema: Schema.Codec<A, unknown>): Signal<A> => ({ name, schema })

/**
 * Gives the oldest signal of this kind in the thread's inbox, and pauses until there is one. Each signal is received once.
 *
 * @example
 * ```ts
 * import { Effect, Layer, Option, Schema } from "effect"
 * import { Checkpointer, START, State, StateGraph, Task, Thread } from "effect-stategraph"
 *
 * const Paid = Task.signal("paid", Schema.Int)
 * const graph = StateGraph.make(State.make({ cents: State.last(Schema.Int, { initial: 0 }) }))
 *   .addNode("wait", () =>
 *     Task.receive(Paid).pipe(
 *       Task.timeout("3 days"),
 *       Effect.map((paid) => ({ cents: Option.getOrElse(paid, () => 0) }))
 *     )
 *   )
 *   .addEdge(START, "wait")
 *   .compile()
 * const Orders = Thread.define("orders", graph)
 *
 * const program = Effect.gen(function* () {
 *   const threads = yield* Orders
 *   yield* threads.start("order-7", {})
 *   yield* threads.signal("order-7", Paid, 1200)
 *   console.log((yield* threads.wait("order-7")).checkpoint.state) // => { cents: 1200 }
 * })
 * await Effect.runPromise(Effect.provide(program, Layer.provide(Thread.layer(Orders), Checkpointer.layerMemory)))
 * ```
 */
export const receive = <A>(signal: Signal<A>): Effect.Effect<A, never, Pause<never>> =>
  withScope((scope) => waiting.receive(scope, signal.name, signal.schema)) as Effect.Effect<A>

/**
 * Gives up on the questions, signals and sleeps of an Effect once `duration` has passed, and then gives `None`. The deadline
 * is fixed when the task first gets here. An answer that comes after it is refused. Work that is running is not cut short:
 * use `Effect.timeout` for that.
 */
export const timeout: {
  (duration: Duration.Input): <A, E, R>(self: Effect.Effect<A, E, R>) => Effect.Effect<Option.Option<A>, E, R | Task>
  <A, E, R>(self: Effect.Effect<A, E, R>, duration: Duration.Input): Effect.Effect<Option.Option<A>, E, R | Task>
} = dual(2, <A, E, R>(self: Effect.Effect<A, E, R>, duration: Duration.Input) =>
  withScope((scope) => waiting.timeout(scope, self, duration))
)

/** The answer to an unknown outcome: what the side effect gave, or an order to run it again. */
export type Resolution<A> = { readonly result: A } | "rerun"

/**
 * Runs a side effect and records its result, so that a retry or a continued run gets the result without running it
 * again. `key` names it within the task. `effect` gets an idempotency key that is the same on every attempt.
 *
 * A typed failure says that the side effect did not happen, so a retry runs it again. Nobody knows whether it happened
 * if it was interrupted, timed out or died, if its process died, or if its result could not be recorded. The next
 * attempt then pauses for a `Resolution`, unless the effect is `repeatable`.
 *
 * `unknownWhen` names further errors that can follow the side effect, such as a lost or unreadable response. They
 * leave the outcome unknown too.
 *
 * A thread stores the start and the result. Of a repeatable effect it stores only the end, unless the node has an
 * `onAbandon` or has called `recorded`.
 */
export const once = <S extends Codec, E, R, const Repeatable extends boolean = false>(
  key: string,
  schema: S,
  effect: (idempotencyKey: string) => Effect.Effect<S["Type"], E, R>,
  options?: {
    readonly repeatable?: Repeatable | undefined
    readonly unknownWhen?: ((error: NoInfer<E>) => boolean) | undefined
  }
): Effect.Effect<S["Type"], E, R | Task | (Repeatable extends true ? never : Pause<Resolution<S["Encoded"]>>)> =>
  withScope((scope) =>
    Effect.tap(
      journal.once(scope, key, schema, effect, options ?? {}),
      scope.noteSuccess(scope.prefix + key, "Task.once", key)
    )
  )

/**
 * Reads what `once` knows of a side effect, without running it: nothing if it never started, its result,
 * `"incomplete"` if it failed or paused, or `"unknown"`. It is meant for a node's `onAbandon`.
 */
export const recorded = <S extends Codec>(
  key: string,
  schema: S
): Effect.Effect<Option.Option<{ readonly result: S["Type"] } | "unknown" | "incomplete">, never, Task> =>
  withScope((scope) => journal.recorded(scope, key, schema))

/**
 * Runs keyed children concurrently, each with its own questions and records. A child that pauses does not stop its
 * siblings: the task pauses once all have ended or paused. A child that fails interrupts the others.
 *
 * Every child starts again when the run goes on, so one that must not be repeated uses `once`.
 */
export const all = <Children extends Readonly<Record<string, Effect.Effect<unknown, unknown, unknown>>>>(
  children: Children,
  options?: { readonly concurrency?: Concurrency | undefined }
): Effect.Effect<
  { [K in keyof Children]: Effect.Success<Children[K]> },
  Effect.Error<Children[keyof Children]>,
  Effect.Services<Children[keyof Children]> | Task
> =>
  withScope((scope) => {
    const keys = Object.keys(children)
    const scopes = keys.map((key) => new PauseScope(scope.task, `${scope.prefix}${segment(key)}/`, scope))
    const concurrency = keys.length === 1 ? 1 : (options?.concurrency ?? "unbounded")
    return Effect.flatMap(
      Effect.forEach(keys, (key, index) => supervise(scopes[index], children[key]), { concurrency }),
      (results) =>
        results.includes(PAUSED)
          ? scope.pause(scopes.flatMap((child) => [...(child.waits ?? [])]))
          : Effect.succeed(Object.fromEntries(keys.map((key, index) => [key, results[index]])))
    )
  }) as Effect.Effect<never>

/**
 * Runs a graph as a child of this task, and gives its output. `key` names it within the task.
 *
 * The child's steps are stored, and its questions and events surface with their path. When the node starts again, the
 * child goes on where it stopped, or gives its output at once if it had finished; `input` is then ignored. It runs
 * under this run's `recursionLimit`, `concurrency` and `signal`. To call several at once, use `all`.
 *
 * @example
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { START, State, StateGraph, Task } from "effect-stategraph"
 *
 * const shout = StateGraph.make(State.make({ text: Schema.String }))
 *   .addNode("upper", ({ text }) => Effect.succeed({ text: text.toUpperCase() }))
 *   .addEdge(START, "upper")
 *   .compile()
 *
 * const graph = StateGraph.make(State.make({ title: Schema.String }))
 *   .addNode("style", ({ title }) => Effect.map(Task.call("shout", shout, { text: title }), ({ text }) => ({ title: text })))
 *   .addEdge(START, "style")
 *   .compile()
 *
 * console.log(await Effect.runPromise(graph.invoke({ title: "news" }))) // => { title: 'NEWS' }
 * ```
 */
export const call = <D extends Shape, N extends string, E, R, T>(
  key: string,
  graph: Compiled<D, N, E, R, T>,
  input: NoInfer<D["input"]>
): Effect.Effect<
  D["output"],
  E | Guards<D["state"], T, {}> | CallDepthError | InvalidInputError | InvalidUpdateError,
  R | Task
> => withScope((scope) => callGraph(scope, key, definitionOf(graph), input)) as Effect.Effect<never>
