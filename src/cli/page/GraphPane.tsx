/**
 * Draws the graph that took the chosen step, or a subgraph that was opened without any step to show.
 */
import type { ComponentChildren } from "preact"
import { useMemo } from "preact/hooks"
import type { Drawing, Row } from "../internal/views.ts"
import type { Go } from "./address.ts"
import { type Marks, Picture } from "./Drawing.tsx"
import { isStep, isUnder, lineTo, samePath } from "./lineage.ts"
import { Problem } from "./Problem.tsx"
import { useRoute } from "./reading.ts"
import type { Shown } from "./ThreadView.tsx"
import { Viewport } from "./Viewport.tsx"

const NO_STEPS: ReadonlyArray<Row> = []

const subgraphAt = (top: Drawing | undefined, path: ReadonlyArray<string>): Drawing | undefined =>
  path.reduce((outer, node) => outer?.nodes.find(({ name }) => name === node)?.subgraph, top)

const printPath = (path: ReadonlyArray<string>): string => path.map(encodeURIComponent).join("/")

/** By the drawing's own names, so a mistyped address opens nothing. */
const parsePath = (drawing: Drawing | undefined, [first, ...rest]: ReadonlyArray<string>): ReadonlyArray<string> => {
  const node = drawing?.nodes.find(({ name, subgraph }) => subgraph && printPath([name]) === first)
  return node ? [node.name, ...parsePath(node.subgraph, rest)] : []
}

interface Props extends Shown {
  readonly inside: string | undefined
  readonly go: Go
  readonly trail: ComponentChildren
}

export const GraphPane = ({ choose, chosen, followed, go, inside, isFollowing, steps, thread, trail }: Props) => {
  const {
    standing: { error, status },
    steps: rows
  } = followed
  const { run } = chosen
  const whole = useRoute<Drawing>("drawing", { graph: thread.graph, shape: chosen.shape })
  const opened = parsePath(whole.value, inside?.split("/") ?? [])
  const isOpened = opened.length > 0
  const path = isOpened ? opened : run.path

  const isSketch = run.called && !isOpened
  const moves = useMemo(
    () =>
      new Set(
        rows
          .filter((row) => isSketch && samePath(row.run.path, path))
          .map(({ next, ran }) => JSON.stringify([ran, next]))
      ).size,
    [rows, isSketch, path]
  )
  const sketch = useRoute<Drawing>(
    isSketch ? "sketch" : undefined,
    { ...thread, path: JSON.stringify(path) },
    { version: String(moves) }
  )
  const drawing = isSketch ? sketch.value : subgraphAt(whole.value, path)

  // While the page follows, the rows after its step are those of the children that are under way.
  const line = useMemo(
    () => (isOpened ? NO_STEPS : lineTo(rows, isFollowing ? rows.at(-1)! : chosen)),
    [rows, chosen, isOpened, isFollowing]
  )
  const isInner = (row: Row) => row.run.prefix !== run.prefix && row.run.prefix.startsWith(run.prefix)
  const nodeAround = (row: Row) => row.run.path[path.length]

  const failedTask = status === "failed" && !isOpened ? error?.task : undefined
  const isFailedRun = failedTask?.id.startsWith(`${run.prefix}${chosen.step + 1}:`) && isUnder(failedTask.path, path)
  const marks: Marks = {
    steps: isOpened ? NO_STEPS : steps,
    now: isOpened
      ? []
      : isStep(chosen)
        ? chosen.ran.map(({ node }) => node)
        : [chosen.answered ?? chosen.failed?.node ?? ""],
    cycle: error && samePath(error.path, path) ? error.cycle : [],
    around: error && error.cycle.length > 0 && isUnder(error.path, path) ? error.path[path.length] : undefined,
    failed:
      chosen.failed && !isOpened
        ? chosen.failed.node
        : isFailedRun
          ? [...failedTask!.path, failedTask!.node][path.length]
          : undefined,
    outer: new Set(line.filter(isInner).map(nodeAround))
  }

  /** Goes to a node's latest step, or into its latest child. */
  const pick = (node: string): void => {
    const isChild = (row: Row) => isStep(row) && isInner(row) && nodeAround(row) === node
    const children = [
      ...line,
      ...(isOpened ? [] : rows.filter(({ checkpointId }) => checkpointId > chosen.checkpointId))
    ].filter(isChild)
    const depth = children.reduce((least, row) => Math.min(least, row.run.path.length), Infinity)
    const child = children.find((row) => row.run.path.length === depth)
    if (child) return choose(child)
    if (drawing?.nodes.some(({ name, subgraph }) => name === node && subgraph))
      return go({ inside: printPath([...path, node]) })
    const step = marks.steps.find(({ ran }) => ran.some((one) => one.node === node))
    if (step) choose(step)
  }

  const heading = isOpened ? (
    <p class="trail">
      <button class="link" onClick={() => go({ inside: undefined })}>
        Back
      </button>{" "}
      <bdi>{path.join(" / ")}</bdi>
    </p>
  ) : (
    trail
  )
  const note = isOpened
    ? "This run has no stored step in this subgraph."
    : isSketch
      ? "A called graph's edges are not stored. The arrows show what followed what."
      : whole.value && !drawing && "The graph no longer has this subgraph."
  // Of an input, the node that it leads to says more than the start.
  const focus =
    drawing?.nodes.find(({ name }) => name !== "__start__" && marks.now.includes(name)) ??
    drawing?.nodes.find(({ name }) => marks.steps.at(0)?.next.includes(name))

  return (
    <section class="path" aria-label="Path">
      <Viewport drawing={drawing} focus={focus} heading={heading}>
        {(drawing, scale) => <Picture {...marks} drawing={drawing} scale={scale} pick={pick} />}
      </Viewport>
      <Problem text={whole.problem ?? sketch.problem} />
      {note && <p class="label note">{note}</p>}
    </section>
  )
}
