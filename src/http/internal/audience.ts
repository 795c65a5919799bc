/**
 * Which live events a client gets. An agent's events are as private as the history that they belong to.
 */
import * as Schema from "effect/Schema"
import { Event as AgentEvent } from "../../agent/Events.ts"
import type { Definition } from "../../graph/internal.ts"

type Path = ReadonlyArray<string>

/** A node, in the graph that `path` leads to. */
export interface Place {
  readonly path: Path
  readonly node: string
}

/** The subgraphs along a path, or nothing if it leads into a called graph. */
const subgraphsAlong = (top: Definition, path: Path): ReadonlyArray<Definition> | undefined => {
  const found: Array<Definition> = []
  for (const name of path) {
    const subgraph = (found.at(-1) ?? top).nodes.get(name)?.subgraph
    if (subgraph === undefined) return undefined
    found.push(subgraph)
  }
  return found
}

const handsBackMessages = ({ channels, output }: Definition): boolean =>
  channels.has("messages") && (output === undefined || Object.hasOwn(output.fields, "messages"))

const isAgentEvent = Schema.is(AgentEvent)

export interface AudienceOptions {
  readonly definition: Definition
  /** Clients may hear of the graph's own agent. */
  readonly showsAgent: boolean
  readonly showProgress: ((place: Place) => boolean) | undefined
}

export const makeAudience = ({ definition, showProgress, showsAgent }: AudienceOptions) => {
  const isChosen = ({ node, path }: Place): boolean => showProgress?.({ path, node }) === true

  const isOwn = ({ path }: Place, { aside }: AgentEvent): boolean => {
    const subgraphs = subgraphsAlong(definition, path)
    if (subgraphs === undefined) return false
    // Without a conversation of the graph's own, `emitted: Agent.Event` can only mean those of its parts.
    return !definition.channels.has("messages") || (!aside && subgraphs.every(handsBackMessages))
  }

  return {
    /** A subgraph's names are the program's own. The key of a call may be made from private data. */
    seesNode: (place: Place): boolean => subgraphsAlong(definition, place.path) !== undefined || isChosen(place),

    /** An emitted value as a client gets it, if it does. */
    valuesFor: (place: Place, value: unknown): ReadonlyArray<unknown> => {
      if (!isAgentEvent(value) || (showsAgent && isOwn(place, value))) return [value]
      return isChosen(place) ? [{ ...value, aside: true }] : []
    }
  }
}
