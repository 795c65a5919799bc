/**
 * Remembers a run's latest supersteps, so that a limit error can name the cycle that kept repeating.
 */
import type { TaskState } from "./frame.ts"

export const LENGTH = 128

/** Joins the nodes of one superstep. */
export const TOGETHER = " + "

type Tasks = ReadonlyArray<Pick<TaskState, "node">>

export const label = (tasks: Tasks): string =>
  tasks.length === 1 ? tasks[0].node : [...new Set(tasks.map((task) => task.node))].join(TOGETHER)

export const remember = (trail: Array<string>, step: number, tasks: Tasks): void => {
  trail[step % LENGTH] = label(tasks)
}

/** Of the cycles that a wandering run closed, the one that it closed most often. One through its last step comes first. */
const commonestCycle = (seen: ReadonlyArray<string>): ReadonlyArray<string> => {
  const open: Array<string> = []
  const closed: Array<ReadonlyArray<string>> = []
  for (const step of seen) {
    if (open.includes(step)) closed.push(open.splice(open.indexOf(step)))
    open.push(step)
  }
  const current = closed.filter((cycle) => cycle.includes(seen.at(-1)!))
  const alike = Map.groupBy(current.length > 0 ? current : closed, (cycle) => JSON.stringify(cycle.toSorted()))
  return [...alike.values()].sort((a, b) => b.length - a.length).at(0)?.[0] ?? []
}

/**
 * Supersteps of which each followed the one before, and the first followed the last. It is the period that explains the
 * longest stretch at the end of the trail, starting from where that stretch began, or else the commonest cycle.
 */
export const findCycle = (trail: ReadonlyArray<string>, steps: number, due: Tasks): ReadonlyArray<string> => {
  const oldest = steps % LENGTH
  const seen = [...trail.slice(oldest), ...trail.slice(0, oldest), label(due)]
  let best = { period: 0, matches: 0 }
  for (let period = 1; period < seen.length; period++) {
    let matches = 0
    while (period + matches < seen.length && seen.at(-1 - matches) === seen.at(-1 - matches - period)) matches++
    if (matches > best.matches) best = { period, matches }
  }
  if (best.matches < best.period || best.period === 0) return commonestCycle(seen)
  const from = seen.length - best.matches - best.period
  return seen.slice(from, from + best.period)
}
