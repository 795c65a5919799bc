/**
 * The HTTP responses that the AI SDK's transport reads.
 */
import * as Effect from "effect/Effect"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { InboxFullError } from "../../threads/ThreadError.ts"
import { BodyTooLargeError } from "../Wire.ts"
import { failed } from "./chatEvents.ts"
import { turnErrors } from "./errors.ts"
import type { Chunk } from "./uiChunks.ts"

const KEEP_ALIVE = "15 seconds"

/** What a user is told of the errors that have no message of their own. */
const WORDS: Readonly<Record<string, string | undefined>> = {
  Unauthorized: "You are not signed in",
  Forbidden: "You are not allowed to do this",
  InternalServerError: "Something went wrong on the server",
  ServiceUnavailable: "The server is unavailable. Try again"
}

const SEND_LESS =
  "A request holds the whole conversation, unless the transport's prepareSendMessagesRequest sends only the last messages"

export const errorText = ({ code, message }: { readonly code: string; readonly message: string }): string =>
  WORDS[code] ?? message

const statusOf = (error: unknown): number => {
  if (error instanceof InboxFullError) return 429
  const ast = turnErrors.find((one) => Schema.is(one)(error))?.ast
  // `HttpApiSchema.status` annotates the key of a Schema that has no status of its own.
  return Number(ast?.context?.annotations?.httpApiStatus ?? ast?.annotations?.httpApiStatus ?? 500)
}

/** The client makes the body of a refusal its error's message, so that is plain text. The error must be a public one. */
export const refusal = (error: unknown): HttpServerResponse.HttpServerResponse =>
  HttpServerResponse.text(
    error instanceof BodyTooLargeError ? `${error.message}. ${SEND_LESS}` : errorText(failed(error)),
    { status: statusOf(error), headers: { "x-content-type-options": "nosniff" } }
  )

export const streamed = <R>(
  chunks: Stream.Stream<Chunk, never, R>
): Effect.Effect<HttpServerResponse.HttpServerResponse, never, R> =>
  Effect.map(Effect.context<R>(), (services) => {
    const comments = Stream.map(Stream.tick(KEEP_ALIVE), () => ":\n\n")
    const body = chunks.pipe(
      Stream.mapArray((batch) => [batch.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("")]),
      Stream.concat(Stream.succeed("data: [DONE]\n\n")),
      Stream.merge(comments, { haltStrategy: "left" }),
      Stream.encodeText,
      Stream.provideContext(services)
    )
    const headers = { "x-vercel-ai-ui-message-stream": "v1" }
    return HttpServerResponse.stream(body, { contentType: "text/event-stream", headers })
  })
