// crash-worker.ts DATABASE LEDGER FIRST LAST MODE: works through the orders, and reports each start and commit on stdout.
// The mode says what becomes of the first order, which an earlier worker may have left running: "repeat" repeats its
// request, "recover" leaves it to `recover`, and "freeze" stops this process in the middle of it.
import { Effect, Layer, Option, References, Schedule, Stream } from "effect"
import { Thread } from "effect-stategraph"
import assert from "node:assert/strict"
import { writeSync } from "node:fs"
import { storeAt } from "./database.ts"
import { budget, ordersOn, resolve } from "./orders.ts"

const [database, ledger, first, last, mode] = process.argv.slice(2)
const report = (...fields) => Effect.sync(() => writeSync(1, `${JSON.stringify(fields)}\n`))

const Orders = ordersOn(ledger, 2, (name) => {
  // This task has no sibling, so no transaction is open that would lock everyone else out of a SQLite file.
  if (mode !== "freeze" || name !== "pack1") return
  Effect.runSync(report("Frozen"))
  process.kill(process.pid, "SIGSTOP")
})

const recover = Effect.fnUntraced(function* (threads) {
  for (let tries = 0; (yield* threads.state(`order-${first}`)).status === "running"; tries++) {
    assert.ok(tries < 200, `recover() left order ${first} running`)
    if ((yield* threads.recover()).length > 0) yield* report("Recovered")
    else yield* Effect.sleep(50)
  }
})

const work = Effect.fnUntraced(function* (threads, number) {
  const order = `order-${number}`
  const tell = ({ _tag, node, path, step }) =>
    _tag === "Committed" || (_tag === "NodeStart" && path.length === 0) ? report(_tag, number, step, node) : Effect.void
  const take = (request) => Stream.runLast(Stream.tap(threads.stream(order, request), tell))
  for (let request: object = { input: { order }, requestId: order }; ;) {
    const outcome = Option.getOrThrow(
      yield* take(request).pipe(
        // An earlier worker got as far as answering.
        Effect.catchIf(
          ({ reason }) => reason === "already-applied",
          () => take({})
        ),
        Effect.retry({ while: ({ reason }) => reason === "busy", schedule: Schedule.spaced(20) })
      )
    )
    if (outcome._tag === "Done") return
    for (const answer of Object.values(resolve(ledger, outcome.questions)))
      yield* report("Unknown", number, answer === "rerun")
    request = { answers: resolve(ledger, outcome.questions) }
  }
})

const program = Effect.gen(function* () {
  const threads = yield* Orders
  if (mode === "recover") yield* recover(threads)
  for (let number = Number(first); number <= Number(last); number++) yield* work(threads, number)
}).pipe(
  Effect.catchIf(
    ({ reason }) => mode === "freeze" && reason === "taken-over",
    () => report("TakenOver")
  )
)

await Effect.runPromise(
  program.pipe(
    Effect.provide(Layer.provide(Thread.layer(Orders, { budget, lease: 250 }), storeAt(database))),
    // Every takeover is logged, and the log would mix with the reports.
    Effect.provideService(References.MinimumLogLevel, "Fatal")
  )
)
