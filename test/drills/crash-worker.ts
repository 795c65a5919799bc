// crash-worker.ts DATABASE LEDGER FIRST LAST: works through the orders, and reports each start and commit on stdout.
import { Effect, Layer, Option, Schedule, Stream } from "effect"
import { Thread } from "effect-stategraph"
import { writeSync } from "node:fs"
import { storeAt } from "./crash.ts"
import { ordersOn, resolve } from "./orders.ts"

const [database, ledger, first, last] = process.argv.slice(2)
const Orders = ordersOn(ledger, 2)
const report = (...fields) => Effect.sync(() => writeSync(1, `${JSON.stringify(fields)}\n`))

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
  for (let number = Number(first); number <= Number(last); number++) yield* work(threads, number)
})

await Effect.runPromise(Effect.provide(program, Layer.provide(Thread.layer(Orders, { lease: 250 }), storeAt(database))))
