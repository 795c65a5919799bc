/**
 * A table of where the time and the money went, by path, with a bar for each step.
 */
import { useMemo } from "preact/hooks"
import type { Row } from "../internal/views.ts"
import type { Choose } from "./History.tsx"
import { type Bar, lanesOf } from "./lanes.ts"
import type { Shown } from "./ThreadView.tsx"
import * as words from "./words.ts"

/** Bars that start in the same one of this many columns are drawn as the longest of them. */
const COLUMNS = 300

const Track = (props: {
  readonly bars: ReadonlyArray<Bar>
  readonly length: number
  readonly chosen: Row
  readonly open: Choose
}) => {
  const { bars, chosen, length, open } = props
  const percent = (millis: number) => `${(100 * millis) / length}%`
  const drawn = [...Map.groupBy(bars, ({ from }) => Math.floor((COLUMNS * from) / length)).values()].map(
    (near) => near.find(({ row }) => row === chosen) ?? near.reduce((a, b) => (b.to - b.from > a.to - a.from ? b : a))
  )
  return (
    <div class="track">
      {drawn.map(({ from, row, to }) => (
        <span
          class={row === chosen ? "now" : ""}
          style={{ left: percent(from), width: percent(to - from) }}
          title={`Step ${words.number(row.step)}, ${words.duration(to - from)}`}
          onClick={() => open(row)}
        />
      ))}
    </div>
  )
}

export const Timeline = ({
  chosen,
  followed: { standing, steps },
  open,
  thread
}: Shown & { readonly open: Choose }) => {
  const lanes = useMemo(() => lanesOf(steps, standing.spentByPath), [steps, standing])
  const [whole] = lanes
  const units = [...whole.spent!].flatMap(([unit, amount]) => (amount === 0 ? [] : unit))
  return (
    <section id="timeline" class="pane" aria-label="Timeline" tabIndex={0}>
      <table>
        <thead>
          <tr>
            <th>Path</th>
            <th>Tasks</th>
            <th>Time</th>
            {units.map((unit) => (
              <th>{unit}</th>
            ))}
            <th class="axis">{words.duration(whole.millis)} of work</th>
          </tr>
        </thead>
        <tbody>
          {lanes.map(({ bars, millis, path, spent, tasks }) => (
            <tr key={JSON.stringify(path)} class={spent ? "graph" : ""}>
              <th scope="row" title={path.join("/")} style={{ paddingLeft: `${12 * path.length}px` }}>
                {path.at(-1) ?? thread.graph}
              </th>
              <td>{tasks > 0 && words.number(tasks)}</td>
              <td>{(bars.length > 0 || path.length === 0) && words.duration(millis)}</td>
              {units.map((unit) => (
                <td>{spent && words.number(spent.get(unit) ?? 0)}</td>
              ))}
              <td>
                <Track bars={bars} length={whole.millis || 1} chosen={chosen} open={open} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <p class="label">
        Pauses and unfinished steps are left out of the time, and the times of parallel tasks add up. A graph's spend
        includes that of the graphs below it.
      </p>
    </section>
  )
}
