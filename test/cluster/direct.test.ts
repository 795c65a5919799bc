// A turn is first sent without a stored message. Nothing may depend on whether one follows.
import { assert, describe, it } from "@effect/vitest"
import { Context, Deferred, Effect, Exit, Fiber, Layer, Schedule, Schema, Scope } from "effect"
import { START, State, StateGraph, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { ClusterError, Sharding } from "effect/cluster"
import { SqlClient } from "effect/sql"
import { freePort } from "../../scripts/postgres.ts"
import { clusterAt } from "../support/cluster.ts"
import { freshPostgres, hasPostgres } from "../support/stores.ts"

/** By thread: what its node does, how often it has run, and what becomes of its caller's messages. */
const [work, runs, network] = [new Map(), new Map(), new Map()]
const Jobs = Thread.define(
  "jobs",
  StateGraph.make(State.make({ id: Schema.String }))
    .addNode("work", ({ id }) => (runs.set(id, (runs.get(id) ?? 0) + 1), Effect.asVoid(work.get(id) ?? Effect.void)))
    .addEdge(START, "work")
    .compile()
)

const runner = (database) =>
  Layer.unwrap(
    Effect.map(Effect.promise(freePort), (port) =>
      Layer.fresh(Layer.provide(ClusterThreads.layer(Jobs, { drain: 1 }), clusterAt(database, port)))
    )
  )

const client = (database) =>
  Layer.updateService(ClusterThreads.layerClient(Jobs), Sharding.Sharding, (sharding) => ({
    ...sharding,
    makeClient: (entity) =>
      Effect.map(sharding.makeClient(entity), (of) => (id) => {
        const real = of(id)
        const through = (tag) => (payload, options) =>
          (network.get(id)?.[tag] ?? Effect.suspend)(() => real[tag](payload, options))
        return new Proxy({}, { get: (_, tag) => (tag === "Direct" || tag === "Turn" ? through(tag) : real[tag]) })
      })
  })).pipe(Layer.provideMerge(clusterAt(database)), Layer.fresh)

const eventually = (check) => Effect.repeat(check, { until: Boolean, schedule: Schedule.spaced(20) })
const started = (id) => eventually(Effect.sync(() => runs.has(id)))
const messages = (id) =>
  SqlClient.SqlClient.use((sql) =>
    Effect.map(sql`select id from cluster_messages where entity_id = ${id}`, ({ length }) => length)
  )
const isGone = (threads, id) =>
  Effect.map(Effect.flip(threads.state(id)), ({ _tag }) => assert.equal(_tag, "ThreadNotFoundError"))
const lost = Effect.die("The connection broke")

const pair = Layer.unwrap(
  Effect.sync(() => {
    const database = freshPostgres()
    const ready = Layer.effectDiscard(Jobs.use((threads) => threads.start("first", { id: "first" })))
    return ready.pipe(Layer.provideMerge(client(database)), Layer.provide(runner(database)))
  })
)

describe.skipIf(!hasPostgres)("a turn that is sent directly", () =>
  it.layer(pair, { excludeTestServices: true })((it) => {
    const test = (name, body) => it.effect(name, () => Jobs.use((threads) => Effect.gen(() => body(threads, name))))

    test("stores no message if it is short", function* (threads, id) {
      // A busy machine can make any one turn long.
      const stored = []
      for (const thread of [1, 2, 3].map((index) => id + index))
        stored.push(yield* Effect.andThen(threads.start(thread, { id: thread }), messages(thread)))
      assert.include(stored, 0)
    })

    test("gets a stored message if it lasts, and runs once", function* (threads, id) {
      const gate = yield* Deferred.make()
      work.set(id, Deferred.await(gate))
      const caller = yield* Effect.forkChild(threads.start(id, { id }))
      yield* eventually(messages(id))
      yield* Deferred.succeed(gate, null)
      assert.deepEqual([(yield* Fiber.join(caller))._tag, runs.get(id)], ["Done", 1])
    })

    test("is stored if the runner does not take it", function* (threads, id) {
      network.set(id, { Direct: () => lost })
      assert.deepEqual([(yield* threads.start(id, { id }))._tag, yield* messages(id)], ["Done", 1])
    })

    test("gives its outcome if its message cannot be stored for a while", function* (threads, id) {
      const gate = yield* Deferred.make()
      work.set(id, Deferred.await(gate))
      let tries = 0
      const down = Effect.fail(new ClusterError.PersistenceError({ cause: "The database is restarting" }))
      const afterOutage = (send) => (++tries < 3 ? down : Effect.andThen(Deferred.succeed(gate, null), send))
      network.set(id, { Turn: (send) => Effect.suspend(() => afterOutage(send)) })
      assert.deepEqual([(yield* threads.start(id, { id }))._tag, runs.get(id), tries], ["Done", 1, 3])
    })

    test("gives its own outcome if its reply is lost and the thread has been deleted since", function* (threads, id) {
      const deleted = yield* Deferred.make()
      const meanwhile = (send) => Effect.andThen(send(), threads.delete(id))
      network.set(id, {
        Direct: (send) => Effect.andThen(Effect.forkDetach(Deferred.into(meanwhile(send), deleted)), lost),
        Turn: (send) => Effect.andThen(Deferred.await(deleted), send)
      })
      assert.deepEqual([(yield* threads.start(id, { id }))._tag, runs.get(id)], ["Done", 1])
      yield* isGone(threads, id)
    })

    test("does nothing if it arrives after its caller has stopped waiting for it", function* (threads, id) {
      let late
      // The stored message is lost too, so this runner knows nothing of the call, as when another has answered it.
      network.set(id, { Direct: (send) => ((late = send), Effect.never), Turn: () => lost })
      yield* Effect.exit(threads.start(id, { id }))
      yield* Effect.sleep(5)
      yield* late()
      yield* isGone(threads, id)
    })
  })
)

it.live.skipIf(!hasPostgres)("a turn finishes with no caller, whether or not its message was stored", () =>
  Effect.gen(function* () {
    const database = freshPostgres()
    const [first, callers] = [yield* Scope.fork(yield* Effect.scope), yield* Scope.fork(yield* Effect.scope)]
    yield* Layer.buildWithScope(runner(database), first)
    const threads = Context.get(yield* Layer.buildWithScope(client(database), callers), Jobs)
    yield* threads.start("first", { id: "first" })

    // This caller dies before it can store anything, and then the runner goes.
    work.set("cut off", Effect.never)
    network.set("cut off", { Turn: () => lost })
    const caller = yield* Effect.forkChild(threads.start("cut off", { id: "cut off" }))
    yield* started("cut off")
    yield* Fiber.interrupt(caller)
    yield* Scope.close(first, Exit.void)

    // This one leaves while there is no runner.
    yield* Effect.timeoutOption(threads.start("unheard", { id: "unheard" }), 50)
    yield* Scope.close(callers, Exit.void)

    work.delete("cut off")
    const later = yield* Layer.build(Layer.provide(client(database), runner(database)))
    yield* started("unheard")
    for (const id of ["cut off", "unheard"]) assert.equal((yield* Context.get(later, Jobs).wait(id))._tag, "Done")
    const stored = yield* Effect.provideContext(Effect.forEach(["cut off", "unheard"], messages), later)
    assert.deepEqual([stored, runs.get("cut off"), runs.get("unheard")], [[0, 1], 2, 1])
  })
)

it.live.skipIf(!hasPostgres)("a turn that is delivered again does not bring back a deleted thread", () =>
  Effect.gen(function* () {
    const database = freshPostgres()
    const first = yield* Scope.fork(yield* Effect.scope)
    yield* Layer.buildWithScope(runner(database), first)
    const threads = Context.get(yield* Layer.build(client(database)), Jobs)
    const ids = ["deleted", "cancelled and deleted", "deleted with its user", "kept"]
    const options = (id) => ({ requestId: "one", metadata: { user: id } })
    for (const id of ids) {
      work.set(id, Effect.never)
      yield* threads.submit(id, { input: { id }, ...options(id) })
      yield* started(id)
    }
    yield* Scope.close(first, Exit.void)
    for (const id of ids) work.delete(id)

    yield* threads.delete(ids[0])
    yield* Effect.andThen(threads.cancel(ids[1]), threads.delete(ids[1]))
    yield* threads.deleteAll({ where: { user: ids[2] } })
    yield* threads.prune("kept", { keep: 1 })

    const later = yield* Layer.build(Layer.provide(client(database), runner(database)))
    const unanswered = SqlClient.SqlClient.use((sql) => sql`select id from cluster_messages where not processed`)
    yield* Effect.provideContext(eventually(Effect.map(unanswered, ({ length }) => length === 0)), later)
    for (const id of ids.slice(0, 3)) yield* isGone(threads, id)
    assert.deepEqual(
      ids.map((id) => runs.get(id)),
      [1, 1, 1, 2]
    )

    // Request ids go with their thread, so a new call may use this one again.
    yield* threads.submit(ids[0], { input: { id: ids[0] }, ...options(ids[0]) })
    assert.equal((yield* threads.wait(ids[0]))._tag, "Done")
  })
)
