/**
 * Applies changes on PostgreSQL, as one statement that calls the functions in `tables`.
 */
import * as Effect from "effect/Effect"
import * as Order from "effect/Order"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import type { Entry } from "../../threads/Checkpointer.ts"
import { type Answer, type Append, type Change, type Database, onlyAddsEntries, onlyEntryOf } from "./changes.ts"
import { isSerializationFailure, wasRolledBack } from "./errors.ts"
import { makeRun } from "./transactions.ts"

/** A group waits only for another that is making the same new thread. In one order, they cannot wait in a circle. */
const byThread = (a: Change, b: Change): number => Order.String(a.graph, b.graph) || Order.String(a.id, b.id)

// Plain texts, since compiling a template for each write costs a few percent of a lone thread's time.
const APPEND_ONE = "select stategraph_append_one($1, $2, $3, $4, $5, $6, $7) as holds"
const APPLY_ONE = "select stategraph_apply($1, true) as applied"
const APPEND = "select stategraph_append($1) as appended"
const APPLY = "select stategraph_apply($1, false) as applied"
const APPEND_AND_APPLY = "select stategraph_append($1) as appended, stategraph_apply($2, false) as applied"

export const makePostgres = (sql: SqlClient): Database => {
  const run = makeRun(sql)
  const select = (text: string, lists: ReadonlyArray<ReadonlyArray<Change>>) =>
    run(
      sql.unsafe<{ appended?: string; applied?: string }>(
        text,
        lists.map((changes) => JSON.stringify(changes))
      )
    )

  /** The server's default isolation level has refused an entry, and logs an error each time that it does. */
  let isStrict = false

  /**
   * The statement reads only the row that it locks, so it is right at any isolation level, and goes without the setting.
   * A stricter level may refuse it, as when a renewal has just changed that row. It is then sent again with the setting.
   */
  const appendOne = (write: Append, entry: Entry): Effect.Effect<Answer, SqlError> => {
    const { epoch, graph, id, owner } = write
    const statement = sql.unsafe<{ holds: boolean }>(APPEND_ONE, [
      graph,
      id,
      epoch,
      owner,
      entry.seq,
      entry.kind,
      entry.data
    ])
    const answerOf = ([{ holds }]: ReadonlyArray<{ holds: boolean }>): Answer => (holds ? "written" : "void")
    if (isStrict) return Effect.map(run(statement), answerOf)
    return Effect.matchEffect(sql.batch([statement]), {
      onSuccess: ([rows]) => Effect.succeed(answerOf(rows)),
      onFailure: (error) => {
        if (!isSerializationFailure(error)) return Effect.fail(error)
        isStrict = true
        return appendOne(write, entry)
      }
    })
  }

  const applyOne: Database["applyOne"] = (change) => {
    const entry = change.op === "write" && onlyEntryOf(change)
    return entry
      ? appendOne(change, entry)
      : Effect.map(select(APPLY_ONE, [[change]]), ([{ applied }]): Answer => JSON.parse(applied!)[0])
  }

  const applyAll: Database["applyAll"] = (changes) => {
    const writes = changes.filter(onlyAddsEntries)
    const others = changes.filter((change) => !onlyAddsEntries(change)).sort(byThread)
    const selected =
      others.length === 0
        ? select(APPEND, [writes])
        : writes.length === 0
          ? select(APPLY, [others])
          : select(APPEND_AND_APPLY, [writes, others])
    return Effect.map(selected, ([{ appended = "[]", applied = "[]" }]) => {
      const answers: ReadonlyArray<Answer | null> = JSON.parse(applied)
      const answerTo = new Map(others.map((change, index) => [change, answers[index]]))
      for (const position of JSON.parse(appended)) answerTo.set(writes[position - 1], "written")
      return changes.map((change) => answerTo.get(change) ?? null)
    })
  }

  return {
    concurrency: 2,
    groupSize: 256,
    goesAlone: () => false,
    applyOne,
    applyAll,
    isRefusal: wasRolledBack
  }
}
