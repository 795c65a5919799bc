import assert from "node:assert/strict"
import { ownDatabase, sharePostgres } from "../postgres.ts"
import { type Suite, timed } from "../suite.ts"

const among = (count: number) => async () => {
  const { Effect, Layer, ManagedRuntime, START, State, StateGraph, Thread } = await import("../ours.ts")
  const { SqlCheckpointer } = await import("../../dist/sql/index.js")
  const { pagesIn, planOf, seed } = await import("../../test/sql/seeded.ts")
  const graph = StateGraph.make(State.make({}))
    .addNode("reply", () => Effect.void)
    .addEdge(START, "reply")
    .compile()
  const Chats = Thread.define("chats", graph)
  const runtime = ManagedRuntime.make(
    Layer.provideMerge(Thread.layer(Chats), SqlCheckpointer.layerPostgres(ownDatabase()))
  )
  await runtime.runPromise(seed("chats", count))
  const threads = await runtime.runPromise(Chats)

  // Another user each time, so that the same few pages are not all that is read.
  let calls = 0
  const list = Effect.suspend(() =>
    threads.list({ where: { user: `u${(calls++ * 7919) % (count / 50)}` }, order: "updated", limit: 20 })
  )
  const plan = await runtime.runPromise(planOf(list))
  assert.doesNotMatch(plan, /Seq Scan on stategraph_(threads|metadata)/)
  const sample = timed({
    per: 1000,
    run: () => runtime.runPromise(list),
    check: (page) => assert.deepEqual([page.length, new Set(page.map(({ metadata }) => metadata?.user)).size], [20, 1])
  })
  return async () => ({ figure: (await sample()) as number, beside: { "Pages read": pagesIn(plan) } })
}

export default {
  title: "The latest 20 of one user's 50 threads on PostgreSQL",
  unit: "ms",
  share: sharePostgres,
  subjects: { "among 1,000,000": among(1_000_000), "among 10,000": among(10_000) },
  ratios: [{ of: "among 1,000,000", to: "among 10,000", atMost: 1.25 }]
} satisfies Suite
