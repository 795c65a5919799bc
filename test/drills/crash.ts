// npm run drill:crash [-- KILLS]: kills a working process with SIGKILL at seeded moments, on each database, and
// then freezes one past its lease.
import { Context, Effect, Layer, Random } from "effect"
import { Checkpointer, Thread } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import assert from "node:assert/strict"
import { type ChildProcess, spawn } from "node:child_process"
import { once } from "node:events"
import { writeFileSync } from "node:fs"
import { createInterface } from "node:readline"
import { startPostgres } from "../../scripts/postgres.ts"
import { freshFile } from "../support/stores.ts"
import { audit, budget, ordersOn } from "./orders.ts"

export const storeAt = (database: string) =>
  database.startsWith("postgres:") ? SqlCheckpointer.layerPostgres(database) : SqlCheckpointer.layerSqlite(database)

/** Runs a worker to its end, and gives its reports and how it ended. `onReport` may signal it. */
const runWorker = async (args: ReadonlyArray<unknown>, onReport?: (kind: string, child: ChildProcess) => unknown) => {
  const program = [
    "--conditions=effect-stategraph-source",
    `${import.meta.dirname}/crash-worker.ts`,
    ...args.map(String)
  ]
  const child = spawn(process.execPath, program, { stdio: ["ignore", "pipe", "inherit"] })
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

/** Kills a worker that many milliseconds after its first node starts. */
const killAfter = (millis: number) => {
  let timer
  return (kind: string, child: ChildProcess) => {
    if (kind === "NodeStart") timer ??= setTimeout(() => child.kill("SIGKILL"), millis)
  }
}

/** One worker freezes in a side effect, and wakes when another has finished its order. It must then store nothing. */
const outliveLease = async (store: Checkpointer.Service, database: string, ledger: string, order: number) => {
  const key = { graph: "orders", id: `order-${order}` }
  const stored = () => Effect.runPromise(Effect.all([store.head(key), store.read(key, { from: 0 })]))
  let finished
  const { reports } = await runWorker([database, ledger, order, order, "freeze"], async (kind, child) => {
    if (kind !== "Frozen") return
    assert.equal((await runWorker([database, ledger, order, order, "recover"])).ending, 0)
    finished = await stored()
    child.kill("SIGCONT")
  })
  assert.deepEqual(await stored(), finished, "A worker wrote after it had lost its lease")
  assert.deepEqual(reports.at(-1), ["TakenOver"])
}

export const drill = Effect.fnUntraced(function* (database: string, kills: number) {
  const ledger = yield* freshFile
  writeFileSync(ledger, "")
  const Orders = ordersOn(ledger, 0)
  const services = yield* Layer.build(Layer.provideMerge(Thread.layer(Orders, { budget }), storeAt(database)))
  const threads = Context.get(services, Orders)
  const storedStep = (number) => Effect.map(threads.state(`order-${number}`), ({ step }) => step)
  const figures = { kills, killedAt: {}, recovered: 0, unknownThatHadHappened: 0, unknownThatHadNot: 0 }
  let [order, stored] = [0, -1]

  for (let round = 0; round <= kills; round++) {
    const kill = round < kills ? killAfter(yield* Random.nextIntBetween(0, 60)) : undefined
    const args = [database, ledger, order, kill ? Infinity : order + 1, round % 2 === 0 ? "repeat" : "recover"]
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
  yield* Effect.promise(() => outliveLease(Context.get(services, Checkpointer.Checkpointer), database, ledger, order))
  const orders = Array.from({ length: order + 1 }, (_, number) => `order-${number}`)
  return { ...figures, orders: orders.length, sideEffectsExactlyOnce: yield* audit(threads, ledger, orders) }
}, Random.withSeed(1))

if (process.argv[1] === import.meta.filename) {
  const kills = Number(process.argv[2] ?? 100)
  console.log("SQLite", await Effect.runPromise(Effect.scoped(Effect.flatMap(freshFile, (file) => drill(file, kills)))))
  const postgres = await startPostgres()
  console.log("PostgreSQL", await Effect.runPromise(Effect.scoped(drill(postgres.url, kills))))
  await postgres.stop()
}
