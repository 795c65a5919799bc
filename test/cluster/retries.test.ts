import { assert, describe, it } from "@effect/vitest"
import { Context, Deferred, Effect, Fiber, Layer, Schema } from "effect"
import { Checkpointer, START, State, StateGraph, Task, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { freePort } from "../../scripts/postgres.ts"
import { clusterAt } from "../support/cluster.ts"
import { freshPostgres, hasPostgres } from "../support/stores.ts"
import { observed, outage } from "../threads/fixtures.ts"

const runs = new Map()
const Jobs = Thread.define(
  "jobs",
  StateGraph.make(State.make({ id: Schema.String, text: State.last(Schema.String, { initial: "" }) }))
    .addNode("work", ({ id }) => Effect.sync(() => (runs.set(id, (runs.get(id) ?? 0) + 1), { text: "RESULT" })))
    .addEdge(START, "work")
    .compile()
)

const refusal = new Checkpointer.StoreError({ reason: "unavailable", permanent: true, message: "never" })

/** A store that fails to write a node's result, as the thread's id says. */
const failing = Layer.effect(
  Checkpointer.Checkpointer,
  Checkpointer.Checkpointer.useSync((store) => ({
    ...store,
    write: (lease, write) => {
      const fails = lease.id !== "passing" || runs.get("passing") < 3
      return fails && write.entries?.some(({ data }) => data.includes("RESULT"))
        ? Effect.fail(lease.id === "permanent" ? refusal : outage)
        : store.write(lease, write)
    }
  }))
)

describe.skipIf(!hasPostgres)("a runner", () => {
  it.live("tries a turn again only for a failure that may pass, and not for ever", () =>
    Effect.gen(function* () {
      const runner = ClusterThreads.layer(Jobs, { maxTakeovers: 3 }).pipe(
        Layer.provide(failing),
        Layer.provide(clusterAt(freshPostgres(), yield* Effect.promise(freePort)))
      )
      const { count, logs } = yield* observed(
        Effect.gen(function* () {
          const threads = Context.get(yield* Layer.build(runner), Jobs)
          const start = (id) => threads.start(id, { id }, { requestId: "r" })
          assert.include(yield* Effect.flip(start("permanent")), { _tag: "StoreError", message: "never" })
          assert.equal((yield* start("passing"))._tag, "Done")
          assert.equal((yield* Effect.flip(start("lasting"))).tag, "TooManyTakeovers")
          assert.deepEqual(
            (yield* threads.list()).map(({ status }) => status),
            ["failed", "done", "failed"]
          )

          const other = { input: { id: "other" }, requestId: "r" }
          assert.equal((yield* Effect.flip(threads.submit("passing", other))).field, "request id")
        })
      )
      assert.deepEqual(Object.fromEntries(runs), { permanent: 1, passing: 3, lasting: 4 })
      assert.equal(count("stategraph_turn_retries_total"), 6)
      assert.include(logs, "The turn will be tried again in 500 ms. down")
    })
  )

  it.live("returns from an edit that is tried again, though the work that it kept has woken and runs on", () =>
    Effect.gen(function* () {
      const [edited, woken] = [yield* Deferred.make(), yield* Deferred.make()]
      const Go = Task.signal("go", Schema.Boolean)
      const Waiters = Thread.define(
        "waiters",
        StateGraph.make(State.make({ note: Schema.String }))
          .addNode("wait", () => Effect.all([Task.receive(Go), Deferred.succeed(woken, 0), Effect.never]))
          .addEdge(START, "wait")
          .compile()
      )
      const losingTheAnswer = Layer.effect(
        Checkpointer.Checkpointer,
        Checkpointer.Checkpointer.useSync((store) => ({
          ...store,
          write: (lease, write) =>
            write.entries?.some(({ data }) => data.includes("EDITED"))
              ? Effect.all([store.write(lease, write), Deferred.succeed(edited, 0), Deferred.await(woken), outage])
              : store.write(lease, write)
        }))
      )
      const runner = ClusterThreads.layer(Waiters, { drain: 1 }).pipe(
        Layer.provide(losingTheAnswer),
        Layer.provide(clusterAt(freshPostgres(), yield* Effect.promise(freePort)))
      )
      const threads = Context.get(yield* Layer.build(runner), Waiters)
      yield* threads.start("t", { note: "" })
      const editing = yield* Effect.forkChild(threads.update("t", "wait", { note: "EDITED" }, { keepPending: true }))
      yield* Effect.andThen(Deferred.await(edited), threads.signal("t", Go, true))
      assert.deepInclude(yield* Fiber.join(editing), { status: "running", state: { note: "EDITED" } })
    })
  )
})
