/**
 * Where a graph keeps its conversation, and which of its parts share it.
 */
import type * as Messages from "../../agent/Messages.ts"
import type { Definition } from "../../graph/internal.ts"

type Path = ReadonlyArray<string>

/** Empty if the state is absent or has no `messages`. */
export const historyIn = (state: unknown): Messages.History =>
  (state as Partial<Messages.WithHistory> | undefined)?.messages ?? []

/** The subgraphs along a path, or nothing if it leads into a called graph. */
export const subgraphsAlong = (top: Definition, path: Path): ReadonlyArray<Definition> | undefined => {
  const found: Array<Definition> = []
  for (const name of path) {
    const subgraph = (found.at(-1) ?? top).nodes.get(name)?.subgraph
    if (subgraph === undefined) return undefined
    found.push(subgraph)
  }
  return found
}

/** Whether a path leads into a called graph, such as a sub-agent. Its history is not the thread's conversation. */
export const isCalled = (top: Definition, path: Path): boolean => subgraphsAlong(top, path) === undefined

/** Whether a subgraph gives its `messages` to its parent when it ends. */
export const handsBackMessages = ({ channels, output }: Definition): boolean =>
  channels.has("messages") && (output === undefined || Object.hasOwn(output.fields, "messages"))
