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
  /** Names the account that a turn draws on, besides its thread's own budget. */
  readonly account?: ((current: CurrentThread<C>) => AccountOptions | undefined) | undefined
  /** Builds services for a turn from its context, each time that the turn runs. If it fails, so does the turn. */
  readonly provide?: ((current: CurrentThread<C>) => Layer.Layer<never, unknown, unknown>) | undefined
  /** Gives each thread a `Budget` with these limits, for its whole life. It draws on the Layer's own, if there is one. */
  readonly budget?: Amounts | undefined
  /** How long after its owner's death a thread can be taken over. 10 seconds by default. */
  readonly lease?: Duration.Input | undefined
  /** When the Layer closes, how long a running turn gets to finish its superstep. By default it is interrupted at once. */
  readonly drain?: Duration.Input | undefined
  /** How long one operation of the store may take before it fails with `StoreError`. 15 seconds by default. */
  readonly storeTimeout?: Duration.Input | undefined
  /** How often a turn may be taken over without making progress before its thread is failed. 10 by default. */
  readonly maxTakeovers?: number | undefined
  /**
   * How many characters of stored JSON the Layer keeps in memory, so that a turn on a long thread need not read it again.
   * 32 million by default, and 0 keeps none.
   */
  readonly cacheSize?: number | undefined
}

/** The limits of one turn. Whoever takes the turn over gets the same ones, and counts its steps from zero. */
export interface Limits {
  readonly recursionLimit?: number | undefined
  readonly maxSupersteps?: number | undefined
  readonly concurrency?: number | undefined
  /** Limits on what the thread spends over its whole life. From this turn on they replace the Layer's, unit by unit. */
  readonly budget?: Amounts | undefined
}

/** The options of a turn. */
export interface TurnOptions extends Limits {
  /** Makes the call safe to repeat: a request whose id the thread has seen is joined or finished, never applied again. Other input or answers under the same id are refused. */
  readonly requestId?: string | undefined
  /** Cancels the turn, if it fires while the caller waits. */
  readonly signal?: AbortSignal | undefined
}

/** Ties an operation to its thread's owner, even if the thread is deleted and another takes its id. */
export interface IfMetadata {
  /** Refuses the operation with an `InvalidInputError` unless the thread has these values, or is being made with them. */
  readonly ifMetadata?: Metadata | undefined
}

/** What new input says of its thread's metadata. */
export interface MetadataOptions extends IfMetadata {
  /** The metadata of the thread, if this input makes it. A thread that exists keeps its own. */
  readonly metadata?: Metadata | undefined
}

/** A turn as data: new `input`, `answers`, or neither, which continues the pending work. */
export interface Request<Input = unknown, Answer = unknown> extends TurnOptions, MetadataOptions {
  readonly input?: Input
  /** With `input`: drop the pending work instead of failing on it. */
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

/** Where a schedule stands, with all the options that it was set with. */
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
  /** That of the schedule, which the threads that it makes get too. */
  readonly metadata: Metadata | undefined
  /** When it fires next, in milliseconds since the epoch. */
  readonly next: number
  readonly last: Firing | undefined
}

/** The options of `update`. */
export interface UpdateOptions {
  /**
   * Changes only the state. The pending tasks stay, with their questions, waits and recorded side effects, and see the
   * edit when they start again. The node only names the edit in the history.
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
  /** In the order of ids: the last id of the page before. */
  readonly after?: string | undefined
  /** By recency: the last thread of the page before, as it was listed. */
  readonly before?: RecencyCursor | undefined
  /** At most 1,000, and 100 by default. */
  readonly limit?: number | undefined
}

/** Which threads a scheduler deletes. It never deletes one that runs, is paused, or has a message in its inbox. */
export interface RetentionOptions {
  /** How long a thread is kept after its last turn, and after the last signal that it has not received. */
  readonly age: Duration.Input
  /** All three by default. */
  readonly statuses?: ReadonlyArray<"done" | "failed" | "stopped"> | undefined
}

/** Where a thread stands. */
export interface Snapshot<out S = unknown> extends Summary {
  readonly checkpointId: number
  readonly step: number
  /** With the writes of tasks that finished in an unfinished superstep. */
  readonly state: S
  readonly next: ReadonlyArray<string>
  readonly questions: ReadonlyArray<Question>
  readonly breakpoints: ReadonlyArray<Breakpoint>
  /** The times and signals that it waits for. */
  readonly waits: ReadonlyArray<Wait>
  /** That of the input which began its latest work, if the threads have a context. */
  readonly context?: unknown
  /** What the thread has spent, by unit, counting what is reserved. */
  readonly spent: Readonly<Record<string, number>>
  /** The parts of `spent`, sorted by path. Absent if nothing was spent. */
  readonly spentByPath?: ReadonlyArray<PathSpend> | undefined
  /** What ended its last turn, if an error did. */
  readonly error: Failure | undefined
}

/** What the nodes of the graph at `path` have spent over a thread's life, without the graphs below it. */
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
  /** The node's attempts and milliseconds in the turn that finished it. */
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
  /** The node of each task that led here. */
  readonly ran: ReadonlyArray<string>
  readonly step: number
  readonly state: S
  /** The node of each task that it planned. */
  readonly next: ReadonlyArray<string>
  readonly spent: Readonly<Record<string, number>>
  /** A hash of the nodes and edges that the graph had when this was stored. Absent for a step of the first release. */
  readonly graphHash?: string | undefined
  /** With the `tasks` option: the tasks that led here, in merge order. */
  readonly tasks?: ReadonlyArray<TaskRecord> | undefined
  /**
   * With the `inner` option: it is a step of the graph at `path`, run by the task `taskId`. Then `ran`, `step`, `next` and
   * `tasks` are that graph's, and `parentId` is the checkpoint whose superstep it lies in.
   */
  readonly inner?:
    | { readonly path: ReadonlyArray<string>; readonly taskId: string; readonly state: unknown }
    | undefined
  /** With the `inner` option: it is no step, but an answer, as JSON. `context` is the one that was given with it. */
  readonly answered?:
    | { readonly question: Question; readonly answer: Schema.Json; readonly context: unknown }
    | undefined
  /** With the `inner` option: it is no step, but the failure that ended a turn within the superstep after `parentId`. */
  readonly failure?: Failure | undefined
}

/** A graph's events, with `Committed` in the place of `State`. Only `Committed` events are stored. */
export type Event<S = unknown, Update = unknown> =
  | Exclude<GraphEvent<S, Update>, { readonly _tag: "State" }>
  | ({ readonly _tag: "Committed" } & Step<S>)

/** The options of `history`. */
export interface HistoryOptions {
  /** Start below this checkpoint: the last of the page before. */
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

/** What a turn can fail with, besides the graph's own errors. Every guard is here, since a turn may be another caller's. */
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
 * The threads of one graph. A turn belongs to the Layer and not to its caller: interrupting the caller only ends the
 * waiting, and `cancel` or a `signal` ends the turn.
 */
export interface Service<
  D extends Shape = Shape,
  N extends string = string,
  E = unknown,
  Answer = unknown,
  C = undefined
> {
  /** Merges the input into the thread's state and runs from the start. A new id makes a new thread. */
  readonly start: (
    id: string,
    input: D["input"],
    ...options: WithContext<TurnOptions & MetadataOptions & Pick<Request, "abandon">, C>
  ) => Effect.Effect<Outcome<D>, E | TurnError<D["state"]>>
  /** Runs the pending work, past any breakpoints that hold it. */
  readonly continue: (
    id: string,
    options?: TurnOptions & IfMetadata
  ) => Effect.Effect<Outcome<D>, E | TurnError<D["state"]>>
  /** Answers some or all open questions, by their ids, and continues. A `context` is recorded as who answered, and the work goes on under its own. */
  readonly answer: (
    id: string,
    answers: Readonly<Record<string, Answer>>,
    options?: TurnOptions & IfMetadata & { readonly context?: C | undefined }
  ) => Effect.Effect<Outcome<D>, E | TurnError<D["state"]>>
  /** Takes a turn as a Stream of its events, ending with its outcome. The turn waits for this reader while it stays. */
  readonly stream: (
    id: string,
    request?: RequestIn<Request<D["input"], Answer>, C>
  ) => Stream.Stream<Event<D["state"], D["update"]> | Outcome<D>, E | TurnError<D["state"]>>
  /** Starts a turn and returns once the request is stored. It gives the `after` with which `attach` sees the whole turn. */
  readonly submit: (
    id: string,
    request?: RequestIn<Omit<Request<D["input"], Answer>, "signal">, C>
  ) => Effect.Effect<number, E | TurnError<D["state"]>>
  /** Waits until the thread is not running, and ends as its last turn did. */
  readonly wait: (id: string) => Effect.Effect<Outcome<D>, E | TurnError<D["state"]>>
  /**
   * Like `wait`, with events: each checkpoint above `after` exactly once (by default, from now), and the others as far as
   * this reader keeps up with them. It never slows the turn.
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
   * Puts a signal in the thread's inbox, for `Task.receive`, and gives the item's id. With a `requestId`, a repeat counts once.
   */
  readonly signal: <A>(
    id: string,
    signal: Signal<A>,
    value: NoInfer<A>,
    options?: IfMetadata & { readonly requestId?: string | undefined }
  ) => Effect.Effect<number, Exclude<ReadError, ThreadMismatchError> | InboxFullError>
  /** Puts input in the thread's inbox, whether or not the thread is busy, and gives the item's id. A new id makes a new thread. */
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
  /** Takes an item out of the inbox. It gives `false` if the item has been used, is being used or was never there, or if `ifMetadata` does not hold. */
  readonly withdraw: (
    id: string,
    itemId: number,
    options?: IfMetadata
  ) => Effect.Effect<boolean, StoreError | GraphError.InvalidInputError>

  /**
   * Creates or replaces a schedule, whose firings send `input` as `send` does. `Thread.layerScheduler` fires it. A bad cron
   * expression or time zone is an `InvalidInputError` with that `field`. Without `metadata`, it takes that of its `thread`.
   */
  readonly setSchedule: (
    id: string,
    input: D["input"],
    options: ScheduleOptions & NonNullable<WithContext<Omit<SendOptions, "requestId">, C>[0]>
  ) => Effect.Effect<
    ScheduleState<D["input"], C>,
    StoreError | GraphError.InvalidInputError | GraphError.InvalidLimitError | GraphError.InvalidUpdateError
  >
  /** Reads where a schedule stands. */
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

  /** Reads where an account stands. One that nothing has used has no spend and no limits. */
  readonly account: (key: string) => Effect.Effect<AccountState, StoreError | GraphError.InvalidInputError>
  /** Replaces an account's limits in these units, in every process and period. `undefined` puts the Layer's limit back. */
  readonly setAccountLimits: (
    key: string,
    limits: Amounts
  ) => Effect.Effect<AccountState, StoreError | GraphError.InvalidInputError | GraphError.InvalidLimitError>

  /** Reads where the thread stands. */
  readonly state: (id: string) => Effect.Effect<Snapshot<D["state"]>, ReadError>
  /** A page of the newest checkpoint's ancestry, newest first. */
  readonly history: (
    id: string,
    options?: HistoryOptions
  ) => Effect.Effect<ReadonlyArray<Step<D["state"]>>, ReadError | GraphError.InvalidLimitError>
  /** A page of threads. */
  readonly list: (
    options?: ListOptions
  ) => Effect.Effect<ReadonlyArray<Summary>, StoreError | GraphError.InvalidInputError | GraphError.InvalidLimitError>
  /** Reads the thread's metadata, without its log. */
  readonly metadata: (id: string) => Effect.Effect<Metadata, Exclude<ReadError, ThreadMismatchError>>
  /** Sets these keys, removes those that are `undefined` or `null`, and gives the whole. It may be called while a turn runs. */
  readonly setMetadata: (
    id: string,
    changes: Readonly<Record<string, string | null | undefined>>,
    options?: IfMetadata
  ) => Effect.Effect<Metadata, Exclude<ReadError, ThreadMismatchError>>

  /** Writes `values` as if node `as` had returned them. What follows that node replaces the pending work, unless `keepPending` is set. */
  readonly update: (
    id: string,
    as: N,
    values: D["update"],
    options?: UpdateOptions
  ) => Effect.Effect<Snapshot<D["state"]>, E | TurnError<D["state"]>>
  /** Makes a copy of an earlier checkpoint or inner step the thread's newest. `continue` then runs everything after it again. */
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
  /** Continues the turns whose owner died, 16 at a time by default, and gives their threads' ids when they have ended. */
  readonly recover: (options?: {
    readonly concurrency?: number | undefined
  }) => Effect.Effect<ReadonlyArray<string>, StoreError | GraphError.InvalidLimitError>
}
