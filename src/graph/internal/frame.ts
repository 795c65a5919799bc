/**
 * What a checkpoint holds. A frame is the progress of one graph, and a task that runs a child graph holds a frame of
 * its own. All of it is immutable data, which a store can encode with the graph's Schemas.
 */
import type * as Schema from "effect/Schema"
import type { Breakpoint, Question, Wait } from "../Pause.ts"
import type { Values } from "./channel.ts"
import type { Definition } from "./definition.ts"
import { childPath, isRouterKey, SUBGRAPH } from "./ids.ts"

/** A node triggered by name, or a Send. */
export type Target = string | { readonly node: string; readonly payload: unknown }

/** What a paused task waits for: an answer, a time, a signal, or a child run that has paused. */
export type TaskWait =
  | Question
  | { readonly kind: "timer"; readonly until: number }
  | { readonly kind: "signal"; readonly name: string }
  | { readonly kind: "child" }

export const isQuestion = (wait: TaskWait): wait is Question => "id" in wait

/**
 * A graph that runs inside a task. Only its node knows the graph of a `Task.call`, so such a child comes from a store
 * with its values still JSON, and is decoded when the node calls it again.
 */
export type Child =
  | { readonly frame: Frame; readonly definition: Definition }
  | {
      readonly frame: Frame
      readonly definition?: undefined
      readonly decode?: (frame: Frame, definition: Definition) => Frame
    }

/** A task of the coming superstep, with whatever it has done so far. */
export interface TaskState {
  readonly node: string
  readonly send?: { readonly payload: unknown } | undefined
  /** The caller wrote `updates`, as input or as an edit. Merging them is not a superstep. */
  readonly injected?: boolean | undefined
  /** Set once the node has succeeded. A subgraph may have several. */
  readonly updates?: ReadonlyArray<Values> | undefined
  /** Where its Command goes, followed by its routers' choices once `finished`. */
  readonly targets?: ReadonlyArray<Target> | undefined
  /** `updates` and `targets` are for the parent graph. */
  readonly toParent?: boolean | undefined
  readonly finished?: boolean | undefined
  /** Answers and recorded side effects, by key. */
  readonly journal?: ReadonlyMap<string, Schema.Json> | undefined
  /** What it waited for when it last paused, by journal key or child's key. A question in the journal is answered. */
  readonly waits?: ReadonlyMap<string, TaskWait> | undefined
  readonly children?: ReadonlyMap<string, Child> | undefined
  /** The node's attempts and milliseconds in the call that ran it last. They are kept only for a run with seams. */
  readonly attempt?: number | undefined
  readonly took?: number | undefined
  /** What it failed with, which may be its child's error. */
  readonly failed?: { readonly error: unknown } | undefined
}

export interface Frame {
  /** The snapshot that the pending tasks read. */
  readonly state: Values
  /** The state with the writes of the tasks that had finished when the run stopped. */
  readonly partialState?: Values | undefined
  /** Supersteps committed so far. */
  readonly step: number
  /** In merge order. */
  readonly tasks: ReadonlyArray<TaskState>
  /** The sources that have arrived at each waiting join, by the join's key. */
  readonly joins: Readonly<Record<string, ReadonlyArray<string>>>
  /** Deferred nodes that were triggered and wait for their turn. */
  readonly deferred: ReadonlyArray<string>
  /** The supersteps since the latest input in which each node with `maxVisits` has run. */
  readonly visits?: ReadonlyMap<string, number> | undefined
  /** The pauses before and after nodes that stop the run here. Planned with the step, so a crash cannot skip them. */
  readonly breakpoints: ReadonlyArray<Omit<Breakpoint, "path">>
  /** A subgraph's writes so far to the reducer fields that it shares with its parent. */
  readonly parentUpdates: ReadonlyArray<Values>
  /** The shared fields that a subgraph has written, of which its parent gets only the final value. */
  readonly parentFields: ReadonlyArray<string>
}

/** A whole checkpoint. */
export interface RunState {
  /** Unique to a run and kept when it goes on. Question ids and idempotency keys start with it. */
  readonly runId: string
  /** Encoded values that belong to the run as a whole, by name. */
  readonly slots: Readonly<Record<string, Schema.Json>>
  readonly frame: Frame
}

export const none: ReadonlyArray<never> = Object.freeze([])

export const emptyFrame = (state: Values): Frame => ({
  state,
  step: 0,
  tasks: none,
  joins: {},
  deferred: none,
  breakpoints: none,
  parentUpdates: none,
  parentFields: none
})

/** Replaces the pending work by a write made as `node`. */
export const inject = (frame: Frame, node: string, update: Values): Frame => ({
  ...frame,
  state: frame.partialState ?? frame.state,
  partialState: undefined,
  tasks: [{ node, injected: true, updates: [update] }],
  breakpoints: none
})

/** A copy of a task with other frames for its children. */
export const mapChildren = (task: TaskState, change: (frame: Frame, key: string) => Frame): TaskState =>
  task.children === undefined
    ? task
    : {
        ...task,
        children: new Map(
          [...task.children].map(([key, child]) => [key, { ...child, frame: change(child.frame, key) }])
        )
      }

/** The children that a task may still go on with. Once its node has succeeded, those are the ones that its routers called. */
export const childrenInUse = <C, Children extends ReadonlyMap<string, C>>(
  { finished, updates }: Pick<TaskState, "finished" | "updates">,
  children: (Children & ReadonlyMap<string, C>) | undefined
): Children | Map<string, C> | undefined => {
  if (updates === undefined || children === undefined) return children
  const called = finished ? none : [...children].filter(([key]) => isRouterKey(key))
  return called.length === 0 ? undefined : new Map(called)
}

/** Lifts the pauses before and after nodes, at every depth. */
export const liftBreakpoints = (frame: Frame): Frame => ({
  ...frame,
  breakpoints: none,
  tasks: frame.tasks.map((task) => mapChildren(task, liftBreakpoints))
})

export const unfinished = (frame: Frame): ReadonlyArray<TaskState> => frame.tasks.filter((task) => !task.finished)

/** The children that hold a task up. A node may have caught a called child's failure and gone on without it. */
const awaitedChildren = ({ children, waits }: TaskState): ReadonlyArray<readonly [string, Child]> =>
  children === undefined ? none : [...children].filter(([key]) => key === SUBGRAPH || waits?.has(key))

export const openQuestions = (frame: Frame): ReadonlyArray<Question> =>
  unfinished(frame).flatMap((task) => [
    ...[...(task.waits ?? none)].flatMap(([key, wait]) => (isQuestion(wait) && !task.journal?.has(key) ? wait : [])),
    ...awaitedChildren(task).flatMap(([, child]) => openQuestions(child.frame))
  ])

export const openBreakpoints = (frame: Frame, path: ReadonlyArray<string> = none): ReadonlyArray<Breakpoint> => [
  ...frame.breakpoints.map((breakpoint) => ({ ...breakpoint, path })),
  ...unfinished(frame).flatMap((task) =>
    awaitedChildren(task).flatMap(([key, child]) => openBreakpoints(child.frame, childPath(path, task.node, key)))
  )
]

export const openWaits = (frame: Frame, path: ReadonlyArray<string> = none): ReadonlyArray<Wait> =>
  unfinished(frame).flatMap((task) => [
    ...[...(task.waits ?? none)].flatMap(([key, wait]) =>
      isQuestion(wait) || wait.kind === "child" || task.journal?.has(key) ? [] : { ...wait, path, node: task.node }
    ),
    ...awaitedChildren(task).flatMap(([key, child]) => openWaits(child.frame, childPath(path, task.node, key)))
  ])

/** Says whether a task that has paused would only pause again, because nothing that it waits for has come. */
export const stillWaits = (task: TaskState, hasCome: (wait: TaskWait) => boolean): boolean => {
  const { journal, waits } = task
  for (const [key, wait] of waits ?? none) if (journal?.has(key) || hasCome(wait)) return false
  const children = awaitedChildren(task)
  if (children.length === 0) return waits !== undefined && waits.size > 0
  return children.every(([, { frame }]) => {
    const inner = unfinished(frame)
    return frame.breakpoints.length > 0 || (inner.length > 0 && inner.every((one) => stillWaits(one, hasCome)))
  })
}
