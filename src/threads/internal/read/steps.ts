/**
 * Shows the moments of a replay as the public `Step`.
 */
import type { Question } from "../../../graph/Checkpoint.ts"
import {
  type Address,
  childPath,
  childPrefix,
  type Frame,
  idIn,
  locate,
  mapChildren,
  none,
  SUBGRAPH
} from "../../../graph/internal.ts"
import type { Failure, Step, TaskRecord } from "../../Service.ts"
import { decodeContext, migrateContext } from "../log/context.ts"
import { decodePast } from "../log/decode.ts"
import type { ErrorData } from "../log/format.ts"
import { childMigration, renameNode } from "../log/migrate.ts"
import type { Moment, Stored } from "../log/replay.ts"
import { spentIn } from "../log/spend.ts"
import type { Spec } from "../spec.ts"

export const failureOf = ({ cause, fields, message, tag, task }: ErrorData): Failure => ({
  tag,
  message,
  ...(task && { task }),
  ...(fields && { fields }),
  ...(cause !== undefined && { cause })
})

/** `frame` is that of the graph which took the step. */
export const stepOf = (
  { at, id, parent, ran, source, took = 0 }: Moment,
  frame: Frame,
  { shape, slots }: Pick<Stored, "shape" | "slots">
): Step => ({
  checkpointId: id,
  parentId: parent,
  source,
  at,
  took,
  ran: ran.flatMap(({ node, tasks = 1 }) => Array.from({ length: tasks }, () => node)),
  step: frame.step,
  state: frame.state,
  next: frame.tasks.map((task) => task.node),
  spent: spentIn(slots),
  ...(shape !== undefined && { graphHash: shape })
})

/** The graph at an address: its frame, its path, and what the ids of its tasks start with. */
const graphAt = (top: Frame, address: Address) => {
  const found = locate(top, address)
  if (found === undefined) return { frame: top, path: none, prefix: "", taskId: "" }
  const { id, key, path, task } = found
  return {
    frame: task.children!.get(key)!.frame,
    path: childPath(path, task.node, key),
    prefix: childPrefix(id, key),
    taskId: id
  }
}

/** A copy of a frame in which the graph at `address` has other tasks. */
const withTasksAt = (frame: Frame, [index, ...rest]: Address, { step, tasks }: Frame): Frame => {
  if (index === undefined) return { ...frame, step, tasks: tasks.map((task) => ({ ...task, children: undefined })) }
  const [wanted, below] = typeof rest[0] === "string" ? [rest[0], rest.slice(1)] : [SUBGRAPH, rest]
  const inner = (child: Frame, key: string) =>
    key === wanted ? withTasksAt(child, below, { ...child, step, tasks }) : child
  return { ...frame, tasks: frame.tasks.with(index as number, mapChildren(frame.tasks[index as number], inner)) }
}

/** Today's name of a node of the graph at `address`. */
const currentName = ({ migrations }: Spec, { frame, version }: Stored, address: Address, node: string): string => {
  const ends = [...address.keys()].filter((at) => typeof address[at + 1] !== "string")
  const steps = ends
    .map((at) => locate(frame, address.slice(0, at + 1))!)
    .map(({ key, task }) => ({ key, node: task.node }))
  for (let migration of migrations.slice(version)) {
    for (const step of steps) {
      step.node = renameNode(migration, step.node)
      migration = childMigration(migration, step.node, step.key)
    }
    node = renameNode(migration, node)
  }
  return node
}

const tasksOf = (
  thread: string,
  spec: Spec,
  stored: Stored,
  { address = none, before }: Moment
): ReadonlyArray<TaskRecord> => {
  if (before === undefined) return none
  // Decoded in their place, the tasks that ran go through the same migrations and Schemas as pending ones.
  const decoded = decodePast(thread, spec, { ...stored, frame: withTasksAt(stored.frame, address, before) })
  const { frame, prefix } = graphAt(decoded, address)
  return frame.tasks.map(({ attempt = 1, node, send, took = 0, updates }, index) => ({
    id: idIn(prefix, frame, index),
    node,
    ...(send && { payload: send.payload }),
    updates,
    attempts: attempt,
    took
  }))
}

const answerOf = (
  thread: string,
  spec: Spec,
  { version }: Stored,
  top: Frame,
  { context, key, task }: NonNullable<Moment["answered"]>
): Step["answered"] => {
  const { journal, waits } = locate(top, task)!.task
  return {
    question: waits!.get(key) as Question,
    answer: journal!.get(key)!,
    context: context === undefined ? undefined : decodeContext(thread, spec, migrateContext(spec, version, context))
  }
}

export const renderStep =
  (spec: Spec, thread: string, options?: { readonly tasks?: boolean | undefined }) =>
  (stored: Stored, moment: Moment): Step => {
    const { address = none, answered, failure, isLast } = moment
    const top = decodePast(thread, spec, stored)
    const { frame, path, taskId } = graphAt(top, address)
    const ran = moment.ran.map((one) => ({ ...one, node: currentName(spec, stored, address, one.node) }))
    return {
      ...stepOf({ ...moment, ran }, isLast ? { ...frame, step: frame.step + 1, tasks: none } : frame, stored),
      state: top.state,
      ...(address.length > 0 && { inner: { path, taskId, state: frame.state } }),
      ...(answered && { answered: answerOf(thread, spec, stored, top, answered) }),
      ...(failure && { failure: failureOf(failure) }),
      ...(options?.tasks && { tasks: tasksOf(thread, spec, stored, moment) })
    }
  }
