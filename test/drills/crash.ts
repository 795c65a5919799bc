// npm run drill:crash [-- KILLS]: kills a working process with SIGKILL at seeded moments, on each database.
import { Effect, Layer, Random } from "effect"
import { Thread } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import assert from "node:assert/strict"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { writeFileSync } from "node:fs"
import { createInterface } from "node:readline"
import { startPostgres } from "../../scripts/postgres.ts"
import { freshFile } from "../support/stores.ts"
import { audit, ordersOn } from "./orders.ts"

export const storeAt = (database: string) =>
  database.startsWith("postgres:") ? SqlCheckpointer.layerPostgres(database) : SqlCheckpointer.layerSqlite(database)

/** Runs a worker and gives its reports. With `killAfter`, it dies that many milliseconds after its first node starts. */
const runWorker = async (args: ReadonlyArray<unknown>, killAfter?: number) => {
  const program = [
    "--conditions=effect-stategraph-source",
    `${import.meta.dirname}/crash-worker.ts`,
    ...args.map(String)
  ]
  const child = spawn(process.execPath, program, { stdio: ["ignore", "pipe", "inherit"] })
  const closed = once(child, "close")
  const reports = []
  let timer
  for await (const line of createInterface(child.stdout)) {
    reports.push(JSON.parse(line))
    if (killAfter !== undefined && reports.at(-1)[0] === "NodeStart")
      timer ??= setTimeout(() => child.kill("SIGKILL"), killAfter)
  }
  assert.deepEqual(await closed, killAfter === undefined ? [0, null] : [null, "SIGKILL"])
  return reports
}

export const drill = Effect.fnUntraced(function* (database: string, kills: number) {
  const ledger = yield* freshFile
  writeFileSync(ledger, "")
  const Orders = ordersOn(ledger, 0)
  const threads = yield* Effect.provideContext(
    Orders,
    yield* Layer.build(Layer.provide(Thread.layer(Orders), storeAt(database)))
  )
  const storedStep = (number) => Effect.map(threads.state(`order-${number}`), ({ step }) => step)
  const figures = { kills, killedAt: {}, unknownThatHadHappened: 0, unknownThatHadNot: 0 }
  let [order, stored] = [0, -1]

  for (let round = 0; round <= kills; round++) {
    const killAfter = round < kills ? yield* Random.nextIntBetween(0, 60) : undefined
    const reports = yield* Effect.promise(() =>
      runWorker([database, ledger, order, round < kills ? Infinity : order + 1], killAfter)
    )
    for (const [kind, number, detail] of reports) {
      if (kind === "NodeStart")
        assert.ok(number > order || detail > stored, `The committed step ${detail} of order ${number} ran again`)
      if (kind === "Unknown") figures[detail ? "unknownThatHadNot" : "unknownThatHadHappened"]++
    }
    const [, number, , node] = reports.findLast(([kind]) => kind === "NodeStart")
    ;[order, stored] = [number, yield* storedStep(number)]
    for (const [kind, of, step] of reports)
      if (kind === "Committed") assert.ok(step <= (yield* storedStep(of)), `Step ${step} of order ${of} was lost`)
    if (round < kills) figures.killedAt[node] = (figures.killedAt[node] ?? 0) + 1
  }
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
