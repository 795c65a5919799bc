/**
 * The list of a thread's steps, with those of its children.
 */
import { useMemo } from "preact/hooks"
import type { Row } from "../internal/views.ts"
import { isStep, lineTo } from "./lineage.ts"
import { Listbox } from "./Listbox.tsx"
import { type Line, outline } from "./outline.ts"
import * as words from "./words.ts"

const DEEPEST_INDENT = 5

export type Choose = (row: Row, how?: "push" | "replace") => void

export const titleOf = (row: Row): string => {
  if (row.failed) return row.failed.node === undefined ? row.failed.tag : `${row.failed.node} failed`
  return row.answered === undefined ? words.ran(row) : `answer to ${row.answered}`
}

const Cells = ({ isLeft, line: { child, depth, row } }: { readonly line: Line; readonly isLeft: boolean }) => {
  const isStart = child !== undefined && row.source === "input"
  const title = isStart ? child.name : child ? `${child.name}: ${titleOf(row)}` : titleOf(row)
  const kind = row.failed ? "status failed" : row.answered !== undefined ? "status paused" : child ? "child" : ""
  return (
    <>
      {Array.from({ length: Math.min(depth, DEEPEST_INDENT) }, () => (
        <span class="indent" />
      ))}
      <span class="number quiet">
        {child ? (child.isOpen ? "▾" : "▸") : isStep(row) ? row.step : row.failed ? "✕" : "↩"}
      </span>
      <span class={`name ${isLeft ? "left" : kind}`} title={isLeft ? `${title}, left by a fork` : title}>
        {title}
      </span>
      <span class="label">{child ? words.count(child.steps, "step") : isStep(row) && words.took(row)}</span>
    </>
  )
}

export const History = (props: {
  readonly rows: ReadonlyArray<Row>
  readonly chosen: Row
  readonly choose: Choose
}) => {
  const { choose, chosen, rows } = props
  const mainLine = useMemo(() => new Set(lineTo(rows, rows.at(-1)!)), [rows])
  const lines = useMemo(() => outline(rows, chosen), [rows, chosen])
  return (
    <section class="history">
      <h2>History</h2>
      <Listbox
        id="steps"
        label="History"
        rowHeight={26}
        items={lines}
        selected={lines.findIndex(({ row }) => row === chosen)}
        reveal={chosen.checkpointId}
        choose={({ row }, how) => choose(row, how)}
        row={(line) => <Cells line={line} isLeft={!mainLine.has(line.row)} />}
      />
    </section>
  )
}
