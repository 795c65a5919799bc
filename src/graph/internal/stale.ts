/**
 * Clears what a subgraph's earlier turn left in its parent's fields.
 */
import type { Channels, Values } from "./channel.ts"
import type { Definition } from "./definition.ts"
import type { Frame } from "./frame.ts"
import { SUBGRAPH } from "./ids.ts"

/** The part of an update that would replace another value in a last-value field. Here `undefined` may unset one. */
export const overwriting = (channels: Channels, state: Values, update: Values): Values =>
  Object.fromEntries(
    Object.entries(update).filter(([field, value]) => {
      const channel = channels.get(field)
      if (channel === undefined || channel.fold || state[field] === undefined || state[field] === value) return false
      return channel.accepts(value) || (value === undefined && channel.canUnset)
    })
  )

const resetsOf = ({ nodes }: Definition, { tasks }: Frame): Values => {
  const resets: Record<string, unknown> = {}
  for (const { children, node, updates } of tasks) {
    const inner = updates === undefined ? children?.get(SUBGRAPH)?.frame : undefined
    if (inner === undefined) continue
    const subgraph = nodes.get(node)!.subgraph!
    for (const [field, value] of Object.entries({ ...subgraph.eachInput, ...resetsOf(subgraph, inner) })) {
      const isShared =
        subgraph.channels.has(field) && (!subgraph.output || Object.hasOwn(subgraph.output.fields, field))
      if (isShared) resets[field] = value
    }
  }
  return resets
}

/** The update that resets what the frame's begun and unfinished subgraphs would have replaced by ending. */
export const staleIn = (definition: Definition, frame: Frame): Values =>
  overwriting(definition.channels, frame.state, resetsOf(definition, frame))
