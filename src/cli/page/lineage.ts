/**
 * How the rows of a history belong together. Every list of rows that is given here is in the log's order.
 */
import type { Row } from "../internal/views.ts"

export const isStep = ({ answered, failed }: Row): boolean => answered === undefined && failed === undefined

export const samePath = (a: ReadonlyArray<string>, b: ReadonlyArray<string>): boolean =>
  a.length === b.length && isUnder(a, b)

/** Says whether `path` is `outer`, or lies below it. */
export const isUnder = (path: ReadonlyArray<string>, outer: ReadonlyArray<string>): boolean =>
  outer.every((name, at) => path[at] === name)

/** A row and all that led to it, the latest first. What a fork left behind is skipped. */
export const lineTo = (rows: ReadonlyArray<Row>, last: Row): ReadonlyArray<Row> => {
  const line: Array<Row> = []
  let highest = last.checkpointId
  for (const row of rows.toReversed()) {
    if (row.checkpointId > highest) continue
    line.push(row)
    if (row.source === "fork") highest = row.parentId ?? 0
  }
  return line
}

/** The steps of a row's own run up to the row, the latest first. A child that is started again is a new run. */
export const stepsTo = (rows: ReadonlyArray<Row>, last: Row): ReadonlyArray<Row> => {
  const { prefix } = last.run
  const steps = lineTo(rows, last).filter((row) => isStep(row) && row.run.prefix === prefix)
  const start = prefix === "" ? -1 : steps.findIndex(({ source }) => source === "input")
  return start < 0 ? steps : steps.slice(0, start + 1)
}

/** For each run around a row's, outermost first: the step that the row lies in, or the last one if that has not ended. */
export const around = (rows: ReadonlyArray<Row>, row: Row): ReadonlyArray<Row> => {
  const { prefix } = row.run
  const isOuter = (other: Row) => isStep(other) && other.run.prefix !== prefix && prefix.startsWith(other.run.prefix)
  const latest = new Map<string, Row>()
  for (const other of lineTo(rows, row))
    if (isOuter(other) && !latest.has(other.run.prefix)) latest.set(other.run.prefix, other)
  return [...latest.values()]
    .sort((a, b) => a.run.prefix.length - b.run.prefix.length)
    .map((before) => {
      const next = rows.find(
        (other) => other.checkpointId > row.checkpointId && isStep(other) && other.run.prefix === before.run.prefix
      )
      return next?.source === "step" && next.step === before.step + 1 ? next : before
    })
}

/** The first step of each child that a task ran up to a row. */
export const childrenOf = (line: ReadonlyArray<Row>, taskId: string): ReadonlyArray<Row> => {
  const firsts = new Map<string, Row>()
  for (const row of line)
    if (isStep(row) && row.run.prefix.startsWith(`${taskId}/`) && firsts.get(row.run.prefix)?.source !== "input")
      firsts.set(row.run.prefix, row)
  const all = [...firsts.values()].reverse()
  return all.filter(({ run }) => !all.some((outer) => outer.run !== run && run.prefix.startsWith(outer.run.prefix)))
}

/**
 * Spend is stored by path, so a step's own is known only if no other run of its path was under way meanwhile. `before` is
 * the step of its run before it.
 */
export const ranAlone = (rows: ReadonlyArray<Row>, before: Row, row: Row): boolean => {
  const others = rows.filter(
    ({ parentId, run }) =>
      parentId === row.parentId && run.prefix !== row.run.prefix && samePath(run.path, row.run.path)
  )
  return [...Map.groupBy(others, ({ run }) => run.prefix).values()].every((steps) => {
    const last = steps.at(-1)!
    return (
      steps[0].checkpointId > row.checkpointId || (last.next.length === 0 && last.checkpointId < before.checkpointId)
    )
  })
}
