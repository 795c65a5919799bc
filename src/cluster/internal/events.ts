/**
 * Live events as JSON. They are never stored, and one that cannot cross is left out.
 */
import * as Option from "effect/Option"
import * as Record from "effect/Record"
import type * as Schema from "effect/Schema"
import { decodeUntyped, type Definition, encodeUntyped, type Values } from "../../graph/internal.ts"
import { type BriefEvent, stateField, updateField } from "../../threads/internal.ts"

/** A commit crosses as its id alone, and the reader takes it from the store. */
const convert = (top: Definition, event: BriefEvent, way: "encode" | "decode"): BriefEvent => {
  if (event._tag === "Committed") return { _tag: "Committed", checkpointId: event.checkpointId }
  const untyped = (value: unknown) => (way === "encode" ? encodeUntyped(value, "show") : decodeUntyped(value))
  // Only the node that calls a graph knows its Schemas.
  const definition = event.path.reduce<Definition | undefined>((outer, node) => outer?.nodes.get(node)?.subgraph, top)
  const through = (values: unknown, codec: typeof stateField | typeof updateField) =>
    Record.map(values as Values, (value, key) =>
      definition ? codec(definition, key)[way](value as Schema.Json) : untyped(value)
    )
  if ("update" in event) return { ...event, update: through(event.update, updateField) }
  if ("state" in event) return { ...event, state: through(event.state, stateField) }
  return "value" in event ? { ...event, value: untyped(event.value) } : event
}

export const encodeEvent: (definition: Definition, event: BriefEvent) => Option.Option<string> = Option.liftThrowable(
  (definition: Definition, event: BriefEvent) => JSON.stringify(convert(definition, event, "encode"))
)

export const decodeEvent: (definition: Definition, text: string) => Option.Option<BriefEvent> = Option.liftThrowable(
  (definition: Definition, text: string) => convert(definition, JSON.parse(text), "decode")
)
