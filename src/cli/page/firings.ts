/**
 * How often a run took each edge of a drawing.
 */
import type { Drawing, Step } from "../internal/views.ts"

type Edge = Drawing["edges"][number]

const END = "__end__"

/** Says whether a step took an edge. It took an `otherwise` if it led to the edge's start, and the end came in its place. */
const takes = (edges: ReadonlyArray<Edge>, step: Step, { from, kind, otherwise, to }: Edge): boolean => {
  if (step.ran.some((run) => run.node === from && (kind !== "choice" || run.to.includes(to)))) return true
  if (!otherwise || step.next.includes(from)) return false
  const goesOn = step.next.includes(to) || to === END || edges.some((edge) => edge.from === to && edge.otherwise)
  return goesOn && edges.some((edge) => edge.to === from && takes(edges, step, edge))
}

/**
 * An edge counts once for each superstep in which it fired. The drawing may be of a later graph than some of the steps, so
 * a plain edge counts only if its end was then planned.
 */
export const firings = ({ edges }: Drawing, steps: ReadonlyArray<Step>, edge: Edge): number => {
  const { kind, to } = edge
  const plans = ({ next }: Step) => next.includes(to)
  const left = steps.filter((step) => takes(edges, step, edge))
  // An arrival at a join fires nothing until the others have come.
  if (kind === "join") return Math.min(left.length, steps.filter(plans).length)
  if (kind === "choice" || to === END || edges.some(({ from, otherwise }) => from === to && otherwise))
    return left.length
  return left.filter((step) => plans(step) || isDeferred(steps, step, to)).length
}

/** A deferred node is planned by a later step of the same turn. `steps` has the latest first. */
const isDeferred = (steps: ReadonlyArray<Step>, step: Step, node: string): boolean => {
  for (let at = steps.indexOf(step) - 1; at >= 0 && steps[at].source !== "input"; at--)
    if (steps[at].next.includes(node)) return true
  return false
}
