/**
 * A page of a stored conversation as UI messages.
 */
import * as Effect from "effect/Effect"
import * as Messages from "../../agent/Messages.ts"
import { InvalidInputError } from "../../graph/GraphError.ts"
import { pageSize } from "../../threads/internal.ts"
import { jsonBytes } from "./pages.ts"
import { isUser, type Pending, toExchange, type UiMessage } from "./uiMessages.ts"

const EXCHANGES = 50

export interface PageQuery {
  /** The id of the first message of the page after. */
  readonly before?: string | undefined
  readonly limit?: number | undefined
}

/** A page ends before the exchange that would take it past `maxBytes`, unless that is its first. */
export const pageOf = Effect.fnUntraced(function* (
  history: Messages.History,
  pending: Pending,
  query: PageQuery,
  maxBytes: number
) {
  const limit = yield* pageSize(query.limit ?? EXCHANGES)
  let end =
    query.before === undefined
      ? history.length
      : history.findLastIndex((message) => isUser(message) && Messages.idOf(message) === query.before)
  if (end < 0)
    return yield* new InvalidInputError({ field: "before", message: "The conversation has no such user's message" })

  const exchanges: Array<ReadonlyArray<UiMessage>> = []
  let bytes = 0
  do {
    let start = Math.max(end - 1, 0)
    while (start > 0 && !isUser(history[start])) start--
    const exchange = toExchange(history.slice(start, end), end === history.length ? pending : undefined)
    bytes += jsonBytes(exchange)
    if (exchanges.length > 0 && bytes > maxBytes) break
    exchanges.push(exchange)
    end = start
  } while (end > 0 && exchanges.length < limit)
  return { messages: exchanges.toReversed().flat(), ...(end > 0 && { before: Messages.idOf(history[end]) }) }
})
