import assert from "node:assert/strict"
import { setTimeout } from "node:timers/promises"
import { startPostgres } from "../../scripts/postgres.ts"
import { atOnce, type Survey } from "../suite.ts"

const THREADS = 10_000
const CALLERS = 32

const measure = async () => {
  const { countersOf, memoryOf, startRunner } = await import("../cluster.ts")
  const { client, Counters } = await countersOf("ours")
  const postgres = await startPostgres()
  const runners = await Promise.all([1, 2, 3].map(() => startRunner("ours", postgres.url)))
  const runtime = client(postgres.url)
  const threads = await runtime.runPromise(Counters)
  // Long enough for shards to settle, and for idle entities to go.
  const rest = async () => (await setTimeout(12_000), Promise.all(runners.map(memoryOf)))
  const pause = (count: number) =>
    atOnce(CALLERS, count, async () => {
      const { _tag } = await runtime.runPromise(threads.start(crypto.randomUUID(), { steps: 10, askAt: 5 }))
      assert.equal(_tag, "Paused")
    })

  await rest()
  await pause(THREADS / 5)
  const warm = await rest()
  await pause(THREADS - THREADS / 5)
  const paused = await rest()
  await runtime.dispose()
  for (const runner of runners) runner.disconnect()
  await postgres.stop()

  const most = (figures: ReadonlyArray<number>) => Math.max(...figures) / 1e6
  return {
    "A runner's heap with 2,000 threads paused, MB": most(warm.map(({ heap }) => heap)),
    "A runner's heap with 10,000 threads paused, MB": most(paused.map(({ heap }) => heap)),
    "A runner's peak resident memory, MB": most(paused.map(({ peakRss }) => peakRss))
  }
}

export default { title: "10,000 paused threads on three runners", measure } satisfies Survey
