/**
 * Finds a task or a child graph within a frame.
 */
import { type Frame, none, type TaskState } from "./frame.ts"
import { childPath, childPrefix, segment, SUBGRAPH, taskId } from "./ids.ts"

/** The index of a task at each level, from the top down. A string after an index is the key of a called child. */
export type Address = ReadonlyArray<number | string>

export const childAddress = (address: Address, index: number, key: string): Address =>
  key === SUBGRAPH ? [...address, index] : [...address, index, key]

/** A task, and where it is. */
export interface Located {
  readonly task: TaskState
  /** The frame that holds it, and its place there. */
  readonly frame: Frame
  readonly index: number
  readonly path: ReadonlyArray<string>
  readonly id: string
  /** The key of its child, if the address is read as a child's. */
  readonly key: string
}

export const idIn = (prefix: string, { step, tasks }: Frame, index: number): string =>
  taskId(prefix, step, segment(tasks[index].node), tasks[index].send && index)

export const locate = (top: Frame, address: Address): Located | undefined => {
  let found: Located | undefined
  for (const [at, index] of address.entries()) {
    if (typeof index === "string") continue
    const frame: Frame | undefined = found === undefined ? top : found.task.children?.get(found.key)?.frame
    const task = frame?.tasks[index]
    if (frame === undefined || task === undefined) return undefined
    const next = address[at + 1]
    found = {
      task,
      frame,
      index,
      path: found === undefined ? none : childPath(found.path, found.task.node, found.key),
      id: idIn(found === undefined ? "" : childPrefix(found.id, found.key), frame, index),
      key: typeof next === "string" ? next : SUBGRAPH
    }
  }
  return found
}

/** The address of the task that failed: the innermost one, among those that passed the same error on. */
export const failedTask = (
  { tasks }: Frame,
  above: Address = none,
  outer?: TaskState["failed"]
): Address | undefined => {
  const index = tasks.findIndex(
    ({ failed }) => failed !== undefined && (outer === undefined || failed.error === outer.error)
  )
  if (index < 0) return undefined
  const { children, failed } = tasks[index]
  for (const [key, { frame }] of children ?? none) {
    const inner = failedTask(frame, childAddress(above, index, key), failed)
    if (inner !== undefined) return inner
  }
  return [...above, index]
}
