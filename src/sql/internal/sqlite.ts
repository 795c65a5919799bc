/**
 * Applies changes on SQLite. A transaction holds the file's one write lock, so its statements see no other writer.
 */
import * as Effect from "effect/Effect"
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
const RENEW = `update stategraph_threads set leased = ? where ${FENCE} returning ${COLUMNS.cancel} as cancel`

const insertInto = (table: string): string =>
  `insert into ${table} (thread, seq, kind, data) select pk, ?, ?, ? from stategraph_threads where ${FENCE}`
const INSERT_LOG = insertInto("stategraph_log")
const INSERT_NOTE = insertInto("stategraph_notes")

type Statement = readonly [text: string, ...values: ReadonlyArray<string | number>]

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

export const makeSqlite = (sql: SqlClient): Database => {
  const run = <A extends object>(text: string, values: ReadonlyArray<string | number>) => sql.unsafe<A>(text, values)
  const fenceOf = ({ epoch, graph, id, owner }: Renew | Append | Delete) => [graph, id, epoch, owner]
  const holds = (change: Append | Delete) =>
    Effect.map(run(`select 1 from stategraph_threads where ${FENCE}`, fenceOf(change)), (rows) => rows.length > 0)

  const acquire = Effect.fnUntraced(function* ({ create, graph, id, now, owner, until }: Acquire) {
    const granted = yield* run(create ? CREATE : ACQUIRE, [graph, id, owner, until, now])
    const [head] = yield* run<HeadRow>(FIND, [graph, id])
    return head === undefined ? "missing" : granted.length > 0 ? head : "held"
  })

  const renew = (change: Renew) =>
    Effect.map(run<{ cancel: number }>(RENEW, [change.until, ...fenceOf(change)]), ([row]) =>
      row === undefined ? "void" : row.cancel === 1 ? "cancel-requested" : "renewed"
    )

  const write = Effect.fnUntraced(function* (change: Append) {
    if (!(yield* holds(change))) return "void"
    for (const [text, ...values] of statementsOf(change)) yield* run(text, [...values, ...fenceOf(change)])
    return "written"
  })

  const remove = Effect.fnUntraced(function* (change: Delete) {
    if (!(yield* holds(change))) return "void"
    // A client of the user's own may have foreign keys turned off, so the blobs are named too.
    for (const table of ["stategraph_log", "stategraph_notes", "stategraph_blobs"])
      yield* run(`delete from ${table} where thread = ${PK}`, fenceOf(change))
    yield* run(`delete from stategraph_threads where ${FENCE}`, fenceOf(change))
    return "deleted"
  })

  const apply = (change: Change): Effect.Effect<Answer, SqlError> => {
    switch (change.op) {
      case "acquire":
        return acquire(change)
      case "renew":
        return renew(change)
      case "write":
        return write(change)
      case "delete":
        return remove(change)
    }
  }

  /** Most writes are one entry, whose statement can be a transaction by itself. */
  const applyOne = (change: Change): Effect.Effect<Answer, SqlError> => {
    const [only, ...rest] = change.op === "write" ? statementsOf(change) : []
    if (change.op !== "write" || rest.length > 0 || !(change.log ?? change.notes))
      return sql.withTransaction(apply(change))
    const [text, ...values] = only
    return Effect.map(run(`${text} returning 1`, [...values, ...fenceOf(change)]), (rows) =>
      rows.length > 0 ? "written" : "void"
    )
  }

  return {
    concurrency: 1,
    applyOne,
    applyAll: (changes) => sql.withTransaction(Effect.forEach(changes, apply)),
    // Alone, each change would wait for a busy file as long again.
    isRefusal: (error) => !isBusyFile(error)
  }
}
