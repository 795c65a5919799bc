/**
 * Version 2 of the tables. It only adds, so a process that is still running on version 1 can go on.
 */
import * as Effect from "effect/Effect"
import { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { isPostgres } from "../transactions.ts"
import { APPLY_FUNCTION } from "./applyFunction.ts"

/** The cascade also serves a process on version 1, which deletes threads without knowing of this table. */
const THREAD = "thread bigint not null references stategraph_threads (pk) on delete cascade"

export const version2: Effect.Effect<unknown, SqlError, SqlClient> = SqlClient.use((sql) => {
  const name = isPostgres(sql) ? 'text collate "C"' : "text"
  // One statement each, since SQLite silently drops a second.
  const statements = [
    `create table stategraph_blobs (${THREAD}, id ${name} not null, data text not null, primary key (thread, id))`,
    `create table stategraph_records (
      kind ${name} not null, name ${name} not null, version bigint not null, data text not null, primary key (kind, name))`,
    ...(isPostgres(sql) ? [APPLY_FUNCTION] : [])
  ]
  return Effect.forEach(statements, (statement) => sql.unsafe(statement).unprepared)
})
