import { assert, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { START, State, StateGraph } from "effect-stategraph"
import { bytes, open, withStore } from "./fixtures.ts"
import { random } from "./generated.ts"

const { Int, Json, String: Text, Struct } = Schema
const List = Schema.Array(Text)
class Notes extends Schema.Class("Notes")({ title: Text, items: List }) {}

/** A hundred letters that depend on the step alone. */
const line = (step) => {
  const { int } = random(step + 1)
  return Array.from({ length: 100 }, () => String.fromCharCode(97 + int(26))).join("")
}
const keyed = (lines) => lines.map((text) => [text.slice(0, 12), text])
const utf8 = (lines) => new TextEncoder().encode(lines.join(""))

/** Each kind of field, and how it holds some lines. */
const kinds = {
  String: [Text, (lines) => lines.join("")],
  Struct: [Struct({ count: Int, items: List }), (items) => ({ count: items.length, items })],
  Record: [Schema.Record(Text, Text), (lines) => Object.fromEntries(keyed(lines))],
  Map: [Schema.ReadonlyMap(Text, Text), (lines) => new Map(keyed(lines))],
  Set: [Schema.ReadonlySet(Text), (lines) => new Set(lines)],
  Class: [Notes, (items) => new Notes({ title: "t", items })],
  "checked Array": [List.check(Schema.isMaxLength(1e6)), (lines) => lines],
  "Array of digits": [
    Schema.Array(Int),
    (lines) => lines.flatMap((text) => Array.from(utf8([text]).slice(0, 20), (n) => n % 3))
  ],
  bytes: [Schema.Uint8Array, utf8],
  Json: [Json, (lines) => ({ a: [1, { b: lines.map((text) => ({ text })) }] })],
  "nested mix": [
    Schema.Array(Schema.ReadonlyMap(Text, Schema.NullOr(Struct({ log: Text, file: Schema.Uint8Array })))),
    (lines) => [new Map([["a", null]]), new Map([["b", { log: lines.join(""), file: utf8(lines) }]]), new Map()]
  ]
}

const ways = {
  "at the end": (lines, added) => [...lines, added],
  "at the front": (lines, added) => [added, ...lines],
  "in the middle": (lines, added) => lines.toSpliced(lines.length >> 1, 0, added),
  "as a sliding window": (lines, added, step) => [...lines.slice(step % 3 === 2 ? 1 : 0), added]
}

for (const [kind, [schema, hold]] of Object.entries(kinds))
  for (const [way, grow] of Object.entries(ways))
    it.effect(
      `ten times the steps store at most twelve times the bytes: ${kind}, ${way}`,
      withStore(function* (store) {
        let [lines, step] = [[], 0]
        const graph = StateGraph.make(State.make({ value: State.last(schema, { initial: hold([]) }) }))
          .addNode("grow", () => Effect.sync(() => ({ value: hold((lines = grow(lines, line(step), step++))) })))
          .addEdge(START, "grow")
          .addEdge("grow", "grow")
          .compile()
        const stored = []
        for (const steps of [25, 250]) {
          ;[lines, step] = [[], 0]
          yield* (yield* open(graph)).start(`t${steps}`, {}, { maxSupersteps: steps })
          assert.deepStrictEqual((yield* (yield* open(graph)).state(`t${steps}`)).state.value, hold(lines))
          stored.push(yield* bytes(store, `t${steps}`))
        }
        assert.isAtMost(stored[1] / stored[0], 12)
      })
    )

it.effect(
  "every checkpoint of JSON that is edited at random reads as it was written",
  withStore(function* () {
    const { int, pick } = random(7)
    const fresh = (depth) =>
      pick([
        () => int(3),
        () => line(int(5)).repeat(int(3)) + pick(["", "😀", "=="]),
        () => (depth > 3 ? null : Array.from({ length: int(7) }, () => fresh(depth + 1))),
        () => (depth > 3 ? true : Object.fromEntries(Array.from({ length: int(5) }, () => entry(depth))))
      ])()
    const entry = (depth) => [pick(["a", "b", "c", "1", "20", "__proto__"]), fresh(depth + 1)]
    const shuffle = (items, make, change) => {
      const at = int(items.length)
      if (items.length === 0) return [make()]
      return pick([
        () => items.toSpliced(at, int(2), make()),
        () => [...items.slice(at), ...items.slice(0, at + int(2))],
        () => items.with(at, change(items[at])),
        () => [...items.with(at, change(items[at])), items[at]].slice(-9)
      ])()
    }
    const edit = (value, depth) => {
      if (typeof value === "string") return value.slice(int(40)) + line(int(9)) + value.slice(0, int(90))
      if (typeof value !== "object" || value === null) return fresh(depth)
      if (Array.isArray(value))
        return shuffle(
          value,
          () => fresh(depth + 1),
          (item) => edit(item, depth + 1)
        )
      return Object.fromEntries(
        shuffle(
          Object.entries(value),
          () => entry(depth),
          ([k, v]) => [k, edit(v, depth + 1)]
        )
      )
    }
    const written = [[fresh(0), fresh(0)]]
    const graph = StateGraph.make(State.make({ value: Json }))
      .addNode("edit", ({ value }) => Effect.sync(() => (written.push(edit(value, 0)), { value: written.at(-1) })))
      .addEdge(START, "edit")
      .addEdge("edit", "edit")
      .compile()
    yield* (yield* open(graph)).start("t", { value: written[0] }, { maxSupersteps: 600 })
    const threads = yield* open(graph)
    const read = (yield* threads.history("t", { limit: 1000 }))
      .map(({ state }) => JSON.stringify(state.value))
      .reverse()
    assert.deepStrictEqual(
      read,
      written.map((value) => JSON.stringify(value))
    )
  })
)

it.effect(
  "adding to a long list encodes only the new items, however deep the list lies",
  withStore(function* () {
    let checked = 0
    const Item = Struct({ at: Schema.Date, n: Int.check(Schema.makeFilter((n) => (n === 0 && checked++, true))) })
    const Items = Schema.Array(Item).check(Schema.isMaxLength(1000))
    const add = { update: Int, combine: (items, n) => [...items, { at: new Date(n), n }], initial: [] }
    const state = State.make({
      flat: State.reduce(Items, add),
      deep: State.reduce(Struct({ lists: Schema.Record(Text, Items) }), {
        update: Int,
        initial: { lists: { a: [] } },
        combine: ({ lists }, n) => ({ lists: { a: add.combine(lists.a, n) } })
      })
    })
    const counts = []
    const graph = StateGraph.make(state)
      .addNode("add", ({ flat }) => Effect.sync(() => (counts.push(checked), { flat: flat.length, deep: flat.length })))
      .addEdge(START, "add")
      .addEdge("add", "add")
      .compile()
    yield* (yield* open(graph)).start("t", {}, { maxSupersteps: 100 })
    assert.isAbove(counts[1], 0)
    assert.strictEqual(counts[99], counts[1])
  })
)
