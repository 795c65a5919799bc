/**
 * Changes metadata on SQLite, inside a transaction that holds the file's write lock.
 */
import * as Effect from "effect/Effect"
import type { SqlError } from "effect/sql/SqlError"
import type { Key, Metadata } from "../../threads/Checkpointer.ts"
import { changedMetadata, matchesMetadata } from "../../threads/internal.ts"
import type { Acquire, Add, Answers, Delete, Label, Withdraw } from "./changes.ts"
import { COLUMNS, type HeadRow, IS_STARTED, parseMetadata } from "./heads.ts"

type Run = <A extends object>(
  text: string,
  values: ReadonlyArray<string | number | null>
) => Effect.Effect<ReadonlyArray<A>, SqlError>

const FIND = `select pk, cast(metadata as text) as metadata, coalesce(${COLUMNS.leased}, 0) as leased,
    not ${IS_STARTED} and not exists (select 1 from stategraph_inbox where thread = pk) as blank
  from stategraph_threads where graph = ? and id = ?`
const SET = "update stategraph_threads set metadata = ? where pk = ?"
const END_LEASE = "update stategraph_threads set owner = null, leased = null where pk = ?"
const UNINDEX = "delete from stategraph_metadata where thread = ?"
const INDEX = `insert into stategraph_metadata (thread, name, value, graph, id)
  select pk, pair.key, pair.value, graph, t.id from stategraph_threads as t, json_each(metadata) as pair where pk = ?`

interface Found {
  readonly pk: number
  readonly metadata: string | null
  readonly leased: number
  readonly blank: number
}

const find = (run: Run, { graph, id }: Key) => Effect.map(run<Found>(FIND, [graph, id]), (rows) => rows.at(0))

const put = Effect.fnUntraced(function* (run: Run, pk: number, metadata: Metadata | undefined) {
  const text = metadata ? JSON.stringify(metadata) : null
  yield* run(SET, [text, pk])
  yield* run(UNINDEX, [pk])
  yield* run(INDEX, [pk])
  return text
})

export const label = Effect.fnUntraced(function* (
  run: Run,
  change: Label
): Effect.fn.Return<Answers["label"], SqlError> {
  const found = yield* find(run, change)
  if (found === undefined || found.blank) return "missing"
  if (!matchesMetadata(parseMetadata(found.metadata), change.ifMetadata)) return "missing"
  const metadata = changedMetadata(parseMetadata(found.metadata), change.metadata)
  if (Object.keys(metadata ?? {}).length > change.limit) return "full"
  yield* put(run, found.pk, metadata)
  return metadata ?? {}
})

/** Gives a blank thread the metadata of the lease that has just been granted. */
export const claimForLease = (run: Run, change: Acquire, head: HeadRow): Effect.Effect<HeadRow, SqlError> =>
  !change.create || head.status !== null || !(change.metadata ?? head.metadata)
    ? Effect.succeed(head)
    : Effect.flatMap(find(run, change), (found) =>
        found?.blank
          ? Effect.map(put(run, found.pk, change.metadata), (metadata) => ({ ...head, metadata }))
          : Effect.succeed(head)
      )

/** Does the work only if the thread has the values of its `ifMetadata`. */
export const ifMatches = <A, const B>(
  run: Run,
  change: Delete | Withdraw,
  otherwise: B,
  work: Effect.Effect<A, SqlError>
): Effect.Effect<A | B, SqlError> =>
  change.ifMetadata === undefined
    ? work
    : Effect.flatMap(find(run, change), (found): Effect.Effect<A | B, SqlError> =>
        matchesMetadata(parseMetadata(found?.metadata), change.ifMetadata) ? work : Effect.succeed(otherwise)
      )

/** Checks an item's `ifMetadata`, adds it, and gives a thread that it makes its metadata. */
export const withMetadata = Effect.fnUntraced(function* (
  run: Run,
  change: Add,
  add: Effect.Effect<Answers["add"], SqlError>
): Effect.fn.Return<Answers["add"], SqlError> {
  const { create, ifMetadata, metadata, now } = change
  if (!create && !ifMetadata) return yield* add
  const found = yield* find(run, change)
  const isLeased = found !== undefined && found.leased > now
  const claims = create && (found === undefined || (found.blank && !(found.metadata && isLeased)))
  if (!matchesMetadata(claims ? metadata : parseMetadata(found?.metadata), ifMetadata)) return "missing"
  const answer = yield* add
  if (typeof answer === "string" || !claims || !(metadata ?? found?.metadata)) return answer
  const { pk } = found ?? (yield* find(run, change))!
  yield* put(run, pk, metadata)
  if (found && !isLeased) yield* run(END_LEASE, [pk])
  return answer
})
