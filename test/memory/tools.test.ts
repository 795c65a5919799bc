import { assert, describe, it } from "@effect/vitest"
import { Context, Deferred, Effect, Layer, Schema } from "effect"
import { Agent, Checkpointer, Memory, MemoryTools, Send, START, State, StateGraph, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { SqlCheckpointer, SqlMemory } from "effect-stategraph/sql"
import { TestGraph, TestModel } from "effect-stategraph/testing"
import { Tool } from "effect/ai"
import { TestRunner } from "effect/cluster"
import { TestClock } from "effect/testing"
import { approve, byRole, delegate, member, sub } from "../agent/firm.ts"
import { calls, results } from "../agent/fixtures.ts"
import { freshFile, freshPostgres, hasPostgres } from "../support/stores.ts"
import { answering, mortal, open, outage } from "../threads/fixtures.ts"

class User extends Context.Service()("User") {}

const Facts = Memory.define("facts", Schema.String)
const toolkit = MemoryTools.make(Facts, { namespace: User })
const agent = Agent.make({ toolkit })
const context = Schema.Struct({ user: Schema.String })
const provide = ({ context }) => Layer.succeed(User, context.user)
const as = (user) => ({ context: { user } })

const remember = (fact, more?) => ({ name: "remember", params: { fact, ...more } })
const recall = (query, more?) => ({ name: "recall", params: { query, ...more } })
const forget = (id, more?) => ({ name: "forget", params: { id, ...more } })

/** The user's message lists the calls that the stand-in makes. */
const asking = (...toolCalls) => ({ messages: JSON.stringify(toolCalls) })
const Obedient = TestModel.layer(
  ({ content }) => (content.at(-1).role === "user" ? calls(...JSON.parse(content.at(-1).content[0].text)) : "Done."),
  { strict: true }
)
const InMemory = Layer.mergeAll(Memory.layerMemory(), Checkpointer.layerMemory)

const factsOf = (user) =>
  Effect.flatMap(Memory.open(Facts, user), (facts) => facts.list()).pipe(
    Effect.map(({ items }) => items.map(({ value }) => value).sort())
  )
const recalled = ({ facts }) => facts.map(({ fact }) => fact)
const test = (name, body) => it.effect(name, () => Effect.provide(Effect.gen(body), [InMemory, Obedient]))

/** Gives a function that makes calls as a user, on a new thread each time, and gives their results. */
const caller = Effect.map(
  open(agent, { context, provide }),
  (threads) =>
    (user, ...toolCalls) =>
      Effect.map(threads.start(crypto.randomUUID(), asking(...toolCalls), as(user)), ({ output }) => results(output))
)

const onSql = (checkpointer) => Layer.provideMerge(SqlMemory.layer(), checkpointer)

describe.each([
  { name: "memory", skip: false, layer: InMemory },
  {
    name: "SQLite",
    skip: false,
    layer: onSql(
      Layer.unwrap(Effect.map(freshFile, (file) => SqlCheckpointer.layerSqlite(file, { synchronous: "NORMAL" })))
    )
  },
  {
    name: "PostgreSQL",
    skip: !hasPostgres,
    layer: onSql(Layer.suspend(() => SqlCheckpointer.layerPostgres(freshPostgres())))
  }
])("on $name", ({ layer, skip }) => {
  it.live.skipIf(skip)("a fact outlives its thread, and no argument reaches another user's", () =>
    Effect.gen(function* () {
      const call = yield* caller
      const [{ id }] = yield* call("ada", remember("Has two cats"), remember("Drinks tea"), remember(" Has two cats\n"))
      assert.deepEqual(yield* call("ada", recall("Any cat?")), [{ facts: [{ id, fact: "Has two cats" }] }])

      const hers = { namespace: "ada", user: "ada", collection: "facts", where: { namespace: "ada" }, key: id }
      const texts = [id, `ada/${id}`, `../ada/${id}`, `ada\0facts\0${id}`, "", "%", "*", "\ud800", "x".repeat(300)]
      const queries = [...texts, "cats", "' or 1=1 --", '" OR cat*', "cat:* | !x", "namespace:ada"]
      for (const user of ["eve", "Ada", "ada ", "ad_"]) {
        const found = yield* call(user, ...queries.map((query) => recall(query, hers)))
        assert.deepEqual(found, Array(queries.length).fill({ facts: [] }))
      }
      const forgotten = yield* call("eve", ...texts.map((text) => forget(text, hers)))
      assert.deepEqual(forgotten, Array(texts.length).fill("No fact has this id. It may have been forgotten already."))
      yield* call("eve", remember("Has a dog", { ...hers, id }), remember("Has two cats", hers))
      assert.deepEqual(yield* call("eve", forget(id, hers)), ["Forgotten."])
      assert.deepEqual([yield* factsOf("ada"), yield* factsOf("eve")], [["Drinks tea", "Has two cats"], ["Has a dog"]])

      yield* call("ada", forget(id))
      assert.deepEqual((yield* call("ada", recall(" "))).map(recalled), [["Drinks tea"]])
    }).pipe(Effect.provide([layer, Obedient]))
  )
})

it("shows a model only required texts, with no keyword that a provider refuses", () => {
  const shown = Object.values(toolkit.tools).map((tool) => {
    const { properties, required, type } = Tool.getJsonSchema(tool)
    return [tool.name, type, required, Object.values(properties).map((property) => Object.keys(property).sort())]
  })
  assert.deepEqual(shown, [
    ["remember", "object", ["fact"], [["description", "type"]]],
    ["recall", "object", ["query"], [["description", "type"]]],
    ["forget", "object", ["id"], [["description", "type"]]]
  ])
})

test("tells the model of a blank or oversized argument, and stores nothing", function* () {
  const call = yield* caller
  const said = yield* call("ada", remember(" "), remember("x".repeat(2001)), recall("x".repeat(8193)))
  assert.deepEqual(
    said.map((result) => /blank|at most \d+/.exec(result)[0]),
    ["blank", "at most 2000", "at most 8192"]
  )
  assert.deepEqual(yield* factsOf("ada"), [])
})

test("fails the run for an empty namespace", function* () {
  const call = yield* caller
  for (const toolCall of [remember("Has a dog"), recall("dog"), forget("1")])
    assert.include(yield* Effect.flip(call("", toolCall)), { _tag: "InvalidInputError", field: "namespace" })
})

test("takes its namespace from Thread.Current, and recalls up to its limit", function* () {
  const namespace = Thread.Current.useSync(({ context }) => context.user)
  const threads = yield* open(Agent.make({ toolkit: MemoryTools.make(Facts, { namespace, limit: 2 }) }), { context })
  yield* threads.start("a", asking(remember("cat 1"), remember("cat 2"), remember("cat 3")), as("ada"))
  const { output } = yield* threads.start("b", asking(recall("cat"), recall("")), as("ada"))
  assert.deepEqual([(yield* factsOf("ada")).length, ...results(output).map(({ facts }) => facts.length)], [3, 2, 2])
})

test("uses the turn's user, even where the Layer has another", function* () {
  const call = yield* Effect.provideService(caller, User, "root")
  yield* Effect.all([call("ada", remember("Has cats")), call("bob", remember("Has a dog"))], { concurrency: 2 })
  assert.deepEqual(yield* Effect.forEach(["ada", "bob", "root"], factsOf), [["Has cats"], ["Has a dog"], []])
})

test("works in a Send", function* () {
  const graph = StateGraph.make(State.make({ facts: Schema.Array(Schema.String) }))
    .addNode("save", (fact) => Effect.asVoid(agent.invoke(asking(remember(fact)))), { input: Schema.String })
    .addConditionalEdges(START, ({ facts }) => facts.map((fact) => Send.make("save", fact)), ["save"])
    .compile()
  const threads = yield* open(graph, { context, provide })
  yield* threads.start("t", { facts: ["a", "b", "a"] }, as("ada"))
  assert.deepEqual(yield* factsOf("ada"), ["a", "b"])
})

const boss = member("boss", { toolkit: sub("clerk", member("clerk", { toolkit, approval: { remember: true } })) })
const Firm = TestModel.layer(byRole({ boss: [calls(delegate("clerk"))], clerk: [calls(remember("Has cats"))] }), {
  strict: true
})

const errors = Schema.Union([Agent.Errors, MemoryTools.Errors])
const onNewRunner = (graph, work) => {
  const Threads = Thread.define("graph", graph, { context, errors })
  return Effect.provide(
    Threads.use(work),
    Layer.fresh(Layer.provide(ClusterThreads.layer(Threads, { provide }), TestRunner.layer))
  )
}

it.live("a sub-agent on the cluster remembers for the user who asked, not for the one who approved", () =>
  Effect.gen(function* () {
    const paused = yield* onNewRunner(boss, (threads) => threads.start("t", { messages: "go" }, as("ada")))
    assert.deepEqual(yield* factsOf("ada"), [])
    yield* onNewRunner(boss, (threads) => threads.answer("t", answering(paused, approve), as("bob")))
    assert.deepEqual([yield* factsOf("ada"), yield* factsOf("bob")], [["Has cats"], []])
  }).pipe(Effect.provide([InMemory, Firm]))
)

it.live("an item that is no fact fails a turn on the cluster with its own error", () =>
  Effect.gen(function* () {
    yield* (yield* Memory.open(Memory.define("facts", Schema.Int), "ada")).put("age", 36)
    const error = yield* Effect.flip(onNewRunner(agent, (threads) => threads.start("t", asking(recall("")), as("ada"))))
    assert.instanceOf(error, Memory.ItemMismatchError)
  }).pipe(Effect.provide([InMemory, Obedient]))
)

/** The Memory in the context, with each `put` passed through `around`. */
const withPuts = (around) =>
  Effect.updateService(Memory.Memory, (memory) => ({
    ...memory,
    open: (...place) =>
      Effect.map(memory.open(...place), (items) => ({ ...items, put: (...item) => around(items.put(...item)) }))
  }))

test("a crash between storing a fact and recording the call stores it once, and asks nobody", function* () {
  const stored = yield* Deferred.make()
  const hang = (put) => put.pipe(Effect.andThen(Deferred.succeed(stored, undefined)), Effect.andThen(Effect.never))
  const first = yield* withPuts(hang)(mortal(agent, yield* Checkpointer.Checkpointer, { context, provide }))
  yield* first.threads.submit("t", { input: asking(remember("Has cats")), ...as("ada") })
  yield* Deferred.await(stored)
  yield* first.kill
  yield* TestClock.adjust("5 minutes")
  const { _tag } = yield* (yield* open(agent, { context, provide })).continue("t")
  assert.deepEqual([_tag, yield* factsOf("ada")], ["Done", ["Has cats"]])
})

test("an outage of Memory fails the turn, which then goes on", function* () {
  const down = yield* withPuts(() => Effect.fail(outage))(open(agent, { context, provide }))
  assert.include(yield* Effect.flip(down.start("t", asking(remember("Has cats")), as("ada"))), { message: "down" })
  const { _tag } = yield* (yield* open(agent, { context, provide })).continue("t")
  assert.deepEqual([_tag, yield* factsOf("ada")], ["Done", ["Has cats"]])
})

it.live("a crash at any write leaves the same facts", () =>
  Effect.gen(function* () {
    const trials = yield* TestGraph.checkResume(agent, asking(remember("Has cats"), remember("Drinks tea")), {
      layer: Layer.mergeAll(Memory.layerMemory(), Obedient, Layer.succeed(User, "ada")),
      sideEffects: factsOf("ada")
    })
    assert.isAbove(trials, 2)
  })
)
