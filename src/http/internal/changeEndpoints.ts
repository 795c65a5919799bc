/**
 * The opt-in routes whose replies do not grow with a thread.
 */
import * as Prompt from "effect/ai/Prompt"
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import type * as Messages from "../../agent/Messages.ts"
import type { Struct } from "../../graph/internal.ts"
import type * as Wire from "../Wire.ts"
import { exact, liveEventsOf, partsOf, requestOf, type Schemas, sseOf, waitingOf } from "./endpoints.ts"
import { requestErrors } from "./errors.ts"

type Codec<A> = Schema.Codec<A, unknown>

const { Int, optional, optionalKey, String: Text } = Schema

export const changeEndpoints = <Input, S, Output, Emitted, E>(schemas: Schemas<Input, S, Output, Emitted, E>) => {
  const { error } = partsOf(schemas)
  const { fields } = schemas.output as unknown as Struct
  const Event: Codec<Wire.ChangeEvent<S, Emitted>> = Schema.Union([
    ...liveEventsOf(schemas.emitted),
    Schema.TaggedStruct("Changed", {
      checkpointId: Int,
      base: optionalKey(Int),
      uncommitted: optionalKey(Schema.Literal(true)),
      values: Schema.Struct(Record.map(fields, optionalKey)) as unknown as Codec<Partial<S>>,
      from: Schema.Record(Text, Int),
      removed: Schema.Array(Text)
    }),
    Schema.TaggedStruct("Done", {}),
    Schema.TaggedStruct("Paused", waitingOf(schemas.showWaits)),
    Schema.TaggedStruct("Suspended", { next: Schema.Array(Text) })
  ])
  const Page: Codec<Wire.MessagePage> = Schema.Struct({
    from: Int,
    messages: (fields.messages ?? Schema.Array(Prompt.Message)) as Codec<Messages.History>
  })
  const stream = { params: { id: Text }, query: { after: optional(Int) }, success: sseOf(Event, error) }

  return [
    exact(
      HttpApiEndpoint.post("streamChanges", "/threads/:id/changes", {
        ...stream,
        payload: requestOf(schemas.input),
        error
      })
    ),
    HttpApiEndpoint.get("attachChanges", "/threads/:id/changes", {
      ...stream,
      headers: { "last-event-id": optional(Int) },
      error: requestErrors
    }),
    HttpApiEndpoint.get("messages", "/threads/:id/messages", {
      params: { id: Text },
      query: { before: optional(Text), limit: optional(Int) },
      success: Page,
      error: requestErrors
    })
  ] as const
}
