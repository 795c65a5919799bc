/**
 * Applies the changes to an inbox on SQLite, inside a transaction that holds the file's write lock.
 */
import * as Effect from "effect/Effect"
import type { SqlError } from "effect/sql/SqlError"
import type { InboxItem } from "../../threads/Checkpointer.ts"
import type { Add, Added, Answers, Claim, ListItems, Withdraw } from "./changes.ts"
import { END_OF_TIME, IS_STARTED, within } from "./heads.ts"

export type Values = ReadonlyArray<string | number | null>

export type Run = <A extends object>(text: string, values: Values) => Effect.Effect<ReadonlyArray<A>, SqlError>

const PK = "(select pk from stategraph_threads where graph = ?1 and id = ?2)"

/** A garbled counter goes on after the items that are there. */
const FIND = `select pk, ${IS_STARTED} as started,
    (select count(*) from stategraph_inbox where thread = pk) as size,
    cast(max(${within("last_item", 2 ** 30)},
      coalesce((select max(id) from stategraph_inbox where thread = pk), 0)) as integer) as last
  from stategraph_threads where graph = ? and id = ?`
const CREATE = "insert into stategraph_threads (graph, id, epoch, updated, wake_group) values (?, ?, 0, ?, ?)"
const FIND_REQUEST = `select cast(${within("item", 2 ** 31)} as integer) as id, cast(fingerprint as text) as fingerprint
  from stategraph_inbox_requests where thread = ? and id = ?`
const INSERT_REQUEST = "insert into stategraph_inbox_requests (thread, id, item, fingerprint) values (?, ?, ?, ?)"
const INSERT_ITEM = "insert into stategraph_inbox (thread, id, at, data) values (?, ?, ?, ?)"
const FIND_SCHEDULE = "select 1 from stategraph_schedules where graph = ? and id = ? and revision = ?"
const ADVANCE_SCHEDULE = "update stategraph_schedules set revision = ?, due = ?, data = ? where graph = ? and id = ?"
const MAKE_DUE = `update stategraph_threads set wake = min(coalesce(wake, ?3), ?3), last_item = coalesce(?4, last_item)
  where graph = ?1 and id = ?2`

const ITEMS = `select id, ${within("at", END_OF_TIME)} as at, cast(data as text) as data
  from stategraph_inbox where thread = ${PK} order by id`
const CLAIM = `update stategraph_inbox set claimed = ?4 where id = ?5
  and thread = (select pk from stategraph_threads where graph = ?1 and id = ?2 and epoch = ?3 and owner = ?4) returning 1`
const WITHDRAW = `delete from stategraph_inbox where thread = ${PK} and id = ?3
  and not exists (select 1 from stategraph_threads where pk = thread and owner = claimed) returning 1`

interface Found {
  readonly pk: number
  readonly started: number
  readonly size: number
  readonly last: number
}

export const add = Effect.fnUntraced(function* (
  run: Run,
  { create, data, graph, group, id, limit, now, request, schedule }: Add
): Effect.fn.Return<Answers["add"], SqlError> {
  if (schedule && (yield* run(FIND_SCHEDULE, [graph, schedule.id, schedule.replaces ?? null])).length === 0)
    return "missing"
  const find = Effect.map(run<Found>(FIND, [graph, id]), (rows) => rows.at(0))
  const found = yield* find
  if (!found?.started && !create) return "missing"
  const { last, pk, size } = found ?? (yield* Effect.andThen(run(CREATE, [graph, id, now, group]), find))!
  const earlier = request && (yield* run<Added>(FIND_REQUEST, [pk, request.id])).at(0)
  if (earlier) return earlier
  if (size >= limit) return "full"
  const item = last + 1
  yield* run(INSERT_ITEM, [pk, item, now, data])
  if (request) yield* run(INSERT_REQUEST, [pk, request.id, item, request.fingerprint])
  if (schedule) yield* run(ADVANCE_SCHEDULE, [schedule.revision, schedule.due, schedule.data, graph, schedule.id])
  yield* run(MAKE_DUE, [graph, id, now, item])
  return { id: item, fingerprint: request?.fingerprint ?? null }
})

export const listItems = (run: Run, { graph, id }: ListItems): Effect.Effect<Answers["items"], SqlError> =>
  Effect.map(run<InboxItem>(ITEMS, [graph, id]), (rows) => rows.map(({ at, data, id }) => ({ id, at, data })))

export const claim = (run: Run, { epoch, graph, id, item, owner }: Claim): Effect.Effect<Answers["claim"], SqlError> =>
  Effect.map(run(CLAIM, [graph, id, epoch, owner, item]), (rows) => (rows.length > 0 ? "claimed" : "void"))

export const withdraw = Effect.fnUntraced(function* (
  run: Run,
  { graph, id, item, now }: Withdraw
): Effect.fn.Return<Answers["withdraw"], SqlError> {
  if ((yield* run(WITHDRAW, [graph, id, item])).length === 0) return "missing"
  yield* run(MAKE_DUE, [graph, id, now, null])
  return "withdrawn"
})
