/**
 * A request's id is stored before its nodes have checked its answers, so the id alone does not show that they were applied.
 * While the request is the thread's latest, the head tells. When another replaces it, the log gets a mark for each answer
 * that is missing, and a second mark if a repeat has brought it since. Marks are request ids, which outlive a prune.
 */
import * as Effect from "effect/Effect"
import type { Key, Service as Store, StoreError } from "../../Store.ts"
import type { MetaData } from "../log/format.ts"
import { hashJson } from "../log/hash.ts"
import type { LogWriter } from "./writer.ts"

const markOf = (fate: "lost" | "found", requestId: string, question: string): string =>
  `${fate} ${hashJson([requestId, question])}`

/** Queues the marks for the request in `meta`. The id of the request that replaces it must be queued after them. */
export const noteLostAnswers = (
  writer: LogWriter,
  { request }: MetaData,
  openQuestions: ReadonlyArray<{ readonly id: string }>
): void => {
  if (request === undefined) return
  const open = new Set(openQuestions.map(({ id }) => id))
  for (const [question, part] of Object.entries(request.parts)) {
    const isLost = part === null || open.has(question)
    const wasLost = request.again?.includes(question) ?? false
    if (isLost !== wasLost) writer.add("request", markOf(isLost ? "lost" : "found", request.id, question))
  }
}

/** Those of these questions for which an earlier request's answer was never stored. */
export const findLostAnswers = (
  store: Store,
  key: Key,
  requestId: string,
  questions: ReadonlyArray<string>
): Effect.Effect<ReadonlyArray<string>, StoreError> =>
  Effect.filter(
    questions,
    Effect.fnUntraced(function* (question) {
      if ((yield* store.findRequest(key, markOf("lost", requestId, question))) === "missing") return false
      return (yield* store.findRequest(key, markOf("found", requestId, question))) === "missing"
    })
  )
