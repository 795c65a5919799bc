/**
 * The rules for a store's `inbox`. A store without one passes them.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { Inbox, Lease, Status, Wake } from "../../threads/Checkpointer.ts"
import type { Rule } from "../Contract.ts"
import { MINUTE, rule, same, type Step, type Tools } from "./rule.ts"

/** How often a race is run. */
const ROUNDS = 20

/** `watch` promises half a second. The rest is for a busy machine. */
const PATIENCE_MILLIS = 3000

const FULL = 0
const MISSING = -1

const together = { concurrency: "unbounded" } as const

const inboxToolsFor = ({ acquire, key, store }: Tools, inbox: Inbox) => {
  const close = (lease: Lease, wake?: Partial<Wake>, status: Status = "paused") =>
    store.write(lease, {
      head: { status, meta: "m" },
      release: true,
      wake: { at: undefined, seen: 0, group: "", ...wake }
    })
  return {
    inbox,
    close,
    /** Leaves a thread without a lease. */
    leave: (id: string, wake?: Partial<Wake>, status?: Status) =>
      Effect.flatMap(acquire(MINUTE, id), (lease) => close(lease, wake, status)),
    /** Gives the item's id, or `FULL`, or `MISSING`. */
    add: (data: string, { create = true, group = "", id = key.id, limit = 100, request = "" } = {}) =>
      Effect.map(
        inbox.add(
          { ...key, id },
          { data, group, request: request ? { id: request, fingerprint: data } : undefined },
          { create, limit }
        ),
        (added) => (added === "full" ? FULL : added === "missing" ? MISSING : added.id)
      ),
    texts: (id = key.id) => Effect.map(inbox.items({ ...key, id }), (items) => items.map(({ data }) => data)),
    due: (except: ReadonlyArray<string> = [], limit = 100) =>
      Effect.map(inbox.due({ graph: key.graph, limit, except }), ({ threads }) => threads.map(({ id }) => id))
  }
}

const inboxRule = (
  name: string,
  body: (tools: Tools & ReturnType<typeof inboxToolsFor>) => Generator<Step<unknown>, void, never>
): Rule =>
  rule(name, function* (tools): Generator<Step<unknown>, void, never> {
    if (tools.store.inbox) yield* body({ ...tools, ...inboxToolsFor(tools, tools.store.inbox) })
  })

export const inboxRules: ReadonlyArray<Rule> = [
  inboxRule("keeps each thread's items as they are, in order", function* ({ add, inbox, key, texts }) {
    const all = [`'; -- "%_\\ é😀`, JSON.stringify("\0\ud800"), " \r\n", "", "x".repeat(2_000_000)]
    const before = yield* Clock.currentTimeMillis
    const ids = yield* Effect.forEach(all, (text) => add(text))
    const after = yield* Clock.currentTimeMillis
    yield* add("other", { id: "other" })
    const items = yield* inbox.items(key)
    yield* same(
      "the ids",
      items.map(({ id }) => id),
      [...new Set(ids)].sort((a, b) => a - b)
    )
    yield* same("the times out of range", items.filter(({ at }) => !(before <= at && at <= after)).length, 0)
    yield* same("the texts", [yield* texts(), yield* texts("other"), yield* texts("missing")], [all, ["other"], []])
  }),

  inboxRule("makes a thread for an item only if asked", function* ({ add, head, inbox, key, leave, store }) {
    yield* same("a missing thread", [yield* add("a", { create: false }), yield* head], [MISSING, undefined])
    yield* add("a", { group: "g" })
    const { threads } = yield* inbox.due({ graph: key.graph, limit: 9, except: [] })
    yield* same(
      "the new thread",
      threads.map(({ group, id }) => [id, group]),
      [[key.id, "g"]]
    )
    yield* same("the list", yield* store.list({ graph: key.graph, limit: 9 }), [])
    yield* same("a thread without a status", yield* add("b", { create: false }), MISSING)
    yield* leave(key.id)
    yield* same("a thread with one", (yield* add("b", { create: false })) > 0, true)
  }),

  inboxRule("holds the limit of an inbox among many senders", function* ({ add, texts }) {
    const ids = yield* Effect.all(
      Array.from({ length: 40 }, (_, n) => add(`${n}`, { limit: 5 })),
      together
    )
    const stored = new Set(ids.filter((id) => id !== FULL))
    yield* same("what was accepted and is stored", [stored.size, (yield* texts()).length], [5, 5])
  }),

  inboxRule("stores a request once, and remembers it", function* ({ acquire, add, inbox, key, store, texts }) {
    const [id, ...others] = yield* Effect.all(
      Array.from({ length: 40 }, () => add("a", { request: "r" })),
      together
    )
    yield* same("the repeats", [others.filter((other) => other !== id), yield* texts()], [[], ["a"]])
    yield* store.write(yield* acquire(), { consume: [id] })
    const request = { id: "r", fingerprint: "b" }
    const again = yield* inbox.add(key, { data: "b", group: "", request }, { create: true, limit: 0 })
    yield* same("a repeat past the limit", typeof again === "string" ? again : [again.id, again.fingerprint], [id, "a"])
    yield* same("a refused request", [yield* add("c", { request: "s", limit: 0 }), yield* texts()], [FULL, []])
    yield* same("its id once there is room", (yield* add("c", { request: "s" })) > id, true)
    yield* add("d", { id: "other", request: "r" })
    yield* same("another thread's request", yield* texts("other"), ["d"])
  }),

  inboxRule("consumes items only under the lease", function* ({ acquire, add, inbox, store, texts }) {
    const [a, b, c] = yield* Effect.forEach(["a", "b", "c"], (text) => add(text))
    const [stale, lease] = [yield* acquire(0), yield* acquire()]
    yield* store.write(stale, { consume: [b] })
    yield* store.write(lease, { entries: [{ seq: 1, kind: "full", data: "" }], consume: [a, c] })
    yield* same("what is left", yield* texts(), ["b"])
    yield* same("claims", [yield* inbox.claim(stale, b), yield* inbox.claim(lease, a)], [false, false])
  }),

  inboxRule("withdraws an item unless a lease claims it", function* ({ acquire, add, inbox, key, store, texts }) {
    const [a, b] = [yield* add("a"), yield* add("b")]
    const withdraw = (...ids: ReadonlyArray<number>) => Effect.forEach(ids, (id) => inbox.withdraw(key, id))
    const first = yield* acquire(0)
    yield* same("a claim, twice", [yield* inbox.claim(first, a), yield* inbox.claim(first, a)], [true, true])
    yield* same("a claimed item and an unknown one", yield* withdraw(a, 2 ** 40), [false, false])
    const second = yield* acquire()
    yield* inbox.claim(second, b)
    yield* same("after a takeover", yield* withdraw(a, a, b), [true, false, false])
    yield* store.write(second, { release: true })
    yield* same("after a release", [yield* withdraw(b), yield* texts()], [[true], []])
    yield* same("of a missing thread", yield* inbox.withdraw({ ...key, id: "missing" }, a), false)
  }),

  inboxRule("lets exactly one of a claim and a withdrawal win", function* ({ acquire, add, inbox, key }) {
    const lease = yield* acquire()
    for (let round = 0; round < ROUNDS; round++) {
      const id = yield* add("a")
      const racers = [inbox.claim(lease, id), inbox.withdraw(key, id)]
      const won = yield* Effect.all(round % 2 === 0 ? racers : racers.toReversed(), together)
      yield* same("the winners", won.filter(Boolean).length, 1)
    }
  }),

  inboxRule("makes a thread due for an item that it has not seen", function* (tools) {
    const { acquire, add, close, due, inbox, key, leave, store } = tools
    const at = (yield* Clock.currentTimeMillis) + MINUTE
    yield* leave(key.id, { at })
    const a = yield* add("a")
    yield* same("after an item", yield* due(), [key.id])
    yield* leave(key.id, { at, seen: a })
    yield* same("once it is seen", yield* due(), [])
    const lease = yield* acquire()
    const b = yield* add("b")
    yield* same("under a lease", yield* due(), [])
    yield* close(lease, { at, seen: a })
    yield* same("after a write that missed it", yield* due(), [key.id])
    yield* store.write(yield* acquire(), { release: true })
    yield* same("after a write without a wake", yield* due(), [key.id])
    yield* store.write(yield* acquire(), { consume: [b], wake: { at, seen: a, group: "" }, release: true })
    yield* same("after a write that consumed it", yield* due(), [])
    yield* inbox.withdraw(key, a)
    yield* same("after a withdrawal", yield* due(), [key.id])
  }),

  inboxRule("loses no wake-up between a closing write and an item", function* ({ acquire, add, close, due }) {
    for (let round = 0; round < ROUNDS; round++) {
      const id = `${round}`
      const racers: Array<Step<unknown>> = [close(yield* acquire(MINUTE, id)), add("a", { id })]
      yield* Effect.all(round % 2 === 0 ? racers : racers.toReversed(), together)
    }
    yield* same("the threads that are due", (yield* due()).length, ROUNDS)
  }),

  inboxRule(
    "lists what is due and free, the longest due first",
    function* ({ acquire, due, inbox, key, leave, store }) {
      const now = yield* Clock.currentTimeMillis
      const group = `'"\\ é`
      yield* leave("second", { at: now - 2, group })
      yield* leave("third", { at: now })
      yield* leave("first", { at: now - 3, group })
      yield* leave("later", { at: now + MINUTE })
      yield* leave("never", { at: 1e300 })
      yield* leave("idle")
      yield* leave("held", { at: now - 4 })
      yield* acquire(MINUTE, "held")
      yield* same("all", yield* due(), ["first", "second", "third"])
      yield* same("two", yield* due([], 2), ["first", "second"])
      yield* same("one of another group", yield* due([group, "unknown"], 1), ["third"])
      const { next = Infinity } = yield* inbox.due({ graph: key.graph, limit: 1, except: [] })
      yield* same("a next time that is too early", next < now + MINUTE, false)
      yield* same("another graph", (yield* inbox.due({ graph: `${key.graph}!`, limit: 9, except: [] })).threads, [])

      const head = { status: "running", meta: "m" } as const
      yield* store.write(yield* acquire(0, "orphan"), { head })
      yield* store.write(yield* acquire(MINUTE, "alive"), { head })
      yield* leave("put off", { at: now + MINUTE }, "running")
      yield* same("with running threads", (yield* due([group])).sort(), ["orphan", "third"])
    }
  ),

  inboxRule("deletes an inbox with its thread, unless told to spare it", function* (tools) {
    const { acquire, add, due, store, texts } = tools
    yield* add("a", { request: "r" })
    const lease = yield* acquire()
    yield* same("with an item", [yield* store.delete(lease, { unlessInbox: true }), yield* texts()], ["void", ["a"]])
    yield* same("regardless", [yield* store.delete(lease), yield* texts(), yield* due()], ["deleted", [], []])
    yield* same("without one", yield* store.delete(yield* acquire(), { unlessInbox: true }), "deleted")
    yield* add("b", { request: "r" })
    yield* same("a new thread with the same id", yield* texts(), ["b"])
  }),

  inboxRule("loses no item to a delete that spares an inbox", function* ({ acquire, add, store, texts }) {
    for (let round = 0; round < ROUNDS; round++) {
      const id = `${round}`
      const racers: Array<Step<unknown>> = [
        store.delete(yield* acquire(MINUTE, id), { unlessInbox: true }),
        add("a", { id })
      ]
      yield* Effect.all(round % 2 === 0 ? racers : racers.toReversed(), together)
      yield* same("the items", yield* texts(id), ["a"])
    }
  }),

  inboxRule("tells a watcher when a thread may be due sooner", function* ({ acquire, add, close, inbox, key }) {
    const isReported = (change: Step<unknown>) =>
      Effect.scoped(
        Effect.gen(function* () {
          const { promise, resolve } = Promise.withResolvers<boolean>()
          yield* inbox.watch(key.graph, () => resolve(true))
          yield* change
          const timer = setTimeout(resolve, PATIENCE_MILLIS, false)
          return yield* Effect.promise(() => promise.finally(() => clearTimeout(timer)))
        })
      )
    const at = (yield* Clock.currentTimeMillis) + MINUTE
    yield* same("a wake time", yield* isReported(close(yield* acquire(), { at })), true)
    yield* same("an item", yield* isReported(add("a")), true)
  })
]
