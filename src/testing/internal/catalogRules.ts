/**
 * The rules for a store's `catalog`. A store without one passes them.
 */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Catalog, Head, Metadata, Status } from "../../threads/Checkpointer.ts"
import type { Rule } from "../Contract.ts"
import { MINUTE, rule, same, type Step, type Tools } from "./rule.ts"

type Search = Partial<Parameters<Catalog["find"]>[0]>

/** How often a race is run. */
const ROUNDS = 10

const together = { concurrency: "unbounded" } as const

const [ADA, BOB] = [{ user: "ada" }, { user: "bob" }]

const catalogToolsFor = ({ key, store }: Tools, catalog: Catalog) => {
  const take = (id: string, metadata: Metadata | undefined, millis = MINUTE) => {
    const owner = crypto.randomUUID()
    return Effect.map(store.acquire({ ...key, id }, { owner, millis, create: true, metadata }), (head) =>
      typeof head === "string"
        ? { ...key, id, epoch: -1, owner, metadata: undefined }
        : { ...key, id, epoch: head.epoch, owner, metadata: head.metadata }
    )
  }
  const find = (search: Search) =>
    catalog.find({ graph: key.graph, where: {}, order: { by: "id" }, limit: 100, ...search })
  return {
    /** Asks for a lease that may make the thread. If it is refused, the lease is void. */
    take,
    find,
    make: (id: string, metadata: Metadata | undefined, status: Status = "done") =>
      Effect.flatMap(take(id, metadata), (lease) => store.write(lease, { head: { status, meta: "m" }, release: true })),
    set: (changes: Readonly<Record<string, string | null>>, id = key.id, limit = 16) =>
      catalog.setMetadata({ ...key, id }, changes, limit),
    metadataOf: (id = key.id) =>
      Effect.map(store.head({ ...key, id }), (head) => Option.getOrUndefined(head)?.metadata),
    ids: (search: Search) => Effect.map(find(search), (heads) => heads.map(({ id }) => id).sort()),
    /** Says whether the item was stored. */
    add: (id: string, metadata: Metadata | undefined, ifMetadata?: Metadata) =>
      Effect.map(
        store.inbox!.add({ ...key, id }, { data: "item", group: "" }, { create: true, limit: 9, metadata, ifMetadata }),
        (added) => added !== "missing"
      )
  }
}

const catalogRule = (
  name: string,
  body: (tools: Tools & ReturnType<typeof catalogToolsFor>) => Generator<Step<unknown>, void, never>
): Rule =>
  rule(name, function* (tools): Generator<Step<unknown>, void, never> {
    if (tools.store.catalog) yield* body({ ...tools, ...catalogToolsFor(tools, tools.store.catalog) })
  })

export const catalogRules: ReadonlyArray<Rule> = [
  catalogRule(
    "keeps the metadata that a thread was made with",
    function* ({ ids, key, make, metadataOf, store, take }) {
      const metadata = { a: `'; -- "%_\\ é😀`, b: "", c: "007", d: "null", ["k".repeat(64)]: "語".repeat(255) }
      yield* make(key.id, metadata)
      yield* same("that of a later lease", (yield* take(key.id, BOB)).metadata, metadata)
      yield* same("that of the head", yield* metadataOf(), metadata)
      yield* same("that in a list", (yield* store.list({ graph: key.graph, limit: 1 }))[0]?.metadata, metadata)
      for (const [name, value] of Object.entries(metadata))
        yield* same(`those with ${name}`, yield* ids({ where: { [name]: value } }), [key.id])
      yield* same("those with a similar value", yield* ids({ where: { c: "7" } }), [])
    }
  ),

  catalogRule("sets and removes keys, and nothing else", function* ({ head, ids, key, make, set, store, take }) {
    yield* make(key.id, { ...ADA, draft: "yes" }, "paused")
    const lease = yield* take(key.id, undefined, 0)
    const before = yield* head
    const metadata = { ...BOB, title: "T" }
    yield* same("the result", yield* set({ ...metadata, draft: null, never: null }), metadata)
    yield* same("one key too many", yield* set({ more: "" }, key.id, 2), "full")
    yield* same("the head", yield* head, { ...before, metadata })
    yield* same("the old and new values", [yield* ids({ where: ADA }), yield* ids({ where: BOB })], [[], [key.id]])
    yield* same("removing all", [yield* set({ user: null, title: null }), (yield* head)?.metadata], [{}, undefined])
    yield* same("a write under the lease", yield* store.write(lease, { release: true }), "written")
    if (store.inbox)
      yield* same("those due", (yield* store.inbox.due({ graph: key.graph, limit: 9, except: [] })).threads, [])
    yield* take("blank", ADA)
    yield* same("other threads", [yield* set(BOB, "missing"), yield* set(BOB, "blank")], ["missing", "missing"])
  }),

  catalogRule("loses none of the keys that are set at once", function* ({ key, make, metadataOf, set }) {
    yield* make(key.id, undefined)
    const results = yield* Effect.forEach("abcdefgh", (name) => set({ [name]: name }, key.id, 6), together)
    const kept = "abcdefgh".split("").filter((_, index) => results[index] !== "full")
    yield* same("the keys", [kept.length, Object.keys((yield* metadataOf()) ?? {}).sort()], [6, kept])
  }),

  catalogRule("gives a blank thread to whoever makes it", function* ({ add, ids, metadataOf, store, take }) {
    yield* take("left", ADA, 0)
    yield* same("after another lease", (yield* take("left", BOB, 0)).metadata, BOB)
    yield* same("after one without metadata", (yield* take("left", undefined)).metadata, undefined)
    yield* same("the index", yield* ids({ where: BOB, status: "or none" }), [])
    if (store.inbox === undefined) return
    yield* same("an item under that lease", [yield* add("left", ADA, ADA), yield* metadataOf("left")], [true, ADA])

    const late = yield* take("late", ADA, 0)
    yield* same("an item after a lease", [yield* add("late", BOB, BOB), yield* metadataOf("late")], [true, BOB])
    yield* same("a write under that lease", yield* store.write(late, { head: { status: "done", meta: "m" } }), "void")
    yield* same("a lease after an item", (yield* take("late", ADA)).metadata, BOB)

    yield* take("held", ADA)
    yield* same("items during a lease", [yield* add("held", BOB, BOB), yield* add("held", BOB)], [false, true])
    yield* same("its metadata", yield* metadataOf("held"), ADA)
  }),

  catalogRule("adds an item only to a thread with its ifMetadata", function* ({ add, head, key, store }) {
    if (store.inbox === undefined) return
    yield* same("for a missing thread", [yield* add(key.id, BOB, ADA), yield* head], [false, undefined])
    const added = [yield* add(key.id, ADA, ADA), yield* add(key.id, BOB, BOB), yield* add(key.id, undefined, ADA)]
    yield* same("the results and items", [added, (yield* store.inbox.items(key)).length], [[true, false, true], 2])
  }),

  catalogRule("sets keys and withdraws items only with their ifMetadata", function* ({ add, key, make, store }) {
    yield* make(key.id, ADA)
    const set = (ifMetadata: Metadata) => store.catalog!.setMetadata(key, { title: ifMetadata.user }, 9, ifMetadata)
    yield* same("setting", [yield* set(ADA), yield* set(BOB)], [{ ...ADA, title: ADA.user }, "missing"])
    if (store.inbox === undefined) return
    yield* add(key.id, undefined)
    const [{ id }] = yield* store.inbox.items(key)
    const withdrawn = [yield* store.inbox.withdraw(key, id, BOB), yield* store.inbox.withdraw(key, id, ADA)]
    yield* same("withdrawing", withdrawn, [false, true])
  }),

  catalogRule("lets one of many makers own a thread", function* ({ add, metadataOf, store, take }) {
    for (let round = 0; round < ROUNDS; round++) {
      const id = `t${round}`
      const wins = (user: string, index: number) =>
        store.inbox && (index + round) % 2 === 0
          ? add(id, { user }, { user })
          : Effect.map(take(id, { user }), ({ metadata }) => metadata?.user === user)
      const owners = yield* Effect.filter(["a", "b", "c", "d"], wins, together)
      yield* same("the owners", owners, [(yield* metadataOf(id))?.user])
    }
  }),

  catalogRule(
    "deletes metadata with its thread, if it matches",
    function* ({ ids, key, make, metadataOf, store, take }) {
      yield* make(key.id, ADA)
      const lease = yield* take(key.id, undefined)
      yield* same("with other values", yield* store.delete(lease, { ifMetadata: BOB }), "void")
      yield* same("with its own", yield* store.delete(lease, { ifMetadata: ADA }), "deleted")
      yield* make(key.id, undefined)
      yield* same("what is left", [yield* metadataOf(), yield* ids({ where: ADA })], [undefined, []])
    }
  ),

  catalogRule("finds threads by metadata and status", function* ({ ids, key, make, take }) {
    yield* make("a", { ...ADA, kind: "chat" })
    yield* make("b", { ...ADA, kind: "mail" }, "paused")
    yield* make("c", { ...BOB, kind: "chat" })
    yield* make("d", undefined, "running")
    yield* take("e", ADA)
    for (const order of [{ by: "id" }, { by: "updated" }] as const) {
      const cases: ReadonlyArray<readonly [Search, string]> = [
        [{}, "abcd"],
        [{ where: ADA }, "ab"],
        [{ where: { kind: "chat", ...ADA } }, "a"],
        [{ where: { ...ADA, other: "" } }, ""],
        [{ where: ADA, status: "paused" }, "b"],
        [{ where: ADA, status: "or none" }, "abe"],
        [{ status: "done" }, "ac"],
        [{ where: ADA, graph: `${key.graph}!` }, ""]
      ]
      for (const [search, expected] of cases)
        yield* same(`${JSON.stringify(search)} by ${order.by}`, (yield* ids({ ...search, order })).join(""), expected)
    }
  }),

  catalogRule("pages by id and by recency", function* ({ find, key: { graph }, make, store }) {
    const statuses = ["done", "running", "paused", "failed", "stopped"] as const
    // Made together, so that some have the same time.
    for (const ids of ["gAc", "ebF", "d"])
      yield* Effect.forEach(ids, (id) => make(id, ADA, statuses[id.charCodeAt(0) % 5]), together)
    const byId = yield* store.list({ graph, limit: 9 })
    const expected = { id: byId, updated: byId.toReversed().sort((a, b) => b.updatedAt - a.updatedAt) }
    for (const where of [{}, ADA])
      for (const by of ["id", "updated"] as const) {
        const seen: Array<Head> = []
        for (let page = 0; page < 5; page++) {
          const order = by === "id" ? { by, after: seen.at(-1)?.id } : { by, before: seen.at(-1) }
          seen.push(...(yield* find({ where, order, limit: 2 })))
        }
        yield* same(`the pages by ${by}`, seen, expected[by])
      }
  })
]
