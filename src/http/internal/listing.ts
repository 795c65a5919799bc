/**
 * A page of the threads that a caller may see.
 */
import * as Effect from "effect/Effect"
import { pageSize } from "../../threads/internal.ts"
import type * as Thread from "../../threads/Thread.ts"
import type { Authorization } from "../Authorization.ts"
import { demand } from "./access.ts"

/** The threads asked about at a time, when a caller has no scope. */
const SCAN = 500

export interface ListQuery extends Omit<Thread.ListOptions, "where" | "before"> {
  readonly beforeId?: string | undefined
  readonly beforeUpdatedAt?: number | undefined
}

/** The page's last thread is the cursor, so no other shows. */
export const makeList = (graph: string, threads: Thread.Service, authorization: Authorization["Service"]) =>
  Effect.fnUntraced(function* ({ beforeId, beforeUpdatedAt, ...rest }: ListQuery) {
    // Half a cursor is refused by `list`.
    const before =
      (beforeId ?? beforeUpdatedAt) === undefined ? undefined : { id: beforeId!, updatedAt: beforeUpdatedAt! }
    const options: Thread.ListOptions = { ...rest, before }
    const access = { graph, operation: "list", questions: [] } as const
    yield* demand(authorization.allows({ ...access, thread: undefined }))
    const limit = yield* pageSize(options.limit)
    const where = yield* authorization.scope?.({ graph }) ?? Effect.undefined
    if (where !== undefined) return yield* threads.list({ ...options, where, limit })

    const shown: Array<Thread.Summary> = []
    for (let place = options; ;) {
      const page = yield* threads.list({ ...place, limit: SCAN })
      for (const summary of page) {
        const allowed = yield* authorization.allows({ ...access, thread: summary.id, metadata: summary.metadata ?? {} })
        if (allowed && shown.push(summary) === limit) return shown
      }
      if (page.length < SCAN) return shown
      const last = page.at(-1)!
      place = options.order === "updated" ? { ...options, before: last } : { ...options, after: last.id }
    }
  })
