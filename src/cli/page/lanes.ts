/**
 * Where a thread's time and spend went: one lane for each node and each graph, by path.
 */
import type { Row, Standing } from "../internal/views.ts"
import { isStep, isUnder } from "./lineage.ts"

export interface Bar {
  readonly row: Row
  /** In milliseconds of work: the time in which no step ran is left out. */
  readonly from: number
  readonly to: number
}

export interface Lane {
  readonly path: ReadonlyArray<string>
  readonly bars: Array<Bar>
  tasks: number
  /** Of all its tasks, so parallel ones add up to more than the clock shows. */
  millis: number
  /** Spend is stored for each graph, so a plain node has none. It includes the graphs below. */
  spent?: ReadonlyMap<string, number> | undefined
}

/** Gives each step's start on a clock that stands still while nothing runs. */
const workingClock = (steps: ReadonlyArray<Row>) => {
  const starts = new Map<Row, number>()
  let [idle, busyUntil] = [0, 0]
  for (const row of steps.toSorted((a, b) => a.at - a.took - (b.at - b.took))) {
    const start = row.at - row.took
    idle += Math.max(0, start - busyUntil)
    busyUntil = Math.max(busyUntil, row.at)
    starts.set(row, start - idle)
  }
  return { starts, length: busyUntil - idle }
}

/** The first lane is the whole thread's, and each lane is followed by those below it, in the order of their first steps. */
export const lanesOf = (rows: ReadonlyArray<Row>, spentByPath: Standing["spentByPath"] = []): ReadonlyArray<Lane> => {
  const steps = rows.filter((row) => isStep(row) && row.source === "step")
  const { length, starts } = workingClock(steps)
  const whole: Lane = { path: [], bars: [], tasks: 0, millis: length }
  const below = new Map<Lane, Map<string, Lane>>()
  const laneAt = (path: ReadonlyArray<string>): Lane =>
    path.reduce((outer, name) => {
      const lanes = below.get(outer) ?? below.set(outer, new Map()).get(outer)!
      return (
        lanes.get(name) ?? lanes.set(name, { path: [...outer.path, name], bars: [], tasks: 0, millis: 0 }).get(name)!
      )
    }, whole)

  const graphs = new Set([whole])
  for (const row of steps) {
    const from = starts.get(row)!
    graphs.add(laneAt(row.run.path))
    for (const { node, tasks } of row.ran) {
      const { longest, total } = row.times?.find((time) => time.node === node) ?? { longest: row.took, total: row.took }
      const lane = laneAt([...row.run.path, node])
      lane.bars.push({ row, from, to: from + Math.min(longest, row.took) })
      lane.tasks += tasks
      lane.millis += total
    }
  }

  for (const { path } of spentByPath) graphs.add(laneAt(path))
  for (const lane of graphs) {
    const spent = new Map<string, number>()
    for (const one of spentByPath.filter(({ path }) => isUnder(path, lane.path)))
      for (const [unit, amount] of Object.entries(one.spent)) spent.set(unit, (spent.get(unit) ?? 0) + amount)
    lane.spent = spent
    // A called graph is no node, and a subgraph that has not ended has no task yet, so their steps stand for them.
    if (lane === whole || lane.tasks > 0) continue
    for (const row of steps.filter(({ run }) => laneAt(run.path) === lane)) {
      lane.bars.push({ row, from: starts.get(row)!, to: starts.get(row)! + row.took })
      lane.millis += row.took
    }
  }

  const listed = (lane: Lane): ReadonlyArray<Lane> => [lane, ...[...(below.get(lane)?.values() ?? [])].flatMap(listed)]
  return listed(whole)
}
