/** Readers that are attached to turns in which nothing happens. */
import { Effect, Fiber, Layer, Stream } from "effect"
import assert from "node:assert/strict"
import { setTimeout } from "node:timers/promises"
import { countersOf, startRunner } from "./cluster.ts"
import { ownDatabase } from "./postgres.ts"
import { load, type Release } from "./release.ts"
import type { Subject } from "./suite.ts"

const READERS = 200
const MILLIS = 1000
/** Opening the streams is not idling, and takes a cluster's client over two seconds on a busy machine. */
const SETTLE_MILLIS = 4000

/** The figure is the readers' process's share of a core, in percent. The database's own work is not in it. */
export const idleReaders =
  (release: Release, where: "local" | "client", count: number): Subject =>
  async () => {
    const { SqlCheckpointer, START, State, StateGraph, Thread } = await load(release)
    const database = ownDatabase()
    const ids = Array.from({ length: count }, (_, index) => `t${index}`)

    // An owner that has gone leaves its threads running, and takes no processor time itself.
    const cluster = await countersOf(release)
    const stuck = StateGraph.make(State.make({}))
      .addNode("work", () => Effect.never)
      .addEdge(START, "work")
      .compile()
    const Stuck = Thread.define("counters", stuck)
    await Effect.runPromise(
      Effect.provide(
        Stuck.use((threads) => Effect.forEach(ids, (id) => threads.submit(id, { input: {} }), { concurrency: 10 })),
        Layer.provide(Thread.layer(Stuck), SqlCheckpointer.layerPostgres(database))
      )
    )

    if (where === "client") await startRunner(release, database)
    const runtime = cluster[where](database)
    const threads = await runtime.runPromise(cluster.Counters)
    return async () => {
      let ended = 0
      const readers = Array.from({ length: READERS }, (_, index) =>
        runtime.runFork(Effect.map(Effect.exit(Stream.runDrain(threads.attach(ids[index % count]))), () => ended++))
      )
      await setTimeout(SETTLE_MILLIS)
      const [cpu, start] = [process.cpuUsage(), performance.now()]
      await setTimeout(MILLIS)
      const { system, user } = process.cpuUsage(cpu)
      const percent = (system + user) / 10 / (performance.now() - start)
      assert.equal(ended, 0)
      await runtime.runPromise(Fiber.interruptAll(readers))
      return percent
    }
  }

export const besideFirstRelease = (where: "local" | "client") => ({
  unit: "% of a core",
  rounds: 3,
  subjects: {
    "one thread": idleReaders("ours", where, 1),
    "200 threads": idleReaders("ours", where, READERS),
    "first release, one thread": idleReaders("first release", where, 1),
    "first release, 200 threads": idleReaders("first release", where, READERS)
  },
  ratios: [
    { of: "one thread", to: "first release, one thread" },
    { of: "200 threads", to: "first release, 200 threads" }
  ]
})
