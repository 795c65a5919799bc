/** Durable steps: a chain of ten, where step k adds k to a number and is stored before the next one starts. */
import assert from "node:assert/strict"
import { load, type Release } from "./release.ts"
import { atOnce } from "./suite.ts"

export const STEPS = 10
const POOL = 10

const steps = Array.from({ length: STEPS }, (_, index) => index + 1)
const SUM = (STEPS * (STEPS + 1)) / 2

/** The chain under one library. */
export interface Chain {
  /** Takes a thread through the chain, and gives its total. */
  readonly run: (id: string, total: number) => Promise<number>
  /** The total of a finished thread, as the database has it, and how many records of steps it has. */
  readonly stored: (id: string) => Promise<{ readonly total: number; readonly records: number }>
}

/** `place` is the URL of a PostgreSQL database, or a SQLite file. */
export const ours = async (release: Release, place: string): Promise<Chain> => {
  const { Effect, Layer, ManagedRuntime, Schema } = await import("effect")
  const { SqlCheckpointer, START, State, StateGraph, Thread } = await load(release)
  let builder = StateGraph.make(State.make({ total: Schema.Int })).widen()
  for (const k of steps) {
    builder = builder
      .addNode(`s${k}`, ({ total }) => Effect.succeed({ total: total + k }))
      .addEdge(k === 1 ? START : `s${k - 1}`, `s${k}`)
  }
  const Threads = Thread.define("chain", builder.compile())
  const store = place.startsWith("postgres:")
    ? SqlCheckpointer.layerPostgres(place, { maxConnections: POOL })
    : SqlCheckpointer.layerSqlite(place, { synchronous: "FULL" })
  const runtime = ManagedRuntime.make(Layer.provide(Thread.layer(Threads), store))
  const threads = await runtime.runPromise(Threads)
  return {
    run: async (id, total) => (await runtime.runPromise(threads.start(id, { total }))).checkpoint.state.total,
    stored: async (id) => {
      const [{ state, status }, history] = await runtime.runPromise(
        Effect.all([threads.state(id), threads.history(id)])
      )
      assert.equal(status, "done")
      return { total: state.total, records: history.length }
    }
  }
}

export const langGraph = async (url: string): Promise<Chain> => {
  const { Annotation, START, StateGraph } = await import("@langchain/langgraph")
  const { PostgresSaver } = await import("@langchain/langgraph-checkpoint-postgres")
  // Its pool is that of `pg`, whose default size is ours.
  const checkpointer = PostgresSaver.fromConnString(url)
  await checkpointer.setup()
  const graph = new StateGraph(Annotation.Root({ total: Annotation<number>() }))
    .addSequence(steps.map((k) => [`s${k}`, ({ total }: { total: number }) => ({ total: total + k })]))
    .addEdge(START, "s1")
    .compile({ checkpointer })
  const config = (id: string) => ({ configurable: { thread_id: id }, durability: "sync" as const })
  return {
    run: async (id, total) => (await graph.invoke({ total }, config(id))).total,
    stored: async (id) => {
      const history = await Array.fromAsync(graph.getStateHistory(config(id)))
      assert.deepEqual(history[0].next, [])
      return { total: history[0].values.total, records: history.length }
    }
  }
}

export const dbos = async (url: string): Promise<Chain> => {
  const { DBOS } = await import("@dbos-inc/dbos-sdk")
  // With no conductor key and no OTLP endpoint, it talks only to this database.
  DBOS.setConfig({
    name: "bench",
    systemDatabaseUrl: url,
    systemDatabasePoolSize: POOL,
    enableOTLP: false,
    tracingEnabled: false,
    logLevel: "error"
  })
  const chain = DBOS.registerWorkflow(
    async (total: number) => {
      for (const k of steps) total = await DBOS.runStep(async () => total + k, { name: `s${k}` })
      return total
    },
    { name: "chain" }
  )
  await DBOS.launch()
  return {
    run: (id, total) => DBOS.withNextWorkflowID(id, () => chain(total)),
    stored: async (id) => {
      const { output, status } = (await DBOS.getWorkflowStatus(id))!
      assert.equal(status, "SUCCESS")
      return { total: output as number, records: (await DBOS.listWorkflowSteps(id))!.length }
    }
  }
}

/** New threads to be run, each for some turns, and a check that reads one in twenty-five of them back. */
export const workload = (chain: Chain, callers: number, threads: number, turns = 1) => {
  const prefix = crypto.randomUUID()
  return {
    steps: threads * turns * STEPS,
    run: () =>
      atOnce(callers, threads, async (index) => {
        for (let turn = 0; turn < turns; turn++) assert.equal(await chain.run(`${prefix}-${index}`, index), index + SUM)
      }),
    check: async () => {
      for (let index = 0; index < threads; index += 25) {
        const { records, total } = await chain.stored(`${prefix}-${index}`)
        assert.equal(total, index + SUM)
        assert.ok(records >= turns * STEPS, `Thread ${index} has ${records} stored records`)
      }
    }
  }
}
