/**
 * What a checkpoint holds. A frame is the progress of one graph, and a task that runs a subgraph holds a frame of its
 * own. All of it is immutable data, which a store can encode with the graph's Schemas.
 */
import type * as Schema from "effect/Schema"
import type { Breakpoint, Question } from "../Pause.ts"
import type { Values } from "./channel.ts"

/** A node triggered by name, or a Send. */
export type Target = string | { readonly node: string; readonly payload: unknown }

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
  /** What it asked when it last paused, by journal key. One with an entry in the journal is answered. */
  readonly questions?: ReadonlyMap<string, Question> | undefined
  readonly nested?: Frame | undefined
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

/** Lifts the pauses before and after nodes, at every depth. */
export const liftBreakpoints = (frame: Frame): Frame => ({
  ...frame,
  breakpoints: none,
  tasks: frame.tasks.map((task) =>
    task.nested === undefined ? task : { ...task, nested: liftBreakpoints(task.nested) }
  )
})

export const unfinished = (frame: Frame): ReadonlyArray<TaskState> => frame.tasks.filter((task) => !task.finished)

export const openQuestions = (frame: Frame): ReadonlyArray<Question> =>
  unfinished(frame).flatMap((task) => [
    ...[...(task.questions ?? [])].filter(([key]) => !task.journal?.has(key)).map(([, question]) => question),
    ...(task.nested === undefined ? none : openQuestions(task.nested))
  ])

export const openBreakpoints = (frame: Frame, path: ReadonlyArray<string> = none): ReadonlyArray<Breakpoint> => [
  ...frame.breakpoints.map((breakpoint) => ({ ...breakpoint, path })),
  ...unfinished(frame).flatMap((task) =>
    task.nested === undefined ? none : openBreakpoints(task.nested, [...path, task.node])
  )
]

/** Says whether a task that has paused would only pause again, because none of its questions has an answer. */
export const stillWaits = (task: TaskState, answers: Values): boolean => {
  const { journal, nested, questions } = task
  for (const [key, { id }] of questions ?? none) if (journal?.has(key) || Object.hasOwn(answers, id)) return false
  if (nested === undefined) return questions !== undefined && questions.size > 0
  const inner = unfinished(nested)
  return nested.breakpoints.length > 0 || (inner.length > 0 && inner.every((one) => stillWaits(one, answers)))
}
