/**
 * Applies changes on SQLite. A transaction holds the file's one write lock, so its statements see no other writer.
 */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import type { Entry } from "../../threads/Checkpointer.ts"
import type { Acquire, Answer, Append, Change, Database, Delete, Renew } from "./changes.ts"
import { isBusyFile } from "./errors.ts"
import { COLUMNS, type HeadRow, LAST_EPOCH, SELECT_HEADS } from "./heads.ts"

const THREAD = "graph = ? and id = ?"
const FENCE = `${THREAD} and epoch = ? and owner = ?`
const PK = `(select pk from stategraph_threads where ${FENCE})`

const TAKE = `epoch = ${COLUMNS.epoch} % ${LAST_EPOCH} + 1, owner = ?3, leased = ?4`
const IS_FREE = `coalesce(${COLUMNS.leased}, 0) <= ?5`
const ACQUIRE = `update stategraph_threads set ${TAKE} where graph = ?1 and id = ?2 and ${IS_FREE} returning 1`
const CREATE = `insert into stategraph_threads (graph, id, epoch, owner, leased, updated) values (?1, ?2, 1, ?3, ?4, ?5)
  on conflict (graph, id) do update set ${TAKE} where ${IS_FREE} returning 1`
const FIND = `${SELECT_HEADS} where ${THREAD}`
const HOLDS = `select 1 from stategraph_threads where ${FENCE}`
const RENEW = `update stategraph_threads set leased = ? where ${FENCE} returning ${COLUMNS.cancel} as cancel`

const insertInto = (table: string): string =>
  `insert into ${table} (thread, seq, kind, data) select pk, ?, ?, ? from stategraph_threads where ${FENCE} returning 1`
const INSERT_LOG = insertInto("stategraph_log")
const INSERT_NOTE = insertInto("stategraph_notes")

type Values = ReadonlyArray<string | number>
type Statement = readonly [text: string, ...values: Values]

// A client of the user's own may have foreign keys turned off, so the blobs are named too.
const DELETE: ReadonlyArray<Statement> = [
  ...["log", "notes", "blobs"].map((table): Statement => [`delete from stategraph_${table} where thread = ${PK}`]),
  [`delete from stategraph_threads where ${FENCE}`]
]

/** The statements of a write. Each takes the fence as its last values, and the one that ends the lease comes last. */
const statementsOf = (write: Append): ReadonlyArray<Statement> => {
  const { blobs = [], dropNotesBefore, head, keepBlobs, log = [], notes = [], release, truncateAt } = write
  const insert =
    (text: string) =>
    ({ data, kind, seq }: Entry): Statement => [text, seq, kind, data]
  const statements = [...log.map(insert(INSERT_LOG)), ...notes.map(insert(INSERT_NOTE))]
  if (dropNotesBefore)
    statements.push([`delete from stategraph_notes where seq < ? and thread = ${PK}`, dropNotesBefore])
  if (truncateAt) {
    const { data, kind, seq } = truncateAt
    statements.push(
      [`delete from stategraph_log where seq < ? and kind <> 'request' and thread = ${PK}`, seq],
      [`update stategraph_log set kind = ?, data = ? where seq = ? and thread = ${PK}`, kind, data, seq]
    )
  }
  for (const { data, id } of blobs) {
    const text = `replace into stategraph_blobs (thread, id, data) select pk, ?, ? from stategraph_threads where ${FENCE}`
    statements.push([text, id, data])
  }
  if (keepBlobs) {
    const text = `delete from stategraph_blobs where id not in (select value from json_each(?)) and thread = ${PK}`
    statements.push([text, JSON.stringify(keepBlobs)])
  }
  const ending = `owner = null, leased = null`
  if (head) {
    const columns = `status = ?, meta = ?, updated = ?${release ? `, cancel = 0, ${ending}` : ""}`
    statements.push([`update stategraph_threads set ${columns} where ${FENCE}`, head.status, head.meta, head.updated])
  } else if (release) statements.push([`update stategraph_threads set ${ending} where ${FENCE}`])
  return statements
}

type Run = <A extends object>(text: string, values: Values) => Effect.Effect<ReadonlyArray<A>, SqlError>

const fenceOf = ({ epoch, graph, id, owner }: Renew | Append | Delete): Values => [graph, id, epoch, owner]

/** Most writes are one entry. Its statement checks the fence too, and needs no transaction around it. */
const isOneEntry = (change: Append): boolean =>
  (change.log?.length ?? 0) + (change.notes?.length ?? 0) === 1 &&
  !(change.dropNotesBefore || change.truncateAt || change.blobs || change.keepBlobs || change.head || change.release)

const writeOneEntry = (run: Run, { epoch, graph, id, log, notes, owner }: Append): Effect.Effect<Answer, SqlError> => {
  const [{ data, kind, seq }] = (log ?? notes)!
  return Effect.map(run(log ? INSERT_LOG : INSERT_NOTE, [seq, kind, data, graph, id, epoch, owner]), (rows) =>
    rows.length > 0 ? "written" : "void"
  )
}

const ifLeaseHolds = Effect.fnUntraced(function* (
  run: Run,
  change: Append | Delete,
  statements: ReadonlyArray<Statement>
) {
  const fence = fenceOf(change)
  if ((yield* run(HOLDS, fence)).length === 0) return "void"
  for (const [text, ...values] of statements) yield* run(text, [...values, ...fence])
  return change.op === "write" ? "written" : "deleted"
})

const acquire = Effect.fnUntraced(function* (run: Run, { create, graph, id, now, owner, until }: Acquire) {
  const granted = yield* run(create ? CREATE : ACQUIRE, [graph, id, owner, until, now])
  const [head] = yield* run<HeadRow>(FIND, [graph, id])
  return head === undefined ? "missing" : granted.length > 0 ? head : "held"
})

const apply = (run: Run, change: Change): Effect.Effect<Answer, SqlError> => {
  switch (change.op) {
    case "acquire":
      return acquire(run, change)
    case "renew":
      return Effect.map(run<{ cancel: number }>(RENEW, [change.until, ...fenceOf(change)]), ([row]) =>
        row === undefined ? "void" : row.cancel === 1 ? "cancel-requested" : "renewed"
      )
    case "write":
      return isOneEntry(change) ? writeOneEntry(run, change) : ifLeaseHolds(run, change, statementsOf(change))
    case "delete":
      return ifLeaseHolds(run, change, DELETE)
  }
}

export const makeSqlite = (sql: SqlClient): Database => {
  const run: Run = (text, values) => sql.unsafe(text, values)

  // Straight on the connection, since compiling and tracing one of these statements costs more than running it.
  const applyAll = (changes: ReadonlyArray<Change>) =>
    sql.withTransaction(
      Effect.flatMap(Effect.serviceOption(sql.transactionService), (transaction) => {
        const [connection] = Option.getOrThrow(transaction)
        const direct: Run = (text, values) => connection.execute(text, values, undefined)
        return Effect.forEach(changes, (change) => apply(direct, change))
      })
    )

  return {
    concurrency: 1,
    applyOne: (change) =>
      change.op === "write" && isOneEntry(change)
        ? writeOneEntry(run, change)
        : Effect.map(applyAll([change]), ([answer]) => answer),
    applyAll,
    // Alone, each change would wait for a busy file as long again.
    isRefusal: (error) => !isBusyFile(error)
  }
}
