/**
 * Queries across threads, for a person who looks at a store. They scan, so no turn uses them.
 */
import * as Effect from "effect/Effect"
import { SqlClient } from "effect/sql/SqlClient"
import type { Key, Metadata, Status, StoreError } from "../../threads/Checkpointer.ts"
import type { Summary } from "../../threads/Thread.ts"
import { hasMetadata } from "./catalog.ts"
import { storeError } from "./errors.ts"
import { COLUMNS, IS_STARTED, metadataColumn, metadataField } from "./heads.ts"
import { tablesVersion } from "./migrations.ts"
import { isPostgres, makeRun } from "./transactions.ts"

export interface Filter {
  readonly graph?: string | undefined
  readonly status?: Status | undefined
  /** A part of the id. Space around it is ignored, and so is the case of ASCII letters. */
  readonly search?: string | undefined
  /** The values that a thread's metadata must have. */
  readonly where?: Metadata | undefined
  readonly offset?: number | undefined
  readonly limit: number
}

export interface Listed extends Summary {
  readonly graph: string
}

export interface Overview {
  /** Of the threads that pass the filter, apart from its status. */
  readonly counts: Partial<Record<Status, number>>
  /** An id that is exactly the search comes first, and then the latest. */
  readonly threads: ReadonlyArray<Listed>
}

export const overview = ({
  graph,
  limit,
  offset = 0,
  search,
  status,
  where: wanted = {}
}: Filter): Effect.Effect<Overview, StoreError, SqlClient> =>
  Effect.gen(function* () {
    const sql = yield* SqlClient
    const run = makeRun(sql)
    const tables = yield* tablesVersion
    if (tables < 2 && Object.keys(wanted).length > 0) return { counts: {}, threads: [] }
    const position = sql.literal(isPostgres(sql) ? "strpos" : "instr")
    const shownStatus = sql.literal(COLUMNS.status)
    const part = search?.trim()
    const exactFirst = part ? sql`case when id = ${part} then 0 else 1 end,` : sql.literal("")
    const where = sql.and([
      IS_STARTED,
      ...hasMetadata(sql, wanted),
      ...(isPostgres(sql) ? [] : ["typeof(graph) = 'text' and typeof(id) = 'text'"]),
      ...(graph === undefined ? [] : [sql`graph = ${graph}`]),
      ...(part ? [sql`${position}(lower(id), lower(${part})) > 0`] : [])
    ])
    const counts = yield* run(sql<{
      status: Status
      count: number
    }>`select ${shownStatus} as status, cast(count(*) as integer) as count
      from stategraph_threads where ${where} group by 1`)
    const rows = yield* run(sql<Omit<Listed, "metadata"> & { metadata: string | null }>`select graph, id,
      ${sql.literal(metadataColumn(tables))} as metadata, ${shownStatus} as status, ${sql.literal(COLUMNS.updated)} as "updatedAt"
      from stategraph_threads where ${where} ${status ? sql`and ${shownStatus} = ${status}` : sql.literal("")}
      order by ${exactFirst} "updatedAt" desc, pk desc limit ${limit} offset ${offset}`)
    const threads = rows.map(({ metadata, ...row }) => ({ ...row, ...metadataField(metadata) }))
    return { counts: Object.fromEntries(counts.map((row) => [row.status, row.count])), threads }
  }).pipe(Effect.mapError(storeError))

/** The start of a thread's oldest checkpoint, which holds its run's id and its time. */
export const originOf = ({ graph, id }: Key): Effect.Effect<string, StoreError, SqlClient> =>
  SqlClient.use((sql) =>
    makeRun(sql)(sql<{ start: string }>`select substr(data, 1, 200) as start from stategraph_log where kind = 'full'
      and thread = (select pk from stategraph_threads where graph = ${graph} and id = ${id}) order by seq limit 1`)
  ).pipe(Effect.mapBoth({ onFailure: storeError, onSuccess: ([row]) => row?.start ?? "" }))
