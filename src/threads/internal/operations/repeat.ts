/**
 * Finds out, without the lease, what has become of a request that may be a repeat.
 */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Host } from "../host.ts"
import { decode, isNamedInHead, metaOf, readUnleased } from "../read/head.ts"
import { keyOf } from "../spec.ts"
import { checkRepeat, fingerprintOf, type TurnRequest } from "../turn/request.ts"

/**
 * Says whose turn the thread's latest is. It is `"undecided"` while the lease's holder has not stored its request, which
 * may be this one. It fails if the id was used for a different request.
 */
export const latestTurn = Effect.fnUntraced(function* (
  { spec, store }: Host,
  id: string,
  request: TurnRequest
): Effect.fn.Return<"this request" | "another" | "undecided", unknown> {
  const key = keyOf(spec, id)
  const head = Option.getOrUndefined(yield* store.head(key))
  if (head?.status === undefined) return "undecided"
  const meta = yield* metaOf(head)
  const misused = checkRepeat(meta.request, fingerprintOf(spec.definition, request))
  if (misused) return yield* misused
  // The first release noted only that there was a request id.
  const isThis =
    request.requestId === undefined
      ? false
      : meta.request
        ? meta.request.id === request.requestId
        : meta.requested && (yield* store.findRequest(key, request.requestId)) === "latest"
  if (isThis) return "this request"
  return head.status === "running" && isNamedInHead(head, meta) ? "another" : "undecided"
})

/** Says whether a request is in the store, whole. Its id is written before the nodes have checked its answers. */
export const isStored = Effect.fnUntraced(function* (
  host: Host,
  id: string,
  request: TurnRequest
): Effect.fn.Return<boolean, unknown> {
  if ((yield* latestTurn(host, id, request)) !== "this request") return false
  if (request._tag !== "Answer") return true
  const { spec, store } = host
  const { checkpoint, meta } = yield* decode(spec, yield* readUnleased(store, keyOf(spec, id)))
  const open = new Set(checkpoint.questions.map((question) => question.id))
  return !Object.keys(request.answers).some((question) => open.has(question) || meta.request?.parts[question] === null)
})
