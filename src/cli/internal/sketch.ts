/**
 * A called graph as far as its steps show it. Only its node knows its edges, so an edge here says what followed what.
 */
import { isDeepStrictEqual } from "node:util"
import type { Edge } from "../../graph/Analysis.ts"
import { END, START } from "../../graph/Endpoints.ts"
import type { Description } from "../../threads/internal.ts"
import type { Row } from "./views.ts"

const edgesOf = ({ next, ran }: Row): ReadonlyArray<Edge> => {
  const chosen = ran.flatMap(({ node, to }) =>
    to.filter((one) => one === END || next.includes(one)).map((one): Edge => ({ from: node, to: one, kind: "router" }))
  )
  const unexplained = next.length === 0 ? [END] : next.filter((node) => !chosen.some(({ to }) => to === node))
  const plain = ran.filter(({ to }) => to.length === 0)
  return [...chosen, ...plain.flatMap(({ node }) => unexplained.map((to): Edge => ({ from: node, to, kind: "edge" })))]
}

export const sketch = (rows: ReadonlyArray<Row>, path: ReadonlyArray<string>): Description => {
  const own = rows.filter(({ run }) => isDeepStrictEqual(run.path, path))
  const names = new Set(own.flatMap(({ next, ran }) => [...ran.map(({ node }) => node), ...next]))
  names.delete(START)
  return { nodes: [...names].map((name) => ({ name })), edges: own.flatMap(edgesOf) }
}
