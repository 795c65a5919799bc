/**
 * A graph, with the path that a run took over it.
 */
import { useMemo } from "preact/hooks"
import type { Drawing, Point, Row, Stop } from "../internal/views.ts"
import { firings } from "./firings.ts"
import * as words from "./words.ts"

const classes = (base: string, flags: Readonly<Record<string, boolean>>): string =>
  [base, ...Object.keys(flags).filter((name) => flags[name])].join(" ")

/** Straight at both ends, and rounded at each point between. */
const curve = ([first, ...rest]: ReadonlyArray<Point>): string =>
  `M${first.x},${first.y}` +
  rest
    .map(({ x, y }, index) => {
      const next = rest.at(index + 1)
      return next ? `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}` : `L${x},${y}`
    })
    .join("")

export interface Marks {
  /** The steps taken, the latest first. */
  readonly steps: ReadonlyArray<Row>
  /** The nodes of the chosen row. */
  readonly now: ReadonlyArray<string>
  readonly cycle: Stop["cycle"]
  /** The node inside which the cycle lies. */
  readonly around: string | undefined
  /** The node that failed, or inside which one did. */
  readonly failed: string | undefined
  /** The nodes that have a graph to go into. */
  readonly outer: ReadonlySet<string>
}

interface Props extends Marks {
  readonly drawing: Drawing
  readonly scale: number
  readonly pick: (node: string) => void
}

export const Picture = ({ around, cycle, drawing, failed, now, outer, pick, scale, steps }: Props) => {
  const counts = useMemo(() => drawing.edges.map((edge) => firings(drawing, steps, edge)), [drawing, steps])
  const ran = useMemo(() => new Set(steps.flatMap(({ ran }) => ran.map(({ node }) => node))), [steps])
  const hasEnded = drawing.edges.some(({ to }, index) => to === "__end__" && counts[index] > 0)
  const { height, width } = drawing
  return (
    <svg viewBox={`0 0 ${width} ${height}`} width={width * scale} height={height * scale}>
      <marker
        id="arrow"
        viewBox="0 0 10 10"
        refX={9}
        refY={5}
        markerWidth={10}
        markerHeight={10}
        markerUnits="userSpaceOnUse"
        orient="auto"
      >
        <path d="M0,0L10,5L0,10z" />
      </marker>
      {drawing.edges.map(({ from, kind, points, text, to, x, y }, index) => {
        const count = counts[index]
        const repeats = cycle.some((nodes, at) => nodes.includes(from) && cycle[(at + 1) % cycle.length].includes(to))
        return (
          <g class={classes("edge", { chosen: kind === "choice", taken: count > 0, cycle: repeats })}>
            <title>{`${from} → ${to}: ${count}`}</title>
            <path d={curve(points)} />
            <text x={x} y={y}>
              {`${text} ${count > 0 ? `×${words.number(count)}` : ""}`.trim()}
            </text>
          </g>
        )
      })}
      {drawing.nodes.map(({ height, name, subgraph, text, width, x, y }) => {
        const rx = name === "__start__" || name === "__end__" ? height / 2 : 6
        const box = (out: number) => (
          <rect
            x={x - width / 2 - out}
            y={y - height / 2 - out}
            width={width + 2 * out}
            height={height + 2 * out}
            rx={rx + out}
          />
        )
        const isOuter = subgraph !== undefined || outer.has(name)
        const flags = {
          taken: ran.has(name) || (name === "__end__" && hasEnded),
          due: steps.at(0)?.next.includes(name) ?? false,
          now: now.includes(name),
          cycle: name === around || cycle.flat().includes(name),
          broken: name === failed
        }
        const control = isOuter && {
          role: "button" as const,
          tabindex: 0,
          "aria-label": `Open ${name}`,
          onKeyDown: ({ key }: KeyboardEvent) => key === "Enter" && pick(name)
        }
        return (
          <g key={name} class={classes("node", flags)} onClick={() => pick(name)} {...control}>
            <title>{name}</title>
            {box(0)}
            {isOuter && box(-4)}
            <text x={x} y={y}>
              {text}
            </text>
          </g>
        )
      })}
    </svg>
  )
}
