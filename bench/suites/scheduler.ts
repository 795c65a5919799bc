import assert from "node:assert/strict"
import { execFile } from "node:child_process"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { promisify } from "node:util"
import { postgresBin } from "../../scripts/postgres.ts"
import { ownDatabase, sharePostgres } from "../postgres.ts"
import { liveHeap, type Subject, type Suite } from "../suite.ts"

const YEAR = 365 * 24 * 3600 * 1000
const IDLE_MILLIS = 10_000
const TIMERS = 300
const BURST = 10_000

const IDLE = "Idle, % of a core"
const LATE = "A timer is late at p99, ms"
const LATE_IN_BURST = "Another context's timer during the burst is late at p99, ms"

const psql = async (url: string, statement: string): Promise<string> =>
  (await promisify(execFile)(join(postgresBin!, "psql"), [url, "-XqAtc", statement])).stdout.trim()

/** Copies a real thread with all its entries. `wake` and `group` are SQL, in which `n` numbers the copies. */
const copies = (original: string, count: number, wake: string, group: string): string => {
  const entries = (table: string) => `insert into ${table} (thread, seq, kind, data)
    select made.pk, seq, kind, data from made, ${table} where thread = (select pk from original)`
  return `with original as (select * from stategraph_threads where graph = 'naps' and id = '${original}'),
    made as (insert into stategraph_threads (graph, id, status, meta, epoch, updated, wake, wake_group)
      select graph, id || '-' || n, status, meta, epoch, updated, ${wake}, ${group}
      from original, generate_series(1, ${count}) as n returning pk),
    log as (${entries("stategraph_log")}) ${entries("stategraph_notes")}`
}

const p99 = (values: ReadonlyArray<number>): number =>
  values.toSorted((a, b) => a - b)[Math.ceil(values.length * 0.99) - 1]

const sleeping =
  (count: number): Subject =>
  async () => {
    const { Effect, Layer, ManagedRuntime, Schema, START, State, StateGraph, Task, Thread } = await import("../ours.ts")
    const { SqlCheckpointer } = await import("../../dist/sql/index.js")
    const url = ownDatabase()
    const wokeAt = new Map<string, number>()
    const note = Thread.Current.useSync(({ id }) => {
      assert.ok(!wokeAt.has(id), "A thread wakes once.")
      wokeAt.set(id, Date.now())
    })
    const graph = StateGraph.make(State.make({ millis: Schema.Int }))
      .addNode("nap", ({ millis }) => Effect.andThen(Task.sleep(millis), note))
      .addEdge(START, "nap")
      .compile()
    const Naps = Thread.define("naps", graph, { context: Schema.String })
    const serve = () => Layer.provide(Layer.fresh(Thread.layer(Naps)), SqlCheckpointer.layerPostgres(url))

    // The starter has a store of its own, so the scheduler learns of its timers as it would of another process's.
    const starter = ManagedRuntime.make(serve())
    const start = async (id: string, millis: number, context: string): Promise<number> => {
      const { checkpoint } = await starter.runPromise(Naps.use((naps) => naps.start(id, { millis }, { context })))
      const [wait] = checkpoint.waits
      assert.ok(wait.kind === "timer")
      return wait.until
    }
    await start("sleeper", YEAR, "someone")
    await psql(url, copies("sleeper", count - 1, "wake + n", "'user ' || n % 10000"))
    await psql(url, "analyze")

    /** How late each timer is, of those that are started while `goesOn`. */
    const lateness = async (goesOn: (started: number) => boolean): Promise<ReadonlyArray<number>> => {
      const deadlines = new Map<string, number>()
      while (goesOn(deadlines.size)) {
        const id = crypto.randomUUID()
        deadlines.set(id, await start(id, 100 + ((deadlines.size * 37) % 400), id))
        await setTimeout(20)
      }
      while (!deadlines.keys().every((id) => wokeAt.has(id))) await setTimeout(20)
      return [...deadlines].map(([id, until]) => wokeAt.get(id)! - until)
    }

    return async () => {
      // The original of the burst is due, and is held back until its copies are made.
      const busy = crypto.randomUUID()
      await start(busy, 100, "busy")
      await psql(url, `update stategraph_threads set wake = wake + ${YEAR} where graph = 'naps' and id = '${busy}'`)
      const scheduler = ManagedRuntime.make(Layer.provide(Thread.layerScheduler(Naps), serve()))
      await scheduler.context()

      const late = await lateness((started) => started < TIMERS)
      wokeAt.clear()
      // Collecting now keeps that work out of the idle time.
      await liveHeap()
      await setTimeout(1000)
      const [cpu, idleFrom] = [process.cpuUsage(), performance.now()]
      await setTimeout(IDLE_MILLIS)
      const { system, user } = process.cpuUsage(cpu)
      const idle = (system + user) / 10 / (performance.now() - idleFrom)
      const heap = await liveHeap()

      const dueAt = Date.now() + 3000
      await psql(url, copies(busy, BURST, `${dueAt}`, "wake_group"))
      await setTimeout(Math.max(0, dueAt - Date.now()))
      const lateInBurst = await lateness((started) => wokeAt.size - started < BURST * 0.9)
      const unfinished = `select count(*) from stategraph_threads
        where graph = 'naps' and id > '${busy}-' and id < '${busy}.' and status <> 'done'`
      while (wokeAt.size < BURST + lateInBurst.length) await setTimeout(20)
      while ((await psql(url, unfinished)) !== "0") await setTimeout(20)
      const seconds = (Date.now() - dueAt) / 1000
      assert.equal(wokeAt.size, BURST + lateInBurst.length)
      wokeAt.clear()
      await scheduler.dispose()
      return {
        figure: heap / 1e6,
        beside: {
          [IDLE]: idle,
          [LATE]: p99(late),
          "10,000 of one context that fall due together finish in, s": seconds,
          [LATE_IN_BURST]: p99(lateInBurst)
        }
      }
    }
  }

export default {
  title: "A scheduler over sleeping threads on PostgreSQL",
  unit: "MB of heap",
  rounds: 1,
  share: sharePostgres,
  subjects: { "1,000,000 threads": sleeping(1_000_000), "10,000 threads": sleeping(10_000) },
  ratios: [{ of: "1,000,000 threads", to: "10,000 threads", atMost: 1.05 }],
  limits: [
    { of: "1,000,000 threads", figure: IDLE, atMost: 1 },
    { of: "1,000,000 threads", figure: LATE, atMost: 1000 },
    { of: "1,000,000 threads", figure: LATE_IN_BURST, atMost: 1000 }
  ]
} satisfies Suite
