/** The agent workload on SQLite. Both libraries use WAL and `synchronous = NORMAL`, and commit before the next step. */
import { mkdtempSync, rmSync, statSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { effectAi, langGraphAgent, limitFor, question } from "./agents.ts"
import { load as loadRelease, type Release } from "./release.ts"
import type { Subject } from "./suite.ts"

/** One run on a new file. Times are in milliseconds, and the size is in kB once the database is closed. */
interface Figures {
  readonly run: number
  readonly load: number
  readonly size: number
  readonly inStore?: number
}

type Trial = (file: string) => Promise<Omit<Figures, "size">>

const clocked = async <A>(work: () => Promise<A>): Promise<[A, number]> => {
  const start = performance.now()
  return [await work(), performance.now() - start]
}

export const ours = async (turns: number, release: Release = "ours"): Promise<Trial> => {
  const { Effect, Layer, ManagedRuntime } = await import("effect")
  const { Agent, Checkpointer, SqlCheckpointer, Thread } = await loadRelease(release)
  const { toolkit, runtime: services, checkHistory } = await effectAi(turns)
  const Threads = Thread.define("agent", Agent.make({ toolkit, maxTurns: Infinity }))
  const context = await services.context()
  return async (file) => {
    let inStore = 0
    // Without the cache, so that a load reads the file.
    const metered = Layer.updateService(
      Thread.layer(Threads, { cacheSize: 0 }),
      Checkpointer.Checkpointer,
      (store) => ({
        ...store,
        write: (lease, write) =>
          Effect.suspend(() => {
            const start = performance.now()
            return Effect.tap(store.write(lease, write), () =>
              Effect.sync(() => (inStore += performance.now() - start))
            )
          })
      })
    )
    const runtime = ManagedRuntime.make(
      Layer.provide(metered, [
        SqlCheckpointer.layerSqlite(file, { synchronous: "NORMAL" }),
        Layer.succeedContext(context)
      ])
    )
    const threads = await runtime.runPromise(Threads)
    const [, run] = await clocked(() =>
      runtime.runPromise(threads.start("t", { messages: question }, { recursionLimit: limitFor(turns) }))
    )
    const [{ state }, load] = await clocked(() => runtime.runPromise(threads.state("t")))
    checkHistory(state.messages)
    await runtime.dispose()
    return { run, load, inStore }
  }
}

export const langGraph =
  (delta: boolean) =>
  async (turns: number): Promise<Trial> => {
    const { SqliteSaver } = await import("@langchain/langgraph-checkpoint-sqlite")
    const { builder, input, checkState } = await langGraphAgent(turns, delta)
    return async (file) => {
      const checkpointer = SqliteSaver.fromConnString(file)
      const graph = builder.compile({ checkpointer })
      const config = { configurable: { thread_id: "t" }, recursionLimit: limitFor(turns), durability: "sync" as const }
      await graph.getState(config)
      checkpointer.db.pragma("synchronous = NORMAL")
      const [, run] = await clocked(() => graph.invoke(input, config))
      const [{ values }, load] = await clocked(() => graph.getState(config))
      checkState(values)
      checkpointer.db.close()
      return { run, load }
    }
  }

export const measuring =
  (figure: keyof Figures, setUp: (turns: number) => Promise<Trial>, turns = 300): Subject =>
  async () => {
    const trial = await setUp(turns)
    return async () => {
      const folder = mkdtempSync(join(tmpdir(), "bench-"))
      const file = join(folder, "threads.db")
      const figures: Figures = { ...(await trial(file)), size: statSync(file).size / 1000 }
      rmSync(folder, { recursive: true })
      return figures[figure]!
    }
  }

export const beside = (figure: keyof Figures) => ({
  ours: measuring(figure, ours),
  "first release": measuring(figure, (turns) => ours(turns, "first release")),
  "LangGraph.js": measuring(figure, langGraph(false)),
  "its delta channel": measuring(figure, langGraph(true))
})
