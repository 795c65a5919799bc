/**
 * The routes of the AI SDK's `useChat`, at the paths that its default transport uses.
 */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiSchema from "effect/http-api/HttpApiSchema"
import * as Schema from "effect/Schema"
import { Status, WhenBusy } from "./endpoints.ts"
import { requestErrors } from "./errors.ts"

const { Int, optional, String: Text } = Schema

const message = { id: Text, role: Text, parts: Schema.Array(Schema.Unknown) }

/** Any other key is dropped, since an application's transport may add its own. */
const ChatRequest = Schema.Struct({
  id: Text,
  messages: Schema.Array(Schema.Struct(message)),
  trigger: optional(Schema.Literals(["submit-message", "regenerate-message"])),
  messageId: optional(Text),
  whenBusy: optional(WhenBusy),
  answers: optional(Schema.Record(Text, Schema.Json)),
  input: optional(Schema.Record(Text, Schema.Json))
})

export type ChatRequest = typeof ChatRequest.Type

const Page = Schema.Struct({
  messages: Schema.Array(Schema.Struct({ ...message, metadata: optional(Schema.Json) })),
  before: optional(Text),
  status: optional(Status),
  state: optional(Schema.Unknown)
})

const chunks = HttpApiSchema.StreamSse({ data: Schema.Json })
const params = { id: Text }

/** The endpoints that the AI SDK's transport calls. It shows the body of a refusal as it is. */
export const READ_BY_TRANSPORT: ReadonlySet<string> = new Set(["chat", "resumeChat"])

export const useChatEndpoints = [
  HttpApiEndpoint.post("chat", "/chat", { payload: ChatRequest, success: chunks }),
  HttpApiEndpoint.get("resumeChat", "/chat/:id/stream", { params, success: [chunks, HttpApiSchema.NoContent] }),
  HttpApiEndpoint.get("loadChat", "/chat/:id", {
    params,
    query: { before: optional(Text), limit: optional(Int) },
    success: Page,
    error: requestErrors
  })
] as const
