/**
 * The details of one row of a thread's history.
 */
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import type { Question } from "../../graph/Checkpoint.ts"
import { type Frame, idIn, locate, type TaskState } from "../../graph/internal.ts"
import { Checkpointer, type Key } from "../../threads/Checkpointer.ts"
import {
  checkpointAt,
  type ErrorData,
  failureOf,
  type Moment,
  readUnleased,
  type Stored
} from "../../threads/internal.ts"
import { ThreadNotFoundError } from "../../threads/ThreadError.ts"
import { diff } from "./diff.ts"
import { momentsBetween, runOf } from "./rows.ts"
import { type Found, runsIn } from "./runs.ts"
import type { Incident, TaskPage, TaskView } from "./views.ts"

const TASKS_IN_PAGE = 50

/** Each replay ends at its moment, so nothing changes the values that it gives. */
const at = <A>(key: Key, id: number, render: (stored: Stored, moment: Moment) => A) =>
  Checkpointer.use((store) => checkpointAt(store, key, id, render))

/** The state of the run that the row belongs to. */
export const stateAt = (key: Key, id: number) =>
  at(key, id, (stored, moment) => runOf(stored, moment).frame.state as Schema.JsonObject)

/** A checkpoint is compared with its parent. A child's step is compared with `since`, the step of its run before it. */
export const changesAt = Effect.fnUntraced(function* (key: Key, id: number, since?: number) {
  const { isInner, parent, state } = yield* at(key, id, (stored, moment) => ({
    isInner: moment.address !== undefined,
    parent: moment.parent,
    state: runOf(stored, moment).frame.state as Schema.JsonObject
  }))
  if (isInner) return diff(since === undefined ? {} : yield* stateAt(key, since), state)
  return diff(parent === undefined ? {} : yield* at(key, parent, ({ frame }) => frame.state), state)
})

export const incidentAt = (key: Key, id: number) =>
  at(key, id, ({ frame }, { answered, failure }): Incident => {
    if (answered === undefined) return { failure: failure && failureOf(failure) }
    const { journal, waits } = locate(frame, answered.task)!.task
    const { question } = waits!.get(answered.key) as Question
    return { answered: { question, answer: journal!.get(answered.key)!, context: answered.context } }
  })

const statusOf = ({ journal, updates, waits }: TaskState): TaskView["status"] => {
  if (updates !== undefined) return "finished"
  return [...(waits?.keys() ?? [])].some((key) => !journal?.has(key)) ? "waiting" : "unfinished"
}

const tasksOf = ({ frame, run }: Found, statusAt: (task: TaskState, id: string) => TaskView["status"]) =>
  frame.tasks.map((task, index): TaskView => {
    const { attempt = 1, node, send, took = 0, updates } = task
    const id = idIn(run.prefix, frame, index)
    return {
      id,
      node,
      path: run.path,
      status: statusAt(task, id),
      payload: send && [send.payload as Schema.Json],
      writes: (updates ?? []).flatMap((update) =>
        Object.entries(update).map(([field, value]) => ({ field, value: value as Schema.Json }))
      ),
      timing: updates && { attempts: attempt, took }
    }
  })

/** The tasks of a superstep that has not ended, with those of their children. The one that failed comes first. */
const openTasks = (frame: Frame, error: ErrorData | undefined, how: "failed" | "stopped"): ReadonlyArray<TaskView> => {
  const failed = error?.task?.id
  const statusAt = (task: TaskState, id: string) =>
    id === failed || failed?.startsWith(`${id}/`) ? how : statusOf(task)
  return runsIn(frame)
    .flatMap((found) => tasksOf(found, statusAt))
    .map((task) => (task.id === failed && error?.timing ? { ...task, timing: error.timing } : task))
    .sort((a, b) => Number(b.id === failed) - Number(a.id === failed))
}

const tasksIn = (stored: Stored, moment: Moment): ReadonlyArray<TaskView> => {
  const { before, failure } = moment
  if (failure) return openTasks(stored.frame, failure, "failed")
  // The first release, which stored no shapes, kept no task once its superstep had ended.
  if (before === undefined || stored.shape === undefined) return []
  return tasksOf({ run: runOf(stored, moment).run, frame: before }, () => "finished")
}

/** A page of the tasks that led to a row. Without a row, those of the superstep that the thread is in. */
export const tasksAt = Effect.fnUntraced(function* (key: Key, id: number | undefined, offset: number) {
  const page = (all: ReadonlyArray<TaskView>): TaskPage => ({
    total: all.length,
    tasks: all.slice(offset, offset + TASKS_IN_PAGE)
  })
  if (id === undefined) {
    const { head, meta, stored } = yield* readUnleased(yield* Checkpointer, key)
    return page(openTasks(stored.frame, meta.error, head.status === "stopped" ? "stopped" : "failed"))
  }
  const [tasks] = yield* momentsBetween(key, id - 1, id, tasksIn)
  return tasks ? page(tasks) : yield* new ThreadNotFoundError({ thread: key.id, checkpointId: id })
})
