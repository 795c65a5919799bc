/**
 * The rules of Memory's contract for searching and filtering.
 */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Memory from "../../../memory/Memory.ts"
import type { Rule } from "../../TestMemory.ts"
import { same } from "../rule.ts"
import { keysOf, Notes, putAll, refusal, rule } from "./rule.ts"

const found = (notes: Memory.Items<string>, query: string) => Effect.map(notes.search(query, { by: "words" }), keysOf)

export const searchRules: ReadonlyArray<Rule> = [
  rule("scores words by BM25", function* ({ notes }) {
    yield* putAll(notes, { a: "tea tea milk", b: "tea", c: "coffee milk sugar spoon", d: "" })
    const scores = (yield* notes.search("tea sugar", { by: "words" })).map(({ key, score }) => [key, score.toFixed(3)])
    // Four items of two words on average. For "a": ln(1 + 2.5 / 2.5) × 2 × 2.2 / (2 + 1.2 × (0.25 + 0.75 × 3 / 2)).
    yield* same("the scores", scores, [
      ["b", "0.871"],
      ["c", "0.854"],
      ["a", "0.836"]
    ])
    yield* same("the best", keysOf(yield* notes.search("tea sugar", { by: "words", limit: 1 })), ["b"])
  }),

  rule("scores a namespace without regard to others", function* ({ memory, namespace, notes }) {
    yield* putAll(notes, { a: "green tea", b: "black coffee" })
    const search = notes.search("green coffee", { by: "words" })
    const before = yield* search
    yield* putAll(yield* memory.open(Notes, `${namespace}2`), { a: "green", c: "green green and much more" })
    yield* same("the results", yield* search, before)
  }),

  rule("finds an item by its latest text only", function* ({ notes }) {
    yield* putAll(notes, { a: "first", b: "first" })
    yield* notes.update("a", () => "second")
    yield* notes.delete("b")
    yield* notes.put("c", "third")
    yield* notes.put("c", "fourth")
    yield* same("old words", yield* found(notes, "first third"), [])
    yield* same("new words", yield* found(notes, "second fourth"), ["a", "c"])
  }),

  rule("reads a query as text, never as syntax", function* ({ notes }) {
    yield* putAll(notes, { cat: "cat", not: "not", other: "category" })
    for (const query of [
      '"cat',
      "cat*",
      "-cat",
      "!cat &",
      "terms:cat",
      "cat:*",
      "^cat)",
      "'cat'; --",
      "cat\0\\",
      "cat\ud83d"
    ])
      yield* same(query, yield* found(notes, query), ["cat"])
    yield* same("an operator's name", yield* found(notes, "NOT cat"), ["cat", "not"])
    for (const query of ["", " ", "*", "%", "''"]) yield* same(`only ${query}`, yield* found(notes, query), [])
  }),

  rule("finds words in any script, whatever their case and accents", function* ({ notes }) {
    const texts = {
      RUNS: "She was running",
      "cafe STRASSE": "Caféstraße, Café, Straße",
      lodz: "Łódź",
      tromso: "Tromsø",
      da: "Đà Nẵng",
      DIYARBAKIR: "Diyarbakır",
      coeur: "cœur",
      елка: "Ёлка",
      مرحبا: "مـــرحبا",
      москва: "Город Москва",
      ΟΔΟΣ: "μια οδός",
      שלום: "שָׁלוֹם",
      كتاب: "هذا كِتَاب",
      किताब: "यह किताब है",
      कातिब: "वह कातिब है",
      猫: "我有两只猫",
      コーヒー: "毎朝ｺｰﾋｰを飲みます",
      iphone: "新しいiPhoneです",
      서울: "서울에서 살아요",
      กาแฟ: "ฉันชอบกาแฟมาก",
      "4711": "order #4711"
    }
    yield* putAll(notes, texts)
    for (const query of Object.keys(texts)) yield* same(query, yield* found(notes, query), [query])
  }),

  rule("filters by equality, choice and range, before the limit", function* ({ memory, namespace }) {
    const Value = Schema.Union([Schema.String, Schema.Finite, Schema.Boolean, Schema.Undefined])
    const fields = (value: typeof Value.Type): Memory.Fields => ({ value, isText: typeof value === "string" })
    const items = yield* memory.open(Memory.define("values", Value, { text: () => "word", fields }), namespace)
    const odd = `'"\\%\n é😀`
    yield* putAll(items, { a: 1, b: "1", c: true, d: 0.1 + 0.2, e: 1e21, f: odd, g: undefined })
    const range = (bounds: Memory.Range) => ({ value: bounds as never })
    const cases: ReadonlyArray<readonly [Memory.Where<Memory.Fields>, string]> = [
      [{ value: 1 }, "a"],
      [{ value: "1" }, "b"],
      [{ value: true }, "c"],
      [{ value: [odd, 1e21, 0.3] }, "ef"],
      [{ value: [] }, ""],
      [{ value: [1, "1"], isText: true }, "b"],
      [range({ gt: 0.3 }), "ade"],
      [range({ gte: 0.1 + 0.2, lt: 1 }), "d"],
      [range({ gt: 0.1 + 0.2, lte: 1 }), "a"],
      [{ constructor: "" }, ""]
    ]
    for (const [where, keys] of cases) {
      const what = JSON.stringify(where)
      yield* same(`a list of ${what}`, keysOf((yield* items.list({ where })).items).join(""), keys)
      yield* same(`a search of ${what}`, keysOf(yield* items.search("word", { where, limit: 3 })).join(""), keys)
    }
    for (const where of [{ value: undefined }, { value: {} }, { value: { ne: 1 } }, { "a'b": 1 }, new Map()])
      yield* same("a bad filter", yield* refusal(items.list({ where: where as never })), "where")
  })
]
