/**
 * Places a graph's nodes and edges, with dagre.
 */
import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from "@dagrejs/dagre"
import { END, START } from "../../graph/Endpoints.ts"
import type { Description } from "../../threads/internal.ts"
import type { Drawing, Point } from "./views.ts"

/** The page draws in a monospace font of 13 pixels. */
const CHARACTER = 8
const MAX_TEXT = 28

const shorten = (text: string): string => (text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT - 1)}…` : text)

/** dagre leaves room for an edge from a node to itself, but its points for it do not touch the node. */
const loop = ({ width, x, y }: NodeLabel): ReadonlyArray<Point> =>
  [
    [0, -8],
    [30, -20],
    [30, 20],
    [0, 8]
  ].map(([right, down]) => ({ x: x! + width / 2 + right, y: y! + down }))

export const draw = ({ edges, nodes }: Description): Drawing => {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>()
  graph.setGraph({ nodesep: 30, ranksep: 36, marginx: 12, marginy: 12 })

  const boxes = [
    { name: START, text: "start", subgraph: undefined },
    ...nodes.map(({ name, subgraph }) => ({ name, text: shorten(name), subgraph: subgraph && draw(subgraph) })),
    ...(edges.some(({ to }) => to === END) ? [{ name: END, text: "end", subgraph: undefined }] : [])
  ]
  // By number, since dagre keeps names as the keys of plain objects.
  const ids = new Map(boxes.map(({ name }, index) => [name, `n${index}`]))
  for (const { name, text } of boxes) graph.setNode(ids.get(name)!, { width: text.length * CHARACTER + 28, height: 32 })

  const lines = [...Map.groupBy(edges, ({ from, to }) => `${ids.get(from)} ${ids.get(to)}`).values()].map((same) => ({
    from: same[0].from,
    to: same[0].to,
    kind: (["edge", "join"] as const).find((kind) => same.some((edge) => edge.kind === kind)) ?? ("choice" as const),
    otherwise: same.some(({ kind, label }) => kind === "goto" && label === "otherwise"),
    text: shorten(same.flatMap(({ kind, label }) => label ?? (kind === "join" ? "join" : [])).join(", "))
  }))
  for (const { from, text, to } of lines) {
    // With room for a count.
    graph.setEdge(ids.get(from)!, ids.get(to)!, { width: (text.length + 6) * CHARACTER, height: 18, labelpos: "c" })
  }

  layout(graph)
  return {
    width: graph.graph().width!,
    height: graph.graph().height!,
    nodes: boxes.map((box) => {
      const { height, width, x, y } = graph.node(ids.get(box.name)!)
      return { ...box, x: x!, y: y!, width, height }
    }),
    edges: lines.map((line) => {
      const { points, x, y } = graph.edge(ids.get(line.from)!, ids.get(line.to)!)
      return { ...line, x: x!, y: y!, points: line.from === line.to ? loop(graph.node(ids.get(line.from)!)) : points! }
    })
  }
}
