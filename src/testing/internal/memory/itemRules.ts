/**
 * The rules of Memory's contract for storing items.
 */
import * as Arr from "effect/Array"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Memory from "../../../memory/Memory.ts"
import type { Rule } from "../../TestMemory.ts"
import { MINUTE, same } from "../rule.ts"
import { keysOf, Notes, putAll, refusal, rule, valueOf } from "./rule.ts"

/** Longer than the rule that removes expired items moves its clock, so that rules can run at once. */
const HOUR = 60 * MINUTE

const append = (more: string) => (text: Option.Option<string>) => Option.getOrElse(text, () => "") + more

export const itemRules: ReadonlyArray<Rule> = [
  rule("puts, replaces and deletes an item", function* ({ advance, notes, start }) {
    yield* notes.put("k", "one")
    advance(5)
    yield* notes.put("k", "two")
    const item = { key: "k", value: "two", createdAt: start, updatedAt: start + 5, expiresAt: undefined }
    yield* same("the item", yield* notes.get("k"), Option.some(item))
    yield* same("two deletions", [yield* notes.delete("k"), yield* notes.delete("k")], [true, false])
    yield* same("a deleted item", yield* notes.get("k"), Option.none())
  }),

  rule("gives a value back exactly, or refuses it", function* ({ memory, namespace }) {
    const Shape = Schema.Struct({ when: Schema.Union([Schema.Date, Schema.String]), rest: Schema.Any })
    const items = yield* memory.open(Memory.define("exact", Shape), namespace)
    const values = [
      { when: new Date(0), rest: [2n ** 70n, Number.NaN, 0.1 + 0.2, new Map([[1, null]])] },
      { when: new Date(0).toISOString(), rest: "NUL \0, half a pair \ud83d, '; --\\" }
    ]
    for (const value of values) {
      yield* items.put("k", value)
      yield* same("the value", yield* valueOf(items.get("k")), value)
    }
    yield* same("a function", yield* refusal(items.put("k", { when: "", rest: () => 1 })), "value")
    yield* same("after the refusal", yield* valueOf(items.get("k")), values[1])
  }),

  rule("takes input up to its limits, and refuses more", function* ({ memory, namespace, notes }) {
    // All different, so that no database can compress them or count a term twice.
    const wide = (length: number) =>
      Array.from({ length }, (_, at) => String.fromCharCode(0x4e00 + ((at * (2 * (at >> 14) + 7919)) % 16_384))).join(
        ""
      )
    const longest = yield* memory.open(Memory.define(wide(255), Schema.String), namespace + wide(219))
    yield* longest.put(wide(255), wide(65_534))
    yield* same("the largest item", keysOf(yield* longest.search(wide(8192))), [wide(255)])
    const refusals = [
      ...["", "a\0", "\ud83d", wide(256)].map((key) => notes.put(key, "")),
      notes.put("k", wide(65_535)),
      notes.put("k", "", { ttl: 0 }),
      notes.search(wide(8193)),
      notes.list({ limit: 1001 }),
      memory.open(Notes, ""),
      memory.deleteNamespace("")
    ].map(refusal)
    const fields = ["key", "key", "key", "key", "value", "ttl", "query", "limit", "namespace", "namespace"]
    yield* same("the refusals", yield* Effect.all(refusals), fields)
  }),

  rule("names an item that no longer fits its Schema", function* ({ memory, namespace, notes }) {
    yield* notes.put("k", "text")
    const numbers = yield* memory.open(Memory.define(Notes.name, Schema.Finite), namespace)
    yield* same("the read", yield* refusal(numbers.get("k")), "ItemMismatchError")
    yield* numbers.put("k", 1)
    yield* same("the new value", yield* valueOf(numbers.get("k")), 1)
  }),

  rule("keeps namespaces and collections apart, and deletes one namespace", function* ({ memory, namespace, notes }) {
    const others = yield* Effect.forEach([`${namespace}/a`, `${namespace} `, `${namespace}%`], (name) =>
      memory.open(Notes, name)
    )
    const all = [notes, yield* memory.open(Memory.define("Notes", Schema.String), namespace), ...others]
    for (const [index, items] of all.entries()) yield* items.put("k", `item ${index}`)
    const found = Effect.forEach(all, (items) =>
      Effect.map(items.search("item"), (matches) => matches.map(({ value }) => value).join())
    )
    yield* same("before", yield* found, ["item 0", "item 1", "item 2", "item 3", "item 4"])
    yield* same("the count", yield* memory.deleteNamespace(namespace), 2)
    yield* same("after", yield* found, ["", "", "item 2", "item 3", "item 4"])
  }),

  rule("loses none of many updates at once", function* ({ notes }) {
    const update = notes.update("k", (text) => Effect.as(Effect.yieldNow, append("x")(text)))
    yield* Effect.all(Arr.replicate(update, 20), { concurrency: "unbounded" })
    yield* same("the value", yield* valueOf(notes.get("k")), "x".repeat(20))
  }),

  rule("runs an update again after any write that came between", function* ({ notes }) {
    const writes = [notes.put("k", "a"), notes.put("k", "b"), Effect.andThen(notes.delete("k"), notes.put("k", "c"))]
    const between = [...writes, Effect.asVoid(notes.delete("k"))]
    const seen: Array<string | null> = []
    const result = yield* notes.update("k", (text) => {
      seen.push(Option.getOrNull(text))
      return Effect.as(between.shift() ?? Effect.void, append("!")(text))
    })
    yield* same("what it saw", seen, [null, "a", "b", "c", null])
    yield* same("the value", [result, yield* valueOf(notes.get("k"))], ["!", "!"])
  }),

  rule("lists in pages, by code point", function* ({ notes }) {
    const keys = ["10", "9", "B", "a", "é", "\uff5e", "😀", "😀!"]
    for (const key of keys.toReversed()) yield* notes.put(key, "")
    const first = yield* notes.list({ limit: 4 })
    yield* notes.delete("a")
    const last = yield* notes.list({ limit: 4, after: first.next })
    yield* same("the keys", keysOf([...first.items, ...last.items]), keys)
    yield* same("the end", last.next, undefined)
  }),

  rule("treats an expired item as missing", function* ({ advance, notes, start }) {
    for (const key of ["a", "b", "c"]) yield* notes.put(key, "old", { ttl: HOUR })
    advance(HOUR - 1)
    yield* same("just before", yield* valueOf(notes.get("a")), "old")
    advance(1)
    yield* same("a read", yield* notes.get("a"), Option.none())
    yield* same("a list and a search", [...(yield* notes.list()).items, ...(yield* notes.search("old"))], [])
    yield* same("a deletion", yield* notes.delete("c"), false)
    yield* notes.update("a", append("new"))
    yield* notes.put("b", "new")
    const fresh = { value: "new", createdAt: start + HOUR, updatedAt: start + HOUR, expiresAt: undefined }
    yield* same("written again", (yield* notes.list()).items, [
      { key: "a", ...fresh },
      { key: "b", ...fresh }
    ])
  }),

  rule("takes an expiry from the write, the collection or the item", function* (tools) {
    const { advance, memory, namespace, notes, start } = tools
    const brief = yield* memory.open({ ...Notes, ttl: HOUR }, namespace)
    const expiryAfter = Effect.fnUntraced(function* (write: Effect.Effect<unknown, Memory.SearchError>) {
      yield* write
      advance(1)
      return Option.getOrThrow(yield* notes.get("k")).expiresAt
    })
    yield* same("the collection's", yield* expiryAfter(brief.put("k", "")), start + HOUR)
    yield* same("renewed", yield* expiryAfter(brief.update("k", append(""))), start + 1 + HOUR)
    yield* same("kept by an update", yield* expiryAfter(notes.update("k", append(""))), start + 1 + HOUR)
    yield* same("dropped by a put", yield* expiryAfter(notes.put("k", "")), undefined)
    yield* same("the write's", yield* expiryAfter(brief.put("k", "", { ttl: Duration.infinity })), undefined)
  }),

  rule("removes expired items, and no others", function* ({ advance, memory, namespace, notes }) {
    yield* notes.put("due", "", { ttl: MINUTE })
    yield* notes.put("later", "", { ttl: MINUTE + 1 })
    yield* putAll(notes, { never: "" })
    advance(MINUTE)
    yield* memory.deleteExpired
    yield* same("the items", keysOf((yield* notes.list()).items), ["later", "never"])
    yield* same("the rows", yield* memory.deleteNamespace(namespace), 2)
  })
]
