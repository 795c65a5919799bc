/**
 * Applies changes on PostgreSQL, as one call of the function `stategraph_apply`.
 */
import * as Effect from "effect/Effect"
import * as Order from "effect/Order"
import type { SqlClient } from "effect/sql/SqlClient"
import type { Answer, Change, Database } from "./changes.ts"
import { wasRolledBack } from "./errors.ts"
import { makeRun } from "./transactions.ts"

/** A group waits only for another that is making the same new thread. In one order, they cannot wait in a circle. */
const byThread = (a: Change, b: Change): number => Order.String(a.graph, b.graph) || Order.String(a.id, b.id)

export const makePostgres = (sql: SqlClient): Database => {
  const run = makeRun(sql)
  const call = <A>(changes: ReadonlyArray<Change>, alone: boolean) =>
    Effect.suspend(() =>
      run(sql<{ answers: string }>`select stategraph_apply(${JSON.stringify(changes)}, ${alone}) as answers`)
    ).pipe(Effect.map(([{ answers }]): ReadonlyArray<A> => JSON.parse(answers)))

  return {
    concurrency: 2,
    goesAlone: () => false,
    applyOne: (change) => Effect.map(call<Answer>([change], true), ([answer]) => answer),
    applyAll: (changes) => {
      const sorted = changes.toSorted(byThread)
      return Effect.map(call<Answer | null>(sorted, false), (answers) => {
        const answerTo = new Map(sorted.map((change, index) => [change, answers[index]]))
        return changes.map((change) => answerTo.get(change) ?? null)
      })
    },
    isRefusal: wasRolledBack
  }
}
