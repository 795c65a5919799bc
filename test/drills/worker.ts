/** The process that the crash drill kills. It takes one order as far as it gets, and reports on stdout. */
import { Effect, Layer, Schedule } from "effect"
import { Thread } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { writeSync } from "node:fs"
import * as Ledger from "./ledger.ts"
import { limits, makeThreads } from "./workload.ts"

export interface Job {
  readonly database: string
  readonly ledger: string
  readonly order: string
  /** Stands still at this moment, to be killed there. */
  readonly freezeAt?: number | undefined
}

export const store = (database: string) =>
  database.startsWith("postgres://") ? SqlCheckpointer.layerPostgres(database) : SqlCheckpointer.layerSqlite(database)

const work = ({ database, freezeAt, ledger, order }: Job) => {
  const say = (line: string) => writeSync(1, `${line}\n`)
  let passed = 0
  const Orders = makeThreads(ledger, (moment) =>
    Effect.suspend(() => {
      say(`at ${moment}`)
      if (++passed === freezeAt) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10_000)
      return Effect.yieldNow
    })
  )
  return Effect.gen(function* () {
    const orders = yield* Orders
    let outcome = yield* orders.start(order, { order, round: 0 }, { ...limits, requestId: order })
    while (outcome._tag !== "Done") {
      const { questions } = yield* orders.state(order)
      const answers = questions.map(({ id, question }) => [id, Ledger.resolve(ledger, order, question)] as const)
      for (const [id, answer] of answers) say(`${answer === "rerun" ? "rerun" : "supplied"} ${id}`)
      outcome = yield* orders.answer(order, Object.fromEntries(answers), limits)
    }
  }).pipe(
    // The dead owner's lease may not have run out yet.
    Effect.retry({ while: (error) => error._tag === "ThreadConflictError", schedule: Schedule.spaced(20), times: 200 }),
    Effect.provide(Layer.provide(Thread.layer(Orders, { lease: "500 millis" }), store(database)))
  )
}

if (import.meta.filename === process.argv[1]) await Effect.runPromise(work(JSON.parse(process.argv[2])))
