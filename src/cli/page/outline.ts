/**
 * The history as an outline. The log interleaves parallel children, and here each one's rows stand together, before the
 * step of its parent that they lie in.
 */
import type { Row } from "../internal/views.ts"
import { isStep } from "./lineage.ts"

/** In a longer history, a child's steps are listed only while one of them is chosen. */
const MOST_UNFOLDED = 300

export interface Line {
  readonly row: Row
  readonly depth: number
  /** On a child's first row, which stands for the child. */
  readonly child?: { readonly name: string; readonly steps: number; readonly isOpen: boolean } | undefined
}

interface Group {
  readonly first: Row
  readonly items: Array<Row | Group>
  /** The children since its last step, by prefix. */
  readonly open: Map<string, Group>
}

const groupOf = (first: Row): Group => ({ first, items: [], open: new Map() })

/** The prefixes that a run's own may have been made from, shortest first, and that one itself. */
const prefixesOf = (prefix: string): ReadonlyArray<string> =>
  [...prefix.matchAll(/\//g)].map(({ index }) => prefix.slice(0, index + 1))

const nest = (rows: ReadonlyArray<Row>): Group => {
  const top = groupOf(rows[0])
  for (const row of rows) {
    const { prefix } = row.run
    let group = prefixesOf(prefix).reduce((outer, one) => outer.open.get(one) ?? outer, top)
    if (group === top ? prefix !== "" : group.first.run.prefix !== prefix) {
      const child = groupOf(row)
      group.items.push(child)
      group.open.set(prefix, child)
      group = child
    }
    group.items.push(row)
    if (isStep(row)) group.open.clear()
  }
  return top
}

/** A subgraph's node or a call's name, with the index that its tool call or its Send has in its tasks' ids. */
export const nameOf = ({ run: { path, prefix } }: Row): string => {
  const [, send, call] = /(?:^|\/)\d+:[^/:]*(?::(\d+))?\/(?:call(\d+)\/)?(?:(?!\d+:)[^/]+\/)*$/.exec(prefix) ?? []
  const index = call ?? send
  return index === undefined ? path.at(-1)! : `${path.at(-1)}[${index}]`
}

export const outline = (rows: ReadonlyArray<Row>, chosen: Row): ReadonlyArray<Line> => {
  const holds = ({ items }: Group): boolean => items.some((item) => ("items" in item ? holds(item) : item === chosen))
  const linesOf = ({ items }: Group, depth: number): ReadonlyArray<Line> =>
    items.flatMap((item): ReadonlyArray<Line> => {
      if (!("items" in item)) return [{ row: item, depth }]
      const isOpen = rows.length <= MOST_UNFOLDED || holds(item)
      const steps = item.items.filter((one) => !("items" in one) && isStep(one) && one.source === "step").length
      const head = { row: item.first, depth: depth + 1, child: { name: nameOf(item.first), steps, isOpen } }
      return isOpen ? [head, ...linesOf(item, depth + 1).slice(1)] : [head]
    })
  return linesOf(nest(rows), 0)
}
