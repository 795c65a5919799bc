/**
 * Applies changes on SQLite. A transaction holds the file's one write lock, so its statements see no other writer.
 */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import type { Entry } from "../../threads/Checkpointer.ts"
import {
  type Acquire,
  type Answer,
  type Answers,
  type Append,
  type Change,
  type Database,
  type Delete,
  onlyEntryOf
} from "./changes.ts"
import { isBusyFile } from "./errors.ts"
import { COLUMNS, type HeadRow, LAST_EPOCH, SELECT_HEADS } from "./heads.ts"
import { FENCE, fenceOf, HOLDS, INSERT, PK, writeEntries, writeEntry } from "./sqliteEntries.ts"
import { add, claim, listItems, type Run, type Values, withdraw } from "./sqliteInbox.ts"
import { claimForLease, ifMatches, label, withMetadata } from "./sqliteMetadata.ts"

const THREAD = "graph = ? and id = ?"
const TAKE = `epoch = ${COLUMNS.epoch} % ${LAST_EPOCH} + 1, owner = ?3, leased = ?4`
const IS_FREE = `coalesce(${COLUMNS.leased}, 0) <= ?5`
const ACQUIRE = `update stategraph_threads set ${TAKE} where graph = ?1 and id = ?2 and ${IS_FREE} returning 1`
const CREATE = `insert into stategraph_threads (graph, id, epoch, owner, leased, updated) values (?1, ?2, 1, ?3, ?4, ?5)
  on conflict (graph, id) do update set ${TAKE} where ${IS_FREE} returning 1`
const FIND = `${SELECT_HEADS} where ${THREAD}`
const RENEW = `update stategraph_threads set leased = ? where ${FENCE} returning ${COLUMNS.cancel} as cancel`
const HOLDS_WITHOUT_ITEMS = `${HOLDS} and not exists (select 1 from stategraph_inbox where thread = pk)`
const FIND_REQUEST = `select (select min(seq) from stategraph_log
    where thread = found.thread and kind = 'request' and seq > found.seq) as later
  from stategraph_log found
  where thread = (select pk from stategraph_threads where ${THREAD}) and kind = 'request' and data = ?`
const SET_WAKE = `wake = case when exists (select 1 from stategraph_inbox where thread = pk and id > ?) then ? else ? end,
  wake_group = ?`

/** The text of each `update`, by the columns that it sets. Making and hashing it anew is as slow as running it. */
const updates = new Map<number, string>()

const updateOf = ({ head, release, wake }: Append): string => {
  const key = (head ? 1 : 0) + (wake ? 2 : 0) + (release ? 4 : 0)
  if (!updates.has(key)) {
    const columns = [
      head && "status = ?, meta = ?, updated = ?",
      wake && SET_WAKE,
      release && "owner = null, leased = null",
      release && head && "cancel = 0"
    ]
    const returning = release ? "returning wake is not null as waits" : ""
    updates.set(key, `update stategraph_threads set ${columns.filter(Boolean).join(", ")} where ${FENCE} ${returning}`)
  }
  return updates.get(key)!
}

type Statement = readonly [text: string, ...values: Values]

// A client of the user's own may have foreign keys turned off, so the tables with a cascade are named too.
const DELETE = [
  ...["log", "notes", "blobs", "inbox", "inbox_requests", "metadata"].map(
    (table) => `delete from stategraph_${table} where thread = ${PK}`
  ),
  `delete from stategraph_threads where ${FENCE}`
]

/** The statements of a write, from its entries to the one that ends the lease. Each takes the fence as its last values. */
const statementsOf = (write: Append): ReadonlyArray<Statement> => {
  const {
    blobs = [],
    consume,
    dropNotesBefore,
    head,
    keepBlobs,
    log = [],
    notes = [],
    release,
    truncateAt,
    wake
  } = write
  const insert =
    (text: string) =>
    ({ data, kind, seq }: Entry): Statement => [text, seq, kind, data]
  const statements = [...log.map(insert(INSERT.log.one)), ...notes.map(insert(INSERT.notes.one))]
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
  if (consume) {
    const text = `delete from stategraph_inbox where id in (select value from json_each(?)) and thread = ${PK}`
    statements.push([text, JSON.stringify(consume)])
  }
  if (!head && !wake && !release) return statements
  const ofHead = head ? [head.status, head.meta, head.updated] : []
  statements.push([updateOf(write), ...ofHead, ...(wake ? [wake.seen, wake.now, wake.at ?? null, wake.group] : [])])
  return statements
}

const write = Effect.fnUntraced(function* (run: Run, change: Append): Effect.fn.Return<Answers["write"], SqlError> {
  const fence = fenceOf(change)
  // Storing the first entry shows whether the lease holds, and takes the place of the first statement.
  const hasEntries = (change.log ?? change.notes) !== undefined
  if (hasEntries ? (yield* writeEntry(run, change)) === "void" : (yield* run(HOLDS, fence)).length === 0) return "void"
  let rows: ReadonlyArray<{ readonly waits?: number }> = []
  for (const [text, ...values] of statementsOf(change).slice(hasEntries ? 1 : 0))
    rows = yield* run(text, [...values, ...fence])
  return rows.at(0)?.waits ? "waits" : "written"
})

const remove = Effect.fnUntraced(function* (run: Run, change: Delete): Effect.fn.Return<Answers["delete"], SqlError> {
  const fence = fenceOf(change)
  if ((yield* run(change.unlessInbox ? HOLDS_WITHOUT_ITEMS : HOLDS, fence)).length === 0) return "void"
  for (const text of DELETE) yield* run(text, fence)
  return "deleted"
})

const acquire = Effect.fnUntraced(function* (run: Run, change: Acquire) {
  const { create, graph, id, now, owner, until } = change
  const granted = yield* run(create ? CREATE : ACQUIRE, [graph, id, owner, until, now])
  const [head] = yield* run<HeadRow>(FIND, [graph, id])
  return head === undefined ? "missing" : granted.length > 0 ? yield* claimForLease(run, change, head) : "held"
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
      return onlyEntryOf(change) ? writeEntry(run, change) : write(run, change)
    case "delete":
      return ifMatches(run, change, "void", remove(run, change))
    case "add":
      return withMetadata(run, change, add(run, change))
    case "label":
      return label(run, change)
    case "claim":
      return claim(run, change)
    case "withdraw":
      return ifMatches(run, change, "missing", withdraw(run, change))
    case "items":
      return listItems(run, change)
    case "request":
      return Effect.map(run<{ later: number | null }>(FIND_REQUEST, [change.graph, change.id, change.data]), ([row]) =>
        row === undefined ? "missing" : row.later === null ? "latest" : "earlier"
      )
  }
}

const isOneEntry = (change: Change): change is Append => change.op === "write" && onlyEntryOf(change) !== undefined

const applyEach = Effect.fnUntraced(function* (run: Run, changes: ReadonlyArray<Change>) {
  const written = new Set<Change>(yield* writeEntries(run, changes.filter(isOneEntry)))
  const answers: Array<Answer> = []
  for (const change of changes) answers.push(written.has(change) ? "written" : yield* apply(run, change))
  return answers
})

const isRead = ({ op }: Change): boolean => op === "items" || op === "request"

export const makeSqlite = (sql: SqlClient): Database => {
  const run: Run = (text, values) => sql.unsafe(text, values)

  // Straight on the connection, since compiling and tracing one of these statements costs more than running it.
  const applyAll = (changes: ReadonlyArray<Change>) =>
    sql.withTransaction(
      Effect.flatMap(Effect.serviceOption(sql.transactionService), (transaction) => {
        const [connection] = Option.getOrThrow(transaction)
        return applyEach((text, values) => connection.execute(text, values, undefined), changes)
      })
    )

  return {
    concurrency: 1,
    // Every commit rewrites whole pages, and this process waits for the disk meanwhile.
    groupSize: 1024,
    // A read costs no round trip here, and in a group it would wait for the write lock.
    goesAlone: isRead,
    applyOne: (change) =>
      isRead(change) || isOneEntry(change) ? apply(run, change) : Effect.map(applyAll([change]), ([answer]) => answer),
    applyAll,
    // Alone, each change would wait for a busy file as long again.
    isRefusal: (error) => !isBusyFile(error)
  }
}
