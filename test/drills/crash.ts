// npm run drill:crash [-- KILLS]: kills working processes with SIGKILL at seeded moments, on each database, and
// then freezes one past its lease.
import { Context, Duration, Effect, Layer, Random } from "effect"
import { Checkpointer, Thread } from "effect-stategraph"
import assert from "node:assert/strict"
import { type ChildProcess, spawn } from "node:child_process"
import { once } from "node:events"
import { writeFileSync } from "node:fs"
import { createInterface } from "node:readline"
import { startPostgres } from "../../scripts/postgres.ts"
import { freshFile } from "../support/stores.ts"
import { bundle } from "./bundle.ts"
import { storeAt } from "./database.ts"
import { audit, budget, ordersOn } from "./orders.ts"
import { auditReminders } from "./reminders.ts"
import { auditTickets } from "./tickets/audit.ts"
import { ticketOptions, ticketsOn } from "./tickets/graph.ts"

/** Runs a program with its arguments to its end, and gives its reports and how it ended. `onReport` may signal it. */
const runWorker = async (
  args: ReadonlyArray<unknown>,
  onReport?: (kind: string, child: ChildProcess) => unknown,
  abort?: AbortSignal
) => {
  const child = spawn(process.execPath, args.map(String), { stdio: ["ignore", "pipe", "inherit"] })
  abort?.addEventListener("abort", () => child.kill("SIGKILL"))
  const closed = once(child, "close")
  const reports = []
  try {
    for await (const line of createInterface(child.stdout)) {
      reports.push(JSON.parse(line))
      await onReport?.(reports.at(-1)[0], child)
    }
    const [code, signal] = await closed
    return { reports, ending: signal ?? code }
  } finally {
    child.kill("SIGKILL")
  }
}

/** Kills a worker that many milliseconds after its first report of this kind. */
const killAfter = (report: string, millis: number) => {
  let timer
  return (kind: string, child: ChildProcess) => {
    if (kind === report) timer ??= setTimeout(() => child.kill("SIGKILL"), millis)
  }
}

/** One worker freezes in a side effect, and wakes when another has finished its order. It must then store nothing. */
const outliveLease = async (store: Checkpointer.Service, worker: ReadonlyArray<string>, order: number) => {
  const key = { graph: "orders", id: `order-${order}` }
  const stored = () => Effect.runPromise(Effect.all([store.head(key), store.read(key, { from: 0 })]))
  let finished
  const { reports } = await runWorker([...worker, order, order, "freeze"], async (kind, child) => {
    if (kind !== "Frozen") return
    assert.equal((await runWorker([...worker, order, order, "recover"])).ending, 0)
    finished = await stored()
    child.kill("SIGCONT")
  })
  assert.deepEqual(await stored(), finished, "A worker wrote after it had lost its lease")
  assert.deepEqual(reports.at(-1), ["TakenOver"])
}

/** One worker at a time, so that the store can be held against all that it reported. */
const drillOrders = Effect.fnUntraced(function* (database: string, ledger: string, kills: number) {
  const worker = [yield* bundle("crash-worker.ts"), database, ledger]
  const Orders = ordersOn(ledger, 0)
  const services = yield* Layer.build(Layer.provideMerge(Thread.layer(Orders, { budget }), storeAt(database)))
  const threads = Context.get(services, Orders)
  const storedStep = (number) => Effect.map(threads.state(`order-${number}`), ({ step }) => step)
  const figures = { kills, killedAt: {}, recovered: 0, unknownThatHadHappened: 0, unknownThatHadNot: 0 }
  let [order, stored] = [0, -1]

  for (let round = 0; round <= kills; round++) {
    const kill = round < kills ? killAfter("NodeStart", yield* Random.nextIntBetween(0, 60)) : undefined
    const args = [...worker, order, kill ? Infinity : order + 1, round % 2 === 0 ? "repeat" : "recover"]
    const { ending, reports } = yield* Effect.promise(() => runWorker(args, kill))
    assert.equal(ending, kill ? "SIGKILL" : 0)
    for (const [kind, number, detail] of reports) {
      if (kind === "NodeStart")
        assert.ok(number > order || detail > stored, `The committed step ${detail} of order ${number} ran again`)
      if (kind === "Recovered") figures.recovered++
      if (kind === "Unknown") figures[detail ? "unknownThatHadNot" : "unknownThatHadHappened"]++
    }
    const [, number, , node] = reports.findLast(([kind]) => kind === "NodeStart")
    ;[order, stored] = [number, yield* storedStep(number)]
    for (const [kind, of, step] of reports)
      if (kind === "Committed") assert.ok(step <= (yield* storedStep(of)), `Step ${step} of order ${of} was lost`)
    if (round < kills) figures.killedAt[node] = (figures.killedAt[node] ?? 0) + 1
  }
  order++
  yield* Effect.promise(() => outliveLease(Context.get(services, Checkpointer.Checkpointer), worker, order))
  const orders = Array.from({ length: order + 1 }, (_, number) => `order-${number}`)
  return { ...figures, orders: orders.length, sideEffectsExactlyOnce: yield* audit(threads, ledger, orders) }
}, Random.withSeed(1))

/** Two workers at a time, which share the tickets, their accounts, the schedule and the scheduler's work. */
const drillTickets = Effect.fnUntraced(function* (database: string, ledger: string, kills: number) {
  const worker = [yield* bundle("ticket-worker.ts"), database, ledger]
  const lives = yield* Effect.replicateEffect(Random.nextIntBetween(50, 800), kills)
  yield* Effect.forEach(
    lives,
    (millis) =>
      Effect.map(
        Effect.promise((abort) => runWorker([...worker, "work"], killAfter("Ready", millis), abort)),
        ({ ending }) => assert.equal(ending, "SIGKILL")
      ),
    { concurrency: 2 }
  )
  const [took, { ending }] = yield* Effect.timed(Effect.promise(() => runWorker([...worker, "finish"])))
  assert.equal(ending, 0)
  const Tickets = ticketsOn(ledger)
  const figures = yield* Effect.provide(
    Tickets.use((threads) => auditTickets(threads, ledger)),
    Layer.provide(Thread.layer(Tickets, ticketOptions), storeAt(database))
  )
  return { ...figures, firings: auditReminders(ledger), secondsToFinish: Math.round(Duration.toSeconds(took)) }
}, Random.withSeed(2))

/** Kills that many workers of each kind. */
export const drill = Effect.fnUntraced(function* (database: string, kills: number) {
  const ledger = yield* freshFile
  writeFileSync(ledger, "")
  return { ...(yield* drillOrders(database, ledger, kills)), ...(yield* drillTickets(database, ledger, kills)) }
})

if (process.argv[1] === import.meta.filename) {
  const kills = Number(process.argv[2] ?? 100)
  console.log("SQLite", await Effect.runPromise(Effect.scoped(Effect.flatMap(freshFile, (file) => drill(file, kills)))))
  const postgres = await startPostgres()
  console.log("PostgreSQL", await Effect.runPromise(Effect.scoped(drill(postgres.url, kills))))
  await postgres.stop()
}
