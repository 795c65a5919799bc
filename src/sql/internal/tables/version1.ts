/**
 * Version 1 of the tables. It is released, so it never changes.
 */
import * as Effect from "effect/Effect"
import { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"

export const version1: Effect.Effect<unknown, SqlError, SqlClient> = SqlClient.use((sql) => {
  const { identity, text } = sql.onDialectOrElse({
    pg: () => ({ identity: "bigint generated always as identity primary key", text: 'text collate "C"' }),
    orElse: () => ({ identity: "integer primary key", text: "text" })
  })
  const log =
    "thread bigint not null, seq integer not null, kind text not null, data text not null, primary key (thread, seq)"
  // One statement each, since SQLite silently drops a second.
  const statements = [
    `create table stategraph_threads (
      pk ${identity}, graph ${text} not null, id ${text} not null, status text, meta text not null default '',
      epoch integer not null, owner text, leased double precision, cancel integer not null default 0,
      updated double precision not null, unique (graph, id))`,
    "create index stategraph_threads_status on stategraph_threads (graph, status, id)",
    `create table stategraph_log (${log})`,
    "create index stategraph_log_full on stategraph_log (thread, seq) where kind = 'full'",
    "create index stategraph_log_request on stategraph_log (thread, data) where kind = 'request'",
    // Apart from the log, so that deleting them frees whole pages.
    `create table stategraph_notes (${log})`,
    `create table stategraph_graphs (graph ${text} primary key, description text not null)`
  ]
  return Effect.forEach(statements, (statement) => sql.unsafe(statement))
})
