import { assert, describe, it } from "@effect/vitest"
import { Effect, Schema, SchemaGetter } from "effect"
import { Checkpointer, Send, START, State, StateGraph, Task } from "effect-stategraph"
import { carrying } from "./carrying.ts"
import { answering, chain, entries, open, withStore } from "./fixtures.ts"
import { Dog, Pet } from "./generated.ts"

const { Int, String: Text, Struct, Union } = Schema
const test = (name, body) => it.effect(name, withStore(body))

const writing = (schema, value) =>
  chain({ put: () => Effect.succeed({ value }) }, {}, State.make({ value: Schema.optionalKey(schema) }))

const roundTrip = Effect.fnUntraced(function* (schema, value, id = "t") {
  yield* (yield* open(writing(schema, value))).start(id, {})
  return (yield* (yield* open(writing(schema, value))).state(id)).state.value
})

describe("exact values", () => {
  it.effect("generated values come back as they were written, wherever they are stored", () =>
    Effect.forEach(
      Array.from({ length: Number(process.env.VALUE_SEEDS ?? 100) }, (_, seed) => seed),
      (seed) => {
        const { check, errors, graph } = carrying(seed)
        return Effect.provide(Effect.scoped(check(open(graph, { errors }))), Checkpointer.layerMemory, { local: true })
      }
    )
  )

  const Short = Struct({ id: Int })
  const Long = Struct({ id: Int, note: Text })
  for (const [name, schema, value, json] of [
    ["a text that is no date", Union([Schema.Date, Text]), "Room 12", { "~as": "string", value: "Room 12" }],
    ["a date that is read first", Union([Schema.Date, Text]), new Date(0), "1970-01-01T00:00:00.000Z"],
    [
      "the longer Struct",
      Union([Short, Long]),
      { id: 1, note: "n" },
      { "~as": "{id,note}", value: { id: 1, note: "n" } }
    ],
    ["the shorter Struct", Union([Short, Long]), { id: 1 }, { id: 1 }],
    [
      "a subclass",
      Union([Pet, Dog]),
      new Dog({ name: "a", born: new Date(0) }),
      { "~as": "Dog", value: { name: "a", born: "1970-01-01T00:00:00.000Z" } }
    ],
    ["a bigint under Any", Schema.Any, { n: 1n }, { n: { "~as": "bigint", value: "1" } }]
  ])
    test(`the JSON has a label only where it needs one: ${name as string}`, function* (store) {
      assert.deepStrictEqual(yield* roundTrip(schema, value), value)
      assert.include((yield* entries(store)).map(({ data }) => data).join(), `{"set":${JSON.stringify(json)}}`)
    })

  test("a label outlives a new order of the union's members", function* () {
    yield* roundTrip(Union([Schema.Date, Text]), "Room 12")
    const threads = yield* open(writing(Union([Text, Int, Schema.Date]), 0))
    assert.strictEqual((yield* threads.state("t")).state.value, "Room 12")
  })

  test("undeclared keys are dropped, and the declared ones stay", function* () {
    assert.deepEqual(yield* roundTrip(Union([Short, Long]), { id: 1, note: "n", more: 1 }), { id: 1, note: "n" })
  })

  test("a value that would come back as another is refused by its field's name", function* () {
    const Day = Text.pipe(
      Schema.decodeTo(Schema.Date, {
        decode: SchemaGetter.transform((day) => new Date(day)),
        encode: SchemaGetter.transform((date) => date.toISOString().slice(0, 10))
      })
    )
    assert.deepEqual(yield* roundTrip(Day, new Date(0)), new Date(0))
    for (const [index, [schema, value]] of [
      [Day, new Date(5)],
      [Union([Day, Text]), new Date(5)],
      [Union([Schema.Array(Short), Day]), new Date(5)],
      [
        Struct({ day: Day }).pipe(Schema.withDecodingDefault(Effect.succeed({ day: "1970-01-01" }))),
        { day: new Date(5) }
      ],
      [Schema.Array(Struct({ day: Day })), [{ day: new Date(5) }]],
      [Schema.Any, new Pet({ name: "a" })]
    ].entries()) {
      const error = yield* Effect.flip(roundTrip(schema, value, `t${index}`))
      assert.deepEqual([error._tag, error.field], ["InvalidUpdateError", "value"])
    }
  })

  test("a Schema that keeps only a description of a defect is not refused for it", function* () {
    const read = yield* roundTrip(Struct({ cause: Schema.Defect() }), { cause: new TypeError("no") })
    assert.strictEqual(read.cause.message, "no")
  })
})

describe("depth", () => {
  const nested = (depth) => Array.from({ length: depth - 1 }).reduce((next) => ({ next }), {})
  const cyclic: any = {}
  cyclic.next = cyclic
  const Chain = Struct({ next: Schema.optionalKey(Schema.suspend(() => Chain)) })
  const next = Schema.optionalKey(Schema.suspend(() => Either))
  const Either = Union([Struct({ next }), Struct({ next, n: Int })])

  for (const [name, schema] of Object.entries({ Json: Schema.Json, Unknown: Schema.Unknown, Any: Schema.Any, Chain })) {
    test(`256 levels are stored under ${name}`, function* () {
      assert.deepEqual(yield* roundTrip(schema, nested(256)), nested(256))
    })

    test(`deeper and cyclic values get a typed refusal everywhere under ${name}`, function* () {
      for (const [index, value] of [nested(257), nested(20_000), cyclic].entries()) {
        const sending = StateGraph.make(State.make({}))
          .addNode("take", () => Effect.void, { input: schema })
          .addConditionalEdges(START, () => Send.make("take", value), ["take"])
          .compile()
        const asking = chain({ ask: () => Effect.asVoid(Task.ask("?", schema)) })
        const ways = {
          write: [writing(schema, value), {}],
          input: [writing(schema, {}), { value }],
          payload: [sending, {}],
          result: [chain({ once: () => Effect.asVoid(Task.once("k", schema, () => Effect.succeed(value))) }), {}],
          question: [chain({ ask: () => Effect.asVoid(Task.ask(value, Int)) }), {}],
          answer: [asking, {}]
        }
        for (const [way, [graph, input]] of Object.entries(ways)) {
          const [threads, id] = [yield* open(graph), `${way}${index}`]
          const started = threads.start(id, input, { requestId: "a" })
          const error = yield* Effect.flip(
            way === "answer" ? threads.answer(id, answering(yield* started, value), { requestId: "b" }) : started
          )
          assert.match(`${error._tag}: ${error.message}`, /^Invalid\w+Error: .*more than 256 levels/s, id)
        }
      }
    })
  }

  test("a recursive union of overlapping members does not take exponential time", function* () {
    const value = Array.from({ length: 40 }).reduce((next) => ({ next, n: 1 }), {})
    assert.deepEqual(yield* roundTrip(Either, value), value)
  })
})

describe("mutable values", () => {
  test("a node that changes a recorded result or an answer in place gets the original when it starts again", function* () {
    const seen = []
    const node = Effect.fnUntraced(function* () {
      const values = [yield* Task.once("list", Schema.Json, () => Effect.succeed([1]))]
      values[0].push("changed")
      values.push(yield* Task.ask("first", Schema.Json))
      values[1].push("changed")
      seen.push(JSON.stringify(values))
      yield* Task.ask("second", Schema.Json)
    })
    const graph = StateGraph.make(State.make({})).addNode("a", node).addEdge(START, "a").compile()
    const first = yield* graph.run({})
    const second = yield* graph.run(first.checkpoint, { answers: { [first.questions[0].id]: [2] } })
    yield* graph.run(second.checkpoint, { answers: { [second.questions[0].id]: null } })
    assert.deepEqual(seen, Array(2).fill('[[1,"changed"],[2,"changed"]]'))
  })

  const seen = State.reduce(Schema.ReadonlySet(Text), {
    initial: new Set(),
    update: Text,
    combine: (set, name) => (set as Set<string>).add(name)
  })
  const graph = chain({ idle: () => Effect.void, wait: () => Effect.void }, {}, State.make({ seen }))

  test("threads share no initial value, and a reducer's change in place is stored", function* () {
    const threads = yield* open(graph)
    yield* threads.start("ann", { seen: "a" })
    yield* threads.start("bob", { seen: "b" })
    yield* threads.start("ann", { seen: "c" })
    const fresh = yield* open(graph)
    assert.deepEqual((yield* fresh.state("ann")).state.seen, new Set(["a", "c"]))
    assert.deepEqual((yield* fresh.state("bob")).state.seen, new Set(["b"]))
  })

  test("a change in place inside a subgraph is stored for its parent too", function* () {
    const state = State.make({ names: State.last(Schema.ReadonlySet(Text), { initial: new Set() }) })
    const add =
      (name) =>
      ({ names }) =>
        Effect.asVoid(Effect.sync(() => names.add(name)))
    const inner = chain({ b: add("b"), c: add("c") }, {}, state)
    const outer = chain({ a: add("a"), inner }, {}, state)
    yield* (yield* open(outer)).start("t", {})
    assert.deepEqual((yield* (yield* open(outer)).state("t")).state.names, new Set(["a", "b", "c"]))
  })

  it.effect("runs from one checkpoint share nothing", () =>
    Effect.gen(function* () {
      let runs = 0
      const nodes = { add: () => Effect.succeed({ seen: `run ${++runs}` }) }
      const paused = chain(nodes, { pauseBefore: ["add"] }, State.make({ seen }))
      const { checkpoint } = yield* paused.run({})
      yield* paused.invoke(checkpoint)
      assert.deepEqual((yield* paused.invoke(checkpoint)).seen, new Set(["run 2"]))
    })
  )

  test("a change in place to an item is stored when its list grows in the same step", function* () {
    const grow = ({ times }) => Effect.sync(() => (times[0]?.setTime(+times[0] + 1), { times: [new Date(0)] }))
    const growing = chain({ a: grow, b: grow }, {}, State.make({ times: State.append(Schema.Date) }))
    const threads = yield* open(growing)
    for (let turn = 0; turn < 2; turn++) yield* threads.start("t", {})
    assert.deepEqual((yield* (yield* open(growing)).state("t")).state.times.map(Number), [3, 0, 0, 0])
  })

  class Doc extends Schema.Class("Doc")({ meta: Schema.Json }) {}
  for (const [name, [schema, make, change]] of Object.entries({
    "a Date in a list": [
      Schema.Array(Struct({ at: Schema.Date })),
      () => [{ at: new Date(0) }],
      ([{ at }]) => at.setTime(+at + 1)
    ],
    bytes: [Struct({ file: Schema.Uint8Array }), () => ({ file: new Uint8Array(2) }), ({ file }) => file[1]++],
    "a list in a Map": [
      Schema.ReadonlyMap(Text, Schema.Array(Int)),
      () => new Map([["a", []]]),
      (map) => map.get("a").push(1)
    ],
    "JSON in a Class": [Doc, () => new Doc({ meta: { tags: [] } }), ({ meta }) => meta.tags.push("x")]
  }))
    test(`a node's change in place is stored, and is its thread's alone: ${name}`, function* () {
      const touch = ({ value }) => Effect.asVoid(Effect.sync(() => change(value)))
      const touching = chain({ a: touch, b: touch }, {}, State.make({ value: State.last(schema, { initial: make() }) }))
      for (const id of ["other", "t", "t"]) yield* (yield* open(touching)).start(id, {})
      const expected = make()
      for (let step = 0; step < 4; step++) change(expected)
      assert.deepStrictEqual((yield* (yield* open(touching)).state("t")).state.value, expected)
    })
})

describe("defaults", () => {
  let made = 0
  const state = State.make({
    tries: Int.pipe(Schema.withDecodingDefault(Effect.succeed(3))),
    when: Schema.DateFromString.pipe(Schema.withDecodingDefaultKey(Effect.succeed("1970-01-01"))),
    serial: Int.pipe(Schema.withConstructorDefault(Effect.sync(() => ++made)))
  })
  const graph = chain({ idle: () => Effect.void }, {}, state)

  test("a field gets its Schema's default whenever the input lacks it", function* () {
    const threads = yield* open(graph)
    const first = (yield* threads.start("t", { tries: 5 })).output
    const second = (yield* threads.start("t", { tries: undefined })).output
    assert.deepEqual([first.tries, first.when, second.tries], [5, new Date(0), 3])
    assert.isAbove(second.serial, first.serial)
  })

  test("a default that differs each time does not make a repeat another request", function* () {
    const start = (yield* open(graph)).start("t", {}, { requestId: "r" })
    assert.deepEqual((yield* start).output, (yield* start).output)
  })

  it.effect("a subgraph and an input Schema have defaults too", () =>
    Effect.gen(function* () {
      const inner = StateGraph.make(State.make({ tries: state.fields.tries, total: Schema.optionalKey(Int) }))
        .addNode("add", ({ total = 0, tries }) => Effect.succeed({ total: total + tries }))
        .addEdge(START, "add")
        .compile()
      const input = Struct({ total: Int.pipe(Schema.withDecodingDefaultKey(Effect.succeed(10))) })
      const outer = StateGraph.make(State.make({ total: Int }), { input })
        .addSubgraph("inner", inner)
        .addEdge(START, "inner")
        .compile()
      assert.deepEqual(yield* outer.invoke({}), { total: 13 })
    })
  )
})
