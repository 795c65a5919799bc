/**
 * Applies changes on PostgreSQL, as one statement that calls the functions in `tables`.
 */
import * as Effect from "effect/Effect"
import * as Order from "effect/Order"
import type { SqlClient } from "effect/sql/SqlClient"
import type { Fragment } from "effect/sql/Statement"
import type { Entry } from "../../threads/Checkpointer.ts"
import { type Answer, type Append, type Change, type Database, onlyAddsEntries, onlyEntryOf } from "./changes.ts"
import { wasRolledBack } from "./errors.ts"
import { makeRun } from "./transactions.ts"

/** A group waits only for another that is making the same new thread. In one order, they cannot wait in a circle. */
const byThread = (a: Change, b: Change): number => Order.String(a.graph, b.graph) || Order.String(a.id, b.id)

export const makePostgres = (sql: SqlClient): Database => {
  const run = makeRun(sql)
  const append = (writes: ReadonlyArray<Change>) => sql`stategraph_append(${JSON.stringify(writes)}) as appended`
  const apply = (changes: ReadonlyArray<Change>, alone: boolean) =>
    sql`stategraph_apply(${JSON.stringify(changes)}, ${alone}) as applied`
  const select = (calls: Fragment) => run(sql<{ appended?: string; applied?: string }>`select ${calls}`)

  const appendOne = ({ epoch, graph, id, owner }: Append, { data, kind, seq }: Entry) =>
    Effect.map(
      run(
        sql<{
          holds: boolean
        }>`select stategraph_append_one(${graph}, ${id}, ${epoch}, ${owner}, ${seq}, ${kind}, ${data}) as holds`
      ),
      ([{ holds }]): Answer => (holds ? "written" : "void")
    )

  const applyOne: Database["applyOne"] = (change) => {
    const entry = change.op === "write" && onlyEntryOf(change)
    return entry
      ? appendOne(change, entry)
      : Effect.map(select(apply([change], true)), ([{ applied }]): Answer => JSON.parse(applied!)[0])
  }

  const applyAll: Database["applyAll"] = (changes) => {
    const writes = changes.filter(onlyAddsEntries)
    const others = changes.filter((change) => !onlyAddsEntries(change)).sort(byThread)
    const calls = [...(writes.length > 0 ? [append(writes)] : []), ...(others.length > 0 ? [apply(others, false)] : [])]
    return Effect.map(select(sql.csv(calls)), ([{ appended = "[]", applied = "[]" }]) => {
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
