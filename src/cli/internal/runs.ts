/**
 * Finds the runs of subgraphs and called graphs among a thread's frames.
 */
import {
  type Address,
  childPath,
  childPrefix,
  type Frame,
  idIn,
  locate,
  SUBGRAPH,
  unfinished
} from "../../graph/internal.ts"
import type { Place, Run } from "./views.ts"

export interface Found {
  readonly run: Run
  readonly frame: Frame
}

const TOP: Run = { prefix: "", path: [], called: false }

export const runAt = (top: Frame, address: Address = []): Found => {
  const found = locate(top, address)
  if (found === undefined) return { run: TOP, frame: top }
  const { id, key, path, task } = found
  const called = address.some((part) => typeof part === "string")
  return {
    run: { prefix: childPrefix(id, key), path: childPath(path, task.node, key), called },
    frame: task.children!.get(key)!.frame
  }
}

/** A run, and then every run that is under way inside it. */
export const runsIn = (frame: Frame, run: Run = TOP): ReadonlyArray<Found> => [
  { run, frame },
  ...frame.tasks.flatMap(({ children = [], node }, index) =>
    [...children].flatMap(([key, child]) =>
      runsIn(child.frame, {
        prefix: childPrefix(idIn(run.prefix, frame, index), key),
        path: childPath(run.path, node, key),
        called: run.called || key !== SUBGRAPH
      })
    )
  )
]

/** The run that a task belongs to, or else the nearest one around it that was stored. */
export const runOfTask = (top: Frame, id = ""): Found => runsIn(top).findLast(({ run }) => id.startsWith(run.prefix))!

/** The nodes that have work left, and have none left in a child. */
export const innermost = (frame: Frame, path: ReadonlyArray<string> = []): ReadonlyArray<Place> => {
  const places = unfinished(frame).flatMap(({ children = [], node }) => {
    const inner = [...children].flatMap(([key, child]) => innermost(child.frame, childPath(path, node, key)))
    return inner.length > 0 ? inner : [{ path, node }]
  })
  return [...new Map(places.map((place) => [JSON.stringify(place), place])).values()]
}
