// A store with many threads, seeded by SQL, and the plans of the queries that find them.
import { Effect } from "effect"
import { SqlClient, Statement } from "effect/sql"

const isPostgres = (sql) => sql.onDialectOrElse({ pg: () => true, orElse: () => false })

/** Gives the graph `count` threads. Each user, from `u0`, has 50 of them, spread over the table as they would be. */
export const seed = Effect.fnUntraced(function* (graph: string, count: number) {
  const sql = yield* SqlClient.SqlClient
  const user = `'u' || (n % ${count / 50})`
  const metadata = `${isPostgres(sql) ? "jsonb_build_object" : "json_object"}('user', ${user}, 'kind', 'chat')`
  yield* sql.unsafe(`with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < ${count})
    insert into stategraph_threads (graph, id, status, meta, epoch, updated, metadata)
    select '${graph}', 't' || n, case when n % 7 = 0 then 'paused' else 'done' end, '${"m".repeat(150)}', 1, n, ${metadata}
    from numbers`)
  yield* sql.unsafe(`insert into stategraph_metadata (thread, name, value, graph, id)
    select pk, pair.key, pair.value, graph, t.id
    from stategraph_threads as t, ${isPostgres(sql) ? "jsonb_each_text" : "json_each"}(metadata) as pair`)
  yield* sql.unsafe(
    `insert into stategraph_log (thread, seq, kind, data) select pk, 1, 'full', '' from stategraph_threads`
  )
  // PostgreSQL does this by itself, and SQLite never does.
  if (isPostgres(sql)) yield* sql`vacuum analyze`.unprepared
})

/** The plan of the last query that `work` makes. On PostgreSQL it says how many pages were read. */
export const planOf = Effect.fnUntraced(function* (work: Effect.Effect<unknown, unknown>) {
  const sql = yield* SqlClient.SqlClient
  let last: readonly [string, ReadonlyArray<unknown>]
  const note = (statement) => Effect.sync(() => ((last = statement.compile()), statement))
  yield* Effect.provideService(work, Statement.CurrentTransformer, note)
  const explain = isPostgres(sql) ? "explain (analyze, buffers, timing off)" : "explain query plan"
  const rows = yield* sql.unsafe<Record<string, string>>(`${explain} ${last![0]}`, last![1])
  return rows.map((row) => row.detail ?? row["QUERY PLAN"]).join("\n")
})

export const pagesIn = (plan: string): number =>
  [.../Buffers: shared (.*)/.exec(plan)![1].matchAll(/(?:hit|read)=(\d+)/g)].reduce((sum, [, pages]) => sum + +pages, 0)
