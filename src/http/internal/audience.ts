/**
 * Which live events a client gets. An agent's events are as private as the history that they belong to.
 */
import * as Schema from "effect/Schema"
import { Event as AgentEvent } from "../../agent/Events.ts"
import type { Definition } from "../../graph/internal.ts"
import { handsBackMessages, isCalled, subgraphsAlong } from "./conversation.ts"

/** A node, in the graph that `path` leads to. */
export interface Place {
  readonly path: ReadonlyArray<string>
  readonly node: string
}

export const isAgentEvent = Schema.is(AgentEvent)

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
    seesNode: (place: Place): boolean => !isCalled(definition, place.path) || isChosen(place),

    /** An emitted value as a client gets it, if it does. */
    valuesFor: (place: Place, value: unknown): ReadonlyArray<unknown> => {
      if (!isAgentEvent(value) || (showsAgent && isOwn(place, value))) return [value]
      return isChosen(place) ? [{ ...value, aside: true }] : []
    }
  }
}
