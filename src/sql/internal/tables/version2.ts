/**
 * Version 2 of the tables. It only adds, so a process that is still running on version 1 can go on.
 */
import * as Effect from "effect/Effect"
import { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { isPostgres } from "../transactions.ts"
import { APPEND_FUNCTION, APPEND_ONE_FUNCTION } from "./appendFunction.ts"
import { APPLY_FUNCTION } from "./applyFunction.ts"
import { READ_FUNCTION } from "./readFunction.ts"
import { POSTGRES_SCHEDULES, SQLITE_SCHEDULES } from "./schedules.ts"

/** The cascade also serves a process on version 1, which deletes threads without knowing of these tables. */
const THREAD = "thread bigint not null references stategraph_threads (pk) on delete cascade"

export const version2: Effect.Effect<unknown, SqlError, SqlClient> = SqlClient.use((sql) => {
  const name = isPostgres(sql) ? 'text collate "C"' : "text"
  // One statement each, since SQLite silently drops a second.
  const statements = [
    `create table stategraph_blobs (${THREAD}, id ${name} not null, data text not null, primary key (thread, id))`,
    // They are on the thread's row, which every opening and closing write updates anyway. No row is rewritten for them.
    "alter table stategraph_threads add column wake double precision",
    "alter table stategraph_threads add column wake_group text not null default ''",
    "alter table stategraph_threads add column last_item integer not null default 0",
    "create index stategraph_threads_wake on stategraph_threads (graph, wake) where wake is not null",
    // The time changes when a turn begins or ends, as does the status, which is indexed already. So on PostgreSQL the
    // updates that were HOT stay so. Without the running threads, a turn adds one entry and not two.
    "create index stategraph_threads_updated on stategraph_threads (graph, status, updated, id) where status <> 'running'",
    `alter table stategraph_threads add column metadata ${isPostgres(sql) ? "jsonb" : "text"}`,
    `create table stategraph_metadata (
      ${THREAD}, name ${name} not null, value ${name} not null, graph ${name} not null, id ${name} not null,
      primary key (thread, name))`,
    // With `thread`, a search reads nothing of the table but this index.
    "create index stategraph_metadata_value on stategraph_metadata (graph, name, value, id, thread)",
    // An item whose id was garbled could be neither consumed nor withdrawn.
    `create table stategraph_inbox (
      ${THREAD}, id integer not null check (id between 1 and 2147483647 and id = cast(id as integer)), at double precision not null,
      data text not null, claimed text, primary key (thread, id))`,
    `create table stategraph_inbox_requests (
      ${THREAD}, id ${name} not null, item integer not null, fingerprint text not null, primary key (thread, id))`,
    `create table stategraph_records (
      kind ${name} not null, name ${name} not null, version bigint not null, data text not null, primary key (kind, name))`,
    ...(isPostgres(sql) ? POSTGRES_SCHEDULES : SQLITE_SCHEDULES),
    ...(isPostgres(sql) ? [APPLY_FUNCTION, APPEND_FUNCTION, APPEND_ONE_FUNCTION, READ_FUNCTION] : [])
  ]
  return Effect.forEach(statements, (statement) => sql.unsafe(statement).unprepared)
})
