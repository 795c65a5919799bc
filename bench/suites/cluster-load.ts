import assert from "node:assert/strict"
import { setTimeout } from "node:timers/promises"
import { startPostgres } from "../../scripts/postgres.ts"
import type { Survey } from "../suite.ts"

const THREADS = 10_000
const STEPS = 10
const CALLERS = 32

const measure = async () => {
  const { client, Counters, memoryOf, startRunner } = await import("../cluster.ts")
  const { Effect } = await import("effect")
  const { SqlClient } = await import("effect/sql")
  const postgres = await startPostgres()
  const runners = await Promise.all([1, 2, 3].map(() => startRunner(postgres.url)))
  const runtime = client(postgres.url)
  const [threads, sql] = await runtime.runPromise(Effect.all([Counters, SqlClient.SqlClient]))
  // Long enough for shards to settle, and for idle entities to go.
  const rest = async () => (await setTimeout(12_000), Promise.all(runners.map(memoryOf)))
  const written = async () => {
    const [row] = await runtime.runPromise(sql<{ commits: number; bytes: number }>`select
      cast(cast(pg_current_xact_id() as text) as float8) as commits, cast(pg_current_wal_lsn() - '0/0' as float8) as bytes`)
    return row
  }

  const latencies: Array<number> = []
  let millis = 0
  const phase = async <A, B>(items: ReadonlyArray<A>, turn: (item: A) => Promise<B>): Promise<Array<B>> => {
    const clocked = async (item: A) => {
      const start = performance.now()
      return turn(item).finally(() => latencies.push(performance.now() - start))
    }
    const start = performance.now()
    const results = Effect.forEach(items, (item) => Effect.promise(() => clocked(item)), { concurrency: CALLERS })
    return Effect.runPromise(results).finally(() => (millis += performance.now() - start))
  }

  await rest()
  const before = await written()
  const ids = Array.from({ length: THREADS }, (_, index) => `thread-${index}`)
  const ask = async (id: string) => {
    const { checkpoint } = await runtime.runPromise(threads.start(id, { steps: STEPS, askAt: STEPS / 2 }))
    return { id, question: checkpoint.questions[0].id }
  }
  const asked = await phase(ids.slice(0, THREADS / 5), ask)
  const warm = await rest()
  asked.push(...(await phase(ids.slice(THREADS / 5), ask)))
  const paused = await rest()
  await phase(asked, async ({ id, question }) => {
    const { _tag, checkpoint } = await runtime.runPromise(threads.answer(id, { [question]: 1 }))
    assert.deepEqual([_tag, checkpoint.state.count], ["Done", STEPS])
  })
  const after = await written()
  const end = await Promise.all(runners.map(memoryOf))
  await runtime.dispose()
  for (const runner of runners) runner.disconnect()
  await postgres.stop()

  latencies.sort((a, b) => a - b)
  const most = (figures: ReadonlyArray<number>) => Math.max(...figures) / 1e6
  const turns = 2 * THREADS
  return {
    "Supersteps a second": (THREADS * STEPS * 1000) / millis,
    "A turn of 5 supersteps, p50, ms": latencies[turns / 2],
    "A turn of 5 supersteps, p99, ms": latencies[turns * 0.99],
    "Writing transactions a turn": (after.commits - before.commits) / turns,
    "Write-ahead log a turn, kB": (after.bytes - before.bytes) / turns / 1000,
    "A runner's heap with 2,000 threads paused, MB": most(warm.map(({ heap }) => heap)),
    "A runner's heap with 10,000 threads paused, MB": most(paused.map(({ heap }) => heap)),
    "A runner's peak resident memory, MB": most(end.map(({ peakRss }) => peakRss))
  }
}

export default { title: "10,000 threads on three runners, each paused and answered", measure } satisfies Survey
