/**
 * The contract of a `Checkpointer`, for people who write their own store. It works with any test runner.
 */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Blob } from "../threads/Checkpointer.ts"
import type { Rule } from "./Contract.ts"
import { catalogRules } from "./internal/catalogRules.ts"
import { inboxRules } from "./internal/inboxRules.ts"
import { entry, MINUTE, rule, same } from "./internal/rule.ts"
import { scheduleRules } from "./internal/scheduleRules.ts"

export { ContractError, type Rule } from "./Contract.ts"

/** A rule that a store without `readBlobs` passes. */
const blobRule: typeof rule = (name, body) => rule(name, (tools) => (tools.store.readBlobs ? body(tools) : nothing()))

function* nothing(): Generator<never, void> {}

const blob = (id: string, data = id.toUpperCase()): Blob => ({ id, data })

const LOG = [
  entry(1, "request"),
  entry(2, "full"),
  entry(3, "note"),
  entry(4, "delta"),
  entry(5, "full"),
  entry(6, "delta"),
  entry(7, "note")
]

/**
 * The rules that every `Checkpointer` must follow. Run each as a test, with your store's Layer.
 *
 * **Example** (Checking a store)
 *
 * ```ts
 * import { Effect } from "effect"
 * import { Checkpointer } from "effect-stategraph"
 * import { TestCheckpointer } from "effect-stategraph/testing"
 *
 * for (const { check } of TestCheckpointer.contract) {
 *   await Effect.runPromise(Effect.provide(check, Checkpointer.layerMemory))
 * }
 * ```
 */
export const contract: ReadonlyArray<Rule> = [
  rule("knows nothing of a missing thread", function* ({ head, key, seqs, store, tryAcquire }) {
    yield* same("acquire without create", yield* tryAcquire(MINUTE, key.id, false), "missing")
    yield* store.requestCancel(key)
    yield* same("head and log", [yield* head, yield* seqs()], [undefined, []])
  }),

  rule("grants one lease among many callers", function* ({ tryAcquire }) {
    const all = yield* Effect.all(
      Array.from({ length: 8 }, () => tryAcquire(MINUTE)),
      { concurrency: "unbounded" }
    )
    yield* same("refusals", all.filter((result) => result === "held").length, 7)
  }),

  rule("counts epochs, and frees a released thread", function* ({ acquire, append, head, store }) {
    const first = yield* acquire()
    yield* store.write(first, { entries: [entry(1, "full"), entry(2, "note")], release: true })
    yield* same("leasedUntil after a release", (yield* head)?.leasedUntil, undefined)
    yield* same("a write after the release", yield* append(first, entry(3, "note")), "void")
    const second = yield* acquire()
    yield* same("epoch and last", [second.epoch, second.head.last], [first.epoch + 1, 2])
  }),

  rule("honours a lease past its time, until another is granted", function* ({ acquire, append, head, seqs, store }) {
    const stale = yield* acquire(0)
    yield* same("a late write", yield* append(stale, entry(1, "full")), "written")
    yield* acquire()
    const refusals = [
      yield* append(stale, entry(2, "delta")),
      yield* store.write(stale, { entries: [entry(2, "delta")], head: { status: "done", meta: "x" }, release: true }),
      yield* store.renew(stale, MINUTE),
      yield* store.delete(stale)
    ]
    yield* same("a stale owner's operations", refusals, ["void", "void", "void", "void"])
    yield* same("what they left", [yield* seqs(), (yield* head)?.status], [[1], undefined])
  }),

  rule("shows a new owner every write that got in", function* ({ acquire, append, head }) {
    for (let round = 0; round < 20; round++) {
      const stale = yield* acquire(0)
      const [, next] = yield* Effect.all([append(stale, entry(stale.head.last + 1, "note")), acquire(0)], {
        concurrency: 2
      })
      yield* same("last, as the new owner saw it", next.head.last, (yield* head)?.last)
    }
  }),

  rule("renews a lease, and passes on a request to cancel", function* ({ acquire, head, key, store, tryAcquire }) {
    const lease = yield* acquire(0)
    yield* store.requestCancel(key)
    yield* same("renewing a thread that is not running", yield* store.renew(lease, MINUTE), "renewed")
    yield* same("acquiring it", yield* tryAcquire(MINUTE), "held")
    yield* store.write(lease, { head: { status: "running", meta: "m" } })
    yield* store.requestCancel(key)
    yield* same("renewing a running one", yield* store.renew(lease, MINUTE), "cancel-requested")
    yield* store.write(lease, { release: true })
    yield* same("the request after a bare release", (yield* head)?.cancelRequested, true)
    yield* store.write(yield* acquire(), { head: { status: "stopped", meta: "n" }, release: true })
    const ended = yield* head
    yield* same("the head at the end", [ended?.cancelRequested, ended?.status, ended?.meta], [false, "stopped", "n"])
  }),

  // A store may ignore the epoch, so this does not ask that another epoch's request is dropped.
  rule("passes on a request to cancel the current epoch", function* ({ acquire, key, store }) {
    yield* acquire(0)
    const lease = yield* acquire()
    yield* store.requestCancel(key, lease.epoch)
    yield* same("renewing a thread that is not running", yield* store.renew(lease, MINUTE), "renewed")
    yield* store.write(lease, { head: { status: "running", meta: "m" } })
    yield* store.requestCancel(key, lease.epoch)
    yield* same("renewing a running one", yield* store.renew(lease, MINUTE), "cancel-requested")
  }),

  rule("reads from the last full checkpoint", function* ({ acquire, append, seqs }) {
    yield* append(yield* acquire(), ...LOG)
    yield* same("the newest", yield* seqs(), [5, 6, 7])
    yield* same("an earlier one", yield* seqs({ from: 4, to: 4 }), [2, 3, 4])
    yield* same("across a full one", yield* seqs({ from: 2, to: 6 }), [2, 3, 4, 5, 6])
    yield* same("below the first full one", yield* seqs({ from: 1, to: 2 }), [1, 2])
    yield* same("far past the end", yield* seqs({ from: 2 ** 40, to: 2 ** 40 }), [5, 6, 7])
  }),

  rule("drops notes and truncates, and keeps requests", function* ({ acquire, append, key, seqs, store }) {
    const lease = yield* acquire()
    yield* append(lease, ...LOG, entry(8, "request"))
    yield* store.write(lease, { dropNotesBefore: 6 })
    yield* same("after dropping notes", yield* seqs({ from: 0 }), [1, 2, 4, 5, 6, 7, 8])
    yield* store.write(lease, { truncateAt: entry(6, "full") })
    yield* same(
      "after truncating",
      [yield* seqs({ from: 0 }), yield* seqs()],
      [
        [1, 6, 7, 8],
        [6, 7, 8]
      ]
    )
    yield* same("the new first checkpoint", (yield* store.read(key))[0].data, "full 6")
    const found = yield* Effect.forEach(["request 1", "request 8", "full 6"], (id) => store.findRequest(key, id))
    yield* same("requests", found, ["earlier", "latest", "missing"])
  }),

  rule("keeps text as it is, in large writes too", function* ({ acquire, append, key, store }) {
    const id = `'; -- "%_\\ é😀`
    const texts = [
      id,
      JSON.stringify({ z: "\0\ud800", a: 1 }),
      " \r\n",
      "x".repeat(2_000_000),
      ...Array.from({ length: 1000 }, (_, n) => `${n}`)
    ]
    yield* append(
      yield* acquire(MINUTE, id),
      ...texts.map((text, index) => entry(index + 1, index === 0 ? "full" : "note", text))
    )
    yield* same(
      "the texts",
      (yield* store.read({ ...key, id })).map(({ data }) => data),
      texts
    )
  }),

  rule("deletes a thread, and its lease stays void", function* ({ acquire, append, head, key, seqs, store }) {
    const old = yield* acquire()
    yield* append(old, ...LOG)
    yield* same("delete", [yield* store.delete(old), yield* head], ["deleted", undefined])
    yield* acquire()
    yield* same("the old lease on the new thread", yield* append(old, entry(9, "note")), "void")
    yield* same("its log", [yield* seqs({ from: 0 }), yield* store.findRequest(key, "request 1")], [[], "missing"])
  }),

  rule("answers each of many threads that write at once", function* ({ acquire, append, key, store }) {
    const writeTo = Effect.fnUntraced(function* (id: string, index: number) {
      const [stale, lease] = [yield* acquire(0, id), yield* acquire(MINUTE, id)]
      const isStale = index % 3 === 0
      const answer = yield* append(isStale ? stale : lease, entry(1, "full", id))
      const stored = (yield* store.read({ ...key, id })).map(({ data }) => data)
      yield* same(`the write to thread ${id}`, [answer, stored], isStale ? ["void", []] : ["written", [id]])
    })
    const ids = Array.from({ length: 40 }, (_, index) => `${40 - index}`)
    yield* Effect.forEach(ids, writeTo, { concurrency: "unbounded" })
  }),

  blobRule("keeps each thread's blobs as they are", function* ({ acquire, blobs, store }) {
    const odd = blob(`'; -- "%_\\ é😀`, `${JSON.stringify("\0\ud800")} \r\n${"x".repeat(2_000_000)}`)
    const many = Array.from({ length: 1000 }, (_, index) => blob(`b${index}`))
    yield* store.write(yield* acquire(), { entries: [entry(1, "full")], blobs: [odd, blob("empty", ""), ...many] })
    yield* store.write(yield* acquire(MINUTE, "other"), { blobs: [blob("b1", "other")] })
    yield* same("some of them", yield* blobs(["b1", "unknown", "empty"]), ["b1=B1", "empty="])
    yield* same("an odd one", yield* blobs([odd.id]), [`${odd.id}=${odd.data}`])
    yield* same("how many there are", (yield* blobs(many.map(({ id }) => id))).length, many.length)
    yield* same("another thread's", yield* blobs(["b1", "b2"], "other"), ["b1=other"])
    yield* same("none, and a missing thread's", [yield* blobs([]), yield* blobs(["b1"], "missing")], [[], []])
  }),

  blobRule("deletes the blobs that are not to be kept", function* ({ acquire, blobs, store }) {
    const [lease, all] = [yield* acquire(), ["a", "b", "c", "d"]]
    yield* store.write(yield* acquire(MINUTE, "other"), { blobs: [blob("b")] })
    yield* store.write(lease, { entries: LOG, blobs: [blob("a"), blob("b")] })
    yield* store.write(lease, { dropNotesBefore: 6, truncateAt: entry(6, "full") })
    yield* same("after truncating", yield* blobs(all), ["a=A", "b=B"])
    yield* store.write(lease, { blobs: [blob("c"), blob("d")], keepBlobs: ["a", "c", "unknown"] })
    yield* same("after keeping some", yield* blobs(all), ["a=A", "c=C"])
    yield* store.write(lease, { keepBlobs: [] })
    yield* same("after keeping none", [yield* blobs(all), yield* blobs(all, "other")], [[], ["b=B"]])
  }),

  blobRule("fences blobs, and deletes them with their thread", function* ({ acquire, blobs, store }) {
    const stale = yield* acquire(0)
    yield* store.write(stale, { blobs: [blob("a")] })
    const lease = yield* acquire()
    yield* same("a stale write", yield* store.write(stale, { blobs: [blob("b")], keepBlobs: ["b"] }), "void")
    yield* same("what it left", yield* blobs(["a", "b"]), ["a=A"])
    yield* store.delete(lease)
    yield* acquire()
    yield* same("the blobs of a new thread with the same id", yield* blobs(["a"]), [])
  }),

  rule("sets a record only from its current version", function* ({ key: { graph: kind }, store: { records } }) {
    if (records === undefined) return
    const [name, text] = [`'; -- "%_\\ é😀`, `${JSON.stringify("\0")} \r\n${"x".repeat(100_000)}`]
    const get = (kind: string, name: string) =>
      Effect.map(records.get(kind, name), (found) =>
        Option.toArray(found).flatMap(({ data, version }) => [version, data])
      )
    const set = (version: number) => records.set(kind, name, version, `${version}${text}`)
    yield* same("the answers", yield* Effect.forEach([1, 0, 0, 2, 1, 1], set), [false, true, false, false, true, false])
    yield* same("the record", yield* get(kind, name), [2, `1${text}`])
    yield* same("another name and kind", [yield* get(kind, "other"), yield* get(`${kind}!`, name)], [[], []])
  }),

  rule("lets one of many writers set each version of a record", function* ({ key, store: { records } }) {
    if (records === undefined) return
    const texts = ["a", "b", "c", "d", "e", "f", "g", "h"]
    for (let version = 0; version < 5; version++) {
      const set = (text: string) => records.set(key.graph, "name", version, text)
      const winners = yield* Effect.filter(texts, set, { concurrency: "unbounded" })
      const stored = Option.toArray(yield* records.get(key.graph, "name")).map(({ data }) => data)
      yield* same("the winners", winners, stored)
    }
  }),

  ...inboxRules,
  ...scheduleRules,
  ...catalogRules,

  rule("lists a graph's threads by status, in pages", function* ({ acquire, key: { graph }, store }) {
    for (const id of ["b", "A", "c", "a"])
      yield* store.write(yield* acquire(MINUTE, id), { head: { status: id === "c" ? "done" : "paused", meta: "" } })
    yield* acquire(MINUTE, "without a status")
    const first = yield* store.list({ graph, limit: 3 })
    const rest = yield* store.list({ graph, limit: 3, after: first.at(-1)?.id })
    yield* same("two pages", [first.length, [...first, ...rest].map(({ id }) => id).sort()], [3, ["A", "a", "b", "c"]])
    yield* same(
      "by status",
      (yield* store.list({ graph, limit: 9, status: "done" })).map(({ id }) => id),
      ["c"]
    )
    yield* same("another graph", (yield* store.list({ graph: `${graph}!`, limit: 9 })).length, 0)
  }),

  rule("keeps the latest description of a graph", function* ({ key: { graph }, store }) {
    for (const text of ["one", "two", "two"]) yield* store.describe(graph, text)
    yield* same("the description", (yield* store.descriptions).get(graph), "two")
  })
]
