/**
 * A graph's nodes and edges, kept in the store for tools that lack its code. Earlier shapes stay, since old steps name them.
 */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { analyze, type Definition } from "../../graph/internal.ts"
import type { Service as Store, StoreError } from "../Store.ts"
import { seal } from "./log/envelope.ts"
import { type Description, parseDescription } from "./log/format.ts"
import { hashJson } from "./log/hash.ts"

const MOST_SHAPES = 100

const outline = ({ edges, nodes }: Description): Description => ({
  nodes: nodes.map(({ name, subgraph }) => ({ name, subgraph: subgraph && outline(subgraph) })),
  edges: edges.map(({ from, kind, label, to }) => ({ from, to, kind, ...(label !== undefined && { label }) }))
})

const shapeOf = (description: Description): string => hashJson(JSON.parse(JSON.stringify(outline(description))))

export const shapeOfGraph = (definition: Definition): string => shapeOf(analyze(definition))

export const storeShape = Effect.fnUntraced(function* (
  store: Store,
  name: string,
  definition: Definition
): Effect.fn.Return<void, StoreError> {
  const text = (yield* store.descriptions).get(name)
  // A description that cannot be read is replaced, since no thread needs it to go on.
  const known =
    text === undefined ? undefined : Result.getOrUndefined(Result.try(() => parseDescription(name, "its graph", text)))
  const current = outline(analyze(definition))
  const hasChanged = known !== undefined && shapeOf(known) !== shapeOf(current)
  const earlier = hasChanged
    ? Object.fromEntries(Object.entries({ ...known.earlier, [shapeOf(known)]: outline(known) }).slice(-MOST_SHAPES))
    : known?.earlier
  yield* store.describe(name, seal(JSON.stringify({ ...current, earlier })))
})
