/**
 * The routes that a group has only if `ThreadApi.make` asks for them, under the names that it asks by. To add one, give
 * it an entry here and a handler in handlers.ts.
 */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiSchema from "effect/http-api/HttpApiSchema"
import * as Schema from "effect/Schema"
import { InboxFullError } from "../../threads/ThreadError.ts"
import type * as Wire from "../Wire.ts"
import { changeEndpoints } from "./changeEndpoints.ts"
import { attachments, exact, Metadata, partsOf, type Schemas, WhenBusy } from "./endpoints.ts"
import { requestErrors, writeErrors } from "./errors.ts"
import { useChatEndpoints } from "./uiEndpoints.ts"

const { Int, optional, String: Text } = Schema

export const optInEndpoints = <Input, S, Output, Emitted, E>(schemas: Schemas<Input, S, Output, Emitted, E>) => {
  const { error, events } = partsOf(schemas)
  const params = { id: Text }
  const requestId = optional(Text)
  const stored = {
    success: Schema.Struct({ itemId: Int }).pipe(HttpApiSchema.status(202)),
    error: [...writeErrors, InboxFullError.pipe(HttpApiSchema.status(429))]
  }
  const Inbox: Schema.Codec<Wire.Inbox<Input>, unknown> = Schema.Struct({
    items: Schema.Array(Schema.Struct({ id: Int, at: Schema.Finite, whenBusy: WhenBusy, input: schemas.queued })),
    blockedBy: optional(Schema.Literals(["running", "paused", "stopped", "failed"]))
  })

  return {
    send: [
      exact(
        HttpApiEndpoint.post("send", "/threads/:id/send", {
          params,
          payload: Schema.Struct({ input: schemas.input, attachments, whenBusy: optional(WhenBusy), requestId }),
          ...stored
        })
      ),
      HttpApiEndpoint.get("inbox", "/threads/:id/inbox", { params, success: Inbox, error: requestErrors }),
      HttpApiEndpoint.delete("withdraw", "/threads/:id/inbox/:itemId", {
        params: { ...params, itemId: Int },
        success: Schema.Struct({ withdrawn: Schema.Boolean }),
        error: writeErrors
      })
    ],
    edit: [
      exact(
        HttpApiEndpoint.post("edit", "/threads/:id/edit", {
          params,
          payload: Schema.Struct({ messageId: Text, text: Text, attachments, requestId }),
          success: events,
          error
        })
      ),
      exact(
        HttpApiEndpoint.post("regenerate", "/threads/:id/regenerate", {
          params,
          payload: Schema.Struct({ messageId: optional(Text), requestId }),
          success: events,
          error
        })
      )
    ],
    useChat: useChatEndpoints,
    changes: changeEndpoints(schemas),
    delete: [HttpApiEndpoint.delete("delete", "/threads/:id", { params, error: writeErrors })],
    signal: [
      exact(
        HttpApiEndpoint.post("signal", "/threads/:id/signals/:name", {
          params: { ...params, name: Text },
          payload: Schema.Struct({ value: Schema.Json, requestId }),
          ...stored
        })
      )
    ],
    metadata: [
      exact(
        HttpApiEndpoint.post("setMetadata", "/threads/:id/metadata", {
          params,
          payload: Schema.Record(Text, Schema.NullOr(Text)),
          success: Metadata,
          error: writeErrors
        })
      )
    ]
  } as const
}

export type Route = keyof ReturnType<typeof optInEndpoints>
