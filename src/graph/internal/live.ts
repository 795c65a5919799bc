/**
 * The mutable side of a run: the run itself, a level for each graph in it, and the tasks of the current superstep.
 */
import * as Cause from "effect/Cause"
import type { Clock } from "effect/Clock"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { identity } from "effect/Function"
import type * as Schema from "effect/Schema"
import type * as Semaphore from "effect/Semaphore"
import type { Checkpoint } from "../Checkpoint.ts"
import type { Event } from "../Events.ts"
import { type InvalidAnswerError, RepeatError } from "../GraphError.ts"
import type { Values } from "./channel.ts"
import type { Definition, Node } from "./definition.ts"
import { type Erased, foldEager } from "./eager.ts"
import { childrenInUse, type Frame, type Target, type TaskState, type TaskWait } from "./frame.ts"
import { childPrefix, taskId } from "./ids.ts"
import type { Inbox } from "./inbox.ts"
import type { EntryOptions, Progress, Seam } from "./seam.ts"
import type { Meters } from "./telemetry.ts"

export type Emit = (event: Event) => Effect.Effect<void>

/** What the graphs of one run share. */
export interface Run {
  readonly definition: Definition
  readonly runId: string
  slots: Readonly<Record<string, Schema.Json>>
  readonly recursionLimit: number | undefined
  readonly concurrency: number | "unbounded"
  /** Holds `concurrency` across child graphs. */
  readonly permits: Semaphore.Semaphore | undefined
  readonly signal: AbortSignal | undefined
  /** The caller's answers, by question id. Each is checked and recorded when its question is asked again. */
  readonly answers: Readonly<Record<string, unknown>> | undefined
  /** Set when the run goes on for what has arrived. A paused task for which nothing has is then not started again. */
  readonly hasCome: ((wait: TaskWait) => boolean) | undefined
  readonly inbox: Inbox | undefined
  /** Nothing is stored yet, and after a crash the same request would come again and get another `runId`. */
  idAtRisk: boolean
  rejected: InvalidAnswerError | undefined
  readonly emit: Emit | undefined
  /** Spans cost more than a superstep, so they are made only for a tracer that keeps them. */
  readonly traced: boolean
  readonly meters: Meters
  readonly context: Context.Context<never>
  readonly clock: Clock
  /** Tasks started since the run last let other work in. */
  busy: number
}

/** One graph of a run: the top one, or a child inside a task. */
export interface Level {
  readonly run: Run
  readonly definition: Definition
  readonly parent: LiveTask | undefined
  /** Its key among its parent's children. */
  readonly key: string | undefined
  readonly path: ReadonlyArray<string>
  /** How many of the levels down to this one were started by `Task.call`. */
  readonly callDepth: number
  readonly seams: ReadonlyArray<Seam>
  readonly recursionLimit: number | undefined
  readonly maxSupersteps: number | undefined
  /** That of the nearest `Task.timeout` around the call that it runs in. */
  deadline: number
  frame: Frame
  /** The frame's tasks, while its superstep runs. */
  live: ReadonlyArray<LiveTask> | undefined
  unfinished: number
  /** Supersteps committed in this call. */
  steps: number
  /** The latest supersteps, as a ring, to name a cycle. */
  readonly trail: Array<string>
}

/** Ends a graph and its subgraphs from any depth, past retries and `recover`. The error is made once the checkpoint is known. */
export class Fatal {
  readonly toError: (checkpoint: Checkpoint) => unknown
  /** Not even the caller of a child run gets to handle it. */
  readonly endsRun: boolean
  constructor(toError: (checkpoint: Checkpoint) => unknown, endsRun = false) {
    this.endsRun = endsRun
    this.toError = toError
  }
}

/** A task while it runs. It starts as a copy, so that one checkpoint can be continued many times. */
export class LiveTask implements TaskState {
  readonly level: Level
  readonly index: number
  readonly nodeSpec: Node
  readonly node: string
  readonly send: TaskState["send"]
  readonly injected: boolean | undefined
  updates: ReadonlyArray<Values> | undefined
  targets: ReadonlyArray<Target> | undefined
  toParent: boolean | undefined
  finished: boolean | undefined
  journal: Map<string, Schema.Json> | undefined
  waits: ReadonlyMap<string, TaskWait> | undefined
  /** The children as they were when the task started. */
  readonly children: TaskState["children"]
  /** The children that it has run since. */
  levels: Map<string, Level> | undefined = undefined
  /** The keys of the calls that are running. */
  calls: Set<string> | undefined = undefined
  /** The state with this task's own writes, once its routers have needed it. */
  preview: Values | undefined = undefined
  /** The seams have not heard of its result yet. */
  unrecorded = false
  attempt = 0
  took: number | undefined = undefined
  failed: TaskState["failed"] = undefined

  constructor(level: Level, pending: TaskState, index: number) {
    this.level = level
    this.index = index
    this.nodeSpec = level.definition.nodes.get(pending.node)!
    this.node = pending.node
    this.send = pending.send
    this.injected = pending.injected
    this.updates = pending.updates
    this.targets = pending.targets
    this.toParent = pending.toParent
    this.finished = pending.finished
    this.journal = pending.journal && new Map(pending.journal)
    this.waits = pending.waits
    this.children = pending.children
  }

  get id(): string {
    const { frame, key, parent } = this.level
    return taskId(parent ? childPrefix(parent.id, key!) : "", frame.step, this.nodeSpec.id, this.send && this.index)
  }

  get input(): unknown {
    return this.send === undefined ? this.level.frame.state : this.send.payload
  }

  toState(): TaskState {
    const { attempt, failed, finished, injected, journal, node, send, targets, toParent, took, updates, waits } = this
    const children = childrenInUse(this, this.currentChildren())
    return {
      node,
      send,
      injected,
      updates,
      targets,
      toParent,
      finished,
      journal,
      waits,
      children,
      attempt,
      took,
      failed
    }
  }

  currentChildren(): TaskState["children"] {
    if (this.levels === undefined) return this.children
    const children = new Map(this.children)
    for (const [key, level] of this.levels) children.set(key, { frame: frameOf(level), definition: level.definition })
    return children
  }
}

/** A level's frame, with the progress of its running tasks. */
export const frameOf = ({ frame, live }: Level): Frame =>
  live === undefined ? frame : { ...frame, tasks: live.map((task) => task.toState()) }

/** A frame that a seam was given, without the parts of its tasks that only a running graph needs. */
export const settled = (frame: Frame): Frame => ({
  ...frame,
  tasks: frame.tasks.map((task) => (task instanceof LiveTask ? task.toState() : task))
})

/** Calls one hook of every seam, then `adopt`, with no interruption between the store and the memory. */
export const throughSeams = (
  level: Level,
  hook: (seam: Seam) => Erased<void> | undefined,
  adopt: () => void,
  onFailure: (error: unknown) => unknown = (error) => new Fatal(() => error, !(error instanceof RepeatError))
): Erased<void> => {
  if (level.seams.length === 0) {
    adopt()
    return Effect.void
  }
  const { seams } = level
  const called = Effect.suspend(() =>
    seams.length === 1
      ? (hook(seams[0]) ?? Effect.void)
      : foldEager<Seam, void>(seams, undefined, (_, seam) => hook(seam) ?? Effect.void)
  )
  // `Effect.mapBoth` would add an operation to every stored step.
  return Effect.uninterruptible(
    Effect.matchCauseEffect(called, {
      onFailure: (cause) => Effect.failCause(Cause.map(cause, onFailure)),
      onSuccess: () => {
        level.run.idAtRisk = false
        adopt()
        return Effect.void
      }
    })
  )
}

const record = (level: Level, progress: Progress, adopt: () => void): Erased<void> =>
  throughSeams(level, (seam) => seam.record?.(progress), adopt)

export const recordEntry = (task: LiveTask, key: string, value: Schema.Json, options?: EntryOptions): Erased<void> =>
  record(task.level, { _tag: "Entry", index: task.index, key, value, ...options }, () => {
    ;(task.journal ??= new Map()).set(key, value)
  })

export const recordTask = (task: LiveTask): Erased<void> =>
  task.level.seams.length === 0
    ? Effect.void
    : record(task.level, { _tag: "Task", index: task.index, task }, () => {
        task.unrecorded = false
      })

/** Sets one of the run's slots, durably where the run has a store. It is called from outside, so it fails with the seam's own error. */
export const setSlot = (level: Level, name: string, value: Schema.Json): Erased<void> =>
  throughSeams(
    level,
    (seam) => seam.record?.({ _tag: "Slot", name, value }),
    () => (level.run.slots = { ...level.run.slots, [name]: value }),
    identity
  )

/** The most supersteps that a level without any limit may take. */
export const SAFETY_CEILING = 10_000

/** The guard that stops a level first. */
export const stepLimit = ({ maxSupersteps, recursionLimit }: Level): number =>
  Math.min(recursionLimit ?? maxSupersteps ?? SAFETY_CEILING, maxSupersteps ?? Infinity)
