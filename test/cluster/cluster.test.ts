import { assert, describe, it } from "@effect/vitest"
import { Cause, Context, Deferred, Effect, Exit, Fiber, Layer, Option, Schedule, Schema, Scope, Stream } from "effect"
import { Budget, Checkpoint, END, START, State, StateGraph, Task, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { Sharding } from "effect/cluster"
import { SqlClient } from "effect/sql"
import { freePort } from "../../scripts/postgres.ts"
import { clusterAt } from "../support/cluster.ts"
import { freshPostgres, hasPostgres } from "../support/stores.ts"
import { chain } from "../threads/fixtures.ts"

class Declined extends Schema.TaggedError<Declined>()("Declined", { at: Schema.Date }) {}
class Undeclared extends Schema.TaggedError<Undeclared>()("Undeclared", { message: Schema.String }) {}

/** What the node does on each lap of a thread, by the thread's `job`. */
const jobs = new Map()
const inner = StateGraph.make(State.make({ when: Schema.optionalKey(Schema.Date) }))
  .addNode("stamp", () => Effect.succeed({ when: new Date(7) }))
  .addEdge(START, "stamp")
  .compile()
const graph = StateGraph.make(
  State.make({
    job: Schema.String,
    laps: State.last(Schema.Int, { initial: 1 }),
    log: State.append(Schema.Json),
    when: Schema.optionalKey(Schema.Date)
  })
)
  .addNode("work", ({ job, log }) => Effect.map(jobs.get(job)(log.length), (entry) => ({ log: [entry ?? log.length] })))
  .addSubgraph("inner", inner)
  .addEdge(START, "work")
  .addConditionalEdges("work", ({ job, laps, log }) => (log.length < laps ? "work" : job === "nested" ? "inner" : END))
  .compile()
const Jobs = Thread.define("jobs", graph, { errors: Declined })

const job = (name, work, laps = 1) => (jobs.set(name, work), { job: name, laps })
const eventually = (check) => Effect.repeat(check, { until: Boolean, schedule: Schedule.spaced(50) })
const commits = (events) => events.filter(({ _tag }) => _tag === "Committed").map(({ step }) => step)
const upTo = (last) => Array.from({ length: last + 1 }, (_, step) => step)

const runner = (database, options?) =>
  Layer.unwrap(
    Effect.map(Effect.promise(freePort), (port) =>
      Layer.provideMerge(ClusterThreads.layer(Jobs, options), clusterAt(database, port))
    )
  )
const client = (database) => Layer.provideMerge(ClusterThreads.layerClient(Jobs), clusterAt(database))

class Runner extends Context.Service<Runner, any>()("Runner") {}

const pair = Layer.unwrap(
  Effect.sync(() => {
    const database = freshPostgres()
    const first = Layer.effect(Runner, Layer.build(runner(database, { retention: "300 millis" })))
    return Layer.provideMerge(Layer.fresh(client(database)), first)
  })
)

describe.skipIf(!hasPostgres)("a client and a runner", () =>
  it.layer(pair, { excludeTestServices: true })((it) => {
    const test = (name, body) => it.effect(name, () => Jobs.use((threads) => Effect.gen(() => body(threads, name))))

    test("streams a called graph's events with their path, and brings its question to the caller", function* (threads, id) {
      const asking = chain({
        stamp: () => Effect.asVoid(Task.call("deep", inner, {})),
        ask: () => Effect.asVoid(Task.ask("?", Schema.Int))
      })
      const events = yield* Stream.runCollect(
        threads.stream(id, { input: job(id, () => Effect.as(Task.call("k", asking, {}), "called")) })
      )
      const { path, update } = events.find(({ _tag }) => _tag === "SubgraphUpdate")
      assert.deepEqual([path, update], [["work", "k", "stamp", "deep"], { when: new Date(7) }])
      const [question] = events.at(-1).questions
      assert.deepEqual(
        [question.path, (yield* threads.answer(id, { [question.id]: 1 })).output.log],
        [["work", "k"], ["called"]]
      )
    })

    test("pause, refuse a bad answer, and finish", function* (threads, id) {
      const ask = () => Effect.map(Task.ask("When?", Schema.Date), (date) => date.getTime())
      const paused = yield* threads.start(id, { ...job(id, ask), when: new Date(5) })
      assert.deepEqual([paused._tag, paused.state.when], ["Paused", new Date(5)])
      const [question] = paused.questions
      for (const bad of [true, new Map()]) {
        assert.equal((yield* Effect.flip(threads.answer(id, { [question.id]: bad })))._tag, "InvalidAnswerError")
        assert.equal(
          (yield* Effect.flip(threads.submit(id, { answers: { [question.id]: bad } })))._tag,
          "InvalidAnswerError"
        )
      }
      assert.equal((yield* Effect.flip(threads.start(id, { job: id }))).reason, "pending-work")
      assert.deepEqual((yield* threads.answer(id, { [question.id]: new Date(9) })).output.log, [9])
    })

    test("give declared errors as themselves, with their checkpoint", function* (threads, id) {
      const cause = yield* Effect.flip(
        Effect.sandbox(
          threads.start(
            id,
            job(id, () => new Declined({ at: new Date(1) }))
          )
        )
      )
      assert.instanceOf(Cause.squash(cause), Declined)
      assert.deepEqual(Cause.squash(cause).at, new Date(1))
      assert.deepEqual(Option.getOrThrow(Checkpoint.fromCause(cause, graph)).next, ["work"])
    })

    test("name an undeclared error, and run a defect once", function* (threads, id) {
      const error = yield* Effect.flip(
        threads.start(
          id,
          job(id, () => new Undeclared({ message: "no" }))
        )
      )
      assert.deepEqual([error._tag, error.tag, error.message], ["RunFailedError", "Undeclared", "no"])
      let runs = 0
      job(id, () => Effect.die(new Error(`bug ${++runs}`)))
      const exit = yield* Effect.exit(threads.continue(id))
      assert.deepEqual([Exit.hasDies(exit), Cause.squash(exit.cause).message, runs], [true, "Error: bug 1", 1])
    })

    test("keep limits and budgets", function* (threads, id) {
      const paid = job(id, () => Effect.as(Budget.spend({ calls: 1 }, Effect.void), null), 9)
      const limit = yield* Effect.flip(threads.start(id, paid, { recursionLimit: 2, budget: { calls: 3 } }))
      assert.deepEqual([limit._tag, limit.state.log], ["GraphRecursionError", [0, 1]])
      const spent = yield* Effect.flip(threads.continue(id, { budget: { calls: 3 } }))
      assert.deepEqual([spent._tag, spent.spent], ["BudgetExceededError", 3])
      assert.equal((yield* threads.continue(id, { maxSupersteps: 1, budget: { calls: 9 } }))._tag, "Suspended")
    })

    test("refuse bad requests", function* (threads, id) {
      const refusals = [
        threads.start(id, { job: 1 }),
        threads.start(id, { job: id, extra: 1 }),
        threads.start(id, { job: id }, { requestId: "" }),
        threads.start(id, { job: id }, { recursionLimit: 0 }),
        threads.submit(id),
        threads.wait(id),
        threads.update(id, "work", { laps: "many" })
      ]
      assert.deepEqual(
        (yield* Effect.forEach(refusals, Effect.flip)).map(({ _tag }) => _tag.replace(/Error$/, "")),
        [
          "InvalidInput",
          "InvalidInput",
          "InvalidInput",
          "InvalidLimit",
          "ThreadNotFound",
          "ThreadNotFound",
          "InvalidUpdate"
        ]
      )
    })

    test("update, fork, prune and delete", function* (threads, id) {
      yield* threads.start(
        id,
        job(id, () => Effect.void, 2)
      )
      assert.deepEqual((yield* threads.update(id, "work", { laps: 4, log: ["mine"] })).next, ["work"])
      assert.deepEqual((yield* threads.continue(id)).output.log, [0, 1, "mine", 3])
      yield* threads.fork(id, (yield* threads.history(id)).at(-1).checkpointId)
      assert.deepEqual((yield* threads.continue(id)).output.log, [0, 1])
      yield* threads.prune(id, { keep: 1 })
      assert.lengthOf(yield* threads.history(id), 1)
      yield* threads.delete(id)
      assert.equal((yield* Effect.flip(threads.state(id)))._tag, "ThreadNotFoundError")
    })

    test("stream the events that a local turn has", function* (threads, id) {
      const input = job("nested", (lap) => Task.emit({ lap }), 2)
      const local = yield* Layer.build(Thread.layer(Jobs))
      const comparable = (stream) =>
        Effect.map(Stream.runCollect(stream), (events) =>
          events.map(
            ({ at: _at, checkpoint: _all, checkpointId: _id, parentId: _parent, took: _took, ...event }) => event
          )
        )
      const remote = yield* comparable(threads.stream(id, { input }))
      assert.includeMembers(
        remote.map(({ _tag }) => _tag),
        ["Emitted", "SubgraphUpdate", "SubgraphState", "Committed", "Done"]
      )
      assert.deepEqual(remote, yield* comparable(Context.get(local, Jobs).stream(`${id} here`, { input })))
    })

    test("go on when the caller leaves, refuse a second caller, and join a repeat", function* (threads, id) {
      const [started, gate] = [yield* Deferred.make(), yield* Deferred.make()]
      const input = job(id, () => Effect.andThen(Deferred.succeed(started, null), Deferred.await(gate)))
      const caller = yield* Effect.forkChild(threads.start(id, input, { requestId: "r" }))
      yield* Deferred.await(started)
      yield* Fiber.interrupt(caller)
      assert.equal((yield* Effect.flip(threads.start(id, input))).reason, "busy")
      yield* threads.submit(id, { input, requestId: "r" })
      const repeat = yield* Effect.forkChild(threads.start(id, input, { requestId: "r" }))
      yield* Deferred.succeed(gate, "once")
      assert.deepEqual((yield* Fiber.join(repeat)).output.log, ["once"])
      assert.deepEqual((yield* threads.wait(id)).output.log, ["once"])
    })

    test("attach to a submitted turn, with live events", function* (threads, id) {
      const gate = yield* Deferred.make()
      const chatter = Effect.raceFirst(Deferred.await(gate), Effect.repeat(Task.emit("live"), Schedule.spaced(10)))
      const after = yield* threads.submit(id, { input: job(id, (lap) => (lap === 3 ? chatter : Effect.void), 6) })
      const events = yield* threads.attach(id, { after }).pipe(
        Stream.tap(({ value }) => (value === "live" ? Deferred.succeed(gate, null) : Effect.void)),
        Stream.runCollect
      )
      assert.deepEqual([commits(events), events.at(-1)._tag], [upTo(6), "Done"])
    })

    test("give a slow reader every commit once", function* (threads, id) {
      const input = job(id, () => Effect.forEach(upTo(99), Task.emit, { discard: true }), 60)
      const ended = eventually(Effect.map(threads.state(id), ({ status }) => status === "done"))
      const events = yield* threads.stream(id, { input }).pipe(
        Stream.tap(({ _tag, step }) => (_tag === "Committed" && step === 0 ? ended : Effect.void)),
        Stream.runCollect
      )
      assert.deepEqual(commits(events), upTo(60))
    })

    test("cancel, by call and by signal", function* (threads, id) {
      yield* threads.submit(id, { input: job(id, () => Effect.never) })
      assert.equal((yield* threads.cancel(id)).status, "stopped")
      assert.equal((yield* Effect.flip(threads.wait(id)))._tag, "RunAbortedError")

      const abort = new AbortController()
      job(id, () =>
        Effect.andThen(
          Effect.sync(() => abort.abort("mine")),
          Effect.never
        )
      )
      assert.equal((yield* Effect.flip(threads.continue(id, { signal: abort.signal }))).reason, "mine")
      job(id, () => Effect.die("An aborted turn ran a node"))
      assert.equal((yield* Effect.flip(threads.continue(id, { signal: abort.signal }))).reason, "mine")
    })

    test("recover a turn that a local Layer left", function* (threads, id) {
      const input = job(id, () => Effect.never)
      yield* Effect.provide(
        Jobs.use((local) => local.submit(id, { input })),
        Thread.layer(Jobs)
      )
      job(id, () => Effect.succeed("recovered"))
      assert.deepEqual(yield* threads.recover(), [id])
      assert.deepEqual((yield* threads.state(id)).state.log, ["recovered"])
    })

    test("keep no entity for a paused thread, and no finished message", function* (threads, id) {
      yield* threads.submit(id, { input: job(id, () => Task.ask("?", Schema.Json)) })
      yield* threads.wait(id)
      const entities = Context.get(yield* Runner, Sharding.Sharding).activeEntityCount
      // One of them is the singleton that prunes.
      assert.isAbove(yield* entities, 1)
      yield* eventually(Effect.map(entities, (count) => count <= 1))
      const sql = yield* SqlClient.SqlClient
      const rows = sql`select id from cluster_messages union all select id from cluster_replies`
      yield* eventually(Effect.map(rows, ({ length }) => length === 0))
      assert.equal((yield* threads.state(id)).status, "paused")
    })
  })
)

it.live.skipIf(!hasPostgres)("a runner that shuts down hands its turn over between two supersteps", () =>
  Effect.gen(function* () {
    const database = freshPostgres()
    const first = yield* Scope.fork(yield* Effect.scope)
    yield* Layer.buildWithScope(runner(database), first)
    const threads = Context.get(yield* Layer.build(client(database)), Jobs)
    const effects = []
    const halfway = yield* Deferred.make()
    const charge = (lap) =>
      Task.once("charge", Schema.Int, () =>
        Effect.sync(() => effects.push(lap)).pipe(
          Effect.andThen(lap === 2 ? Deferred.succeed(halfway, null) : Effect.void),
          Effect.andThen(Effect.sleep(200)),
          Effect.as(lap)
        )
      )
    const reader = yield* Effect.forkChild(Stream.runCollect(threads.stream("t", { input: job("move", charge, 12) })))
    yield* Deferred.await(halfway)
    yield* Scope.close(first, Exit.void)
    assert.isBelow(effects.length, 12)
    yield* Layer.build(runner(database))
    const events = yield* Fiber.join(reader)
    assert.deepEqual([events.at(-1)._tag, commits(events), effects], ["Done", upTo(12), upTo(11)])
  })
)
