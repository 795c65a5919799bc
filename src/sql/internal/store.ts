/**
 * The store's operations as SQL. Only strings and numbers are bound, and no user code runs in a transaction.
 */
import * as Arr from "effect/Array"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import type { Fragment } from "effect/sql/Statement"
import {
  type Entry,
  type Head,
  type Key,
  type Lease,
  type Service,
  StoreError,
  type Write
} from "../../threads/Checkpointer.ts"
import { STATUSES } from "../../threads/internal.ts"
import { storeError } from "./errors.ts"

/** Four parameters a row stay far below both databases' limits. */
const ROWS_PER_INSERT = 200

const END_OF_LOG = 2 ** 31 - 1

const HeadRows = Schema.Array(
  Schema.Struct({
    graph: Schema.String,
    id: Schema.String,
    status: Schema.NullOr(Schema.Literals(STATUSES)),
    meta: Schema.String,
    epoch: Schema.Int,
    leased: Schema.NullOr(Schema.Finite),
    cancel: Schema.Int,
    updated: Schema.Finite,
    entry: Schema.NullOr(Schema.Int),
    note: Schema.NullOr(Schema.Int)
  })
)

const decodeHeads = (rows: unknown): Effect.Effect<ReadonlyArray<Head>, StoreError> =>
  Effect.mapBoth(Schema.decodeUnknownEffect(HeadRows)(rows), {
    onFailure: (error) =>
      new StoreError({ reason: "damaged", message: `A row of stategraph_threads is damaged: ${error.message}` }),
    onSuccess: Arr.map(({ cancel, entry, epoch, graph, id, leased, meta, note, status, updated }) => ({
      graph,
      id,
      status: status ?? undefined,
      meta,
      epoch,
      leasedUntil: leased ?? undefined,
      cancelRequested: cancel === 1,
      last: Math.max(entry ?? 0, note ?? 0),
      updatedAt: updated
    }))
  })

export const makeStore = (client: SqlClient): Service => {
  const sql = client.withoutTransforms()
  const onPostgres = (text: string): Fragment => sql.literal(sql.onDialectOrElse({ pg: () => text, orElse: () => "" }))
  const guarded = <A>(work: Effect.Effect<A, SqlError | StoreError>): Effect.Effect<A, StoreError> =>
    Effect.mapError(work, storeError)

  const thread = ({ graph, id }: Key): Fragment => sql`graph = ${graph} and id = ${id}`
  const pkOf = (key: Key): Fragment => sql`(select pk from stategraph_threads where ${thread(key)})`
  const fence = (lease: Lease): Fragment => sql`${thread(lease)} and epoch = ${lease.epoch} and owner = ${lease.owner}`
  const tables = { log: sql.literal("stategraph_log"), notes: sql.literal("stategraph_notes") }

  const heads = (where: Fragment) =>
    Effect.flatMap(
      sql`select graph, id, status, meta, epoch, leased, cancel, updated,
            (select max(seq) from stategraph_log where thread = pk) as entry,
            (select max(seq) from stategraph_notes where thread = pk) as note
          from stategraph_threads where ${where}`,
      decodeHeads
    )

  // A takeover waits for the shared lock, and an insert that waited for a takeover finds the fence closed.
  const forShare = onPostgres("for share")
  const append = (lease: Lease, { data, kind, seq }: Entry) =>
    sql`insert into ${kind === "note" ? tables.notes : tables.log} (thread, seq, kind, data)
        select pk, cast(${seq} as integer), cast(${kind} as text), cast(${data} as text) from stategraph_threads
        where ${fence(lease)} ${forShare} returning seq`

  // A process that freezes inside a transaction would hold the thread's row, and block its takeover, for good.
  const idleLimit = onPostgres(", set_config('idle_in_transaction_session_timeout', '5000', true)")
  const fenced = (lease: Lease, set: Fragment, work: (pk: number | bigint) => Effect.Effect<unknown, SqlError>) =>
    sql.withTransaction(
      Effect.flatMap(
        sql<{
          pk: number | bigint
        }>`update stategraph_threads set ${set} where ${fence(lease)} returning pk ${idleLimit}`,
        ([row]) => (row === undefined ? Effect.succeed(false) : Effect.as(work(row.pk), true))
      )
    )

  const writeAll = (lease: Lease, { dropNotesBefore, entries = [], head, release, truncateAt }: Write, now: number) => {
    const changes = [
      sql`epoch = epoch`,
      ...(head ? [sql`status = ${head.status}, meta = ${head.meta}, updated = ${now}`] : []),
      ...(release ? [sql`owner = null, leased = null`] : []),
      ...(release && head ? [sql`cancel = 0`] : [])
    ]
    return fenced(
      lease,
      sql.csv(changes),
      Effect.fnUntraced(function* (pk) {
        for (const isNote of [false, true]) {
          const rows = entries
            .filter(({ kind }) => (kind === "note") === isNote)
            .map(({ data, kind, seq }) => ({ thread: pk, seq, kind, data }))
          for (const chunk of Arr.chunksOf(rows, ROWS_PER_INSERT))
            yield* sql`insert into ${isNote ? tables.notes : tables.log} ${sql.insert(chunk)}`
        }
        const notesBelow = Math.max(dropNotesBefore ?? 0, truncateAt?.seq ?? 0)
        if (notesBelow > 0) yield* sql`delete from stategraph_notes where thread = ${pk} and seq < ${notesBelow}`
        if (truncateAt === undefined) return
        const { data, kind, seq } = truncateAt
        yield* sql`delete from stategraph_log where thread = ${pk} and seq < ${seq} and kind <> 'request'`
        yield* sql`update stategraph_log set kind = ${kind}, data = ${data} where thread = ${pk} and seq = ${seq}`
      })
    )
  }

  return {
    acquire: Effect.fnUntraced(function* (key, { create, millis, owner }) {
      const now = yield* Clock.currentTimeMillis
      const take = sql`epoch = stategraph_threads.epoch + 1, owner = ${owner}, leased = ${now + millis}`
      const free = sql`(stategraph_threads.leased is null or stategraph_threads.leased <= ${now})`
      const granted = yield* create
        ? sql`insert into stategraph_threads (graph, id, epoch, owner, leased, updated)
              values (${key.graph}, ${key.id}, 1, ${owner}, ${now + millis}, ${now})
              on conflict (graph, id) do update set ${take} where ${free} returning epoch`
        : sql`update stategraph_threads set ${take} where ${thread(key)} and ${free} returning epoch`
      // A statement of its own, so that it sees the last owner's entries for which the grant had to wait.
      const [head] = yield* heads(thread(key))
      if (head === undefined) return create ? "held" : "missing"
      return granted[0]?.epoch === head.epoch ? head : "held"
    }, guarded),

    renew: Effect.fnUntraced(function* (lease, millis) {
      const until = (yield* Clock.currentTimeMillis) + millis
      const [row] = yield* sql`update stategraph_threads set leased = ${until} where ${fence(lease)} returning cancel`
      return row === undefined ? "void" : row.cancel === 1 ? "cancel-requested" : "renewed"
    }, guarded),

    write: (lease, write) => {
      const { dropNotesBefore, entries, head, release, truncateAt } = write
      // Most writes are one entry, which needs no transaction.
      const written =
        entries?.length === 1 && !head && !release && !truncateAt && dropNotesBefore === undefined
          ? Effect.map(append(lease, entries[0]), (rows) => rows.length > 0)
          : Effect.flatMap(Clock.currentTimeMillis, (now) => writeAll(lease, write, now))
      return Effect.mapBoth(written, { onFailure: storeError, onSuccess: (done) => (done ? "written" : "void") })
    },

    delete: (lease) =>
      fenced(lease, sql`epoch = epoch`, (pk) =>
        Effect.all([
          sql`delete from stategraph_notes where thread = ${pk}`,
          sql`delete from stategraph_log where thread = ${pk}`,
          sql`delete from stategraph_threads where pk = ${pk}`
        ])
      ).pipe(
        Effect.map((done) => (done ? "deleted" : "void")),
        guarded
      ),

    requestCancel: (key, epoch) =>
      guarded(
        Effect.asVoid(sql`update stategraph_threads set cancel = 1 where ${thread(key)} and status = 'running'
        ${epoch === undefined ? sql.literal("") : sql`and epoch = ${epoch}`}`)
      ),

    head: (key) => guarded(Effect.map(heads(thread(key)), ([head]) => Option.fromUndefinedOr(head))),

    read: (key, { from = END_OF_LOG, to = END_OF_LOG } = {}) => {
      const start = sql`coalesce((select max(seq) from stategraph_log
        where thread = ${pkOf(key)} and kind = 'full' and seq <= ${Math.min(from, END_OF_LOG)}), 0)`
      const range = sql`thread = ${pkOf(key)} and seq >= ${start} and seq <= ${Math.min(to, END_OF_LOG)}`
      return guarded(sql<Entry>`select seq, kind, data from stategraph_log where ${range}
        union all select seq, kind, data from stategraph_notes where ${range} order by seq`)
    },

    findRequest: (key, requestId) =>
      sql<{ seq: number; later: number | null }>`select found.seq, (select min(seq) from stategraph_log
          where thread = found.thread and kind = 'request' and seq > found.seq) as later
        from stategraph_log found where thread = ${pkOf(key)} and kind = 'request' and data = ${requestId}`.pipe(
        Effect.map(([row]) => (row === undefined ? "missing" : row.later === null ? "latest" : "earlier")),
        guarded
      ),

    list: ({ after = "", graph, limit, status }) =>
      guarded(
        heads(
          sql`graph = ${graph} and ${status ? sql`status = ${status}` : sql`status is not null`} and id > ${after} order by id limit ${limit}`
        )
      ),

    describe: Effect.fnUntraced(function* (graph, description) {
      // Read first, so that opening a busy SQLite file needs no write lock.
      const same = yield* sql`select 1 from stategraph_graphs where graph = ${graph} and description = ${description}`
      if (same.length > 0) return
      yield* sql`insert into stategraph_graphs (graph, description) values (${graph}, ${description})
        on conflict (graph) do update set description = excluded.description`
    }, guarded),

    descriptions: sql<{
      graph: string
      description: string
    }>`select graph, description from stategraph_graphs order by graph`.pipe(
      Effect.map((rows) => new Map(rows.map(({ description, graph }) => [graph, description]))),
      guarded
    )
  }
}
