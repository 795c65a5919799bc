/**
 * Lists what waits for a person, across graphs. Only a thread's log says what it waits for, so each page reads a bounded
 * number of threads, and may be empty without being the last.
 */
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { openBreakpoints, openQuestions } from "../../graph/internal.ts"
import { Checkpointer, type Head, type Service as Store } from "../../threads/Checkpointer.ts"
import { readUnleased, summaryOf } from "../../threads/internal.ts"
import type { Summary } from "../../threads/Thread.ts"
import * as browse from "./browse.ts"
import { UsageError } from "./errors.ts"
import { actionFactsOf, type Needs } from "./needs.ts"

const MOST_LISTED = 25
const MOST_READ = 200
const MOST_QUESTIONS = 10

/** A turn that failed or was stopped can leave questions open. */
const STATUSES = ["paused", "stopped", "failed"] as const

export type WaitingThread = Summary & { readonly graph: string } & (
    | (Needs & { /** How many questions are left out. */ readonly more: number })
    | { readonly problem: string }
  )

export interface WaitingPage {
  readonly threads: ReadonlyArray<WaitingThread>
  /** Where the next page starts, if there may be one. */
  readonly next: string | undefined
}

const Cursor = Schema.StringFromBase64Url.pipe(
  Schema.decodeTo(Schema.fromJsonString(Schema.Tuple([Schema.String, Schema.Literals(STATUSES), Schema.String])))
)

const waitingIn = (store: Store, listed: Head) =>
  readUnleased(store, listed).pipe(
    Effect.map(({ head, meta, stored }): ReadonlyArray<WaitingThread> => {
      const facts = actionFactsOf({ meta, stored })
      const open = openQuestions(stored.frame)
      const breakpoints = openBreakpoints(stored.frame)
      if (head.status === "running" || (open.length + breakpoints.length === 0 && !facts.shortfall)) return []
      const questions = open.slice(0, MOST_QUESTIONS)
      const more = open.length - questions.length
      const isListed = (_: unknown, id: string) => questions.some((one) => one.id === id)
      const details = { calls: Record.filter(facts.calls, isListed), payloads: Record.filter(facts.payloads, isListed) }
      return [{ graph: head.graph, ...summaryOf(head), ...facts, ...details, questions, breakpoints, more }]
    }),
    Effect.catchTag("ThreadNotFoundError", () => Effect.succeed([])),
    // One damaged thread must not hide the others.
    Effect.catchIf(
      (error) => error._tag !== "StoreError" || !error.isRetryable,
      ({ message }) => Effect.succeed([{ graph: listed.graph, ...summaryOf(listed), problem: message }])
    )
  )

/** The order is by graph, status and id, so that answering one thread moves no other to an earlier page. */
export const waiting = Effect.fnUntraced(function* (options: {
  readonly graph?: string | undefined
  readonly after?: string | undefined
}) {
  const store = yield* Checkpointer
  if (options.graph !== undefined) yield* browse.describe(options.graph)
  const graphs = options.graph === undefined ? (yield* browse.graphs).toSorted() : [options.graph]
  const lists = graphs.flatMap((graph) => STATUSES.map((status) => ({ graph, status })))

  const noPage = new UsageError({ message: "No page of this list ended there" })
  const from =
    options.after === undefined
      ? undefined
      : yield* Effect.mapError(Schema.decodeEffect(Cursor)(options.after), () => noPage)
  const first = from ? lists.findIndex(({ graph, status }) => graph === from[0] && status === from[1]) : 0
  if (first < 0) return yield* noPage

  const threads: Array<WaitingThread> = []
  let read = 0
  for (const [index, { graph, status }] of lists.slice(first).entries()) {
    const after = index === 0 ? from?.[2] : undefined
    for (const head of yield* store.list({ graph, status, after, limit: MOST_READ - read })) {
      threads.push(...(yield* waitingIn(store, head)))
      if (++read === MOST_READ || threads.length === MOST_LISTED)
        return { threads, next: Schema.encodeSync(Cursor)([graph, status, head.id]) } satisfies WaitingPage
    }
  }
  return { threads, next: undefined } satisfies WaitingPage
})
