import assert from "node:assert/strict"
import { setTimeout } from "node:timers/promises"
import { ownDatabase, perStep, sharePostgres } from "../postgres.ts"
import type { Release } from "../release.ts"
import { atOnce, type Suite } from "../suite.ts"

const THREADS = 400
const STEPS = 10
const CALLERS = 32

const subject = (release: Release) => async () => {
  const { countersOf, startRunner } = await import("../cluster.ts")
  const { client, Counters } = await countersOf(release)
  const database = ownDatabase()
  await Promise.all([1, 2, 3].map(() => startRunner(release, database)))
  const runtime = client(database)
  const threads = await runtime.runPromise(Counters)
  // Long enough for the shards to settle.
  await setTimeout(5000)

  return async () => {
    const latencies: Array<number> = []
    const clocked = <A>(turn: Promise<A>) => {
      const start = performance.now()
      return turn.finally(() => latencies.push(performance.now() - start))
    }
    const ids = Array.from({ length: THREADS }, () => crypto.randomUUID())
    const questions: Array<string> = []
    const { beside, figure } = await perStep(THREADS * STEPS, async () => {
      await atOnce(CALLERS, THREADS, async (index) => {
        const turn = threads.start(ids[index], { steps: STEPS, askAt: STEPS / 2 })
        questions[index] = (await clocked(runtime.runPromise(turn))).checkpoint.questions[0].id
      })
      await atOnce(CALLERS, THREADS, async (index) => {
        const turn = threads.answer(ids[index], { [questions[index]]: 1 })
        const { _tag, checkpoint } = await clocked(runtime.runPromise(turn))
        assert.deepEqual([_tag, checkpoint.state.count], ["Done", STEPS])
      })
    })
    latencies.sort((a, b) => a - b)
    const percentile = (share: number) => latencies[Math.floor(latencies.length * share)]
    return { figure, beside: { ...beside, "A turn, p50, ms": percentile(0.5), "A turn, p99, ms": percentile(0.99) } }
  }
}

export default {
  title: "400 threads on three runners, each paused and answered",
  unit: "µs a step",
  rounds: 5,
  share: sharePostgres,
  subjects: { ours: subject("ours"), "first release": subject("first release") },
  ratios: [{ of: "ours", to: "first release", atMost: 1 / 3 }]
} satisfies Suite
