/**
 * Bounds in bytes on the replies that would grow with a thread: its history, a replay, and its conversation.
 */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import * as Messages from "../../agent/Messages.ts"
import { InvalidInputError } from "../../graph/GraphError.ts"
import type { Codec, Values } from "../../graph/internal.ts"
import { pageSize } from "../../threads/internal.ts"
import type * as Thread from "../../threads/Thread.ts"
import type * as Wire from "../Wire.ts"
import { type Exposed, makeView } from "./exposure.ts"

export const MAX_PAGE_BYTES = 8 * 1024 * 1024

/** The steps that are read before anything is known of their size. */
const FIRST_READ = 16

const MESSAGES_PER_PAGE = 50

const utf8 = new TextEncoder()

export const jsonBytes = (json: unknown): number => utf8.encode(JSON.stringify(json)).length

const measure = (schema: Codec): ((value: unknown) => number) => {
  const encode = Schema.encodeUnknownSync(Schema.toCodecJson(schema))
  return (value) => jsonBytes(encode(value))
}

type Event = Thread.Event | Thread.Outcome

const marked = <A>(step: A): A => ({ ...step, olderOmitted: true })

export const makePages = (exposed: Exposed, maxBytes: number) => {
  const { stateOf } = makeView(exposed)
  const bytesOfState = measure(exposed.state)
  const bytesOfStep = ({ state }: Thread.Step): number => bytesOfState(stateOf(state))
  const bytesOfMessages = measure(exposed.state.fields.messages ?? Schema.Never)

  /** The first step is given whatever its size, so that paging always moves on. */
  const history = Effect.fnUntraced(function* <E>(
    read: (options: Thread.HistoryOptions) => Effect.Effect<ReadonlyArray<Thread.Step>, E>,
    options: Thread.HistoryOptions
  ) {
    const limit = yield* pageSize(options.limit)
    const page: Array<Thread.Step> = []
    let bytes = 0
    while (page.length < limit) {
      const likelyToFit =
        page.length === 0 ? FIRST_READ : Math.ceil((Math.max(0, maxBytes - bytes) * page.length) / bytes) + 1
      const wanted = Math.min(limit - page.length, likelyToFit)
      const steps = yield* read({ ...options, before: page.at(-1)?.checkpointId ?? options.before, limit: wanted })
      for (const step of steps) {
        bytes += bytesOfStep(step)
        if (page.length > 0 && bytes > maxBytes) return page.with(-1, marked(page.at(-1)!))
        page.push(step)
      }
      if (steps.length < wanted) break
    }
    return page
  })

  /** Every commit holds the whole state, so a replay that has reached the bound can go on at the newest one. */
  const replay = (
    follow: (after: number) => Stream.Stream<Event, unknown>,
    after: number,
    newest: number
  ): Stream.Stream<Event, unknown> =>
    Stream.suspend(() => {
      let bytes = 0
      const fits = (event: Event): boolean =>
        event._tag !== "Committed" || event.checkpointId >= newest || (bytes += bytesOfStep(event)) <= maxBytes
      const rest = Stream.map(follow(newest - 1), (event) =>
        event._tag === "Committed" && event.checkpointId === newest ? marked(event) : event
      )
      return Stream.concat(
        Stream.takeWhile(follow(after), fits),
        Stream.suspend(() => (bytes > maxBytes ? rest : Stream.empty))
      )
    })

  /** Where the page of messages that ends at `end` begins. */
  const pageStart = (messages: Messages.History, end: number, limit = MESSAGES_PER_PAGE): number => {
    let from = end
    for (let bytes = 0; from > Math.max(0, end - limit); from--) {
      bytes += bytesOfMessages([messages[from - 1]])
      if (bytes > maxBytes && from < end) break
    }
    return from
  }

  const messages = Effect.fnUntraced(function* (
    state: unknown,
    query: { readonly before?: string | undefined; readonly limit?: number | undefined }
  ): Effect.fn.Return<Wire.MessagePage, unknown> {
    const limit = yield* pageSize(query.limit ?? MESSAGES_PER_PAGE)
    if (!exposed.showsMessages) return yield* new InvalidInputError({ message: "This graph shows no conversation" })
    const all = (state as Values).messages as Messages.History
    const end =
      query.before === undefined ? all.length : all.findLastIndex((one) => Messages.idOf(one) === query.before)
    if (end < 0)
      return yield* new InvalidInputError({ field: "before", message: "No message in the conversation has that id" })
    const from = pageStart(all, end, limit)
    return { from, messages: all.slice(from, end) }
  })

  return { maxBytes, history, replay, pageStart, messages }
}

export type Pages = ReturnType<typeof makePages>
