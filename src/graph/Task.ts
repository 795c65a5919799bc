/**
 * A task is one execution of a node. This module lets a running node or router emit events, ask a person, wait for a
 * time or a signal, run a side effect only once, and call other graphs.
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
  /** The task's id. It is unique within the run, and stays the same when the run is continued from a checkpoint. */
  readonly id: string
  /** The run's id. It stays the same when the run is continued from a checkpoint. */
  readonly runId: string
  readonly node: string
  /**
   * The names of the subgraphs that contain the node. `Task.call` adds two names: the calling node and the call's key.
   */
  readonly path: ReadonlyArray<string>
  /** The number of this superstep, from 1. It keeps counting when a run goes on from a checkpoint. */
  readonly step: number
  /**
   * How many supersteps this call of the graph may take: its `recursionLimit` or `maxSupersteps`, or else the safety
   * ceiling.
   */
  readonly limit: number
  /** How many supersteps may still follow this one before `limit` is reached. */
  readonly remaining: number
  /** The number of this attempt under the node's `retry`, from 1. */
  readonly attempt: number
}

/**
 * The service that describes the running task. The graph provides it to its nodes and routers.
 *
 * **Example** (Finishing before the limit is reached)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { END, START, State, StateGraph, Task } from "effect-stategraph"
 *
 * const graph = StateGraph.make(State.make({ drafts: Schema.Int }))
 *   .addNode("draft", ({ drafts }) => Effect.succeed({ drafts: drafts + 1 }))
 *   .addEdge(START, "draft")
 *   .addConditionalEdges("draft", () =>
 *     Task.Task.useSync(({ remaining }) => (remaining > 0 ? "draft" : END))
 *   )
 *   .compile({ recursionLimit: 3 })
 *
 * console.log(await Effect.runPromise(graph.invoke({ drafts: 0 }))) // => { drafts: 3 }
 * ```
 */
export class Task extends Context.Service<Task, Info>()(TaskKey) {}

/**
 * In an Effect's requirements, this says that it may pause for an `Answer`. You never provide it. The graph does, and
 * the types of its runs then include the pause.
 */
export interface Pause<out Answer = unknown> {
  readonly "~effect-stategraph/Task/Pause": { readonly answer: Answer }
}

/** List this in the `dependencies` of a tool whose handler pauses, as with `Task.ask`. */
export const Pause: Context.Service<Pause, Info> = Context.Service<Pause, Info>(TaskKey)

/**
 * Sends a value to the run's stream as an `Emitted` event, and waits if the reader is behind. It does nothing in a run
 * that is not streamed.
 *
 * **Example** (Reporting progress)
 *
 * ```ts
 * import { Stream } from "effect"
 * import { START, State, StateGraph, Task } from "effect-stategraph"
 *
 * const graph = StateGraph.make(State.make({}))
 *   .addNode("import", () => Task.emit({ percent: 50 }))
 *   .addEdge(START, "import")
 *   .compile()
 *
 * for await (const event of Stream.toAsyncIterable(graph.stream({}))) {
 *   if (event._tag === "Emitted") console.log(event.value) // => { percent: 50 }
 * }
 * ```
 */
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
 * Pauses the run with a question, and returns the answer when the run is continued with one. A pause is not an error,
 * so no error handler or retry sees it.
 *
 * A continued node runs again from its first line, so wrap any side effect that comes before the question in `once`.
 * Answers are matched to questions by their order, or by `key`. To ask several questions in parallel, use `all`.
 *
 * **Example** (Asking for approval)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { START, State, StateGraph, Task } from "effect-stategraph"
 *
 * const graph = StateGraph.make(State.make({ approved: Schema.optionalKey(Schema.Boolean) }))
 *   .addNode("review", () =>
 *     Effect.map(Task.ask("Ship it?", Schema.Boolean), (approved) => ({ approved }))
 *   )
 *   .addEdge(START, "review")
 *   .compile()
 *
 * const { checkpoint } = await Effect.runPromise(graph.run({}))
 * const [{ id, question }] = checkpoint.questions
 * console.log(question) // => Ship it?
 *
 * const state = await Effect.runPromise(graph.invoke(checkpoint, { answers: { [id]: true } }))
 * console.log(state) // => { approved: true }
 * ```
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
 * Pauses the run until `duration` has passed, counted from when the task first reached this call. A sleeping thread
 * holds no lease and no memory, and `Thread.layerScheduler` wakes it. As after `ask`, the node then runs again from its
 * first line.
 *
 * **Example** (Waiting three days before a reminder)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { START, State, StateGraph, Task } from "effect-stategraph"
 *
 * const graph = StateGraph.make(State.make({ reminded: Schema.Boolean }))
 *   .addNode("remind", () => Effect.as(Task.sleep("3 days"), { reminded: true }))
 *   .addEdge(START, "remind")
 *   .compile()
 *
 * const outcome = await Effect.runPromise(graph.run({ reminded: false }))
 * console.log(outcome._tag, outcome.checkpoint.waits[0].kind) // => Paused timer
 * ```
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
 * Takes the oldest signal of this kind from the thread's inbox. If there is none, it pauses the run until one arrives.
 * Each signal is received once.
 *
 * **Example** (Waiting for a payment)
 *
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
 * Limits how long an Effect may stay paused on questions, signals and sleeps. It returns `None` once `duration` has
 * passed, counted from when the task first reached this call. A later answer is refused.
 *
 * It does not interrupt work that is running. Use `Effect.timeout` for that.
 *
 * **Example** (Treating a week of silence as a no)
 *
 * ```ts
 * import { Effect, Option, Schema } from "effect"
 * import { START, State, StateGraph, Task } from "effect-stategraph"
 *
 * const review = Task.ask("Ship it?", Schema.Boolean).pipe(
 *   Task.timeout("7 days"),
 *   Effect.map((answer) => ({ approved: Option.getOrElse(answer, () => false) }))
 * )
 *
 * const graph = StateGraph.make(State.make({ approved: Schema.Boolean }))
 *   .addNode("review", () => review)
 *   .addEdge(START, "review")
 *   .compile()
 *
 * const { checkpoint } = await Effect.runPromise(graph.run({ approved: false }))
 * console.log(typeof checkpoint.questions[0].expiresAt) // => number
 * ```
 */
export const timeout: {
  (duration: Duration.Input): <A, E, R>(self: Effect.Effect<A, E, R>) => Effect.Effect<Option.Option<A>, E, R | Task>
  <A, E, R>(self: Effect.Effect<A, E, R>, duration: Duration.Input): Effect.Effect<Option.Option<A>, E, R | Task>
} = dual(2, <A, E, R>(self: Effect.Effect<A, E, R>, duration: Duration.Input) =>
  withScope((scope) => waiting.timeout(scope, self, duration))
)

/**
 * The answer to a question about an unknown outcome: the result that the side effect had, or `"rerun"` to run it again.
 */
export type Resolution<A> = { readonly result: A } | "rerun"

/**
 * Runs a side effect and records its result. A retry or a continued run then gets the recorded result, and does not run
 * the side effect again. `key` names it within the task. `effect` is given an idempotency key that is the same on every
 * attempt.
 *
 * A typed failure is taken to mean that the side effect did not happen, so a retry runs it again. The outcome is
 * unknown if the effect was interrupted, timed out or had a defect, if its process died, or if its result could not be
 * recorded. The next attempt then pauses and asks for a `Resolution`, unless the effect is `repeatable`.
 *
 * `unknownWhen` picks out typed failures that can occur after the side effect has happened, such as a lost or
 * unreadable response. They leave the outcome unknown too.
 *
 * A thread writes to its store when the effect starts and when it ends. For a repeatable effect it skips the first
 * write, unless the node has an `onAbandon` or has called `recorded`.
 *
 * **Example** (Charging once, although the node is retried)
 *
 * ```ts
 * import { Effect, Schedule, Schema } from "effect"
 * import { START, State, StateGraph, Task } from "effect-stategraph"
 *
 * let charges = 0
 * const checkout = Effect.gen(function* () {
 *   yield* Task.once("charge", Schema.Int, () => Effect.sync(() => ++charges))
 *   const { attempt } = yield* Task.Task
 *   if (attempt < 3) yield* Effect.fail("The receipt could not be sent")
 * })
 *
 * const graph = StateGraph.make(State.make({}))
 *   .addNode("checkout", () => checkout, { retry: Schedule.recurs(2) })
 *   .addEdge(START, "checkout")
 *   .compile()
 *
 * await Effect.runPromise(graph.invoke({}))
 * console.log(charges) // => 1
 * ```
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
 * Reads what `once` has recorded under `key`, without running anything. It is meant for a node's `onAbandon`.
 *
 * It returns `None` if the side effect never started. Otherwise it returns its result, `"incomplete"` if it failed or
 * paused, or `"unknown"` if nobody can tell whether it happened.
 */
export const recorded = <S extends Codec>(
  key: string,
  schema: S
): Effect.Effect<Option.Option<{ readonly result: S["Type"] } | "unknown" | "incomplete">, never, Task> =>
  withScope((scope) => journal.recorded(scope, key, schema))

/**
 * Runs a record of Effects concurrently. Use it in place of `Effect.all` when they pause or call `once`, since it keeps
 * each one's questions and records under its own key.
 *
 * A child that pauses does not stop the others: the task pauses once all have ended or paused. A child that fails
 * interrupts the others.
 *
 * Every child runs again when the run is continued, so wrap its side effects in `once`.
 *
 * **Example** (Asking two people at once)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { START, State, StateGraph, Task } from "effect-stategraph"
 *
 * const signOff = Task.all({
 *   legal: Task.ask("Is it legal?", Schema.Boolean),
 *   finance: Task.ask("Can we pay?", Schema.Boolean)
 * })
 *
 * const graph = StateGraph.make(State.make({ legal: Schema.Boolean, finance: Schema.Boolean }))
 *   .addNode("signOff", () => signOff)
 *   .addEdge(START, "signOff")
 *   .compile()
 *
 * const { checkpoint } = await Effect.runPromise(graph.run({ legal: false, finance: false }))
 * console.log(checkpoint.questions.map((open) => open.question)) // => [ 'Is it legal?', 'Can we pay?' ]
 * ```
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
 * Runs another graph from inside a node, and returns its output. `key` names the call within the task.
 *
 * The called graph is part of this run. Its steps are stored, its questions and events reach the caller with their
 * path, and it obeys this run's `recursionLimit`, `concurrency` and `signal`.
 *
 * When the node runs again, `input` is ignored: the called graph continues where it stopped, or returns its output at
 * once if it had finished. To call several graphs at once, use `all`.
 *
 * **Example** (Calling a graph that has a different state)
 *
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
 *   .addNode("style", ({ title }) =>
 *     Effect.map(Task.call("shout", shout, { text: title }), ({ text }) => ({ title: text }))
 *   )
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
