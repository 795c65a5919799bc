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

/**
 * The period that explains the longest stretch at the end of the trail, starting from where that stretch began. A run
 * that wanders without a period gives the steps that it took more than once.
 */
export const findCycle = (trail: ReadonlyArray<string>, steps: number, due: Tasks): ReadonlyArray<string> => {
  const oldest = steps % LENGTH
  const seen = [...trail.slice(oldest), ...trail.slice(0, oldest), label(due)]
  const repeated = [...new Set(seen.filter((step, index) => seen.includes(step, index + 1)))]
  let best = { period: 0, matches: 0 }
  for (let period = 1; period < seen.length; period++) {
    let matches = 0
    while (period + matches < seen.length && seen.at(-1 - matches) === seen.at(-1 - matches - period)) matches++
    if (matches > best.matches) best = { period, matches }
  }
  if (best.matches < best.period || best.period === 0) return repeated
  const from = seen.length - best.matches - best.period
  return seen.slice(from, from + best.period)
}
