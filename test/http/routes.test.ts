import { assert, describe, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Layer, Schedule, Schema, Stream } from "effect"
import { Budget, Checkpointer, END, START, State, StateGraph, Task, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { HttpServerRequest } from "effect/http"
import { HttpApiError } from "effect/http-api"
import { freePort } from "../../scripts/postgres.ts"
import { clusterAt } from "../support/cluster.ts"
import { freshPostgres, hasPostgres } from "../support/stores.ts"
import { serve } from "./server.ts"

class Declined extends Schema.TaggedError()("Declined", { at: Schema.Date }, { httpApiStatus: 402 }) {}
class Gone extends Schema.TaggedError()("Gone", {}, { httpApiStatus: 410 }) {}
class Private extends Schema.TaggedError()("Private", { message: Schema.String }) {}

/** What the node does on each lap of a thread, by the thread's `job`. */
const jobs = new Map()
const input = Schema.Struct({
  job: Schema.String,
  laps: Schema.optionalKey(Schema.Int),
  note: Schema.optionalKey(Schema.Json)
})
const graph = StateGraph.make(
  State.make({
    ...input.fields,
    log: State.append(Schema.Json),
    owner: State.last(Schema.Struct({ since: Schema.Date, pin: Schema.String }), {
      initial: { since: new Date(5), pin: "SECRET" }
    }),
    secret: State.last(Schema.String, { initial: "SECRET" })
  }),
  { input, output: Schema.Struct({ log: Schema.Array(Schema.Json), owner: Schema.Struct({ since: Schema.Date }) }) }
)
  .addNode("work", ({ job, log }) =>
    Effect.map(jobs.get(job)(log.length), (entry) => ({ log: [entry ?? log.length], secret: "SECRET" }))
  )
  .addEdge(START, "work")
  .addConditionalEdges("work", ({ laps = 1, log }) => (log.length < laps ? "work" : END))
  .compile()
const Jobs = Thread.define("jobs", graph, { errors: Schema.Union([Declined, Gone, Private]) })
const make = { errors: Schema.Union([Declined, Gone]), emitted: Schema.Struct({ at: Schema.Date }) }

const job = (work, laps = 1) => {
  const name = crypto.randomUUID()
  jobs.set(name, work)
  return { job: name, laps }
}
const ask = () => Task.ask("How many?", Schema.Int)
const idle = () => Effect.void
const params = { id: "a/b ?" }
const collect = (opening) => Effect.flatMap(opening, Stream.runCollect)
const commits = (events) => events.filter(({ data }) => data._tag === "Committed").map(({ data }) => data.step)
const upTo = (last) => Array.from({ length: last + 1 }, (_, step) => step)

const onCluster = Layer.unwrap(
  Effect.map(Effect.promise(freePort), (port) =>
    Layer.provide(ClusterThreads.layer(Jobs), clusterAt(freshPostgres(), port))
  )
)

const locally = Layer.provide(Thread.layer(Jobs), Checkpointer.layerMemory)
const shared = { excludeTestServices: true, timeout: "60 seconds" }

/** A cluster is slow to start, so the tests share one, and each leaves it without threads. */
const serveShared = Effect.fnUntraced(function* (layer) {
  const threads = yield* Jobs
  yield* Effect.addFinalizer(() =>
    Effect.orDie(
      Effect.flatMap(
        threads.list(),
        Effect.forEach(({ id }) => threads.delete(id))
      )
    )
  )
  return yield* serve(Jobs, { make, backend: Layer.succeed(Jobs, threads), layer })
})

for (const [name, backend] of Object.entries({ local: locally, cluster: onCluster }))
  describe.skipIf(name === "cluster" && !hasPostgres)(`on ${name} threads`, () =>
    it.layer(
      backend,
      shared
    )((it) => {
      const test = (title, body, layer?) =>
        it.effect(title, () => Effect.flatMap(serveShared(layer), (server) => Effect.gen(() => body(server))))

      test("the typed client starts, answers, reads, forks and lists", function* ({ client }) {
        const paused = yield* client.start({ params, payload: { input: job(ask) } })
        assert.deepEqual([paused._tag, paused.state], ["Paused", { log: [], owner: { since: new Date(5) } }])
        const [{ id }] = paused.questions
        assert.equal(
          (yield* Effect.flip(client.answer({ params, payload: { answers: { [id]: "x" } } })))._tag,
          "InvalidAnswerError"
        )
        const answer = client.answer({ params, payload: { answers: { [id]: 7 }, requestId: "r" } })
        assert.deepEqual((yield* answer).output.log, [7])
        assert.deepEqual((yield* answer).output.log, [7])
        const late = yield* Effect.flip(
          client.answer({ params, payload: { answers: { [id]: 8 }, requestId: "other" } })
        )
        assert.deepEqual([late._tag, late.id], ["InvalidAnswerError", id])

        const history = yield* client.history({ params, query: {} })
        assert.deepEqual(
          history.map(({ state }) => state.log),
          [[7], []]
        )
        assert.deepEqual((yield* client.fork({ params, payload: { checkpointId: history[1].checkpointId } })).next, [
          "work"
        ])
        assert.equal((yield* client.continue({ params, payload: {} }))._tag, "Paused")
        assert.deepEqual(
          (yield* client.list({ query: { status: "paused" } })).map((one) => one.id),
          [params.id]
        )
      })

      test("a stream has the exposed events, and nothing private shows anywhere", function* ({ client, send }) {
        const chatty = job(() => Effect.andThen(Task.emit("SECRET"), Task.emit({ at: new Date(3), more: "SECRET" })))
        const events = yield* collect(client.stream({ params, payload: { input: chatty } }))
        assert.deepEqual(
          events.map(({ data }) => data._tag),
          ["Committed", "NodeStart", "Emitted", "NodeEnd", "Committed", "Done"]
        )
        assert.deepEqual(events[2].data.value, { at: new Date(3) })
        const streamed = yield* send("/threads/t/stream", { input: chatty })
        const reads = yield* Effect.forEach(["", "/history", "/attach?after=0"], (path) => send(`/threads/t${path}`))
        for (const { status, text } of [streamed, ...reads])
          assert.deepEqual([status, text.includes("since"), text.includes("SECRET")], [200, true, false])
      })

      test("a reader who leaves does not stop the turn, and resumes from Last-Event-ID", function* ({ client }) {
        const gate = yield* Deferred.make()
        const slow = job((lap) => (lap === 2 ? Deferred.await(gate) : Effect.void), 5)
        const opened = yield* client.stream({ params, payload: { input: slow } })
        const first = yield* Stream.runCollect(
          Stream.takeUntil(opened, ({ data }) => data._tag === "Committed" && data.step === 1)
        )
        const headers = { "last-event-id": Number(first.at(-1).id) }
        const reader = yield* Effect.forkChild(collect(client.attach({ params, query: { after: 0 }, headers })))
        yield* Deferred.succeed(gate, null)
        const rest = yield* Fiber.join(reader)
        assert.deepEqual([commits([...first, ...rest]), rest.at(-1).data._tag], [upTo(5), "Done"])
      })

      test("a submitted turn is refused twice, and cancelled", function* ({ client, send }) {
        const endless = job(() => Effect.never)
        const { after } = yield* client.submit({ params: { id: "t" }, payload: { input: endless } })
        for (const route of ["start", "stream", "submit"]) {
          const { json, status } = yield* send(`/threads/t/${route}`, { input: endless })
          assert.deepEqual([status, json.reason], [409, "busy"])
        }
        const { status, stoppedBy } = yield* client.cancel({ params: { id: "t" }, payload: {} })
        assert.deepEqual([status, stoppedBy.reason], ["stopped", "RunAbortedError"])
        const ended = yield* Effect.flip(collect(client.attach({ params: { id: "t" }, query: { after }, headers: {} })))
        assert.equal(ended.reason, "RunAbortedError")
      })

      test("errors get their status, and others leak nothing", function* ({ client, send }) {
        const declined = yield* Effect.flip(
          client.start({ params, payload: { input: job(() => new Declined({ at: new Date(1) })) } })
        )
        assert.deepEqual([declined instanceof Declined, declined.at], [true, new Date(1)])
        assert.equal((yield* send("/threads/gone/start", { input: job(() => new Gone()) })).status, 410)
        for (const path of ["", "/history", "/attach"]) assert.equal((yield* send(`/threads/none${path}`)).status, 404)

        const faults = [
          () => new Private({ message: "SECRET" }),
          () => Effect.die(new Error("SECRET")),
          () => Effect.die(new Gone()),
          () => new Thread.ThreadNotFoundError({ thread: "SECRET" }),
          () => Effect.succeed(Symbol("SECRET"))
        ]
        for (const [id, fault] of faults.entries()) {
          const waited = yield* send(`/threads/${id}/start`, { input: job(fault) })
          assert.deepEqual([waited.status, waited.json], [500, { _tag: "InternalServerError" }])
          for (const { text } of [yield* send(`/threads/${id}/stream`, {}), yield* send(`/threads/${id}/attach`)]) {
            assert.include(text, "InternalServerError")
            assert.notMatch(text, /SECRET|Private|\.ts/)
          }
          const { json, text } = yield* send(`/threads/${id}`)
          assert.deepEqual([json.status, /SECRET|Private/.test(text)], ["failed", false])
        }
      })

      test(
        "no request gets past the server's limits or budget",
        function* ({ client, send }) {
          const paid = job(() => Budget.spend({ calls: 1 }, Effect.void), 99)
          for (const extra of [
            { recursionLimit: 99 },
            { budget: { calls: 99 } },
            { input: { ...paid, secret: "mine" } }
          ]) {
            const { json, status } = yield* send("/threads/t/start", { input: paid, ...extra })
            assert.deepEqual([status, json._tag], [400, "InvalidInputError"])
            assert.match(json.message, /recursionLimit|budget|secret/)
          }
          const limit = yield* send("/threads/t/start", { input: paid })
          assert.deepEqual([limit.status, limit.json.reason], [422, "GraphRecursionError"])
          assert.equal((yield* send("/threads/t/continue", {})).json.reason, "BudgetExceededError")
          assert.equal((yield* send("/threads/t")).json.stoppedBy.message, "The budget is spent")
          assert.notMatch(Object.keys((yield* send("/threads/t")).json).join(), /spent/)
          const [first] = (yield* client.history({ params: { id: "t" }, query: {} })).slice(-1)
          yield* send("/threads/t/fork", { checkpointId: first.checkpointId })
          assert.equal((yield* send("/threads/t/continue", {})).json.reason, "BudgetExceededError")
          assert.deepEqual((yield* send("/threads/t")).json.state.log, [])
        },
        { recursionLimit: 2, budget: { calls: 3 } }
      )
    })
  )

it.live("a reader who stalls does not hold the turn up, and still gets every step", () =>
  Effect.gen(function* () {
    const { threads, url } = yield* serve(Jobs, { make: { emitted: Schema.String } })
    const flood = job(() => Effect.forEach(upTo(999), () => Task.emit("x".repeat(4000)), { discard: true }), 8)
    const request = {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ input: flood })
    }
    const response = yield* Effect.promise(() => fetch(`${url}/threads/t/stream`, request))
    yield* Effect.repeat(threads.state("t"), {
      until: ({ status }) => status === "done",
      schedule: Schedule.spaced(20)
    })
    const lines = (yield* Effect.promise(() => response.text())).split("\n").filter((line) => line.startsWith("data: "))
    const events = lines.map((line) => ({ data: JSON.parse(line.slice(6)) }))
    assert.deepEqual([commits(events), events.at(-1).data._tag], [upTo(8), "Done"])
    // Otherwise the reader never fell behind.
    assert.isBelow(events.length, 8000)
  })
)

it.live("bad bodies are refused by name, before any work", () =>
  Effect.gen(function* () {
    const { client, send } = yield* serve(Jobs, { layer: { maxBodyBytes: 50_000 } })
    const withNote = (note) => `{"input":{"job":"${job(idle).job}","note":${note}}}`
    const big = withNote(`"${"x".repeat(50_000)}"`)
    const refusals = [
      [413, /50000/, big],
      [413, /50000/, new Blob([big]).stream()],
      [400, /64 levels/, withNote("[".repeat(20_000) + "]".repeat(20_000))],
      [400, /valid JSON/, "{"],
      [400, /job/, { input: { job: 1 } }],
      [400, /request id/, { input: job(idle), requestId: "" }],
      [400, /application\/json/, new Blob([withNote(1)]), {}],
      [415, /text\/plain/, withNote(1), {}]
    ]
    for (const [expected, cause, body, headers] of refusals) {
      const { status, text } = yield* send("/threads/t/start", body, headers)
      assert.equal(status, expected)
      assert.match(text, cause)
    }
    assert.match((yield* send("/threads/t/stream", { input: job(idle), answers: {} })).text, /not both/)
    assert.match((yield* send("/threads?limit=many")).text, /limit/)
    assert.match((yield* send("/threads?limit=1001")).text, /at most 1000/)
    assert.deepEqual(yield* client.list({ query: {} }), [])
    assert.equal(
      (yield* send("/threads/t/start", `\uFEFF${withNote(JSON.stringify('"['.repeat(200)))}\r\n`)).status,
      200
    )
  })
)

it.live("every route asks the authorization first", () =>
  Effect.gen(function* () {
    const asked = []
    const allows = ({ operation, questions, thread }) =>
      Effect.flatMap(HttpServerRequest.HttpServerRequest, ({ headers }) => {
        asked.push([operation, ...questions.map(({ question }) => question)].join(" "))
        if (headers.user === undefined) return new HttpApiError.Unauthorized()
        return Effect.succeed(operation !== "abandon" && (thread?.endsWith(headers.user) ?? headers.user === "ann"))
      })
    const { send, threads } = yield* serve(Jobs, { allows })
    const as = (user) => ({ user, "content-type": "application/json" })
    const [{ id }] = (yield* threads.start("1ann", job(ask))).questions
    const before = yield* threads.state("1ann")
    const answers = { [id]: 1 }
    const routes: Array<[string, string, unknown?]> = [
      ["state", ""],
      ["history", "/history"],
      ["attach", "/attach"],
      ["start", "/start", { input: job(idle) }],
      ["start", "/stream", { input: job(idle) }],
      ["answer How many?", "/answer", { answers }],
      ["answer How many?", "/submit", { answers }],
      ["continue", "/continue", {}],
      ["continue", "/submit", {}],
      ["cancel", "/cancel", {}],
      ["fork", "/fork", { checkpointId: 1 }]
    ]
    for (const [operation, path, body] of routes) {
      asked.length = 0
      assert.equal((yield* send(`/threads/1ann${path}`, body, as("bob"))).status, 403)
      assert.deepEqual(asked, [operation])
      assert.equal((yield* send(`/threads/missing${path}`, body, as("bob"))).status, 403)
      assert.equal((yield* send(`/threads/1ann${path}`, body)).status, 401)
    }
    assert.equal((yield* send("/ag-ui", { threadId: "1ann", runId: "r", messages: [] }, as("bob"))).status, 403)
    assert.equal((yield* send("/threads/1ann/start", { input: job(idle), abandon: true }, as("ann"))).status, 403)
    assert.deepEqual(yield* threads.state("1ann"), before)

    const done = job(idle)
    for (const other of [...upTo(510).map((n) => `2-${n}bob`), "3ann", "4ann"]) yield* threads.start(other, done)
    const ids = (query) =>
      Effect.map(send(`/threads?${query}`, undefined, as("ann")), ({ json }) => json.map((one) => one.id))
    assert.deepEqual([yield* ids("limit=2"), yield* ids("after=3ann")], [["1ann", "3ann"], ["4ann"]])
    assert.equal((yield* send("/threads", undefined, as("bob"))).status, 403)
  })
)

it.live("a store that is down is a 503 without its address", () =>
  Effect.gen(function* () {
    const down = new Checkpointer.StoreError({ reason: "unavailable", message: "postgres://SECRET" })
    const backend = Thread.layer(Jobs).pipe(
      Layer.updateService(Checkpointer.Checkpointer, (store) => ({ ...store, head: () => Effect.fail(down) })),
      Layer.provide(Checkpointer.layerMemory)
    )
    const { json, status } = yield* (yield* serve(Jobs, { backend })).send("/threads/t")
    assert.deepEqual([status, json], [503, { _tag: "ServiceUnavailable" }])
  })
)

it.live("OpenAPI has every route, with the public fields alone", () =>
  Effect.gen(function* () {
    const { json, text } = yield* (yield* serve(Jobs, { make })).send("/openapi.json")
    assert.lengthOf(Object.keys(json.paths), 12)
    const start = json.paths["/threads/{id}/start"].post
    assert.hasAllKeys(start.requestBody.content["application/json"].schema.properties.input.properties, [
      "job",
      "laps",
      "note"
    ])
    assert.includeMembers(Object.keys(start.responses), ["200", "400", "402", "403", "409", "410", "413", "422"])
    assert.notMatch(text, /"(secret|pin)"/)
  })
)

it.live("`input` narrows what a client may write, down to nothing", () =>
  Effect.gen(function* () {
    for (const fields of [{ job: Schema.String }, {}]) {
      const { send } = yield* serve(Jobs, { make: { input: Schema.Struct(fields) } })
      assert.equal((yield* send("/threads/t/start", { input: job(idle) })).status, 400)
    }
  })
)

it.live("a bad limit fails the Layer", () =>
  Effect.map(Effect.flip(serve(Jobs, { layer: { maxBodyDepth: 0 } })), ({ option }) =>
    assert.equal(option, "maxBodyDepth")
  )
)

it.live("applies the rest of its answers when a request is repeated after a 503", () =>
  Effect.gen(function* () {
    let failures = 1
    const outage = new Checkpointer.StoreError({ reason: "unavailable", message: "down" })
    const backend = Layer.updateService(Thread.layer(Jobs), Checkpointer.Checkpointer, (store) => ({
      ...store,
      write: (lease, write) =>
        JSON.stringify(write).includes('\\"value\\":222') && failures-- > 0
          ? Effect.fail(outage)
          : store.write(lease, write)
    })).pipe(Layer.provide(Checkpointer.layerMemory))
    const { send } = yield* serve(Jobs, { backend })
    const both = () => Task.all({ a: ask(), b: ask() }, { concurrency: 1 })
    const [a, b] = (yield* send("/threads/t/start", { input: job(both) })).json.questions
    const answer = send("/threads/t/answer", { answers: { [a.id]: 111, [b.id]: 222 }, requestId: "r" })
    assert.equal((yield* answer).status, 503)
    assert.deepEqual((yield* answer).json.output.log, [{ a: 111, b: 222 }])
  })
)
