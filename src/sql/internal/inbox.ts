/**
 * The store's inboxes. What concerns one thread is a change, and travels in the groups. Only `due` is a query of its own.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { Inbox } from "../../threads/Checkpointer.ts"
import { guarded } from "./errors.ts"
import type { Apply } from "./groups.ts"
import { COLUMNS, END_OF_TIME, type Heads, listOf } from "./heads.ts"
import type { Run } from "./transactions.ts"

/**
 * How often watchers are told to look, which is how they learn what other processes did. `LISTEN` would need a session
 * of its own, which a pooler does not give, and `NOTIFY` makes all commits that use it wait for one lock.
 */
const LOOK_MILLIS = 400

export interface Watchers {
  readonly watch: Inbox["watch"]
  /** Says that this process has made one of the graph's threads due. */
  readonly tell: (graph: string) => void
}

export const makeWatchers = (lookMillis = LOOK_MILLIS): Watchers => {
  const watchers = new Set<{ readonly graph: string; readonly onChange: () => void }>()
  return {
    watch: (graph, onChange) =>
      Effect.suspend(() => {
        const watcher = { graph, onChange }
        const start = Effect.sync(() => (watchers.add(watcher), setInterval(onChange, lookMillis).unref()))
        const stop = (timer: NodeJS.Timeout) => Effect.sync(() => (watchers.delete(watcher), clearInterval(timer)))
        return Effect.asVoid(Effect.acquireRelease(start, stop))
      }),
    tell: (graph) => {
      for (const watcher of watchers) if (watcher.graph === graph) watcher.onChange()
    }
  }
}

interface DueRow {
  readonly graph: string
  /** Null in the one row whose `at` is the next wake time. */
  readonly id: string | null
  readonly wake_group: string
  readonly at: number
}

const makeDue = (sql: SqlClient, run: Run, heads: Heads): Inbox["due"] =>
  Effect.fnUntraced(function* ({ except, from, graph, limit }) {
    const now = yield* Clock.currentTimeMillis
    const leased = sql.literal(`coalesce(${COLUMNS.leased}, 0)`)
    const group = sql.literal("cast(wake_group as text)")
    const isWanted = sql`graph = ${graph} and ${leased} <= ${now}
      ${except.length === 0 ? sql.literal("") : sql`and ${group} not in (${listOf(sql, except)})`}`

    // Each part reads one range of one index, so threads that are not due cost nothing. A garbled time is due, since
    // waking the thread stores the right one. The end of a lease is left for `watch` to report.
    let next: number | undefined
    const select = (wanted: number) =>
      run(sql<DueRow>`select * from (
          select graph, id, ${group} as wake_group, wake as at from stategraph_threads
          where ${isWanted} and wake <= ${now} ${from === undefined ? sql.literal("") : sql`and wake >= ${from}`}
          order by wake limit ${wanted}) as timely
        union all select * from (
          select graph, id, ${group}, 0 from stategraph_threads
          where ${isWanted} and wake > ${sql.literal(`${END_OF_TIME}`)} order by wake limit ${wanted}) as garbled
        union all select * from (
          select graph, id, ${group}, ${leased} as at from stategraph_threads
          where ${isWanted} and status = 'running' and wake is null order by at limit ${wanted}) as orphaned
        union all select * from (
          select graph, null as id, '', wake from stategraph_threads
          where graph = ${graph} and wake > ${now} and wake <= ${sql.literal(`${END_OF_TIME}`)}
          order by wake limit 1) as later
        order by at`).pipe(
        Effect.map((rows) => {
          next = rows.find(({ id }) => id === null)?.at
          return rows.filter((row): row is DueRow & { readonly id: string } => row.id !== null).slice(0, wanted)
        })
      )
    const rows = yield* heads.named(limit, select)
    return { threads: rows.map(({ at, id, wake_group }) => ({ id, group: wake_group, at })), next }
  }, guarded)

export const makeInbox = (sql: SqlClient, run: Run, heads: Heads, apply: Apply, { tell, watch }: Watchers): Inbox => ({
  add: ({ graph, id }, { data, group, request }, { create, limit, schedule, metadata, ifMetadata }) =>
    apply(
      (now) => ({
        op: "add",
        graph,
        id,
        now,
        data,
        group,
        request,
        create,
        limit,
        schedule,
        metadata,
        ifMetadata
      }),
      (answer) => {
        if (typeof answer === "string") return answer
        tell(graph)
        return { id: answer.id, fingerprint: answer.fingerprint ?? undefined }
      }
    ),

  items: ({ graph, id }) => apply(() => ({ op: "items", graph, id })),

  claim: ({ epoch, graph, id, owner }, item) =>
    apply(
      () => ({ op: "claim", graph, id, epoch, owner, item }),
      (answer) => answer === "claimed"
    ),

  withdraw: ({ graph, id }, item, ifMetadata) =>
    apply(
      (now) => ({ op: "withdraw", graph, id, now, item, ifMetadata }),
      (answer) => {
        if (answer === "withdrawn") tell(graph)
        return answer === "withdrawn"
      }
    ),

  due: makeDue(sql, run, heads),
  watch
})
