/**
 * The operations on a graph's threads, and what they give. `Thread` exports these types.
 */
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import type * as Option from "effect/Option"
import type * as Schema from "effect/Schema"
import type * as Stream from "effect/Stream"
import type { Amounts } from "../control/Budget.ts"
import type { Breakpoint, Question, Wait } from "../graph/Checkpoint.ts"
import type { Shape } from "../graph/Compiled.ts"
import type { Done, Event as GraphEvent, Paused, Suspended } from "../graph/Events.ts"
import type { Signal } from "../graph/Task.ts"
import type { AccountOptions, AccountState } from "./Account.ts"
import type { CurrentThread } from "./Current.ts"
import type { Firing, ScheduleOptions } from "./Scheduling.ts"
import type { InboxContents, WhenBusy } from "./Sending.ts"
import type { Metadata, RecencyCursor, Status, StoreError } from "./Store.ts"
import type {
  InboxFullError,
  RunFailedError,
  ThreadConflictError,
  ThreadMismatchError,
  ThreadNotFoundError
} from "./ThreadError.ts"
import type { RequestIn, WithContext } from "./Typing.ts"
import type * as GraphError from "../graph/GraphError.ts"

/** The options of `Thread.layer`. */
export interface LayerOptions<C = never> {
  /** Chooses the account that a turn is charged to. The thread's own `budget` applies as well. */
  readonly account?: ((current: CurrentThread<C>) => AccountOptions | undefined) | undefined
  /** Builds services for a turn from its context, each time that the turn runs. If it fails, so does the turn. */
  readonly provide?: ((current: CurrentThread<C>) => Layer.Layer<never, unknown, unknown>) | undefined
  /**
   * Gives each thread a `Budget` with these limits, for its whole life. If this Layer is given a `Budget`, every
   * thread's spending counts against that one too.
   */
  readonly budget?: Amounts | undefined
  /** How long after its process dies a running thread can be taken over by another. 10 seconds by default. */
  readonly lease?: Duration.Input | undefined
  /** When the Layer closes, how long a running turn gets to finish its superstep. By default it is interrupted at once. */
  readonly drain?: Duration.Input | undefined
  /** How long one operation of the store may take before it fails with `StoreError`. 15 seconds by default. */
  readonly storeTimeout?: Duration.Input | undefined
  /** How often a turn may be taken over without making progress before its thread is failed. 10 by default. */
  readonly maxTakeovers?: number | undefined
  /**
   * How many characters of stored JSON the Layer keeps in memory, so that a turn need not read its thread again.
   * 32 million by default, and 0 keeps none.
   */
  readonly cacheSize?: number | undefined
}

/**
 * The limits of one turn. A process that takes the turn over uses the same limits, and counts its supersteps from zero.
 */
export interface Limits {
  readonly recursionLimit?: number | undefined
  readonly maxSupersteps?: number | undefined
  readonly concurrency?: number | undefined
  /** Limits on what the thread spends over its whole life. From this turn on they replace the Layer's, unit by unit. */
  readonly budget?: Amounts | undefined
}

/** The options of a turn. */
export interface TurnOptions extends Limits {
  /**
   * Makes the call safe to repeat. If the thread has seen this id, the call waits for or finishes that turn, and does
   * not apply the request again. A repeat with different input or answers is refused.
   */
  readonly requestId?: string | undefined
  /** Cancels the turn, if it fires while the caller waits. */
  readonly signal?: AbortSignal | undefined
}

/**
 * Makes an operation conditional on the thread's metadata. Use it to check who owns a thread: it holds even if the
 * thread is deleted meanwhile and somebody else reuses its id.
 */
export interface IfMetadata {
  /** Refuses the operation with an `InvalidInputError` unless the thread has these values, or is being made with them. */
  readonly ifMetadata?: Metadata | undefined
}

/** The metadata options of an operation that may create its thread. */
export interface MetadataOptions extends IfMetadata {
  /** The metadata to give the thread if this input creates it. An existing thread keeps the metadata that it has. */
  readonly metadata?: Metadata | undefined
}

/** What a turn should do: start from new `input`, apply `answers`, or, with neither, continue the pending work. */
export interface Request<Input = unknown, Answer = unknown> extends TurnOptions, MetadataOptions {
  readonly input?: Input
  /** Lets new `input` drop the thread's pending work. Without it, pending work causes a `ThreadConflictError`. */
  readonly abandon?: boolean | undefined
  readonly answers?: Readonly<Record<string, Answer>> | undefined
}

/** The options of `send`. The limits are those of the turn that the message starts. */
export interface SendOptions extends Limits, MetadataOptions {
  /** `"queue"` by default. */
  readonly whenBusy?: WhenBusy | undefined
  /** Makes the call safe to repeat: a message whose id the thread's inbox has seen is not stored again. */
  readonly requestId?: string | undefined
}

/** A schedule's options, with its next and its latest firing. */
export interface ScheduleState<Input = unknown, C = unknown> extends ScheduleOptions, Omit<SendOptions, "requestId"> {
  readonly id: string
  readonly timeZone: string
  readonly overlap: "skip" | "allow"
  readonly whenBusy: WhenBusy
  /** In milliseconds. */
  readonly maxDelay?: number | undefined
  /** `input` and `context` are absent if they no longer fit the graph. */
  readonly input: Input | undefined
  readonly context: C | undefined
  /** The schedule's metadata. The threads that it creates get the same. */
  readonly metadata: Metadata | undefined
  /** When it fires next, in milliseconds since the epoch. */
  readonly next: number
  readonly last: Firing | undefined
}

/** The options of `update`. */
export interface UpdateOptions {
  /**
   * Changes only the state. The pending tasks stay, with their questions, waits and recorded side effects, and see the
   * new state when they run again. The node's name then only labels the edit in the history.
   */
  readonly keepPending?: boolean | undefined
}

/** A thread in a list. */
export interface Summary {
  readonly id: string
  readonly status: Status
  /** When its last turn began or ended, in milliseconds since the epoch. */
  readonly updatedAt: number
  /** Absent if it has none. */
  readonly metadata?: Metadata | undefined
}

/** The options of `list`. */
export interface ListOptions {
  /** Only the threads whose metadata has all these values. The first is looked up in an index, so put the rarest first. */
  readonly where?: Metadata | undefined
  readonly status?: Status | undefined
  /** `"id"`, the default, is a fixed order of the ids. `"updated"` puts the latest `updatedAt` first. */
  readonly order?: "id" | "updated" | undefined
  /** For the next page in the order `"id"`, the id of the previous page's last thread. */
  readonly after?: string | undefined
  /** For the next page in the order `"updated"`, the previous page's last thread, as `list` returned it. */
  readonly before?: RecencyCursor | undefined
  /** At most 1,000, and 100 by default. */
  readonly limit?: number | undefined
}

/** Which threads a scheduler deletes. It never deletes one that runs, is paused, or has a message in its inbox. */
export interface RetentionOptions {
  /** How long a thread is kept after its last turn, and after the last signal that it has not received. */
  readonly age: Duration.Input
  /** The statuses of the threads to delete. All three by default. */
  readonly statuses?: ReadonlyArray<"done" | "failed" | "stopped"> | undefined
}

/** A thread's latest checkpoint, with its status and what it waits for. */
export interface Snapshot<out S = unknown> extends Summary {
  readonly checkpointId: number
  readonly step: number
  /** The latest state. If a superstep is unfinished, it includes the writes of the tasks that did finish. */
  readonly state: S
  readonly next: ReadonlyArray<string>
  readonly questions: ReadonlyArray<Question>
  readonly breakpoints: ReadonlyArray<Breakpoint>
  /** The times and signals that it waits for. */
  readonly waits: ReadonlyArray<Wait>
  /** The context that came with the input which started the latest work, if the threads have a context. */
  readonly context?: unknown
  /** What the thread has spent, by unit, including what is reserved. */
  readonly spent: Readonly<Record<string, number>>
  /**
   * `spent`, split by the subgraph or called graph that spent it, and sorted by path. It is absent if nothing was
   * spent.
   */
  readonly spentByPath?: ReadonlyArray<PathSpend> | undefined
  /** The error that ended the last turn, if it failed. */
  readonly error: Failure | undefined
}

/** What the nodes of the graph at `path` have spent over a thread's life. The graphs nested in it are not included. */
export interface PathSpend {
  readonly path: ReadonlyArray<string>
  readonly spent: Readonly<Record<string, number>>
}

/** An error that ended a turn, as the store keeps it for a person to read. */
export interface Failure {
  readonly tag: string
  readonly message: string
  /** The innermost task that failed, if one did. `path` leads to its graph. */
  readonly task?: { readonly id: string; readonly node: string; readonly path: ReadonlyArray<string> } | undefined
  /** The error's own fields as JSON, each cut to 2,000 characters. */
  readonly fields?: Schema.JsonObject | undefined
  /** The messages of the errors that caused it. */
  readonly cause?: string | undefined
}

/** What one task of a finished superstep did. */
export interface TaskRecord {
  readonly id: string
  readonly node: string
  /** What its Send carried, if a Send started it. */
  readonly payload?: unknown
  /** What it wrote: one update, or any number for a subgraph or a tool node. Absent if its write has no JSON form, or was not kept. */
  readonly updates: ReadonlyArray<Readonly<Record<string, unknown>>> | undefined
  /** How many attempts the node made in the turn that finished it. `took` is its milliseconds in that turn. */
  readonly attempts: number
  readonly took: number
}

/** One checkpoint of a thread's history. */
export interface Step<out S = unknown> {
  /** Grows with each checkpoint of the thread, though not always by one. */
  readonly checkpointId: number
  readonly parentId: number | undefined
  readonly source: "input" | "step" | "update" | "fork" | "migration"
  /** When it was stored, in milliseconds since the epoch. */
  readonly at: number
  /** The milliseconds that its superstep took in the turn that finished it. */
  readonly took: number
  /** The nodes that ran in this step, with one entry for each task. */
  readonly ran: ReadonlyArray<string>
  readonly step: number
  readonly state: S
  /** The nodes that were due next, with one entry for each task. */
  readonly next: ReadonlyArray<string>
  readonly spent: Readonly<Record<string, number>>
  /**
   * A hash of the nodes and edges that the graph had when this was stored. It is absent from steps that 0.1.0 stored.
   */
  readonly graphHash?: string | undefined
  /**
   * The tasks that ran in this step, in the order in which their writes were merged. It needs the `tasks` option of
   * `history`.
   */
  readonly tasks?: ReadonlyArray<TaskRecord> | undefined
  /**
   * Set if this is a step of a subgraph or a called graph, which `history` lists with its `inner` option. The graph is
   * at `path`, and the task `taskId` ran it. `ran`, `step`, `next` and `tasks` are then that graph's, and `parentId` is
   * the checkpoint from which the surrounding superstep started.
   */
  readonly inner?:
    | { readonly path: ReadonlyArray<string>; readonly taskId: string; readonly state: unknown }
    | undefined
  /**
   * Set if this entry records an answer instead of a step. `history` lists these with its `inner` option. `answer` is
   * JSON, and `context` is the one that was given with the answer.
   */
  readonly answered?:
    | { readonly question: Question; readonly answer: Schema.Json; readonly context: unknown }
    | undefined
  /**
   * Set if this entry records a failure instead of a step. `history` lists these with its `inner` option. The failure
   * ended a turn during the superstep that followed `parentId`.
   */
  readonly failure?: Failure | undefined
}

/**
 * The events of a turn. They are the graph's events, except that `Committed` replaces `State`. Only `Committed` events
 * are stored.
 */
export type Event<S = unknown, Update = unknown> =
  | Exclude<GraphEvent<S, Update>, { readonly _tag: "State" }>
  | ({ readonly _tag: "Committed" } & Step<S>)

/** The options of `history`. */
export interface HistoryOptions {
  /** For the next page, the `checkpointId` of the previous page's last entry. */
  readonly before?: number | undefined
  /** At most 1,000, and 100 by default. */
  readonly limit?: number | undefined
  /** Include the branches that forks have left behind. */
  readonly branches?: boolean | undefined
  /** Include what happened within supersteps: the steps of subgraphs and called graphs, answers and failures. */
  readonly inner?: boolean | undefined
  /** Give each step its `tasks`. */
  readonly tasks?: boolean | undefined
}

/** How a turn ends when it does not fail. */
export type Outcome<D extends Shape = Shape> =
  | Done<D["state"], D["output"]>
  | Paused<D["state"]>
  | Suspended<D["state"]>

/** What reading a thread can fail with. A bad thread id is an `InvalidInputError`. */
export type ReadError = StoreError | ThreadNotFoundError | ThreadMismatchError | GraphError.InvalidInputError

/**
 * What a turn can fail with, besides the graph's own errors. It includes the error of every limit, because a call may
 * wait for a turn that another caller started with other limits.
 */
export type TurnError<S = unknown> =
  | ReadError
  | ThreadConflictError
  | RunFailedError
  | GraphError.GraphRecursionError<S>
  | GraphError.SafetyCeilingError<S>
  | GraphError.RunAbortedError<S>
  | GraphError.InvalidLimitError
  | GraphError.InvalidUpdateError
  | GraphError.InvalidAnswerError

/**
 * The operations on one graph's threads. A turn runs in the Layer, not in the caller's fiber. Interrupting the caller
 * therefore only stops the waiting. To stop the turn itself, use `cancel` or the `signal` option.
 */
export interface Service<
  D extends Shape = Shape,
  N extends string = string,
  E = unknown,
  Answer = unknown,
  C = undefined
> {
  /**
   * Merges the input into the thread's state, runs the graph from `START`, and returns the outcome. A new id creates a
   * new thread.
   */
  readonly start: (
    id: string,
    input: D["input"],
    ...options: WithContext<TurnOptions & MetadataOptions & Pick<Request, "abandon">, C>
  ) => Effect.Effect<Outcome<D>, E | TurnError<D["state"]>>
  /** Continues the pending work, as after a failure, a limit or a breakpoint, and returns the outcome. */
  readonly continue: (
    id: string,
    options?: TurnOptions & IfMetadata
  ) => Effect.Effect<Outcome<D>, E | TurnError<D["state"]>>
  /**
   * Answers some or all of the open questions, by their ids, and continues the thread. A `context` given here only
   * records who answered. The work continues under the context that it started with.
   *
   * **Example** (Answering a paused thread)
   *
   * ```ts
   * import { Effect, Layer, Schema } from "effect"
   * import { Checkpointer, START, State, StateGraph, Task, Thread } from "effect-stategraph"
   *
   * const graph = StateGraph.make(State.make({ approved: Schema.Boolean }))
   *   .addNode("review", () =>
   *     Effect.map(Task.ask("Refund?", Schema.Boolean), (approved) => ({ approved }))
   *   )
   *   .addEdge(START, "review")
   *   .compile()
   * const Refunds = Thread.define("refunds", graph)
   *
   * const program = Effect.gen(function* () {
   *   const refunds = yield* Refunds
   *   yield* refunds.start("refund-1", { approved: false })
   *   const { questions } = yield* refunds.state("refund-1")
   *   const { checkpoint } = yield* refunds.answer("refund-1", { [questions[0].id]: true })
   *   console.log(checkpoint.state) // => { approved: true }
   * })
   *
   * const Live = Layer.provide(Thread.layer(Refunds), Checkpointer.layerMemory)
   * await Effect.runPromise(Effect.provide(program, Live))
   * ```
   */
  readonly answer: (
    id: string,
    answers: Readonly<Record<string, Answer>>,
    options?: TurnOptions & IfMetadata & { readonly context?: C | undefined }
  ) => Effect.Effect<Outcome<D>, E | TurnError<D["state"]>>
  /**
   * Runs a turn and streams its events. The last element is the outcome. A slow reader slows the turn, and if the
   * reader leaves, the turn continues without it.
   */
  readonly stream: (
    id: string,
    request?: RequestIn<Request<D["input"], Answer>, C>
  ) => Stream.Stream<Event<D["state"], D["update"]> | Outcome<D>, E | TurnError<D["state"]>>
  /**
   * Starts a turn in the background, and returns as soon as the request is stored. Pass the result to `attach` as
   * `after` to see the whole turn.
   *
   * **Example** (Starting a turn, and following it separately)
   *
   * ```ts
   * import { Effect, Layer, Stream } from "effect"
   * import { Agent, Checkpointer, Thread } from "effect-stategraph"
   * import { TestModel } from "effect-stategraph/testing"
   *
   * const Chats = Thread.define("chats", Agent.make())
   *
   * const program = Effect.gen(function* () {
   *   const chats = yield* Chats
   *   const after = yield* chats.submit("chat-1", { input: { messages: "Hello" } })
   *   const events = yield* Stream.runCollect(chats.attach("chat-1", { after }))
   *   console.log(events.at(-1)?._tag) // => Done
   * })
   *
   * const Live = Thread.layer(Chats).pipe(
   *   Layer.provide([Checkpointer.layerMemory, TestModel.layer(["Hi!"])])
   * )
   * await Effect.runPromise(Effect.provide(program, Live))
   * ```
   */
  readonly submit: (
    id: string,
    request?: RequestIn<Omit<Request<D["input"], Answer>, "signal">, C>
  ) => Effect.Effect<number, E | TurnError<D["state"]>>
  /** Waits until the thread is not running, and then returns the outcome of its last turn or fails with its error. */
  readonly wait: (id: string) => Effect.Effect<Outcome<D>, E | TurnError<D["state"]>>
  /**
   * Waits as `wait` does, and streams the turn's events meanwhile. Every checkpoint later than `after` arrives exactly
   * once. By default it starts from now. It never slows the turn, so a slow reader may miss events other than
   * checkpoints.
   */
  readonly attach: (
    id: string,
    options?: { readonly after?: number | undefined }
  ) => Stream.Stream<Event<D["state"], D["update"]> | Outcome<D>, E | TurnError<D["state"]>>
  /** Stops the running turn, wherever it runs, and waits until it has stopped. A thread that is not running is left alone. */
  readonly cancel: (
    id: string,
    options?: IfMetadata
  ) => Effect.Effect<Snapshot<D["state"]>, ReadError | ThreadConflictError>

  /**
   * Puts a signal in the thread's inbox, for `Task.receive`, and returns the item's id. With a `requestId`, a repeated
   * call stores it only once.
   */
  readonly signal: <A>(
    id: string,
    signal: Signal<A>,
    value: NoInfer<A>,
    options?: IfMetadata & { readonly requestId?: string | undefined }
  ) => Effect.Effect<number, Exclude<ReadError, ThreadMismatchError> | InboxFullError>
  /**
   * Puts input in the thread's inbox and returns the item's id, without waiting for a turn. Unlike `start`, it works
   * while the thread is busy, and `whenBusy` says what happens then. A new id creates a new thread.
   *
   * **Example** (Queueing a message behind an open question)
   *
   * ```ts
   * import { Effect, Layer, Schema } from "effect"
   * import { Checkpointer, START, State, StateGraph, Task, Thread } from "effect-stategraph"
   *
   * const graph = StateGraph.make(State.make({ topic: Schema.String }))
   *   .addNode("confirm", () => Effect.asVoid(Task.ask("Go ahead?", Schema.Boolean)))
   *   .addEdge(START, "confirm")
   *   .compile()
   * const Jobs = Thread.define("jobs", graph)
   *
   * const program = Effect.gen(function* () {
   *   const jobs = yield* Jobs
   *   yield* jobs.start("job-1", { topic: "cats" })
   *   yield* jobs.send("job-1", { topic: "dogs" }, { whenBusy: "queue" })
   *   const { blockedBy, items } = yield* jobs.inbox("job-1")
   *   console.log(items.length, blockedBy) // => 1 paused
   * })
   *
   * const Live = Layer.provide(Thread.layer(Jobs), Checkpointer.layerMemory)
   * await Effect.runPromise(Effect.provide(program, Live))
   * ```
   */
  readonly send: (
    id: string,
    input: D["input"],
    ...options: WithContext<SendOptions, C>
  ) => Effect.Effect<
    number,
    ReadError | InboxFullError | ThreadConflictError | GraphError.InvalidLimitError | GraphError.InvalidUpdateError
  >
  /** Lists the signals and messages that the thread has not used yet. */
  readonly inbox: (id: string) => Effect.Effect<InboxContents<D["input"], C>, ReadError>
  /**
   * Removes an item from the inbox. It returns `false` if the item has been used, is being used or never existed, or if
   * the thread does not match `ifMetadata`.
   */
  readonly withdraw: (
    id: string,
    itemId: number,
    options?: IfMetadata
  ) => Effect.Effect<boolean, StoreError | GraphError.InvalidInputError>

  /**
   * Creates or replaces a cron schedule. Each firing sends `input` to a thread, as `send` does. It fires only while
   * some process runs `Thread.layerScheduler`.
   *
   * A bad cron expression or time zone is an `InvalidInputError` with that `field`. A schedule without `metadata` takes
   * the metadata of its `thread`.
   *
   * **Example** (A digest on every weekday morning)
   *
   * ```ts
   * import { Agent, Thread } from "effect-stategraph"
   *
   * const Digests = Thread.define("digests", Agent.make())
   *
   * export const scheduleDigest = Digests.use((digests) =>
   *   digests.setSchedule(
   *     "morning",
   *     { messages: "Summarise yesterday's tickets." },
   *     { cron: "0 9 * * 1-5", timeZone: "Europe/Berlin" }
   *   )
   * )
   * ```
   */
  readonly setSchedule: (
    id: string,
    input: D["input"],
    options: ScheduleOptions & NonNullable<WithContext<Omit<SendOptions, "requestId">, C>[0]>
  ) => Effect.Effect<
    ScheduleState<D["input"], C>,
    StoreError | GraphError.InvalidInputError | GraphError.InvalidLimitError | GraphError.InvalidUpdateError
  >
  /** Reads a schedule, with the time of its next firing. */
  readonly getSchedule: (
    id: string
  ) => Effect.Effect<Option.Option<ScheduleState<D["input"], C>>, StoreError | GraphError.InvalidInputError>
  /** A page of schedules, in a fixed order of their ids. `limit` is at most 1,000, and 100 by default. */
  readonly listSchedules: (options?: {
    /** Only those whose metadata has all these values. Put the rarest first. */
    readonly where?: Metadata | undefined
    /** Only those that have this as their `thread`. */
    readonly thread?: string | undefined
    /** The last id of the page before. */
    readonly after?: string | undefined
    readonly limit?: number | undefined
  }) => Effect.Effect<
    ReadonlyArray<ScheduleState<D["input"], C>>,
    StoreError | GraphError.InvalidInputError | GraphError.InvalidLimitError
  >
  /** Deletes a schedule, and says whether there was one. Once it has returned, no firing is sent. Its threads stay. */
  readonly deleteSchedule: (id: string) => Effect.Effect<boolean, StoreError | GraphError.InvalidInputError>

  /** Reads an account's spend and limits. An account that was never used has neither. */
  readonly account: (key: string) => Effect.Effect<AccountState, StoreError | GraphError.InvalidInputError>
  /**
   * Overrides an account's limits for the given units, in every process and for every period. Set a unit to `undefined`
   * to restore the Layer's limit.
   */
  readonly setAccountLimits: (
    key: string,
    limits: Amounts
  ) => Effect.Effect<AccountState, StoreError | GraphError.InvalidInputError | GraphError.InvalidLimitError>

  /** Reads the thread's status, its latest state and what it waits for. */
  readonly state: (id: string) => Effect.Effect<Snapshot<D["state"]>, ReadError>
  /** Lists one page of the checkpoints that led to the thread's current state, newest first. */
  readonly history: (
    id: string,
    options?: HistoryOptions
  ) => Effect.Effect<ReadonlyArray<Step<D["state"]>>, ReadError | GraphError.InvalidLimitError>
  /**
   * Lists one page of threads.
   *
   * **Example** (Listing one user's threads)
   *
   * ```ts
   * import { Effect, Layer } from "effect"
   * import { Agent, Checkpointer, Thread } from "effect-stategraph"
   * import { TestModel } from "effect-stategraph/testing"
   *
   * const Chats = Thread.define("chats", Agent.make())
   *
   * const program = Effect.gen(function* () {
   *   const chats = yield* Chats
   *   yield* chats.start("a", { messages: "Hello" }, { metadata: { user: "user-1" } })
   *   yield* chats.start("b", { messages: "Hello" }, { metadata: { user: "user-2" } })
   *   const page = yield* chats.list({ where: { user: "user-2" }, order: "updated" })
   *   console.log(page.map(({ id }) => id)) // => [ 'b' ]
   * })
   *
   * const Live = Thread.layer(Chats).pipe(
   *   Layer.provide([Checkpointer.layerMemory, TestModel.layer(() => "Hi!")])
   * )
   * await Effect.runPromise(Effect.provide(program, Live))
   * ```
   */
  readonly list: (
    options?: ListOptions
  ) => Effect.Effect<ReadonlyArray<Summary>, StoreError | GraphError.InvalidInputError | GraphError.InvalidLimitError>
  /** Reads the thread's metadata, without its log. */
  readonly metadata: (id: string) => Effect.Effect<Metadata, Exclude<ReadError, ThreadMismatchError>>
  /**
   * Sets the given keys of the metadata, removes those whose value is `undefined` or `null`, and returns all the
   * metadata. It may be called while a turn runs.
   */
  readonly setMetadata: (
    id: string,
    changes: Readonly<Record<string, string | null | undefined>>,
    options?: IfMetadata
  ) => Effect.Effect<Metadata, Exclude<ReadError, ThreadMismatchError>>

  /**
   * Edits the state, as if the node `as` had returned `values`. The nodes that follow `as` replace the pending work,
   * unless `keepPending` is set.
   */
  readonly update: (
    id: string,
    as: N,
    values: D["update"],
    options?: UpdateOptions
  ) => Effect.Effect<Snapshot<D["state"]>, E | TurnError<D["state"]>>
  /**
   * Rewinds the thread: it copies an earlier checkpoint or inner step, and makes the copy the newest. `continue` then
   * runs everything after that point again. The abandoned branch stays in the history.
   *
   * **Example** (Asking the model for another reply)
   *
   * ```ts
   * import { Effect, Layer } from "effect"
   * import { Agent, Checkpointer, Messages, Thread } from "effect-stategraph"
   * import { TestModel } from "effect-stategraph/testing"
   *
   * const Chats = Thread.define("chats", Agent.make())
   *
   * const program = Effect.gen(function* () {
   *   const chats = yield* Chats
   *   yield* chats.start("chat-1", { messages: "Name a colour." })
   *   const [, beforeReply] = yield* chats.history("chat-1")
   *   yield* chats.fork("chat-1", beforeReply.checkpointId)
   *   const { checkpoint } = yield* chats.continue("chat-1")
   *   console.log(checkpoint.state.messages.map(Messages.text)) // => [ 'Name a colour.', 'Blue.' ]
   * })
   *
   * const Live = Thread.layer(Chats).pipe(
   *   Layer.provide([Checkpointer.layerMemory, TestModel.layer(["Red.", "Blue."])])
   * )
   * await Effect.runPromise(Effect.provide(program, Live))
   * ```
   */
  readonly fork: (
    id: string,
    checkpointId: number,
    options?: IfMetadata
  ) => Effect.Effect<Snapshot<D["state"]>, ReadError | ThreadConflictError | GraphError.InvalidUpdateError>
  /** Deletes all but the newest `keep` checkpoints. The state, the pending work and the request ids stay. */
  readonly prune: (
    id: string,
    options: { readonly keep: number }
  ) => Effect.Effect<void, ReadError | ThreadConflictError | GraphError.InvalidLimitError>
  /** Deletes the thread and its history. */
  readonly delete: (
    id: string,
    options?: IfMetadata
  ) => Effect.Effect<void, Exclude<ReadError, ThreadMismatchError> | ThreadConflictError>
  /**
   * Deletes the threads whose metadata has these values, and gives their ids. A running turn is cancelled first. The
   * schedules that have these values, or have one of these threads as their `thread`, are deleted too.
   */
  readonly deleteAll: (options: {
    readonly where: Metadata
  }) => Effect.Effect<ReadonlyArray<string>, Exclude<ReadError, ThreadNotFoundError> | ThreadConflictError>
  /**
   * Continues the turns whose process died, 16 at a time by default. It returns their threads' ids once the turns have
   * ended.
   */
  readonly recover: (options?: {
    readonly concurrency?: number | undefined
  }) => Effect.Effect<ReadonlyArray<string>, StoreError | GraphError.InvalidLimitError>
}
