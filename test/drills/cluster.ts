// npm run drill:cluster [-- THREADS]: three runners work through orders, tickets and reminders while one fault
// after another hits them.
import { Effect, Fiber, Latch, Layer, References, Schedule, Stream } from "effect"
import { ClusterThreads } from "effect-stategraph/cluster"
import { SqlClient } from "effect/sql"
import assert from "node:assert/strict"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { readFileSync, writeFileSync } from "node:fs"
import { freePort, startPostgres } from "../../scripts/postgres.ts"
import { clusterAt } from "../support/cluster.ts"
import { freshFile, psql } from "../support/stores.ts"
import { bundle } from "./bundle.ts"
import { audit, ordersOn, resolve } from "./orders.ts"
import { auditReminders, keepReminding, remindersOn, stopReminding } from "./reminders.ts"
import { auditTickets } from "./tickets/audit.ts"
import { workOnTickets } from "./tickets/client.ts"
import { ticketsOn } from "./tickets/graph.ts"

/** Long enough that a fault finds its batch of orders running. */
const EFFECT_MILLIS = 200
/** Past the shard lock's six seconds. */
const FROZEN = "9 seconds"

const spawnRunner = (program: string, database: string, ledger: string) =>
  Effect.acquireRelease(
    Effect.map(Effect.promise(freePort), (port) => {
      const args = [program, database, ledger, `${port}`, `${EFFECT_MILLIS}`]
      const child = spawn(process.execPath, args, { stdio: ["ignore", "inherit", "inherit"] })
      return { child, closed: once(child, "close") }
    }),
    ({ child, closed }) => Effect.promise(() => (child.kill("SIGKILL"), closed))
  )

const patiently = (effect) =>
  Effect.retry(effect, { while: ({ reason }) => reason === "unavailable", schedule: Schedule.spaced(200) })

/**
 * Sees an order through as a careful client would, and checks that its reader gets each step once. Gives the times for
 * which the order waited for an answer.
 */
const work = Effect.fnUntraced(function* (threads, ledger: string, order: string, figures, calm) {
  const steps = []
  const pauses = []
  let after = 0
  const read = Effect.suspend(() =>
    Stream.runLast(
      Stream.tap(threads.attach(order, { after }), (event) =>
        Effect.sync(() => {
          if (event._tag !== "Committed") return
          after = event.checkpointId
          steps.push(event.step)
        })
      )
    )
  )
  for (let request: object = { input: { order }, requestId: order }; ;) {
    yield* patiently(threads.submit(order, request))
    const { value: outcome } = yield* patiently(read)
    if (outcome._tag === "Done") break
    // A frozen runner may yet carry out the effect that it began, so the ledger says nothing until it is back or dead.
    yield* calm
    pauses.push({ from: (yield* patiently(threads.state(order))).updatedAt, to: Date.now() })
    figures.unknownOutcomes += outcome.questions.length
    request = { answers: resolve(ledger, outcome.questions), requestId: crypto.randomUUID() }
  }
  assert.deepEqual(steps, [0, 1, 2, 3, 4, 5, 6], `The reader of ${order} got the steps ${steps.join()}`)
  return pauses
})

/**
 * The most seconds after `start` for which an order neither stored a step nor paused on a question. A new lease does not
 * count, since a runner can hold one and get nowhere.
 */
const longestStandstill = Effect.fnUntraced(function* (threads, order: string, pauses, start: number) {
  const steps = (yield* patiently(threads.history(order))).map(({ at }) => ({ from: at, to: at }))
  const progress = [...steps, ...pauses].sort((a, b) => a.from - b.from)
  return Math.max(0, ...progress.slice(1).map(({ from }, index) => from - Math.max(progress[index].to, start))) / 1000
})

export const drill = Effect.fnUntraced(
  function* (count: number) {
    const postgres = yield* Effect.acquireRelease(
      Effect.promise(() => startPostgres()),
      ({ stop }) => Effect.promise(stop)
    )
    // As docs/deploying.md advises, since a runner may be frozen in the middle of a transaction.
    psql(postgres.url, "alter role current_user set idle_in_transaction_session_timeout = '5s'")
    const ledger = yield* freshFile
    writeFileSync(ledger, "")
    const Orders = ordersOn(ledger, 0)
    const [Tickets, Reminders] = [ticketsOn(ledger), remindersOn(ledger)]
    const clients = Layer.mergeAll(...[Orders, Tickets, Reminders].map((graph) => ClusterThreads.layerClient(graph)))
    const services = yield* Layer.build(Layer.provideMerge(clients, clusterAt(postgres.url)))
    const tickets = yield* Effect.provideContext(Tickets, services)
    const reminders = yield* Effect.provideContext(Reminders, services)
    const threads = yield* Effect.provideContext(Orders, services)
    const sql = yield* Effect.provideContext(SqlClient.SqlClient, services)
    const until = (check) =>
      Effect.repeat(
        Effect.orElseSucceed(check, () => false),
        { until: Boolean, schedule: Schedule.spaced(50) }
      )
    const balanced = until(
      Effect.map(
        sql`select count(*) as n from cluster_locks group by address`,
        (rows) => rows.length === 3 && rows.reduce((sum, { n }) => sum + Number(n), 0) === 300
      )
    )

    const newRunner = spawnRunner(yield* bundle("cluster-runner.ts"), postgres.url, ledger)
    const runners = yield* Effect.replicateEffect(newRunner, 3)
    const replace = (signal) =>
      Effect.gen(function* () {
        const { child, closed } = runners.shift()
        child.kill(signal)
        yield* Effect.promise(() => closed)
        // Not at once, since a new runner would hide a slow takeover.
        return Effect.map(newRunner, (runner) => runners.push(runner))
      })
    const faults = {
      "kill -9": replace("SIGKILL"),
      SIGSTOP: Effect.sync(() => runners[0].child.kill("SIGSTOP")).pipe(
        Effect.andThen(Effect.sleep(FROZEN)),
        Effect.map(() => runners[0].child.kill("SIGCONT")),
        Effect.andThen(Effect.sleep("2 seconds")),
        Effect.as(Effect.void)
      ),
      SIGTERM: replace("SIGTERM"),
      "database restart": Effect.as(Effect.promise(postgres.restart), Effect.void)
    }

    // Tickets flow all the time, so that the faults and the moves of shards find them at every stage.
    let isOver = false
    yield* balanced
    const flowing = yield* Effect.forkChild(workOnTickets(tickets, ledger, 2 + Math.ceil(count / 25), () => !isOver))
    const reminding = yield* Effect.forkChild(keepReminding(reminders, ledger))

    const orders = []
    const report = {}
    for (const [name, fault] of Object.entries(faults)) {
      yield* balanced
      const batch = Array.from({ length: count / 4 }, (_, index) => `order-${orders.length + index}`)
      orders.push(...batch)
      const figures = { slowestTakeoverSeconds: 0, unknownOutcomes: 0 }
      const calm = yield* Latch.make()
      const working = yield* Effect.forkChild(
        Effect.forEach(batch, (order) => work(threads, ledger, order, figures, calm.await), {
          concurrency: "unbounded"
        })
      )
      // The fault must find side effects under way, and an order's first step has none.
      yield* until(Effect.sync(() => batch.every((order) => readFileSync(ledger, "utf8").includes(` ${order}/`))))

      const start = Date.now()
      const hitting = yield* Effect.forkChild(Effect.tap(fault, calm.open))
      const pauses = yield* Fiber.join(working)
      yield* yield* Fiber.join(hitting)
      for (const [index, order] of batch.entries()) {
        const seconds = yield* longestStandstill(threads, order, pauses[index], start)
        figures.slowestTakeoverSeconds = Math.max(figures.slowestTakeoverSeconds, seconds)
      }
      report[name] = figures
    }
    isOver = true
    yield* Fiber.interrupt(reminding)
    yield* Effect.all([Fiber.join(flowing), stopReminding(reminders, ledger)], { concurrency: 2 })
    return {
      faults: report,
      orders: orders.length,
      sideEffectsExactlyOnce: yield* audit(threads, ledger, orders),
      ...(yield* auditTickets(tickets, ledger)),
      firings: auditReminders(ledger)
    }
  },
  Effect.scoped,
  Effect.provideService(References.MinimumLogLevel, "Fatal")
)

if (process.argv[1] === import.meta.filename) {
  const { faults, ...totals } = await Effect.runPromise(drill(Number(process.argv[2] ?? 200)))
  console.table(faults)
  console.log(totals)
  for (const [fault, { slowestTakeoverSeconds }] of Object.entries(faults))
    assert.ok(slowestTakeoverSeconds <= 10, `MISSED: after the ${fault}, a takeover took over 10 s`)
}
