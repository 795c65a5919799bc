/**
 * The graph, with the path that a run took over it.
 */
import type { Drawing, Point, Step, Stop } from "../internal/views.ts"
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

type Edge = Drawing["edges"][number]

/** Says whether a step took an edge. It took an `otherwise` if it led to the edge's start, and the end came in its place. */
const takes = (edges: ReadonlyArray<Edge>, step: Step, { from, kind, otherwise, to }: Edge): boolean => {
  if (step.ran.some((run) => run.node === from && (kind !== "choice" || run.to.includes(to)))) return true
  if (!otherwise || step.next.includes(from)) return false
  const goesOn = step.next.includes(to) || to === "__end__" || edges.some((edge) => edge.from === to && edge.otherwise)
  return goesOn && edges.some((edge) => edge.to === from && takes(edges, step, edge))
}

/**
 * `path` holds the steps taken, the latest first. An edge counts once for each superstep in which it fired. `around` is
 * the node inside which the run was stopped.
 */
const Picture = (props: {
  readonly drawing: Drawing
  readonly path: ReadonlyArray<Step>
  readonly cycle: Stop["cycle"]
  readonly around: string | undefined
}) => {
  const { around, cycle, drawing, path } = props
  const reached = new Set(path.flatMap(({ ran }) => ran.map(({ node }) => node)))

  const edges = drawing.edges.map((edge) => {
    const { from, kind, points, text, to, x, y } = edge
    const left = path.filter((step) => takes(drawing.edges, step, edge)).length
    // An arrival at a join fires nothing until the others have come.
    const count = kind === "join" ? Math.min(left, path.filter(({ next }) => next.includes(to)).length) : left
    if (count > 0) reached.add(to)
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
  })

  const nodes = drawing.nodes.map(({ height, name, subgraph, text, width, x, y }) => {
    const now = path.at(0)?.ran.some(({ node }) => node === name) ?? false
    const rx = name === "__start__" || name === "__end__" ? height / 2 : 5
    const box = (inset: number) => (
      <rect
        x={x - width / 2 + inset}
        y={y - height / 2 + inset}
        width={width - 2 * inset}
        height={height - 2 * inset}
        rx={rx}
      />
    )
    return (
      <g
        class={classes("node", {
          taken: reached.has(name),
          now,
          cycle: name === around || cycle.flat().includes(name)
        })}
      >
        <title>{name}</title>
        {subgraph && box(-4)}
        {box(0)}
        <text x={x} y={y}>
          {text}
        </text>
      </g>
    )
  })

  const { height, width } = drawing
  return (
    <svg viewBox={`0 0 ${width} ${height}`} style={{ width: `clamp(${width * 0.7}px, 100%, ${width * 1.15}px)` }}>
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
      {edges}
      {nodes}
    </svg>
  )
}

/** A subgraph's drawing shows only a cycle that stopped it. */
export const Drawings = ({
  drawing,
  path,
  stop
}: {
  readonly drawing: Drawing
  readonly path: ReadonlyArray<Step>
  readonly stop: Pick<Stop, "cycle" | "path"> | undefined
}) => (
  <>
    <Picture drawing={drawing} path={path} cycle={stop?.path.length === 0 ? stop.cycle : []} around={stop?.path[0]} />
    {drawing.nodes.map(
      ({ name, subgraph }) =>
        subgraph && (
          <>
            <h3>Inside {name}</h3>
            <Drawings
              drawing={subgraph}
              path={[]}
              stop={stop?.path[0] === name ? { ...stop, path: stop.path.slice(1) } : undefined}
            />
          </>
        )
    )}
  </>
)
