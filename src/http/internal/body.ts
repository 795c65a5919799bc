/**
 * Refuses a body before it is parsed, and names the cause when a request does not fit its Schemas. It lies around every
 * route, so it also gives each event stream its headers.
 */
import * as ByteSize from "effect/ByteSize"
import * as Effect from "effect/Effect"
import { HttpApiSchemaError } from "effect/http-api/HttpApiError"
import * as HttpApiMiddleware from "effect/http-api/HttpApiMiddleware"
import { MaxBodySize } from "effect/http/HttpIncomingMessage"
import { HttpServerRequest } from "effect/http/HttpServerRequest"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import * as Layer from "effect/Layer"
import { InvalidInputError } from "../../graph/GraphError.ts"
import { BodyTooLargeError } from "../Wire.ts"
import { READ_BY_TRANSPORT } from "./uiEndpoints.ts"
import { refusal } from "./uiResponse.ts"

/** Each endpoint declares the errors. */
export class BodyGuard extends HttpApiMiddleware.Service<BodyGuard>()("effect-stategraph/ThreadApi/BodyGuard") {}

const MAX_MESSAGE = 1000

/** Schemas recurse, so the depth is read from the text. */
const isDeeper = (json: string, maxDepth: number): boolean => {
  let depth = 0
  let inString = false
  for (let at = 0; at < json.length; at++) {
    const char = json[at]
    if (char === '"') inString = !inString
    else if (inString) at += char === "\\" ? 1 : 0
    else if (char === "]" || char === "}") depth--
    else if ((char === "[" || char === "{") && ++depth > maxDepth) return true
  }
  return false
}

export const MAX_BODY_BYTES = 2 ** 20
export const MAX_BODY_DEPTH = 64

export const checkBody = (
  maxBytes: number,
  maxDepth: number
): Effect.Effect<undefined, InvalidInputError | BodyTooLargeError, HttpServerRequest> =>
  Effect.gen(function* () {
    const request = yield* HttpServerRequest
    if (request.method !== "POST") return undefined
    // A page of another origin cannot send this type without asking first.
    if (request.headers["content-type"] === undefined)
      return yield* new InvalidInputError({ message: "Send the body with the content type application/json" })
    if (Number(request.headers["content-length"]) > maxBytes) return yield* new BodyTooLargeError({ maxBytes })
    const text = yield* request.text.pipe(
      Effect.provideService(MaxBodySize, ByteSize.bytes(maxBytes)),
      Effect.mapError(({ reason }) =>
        "reason" in reason && reason.reason === "BodyTooLarge"
          ? new BodyTooLargeError({ maxBytes })
          : new InvalidInputError({ message: "The body could not be read" })
      )
    )
    if (!isDeeper(text, maxDepth)) return undefined
    return yield* new InvalidInputError({ message: `The body is nested more than ${maxDepth} levels deep` })
  })

/** nginx holds a response back until its buffer is full, unless it is told not to. */
const unbuffered = (response: HttpServerResponse.HttpServerResponse): HttpServerResponse.HttpServerResponse =>
  response.headers["content-type"]?.startsWith("text/event-stream")
    ? HttpServerResponse.setHeaders(response, { "cache-control": "no-cache", "x-accel-buffering": "no" })
    : response

export const layerBodyGuard = (maxBytes: number, maxDepth: number): Layer.Layer<BodyGuard> => {
  const check = checkBody(maxBytes, maxDepth)
  const explain = (error: unknown): unknown =>
    HttpApiSchemaError.is(error) && error.kind !== "Body"
      ? new InvalidInputError({ message: `${error.kind}: ${error.cause.message.slice(0, MAX_MESSAGE)}` })
      : error
  return Layer.succeed(BodyGuard, (respond, { endpoint }) => {
    const guarded = Effect.mapBoth(Effect.andThen(check, respond), { onFailure: explain, onSuccess: unbuffered })
    const isPlain = READ_BY_TRANSPORT.has(endpoint.identifier)
    return (isPlain ? Effect.catch(guarded, (error) => Effect.succeed(refusal(error))) : guarded) as typeof respond
  })
}
