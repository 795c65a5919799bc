// Users who race for the ids of a second graph's threads, label, list and delete them, while retention runs. Each line of
// input starts with its user's name, so a thread shows whose it is.
import { Clock, Effect, Layer, Option, Schema } from "effect"
import { type Checkpointer, START, State, StateGraph, Task, Thread } from "effect-stategraph"
import type { Caller } from "./caller.ts"
import type { Invariant } from "./invariants.ts"
import { wrapStore } from "./network.ts"
import { LEASE, USERS, type World } from "./world.ts"

const AGE = LEASE / 4

const graph = StateGraph.make(State.make({ log: State.append(Schema.String) }))
  .addNode("work", ({ log }) => (log.at(-1)!.endsWith("nap") ? Task.sleep(2 * LEASE) : Effect.sleep(50)))
  .addEdge(START, "work")
  .compile()

const Owned = Thread.define("owned", graph)

export const layerOwned = (world: World) =>
  world.hasOwners
    ? Thread.layerScheduler(Owned, { retention: { age: AGE } }).pipe(
        Layer.provideMerge(Thread.layer(Owned, { lease: LEASE, storeTimeout: world.layerOptions.storeTimeout }))
      )
    : Layer.empty

/** Records how a thread stood at the moment that it was deleted. The memory store answers at once, so nothing gets between. */
export const watchDeletes = (world: World, store: Checkpointer.Service): Checkpointer.Service =>
  wrapStore(store, (member, operation, [lease, options]) =>
    member !== "delete" || lease.graph !== "owned"
      ? operation
      : Effect.gen(function* () {
          const head = Option.getOrUndefined(yield* store.head(lease))
          const { length: items } = yield* store.inbox!.items(lease)
          const age = (yield* Clock.currentTimeMillis) - (head?.updatedAt ?? 0)
          const result = yield* operation
          if (result === "deleted" && (head!.status !== undefined || items > 0))
            world.record(options.ifMetadata ? "erased" : "retired", { ...head, items, age, ...options })
          return result
        })
  )

type Request = (
  threads,
  asker: { id: string; user: string; asked: number },
  world: World
) => Effect.Effect<unknown, any>

const say =
  (way: "start" | "send"): Request =>
  (threads, { id, user }, { dice, facts, record, unique }) => {
    const line = `${user} ${unique("line")} ${dice.pick(["work", "work", "nap"])}`
    return Effect.map(
      threads[way](id, { log: [line] }, { metadata: { user }, ifMetadata: { user } }),
      (result: any) => {
        record("said", { line, owner: user, index: facts.length })
        if (way === "start") record("seen", { id, metadata: { user }, log: result.checkpoint.state.log, asked: -1 })
      }
    )
  }

const look: Request = (threads, { asked, id }, { record }) =>
  Effect.map(threads.state(id), ({ metadata, state }: any) => record("seen", { id, metadata, log: state.log, asked }))

const requests: Record<string, Request> = {
  begin: say("start"),
  message: say("send"),
  look,
  rename: (threads, { id }, { dice, unique }) =>
    threads.setMetadata(id, { title: dice.chance(0.7) ? unique("title") : undefined }),
  browse: (threads, { user }, { dice, record }) => {
    const where = dice.chance(0.7) ? { user } : undefined
    return Effect.map(threads.list({ where, order: "updated" }), (page) => record("browsed", { where, page }))
  },
  forget: (threads, { asked, user }, { facts, record }) =>
    Effect.map(threads.deleteAll({ where: { user } }), () =>
      record("forgot", { owner: user, asked, index: facts.length })
    )
}

export const actAsOwner = Effect.fnUntraced(function* ({ call }: Caller, world: World) {
  const { dice, facts } = world
  const user = dice.pick(USERS)
  for (let left = dice.between(3, 9); left > 0; left--) {
    yield* Effect.sleep(dice.pick([0, 0, 20, 100, LEASE]))
    const name = dice.pick(["begin", "message", "look", ...Object.keys(requests)])
    const asker = { id: dice.pick(["x", "x", "y"]), user, asked: facts.length }
    yield* call(name, () => Effect.asVoid(Owned.use((threads) => requests[name](threads, asker, world))))
  }
})

export const ownerInvariants: Record<string, Invariant> = {
  *"a thread is never seen without its owner, or with another's input"(world) {
    for (const { id, log, metadata } of world.all("seen"))
      if (log.some((line) => !line.startsWith(`${metadata?.user} `)) || metadata?.user === undefined)
        yield `${id} of ${metadata?.user} holds ${log.join(", ")}`
    for (const { page, where } of world.all("browsed"))
      for (const [index, { id, metadata, updatedAt }] of page.entries()) {
        if (!(where ? [where.user] : USERS).includes(metadata?.user)) yield `${id} of ${metadata?.user} was listed`
        if (updatedAt > (page[index - 1]?.updatedAt ?? Infinity)) yield `${id} was listed after an older thread`
      }
  },

  *"deleteAll removes all that a user had, and nothing of another's"(world) {
    for (const { id, ifMetadata, metadata } of world.all("erased"))
      if (metadata?.user !== ifMetadata.user) yield `${id} of ${metadata?.user} went with those of ${ifMetadata.user}`
    for (const { asked, index, owner } of world.all("forgot")) {
      const before = world.all("said").filter((said) => said.owner === owner && said.index < asked)
      for (const { log } of world.all("seen").filter((seen) => seen.asked > index))
        for (const { line } of before) if (log.includes(line)) yield `"${line}" was seen after it was deleted`
    }
  },

  *"retention removes only what has been at rest for its age"(world) {
    const isSkewed = world.all("fault").some(({ fault }) => fault === "clock skew")
    for (const { age, id, items, status } of world.all("retired"))
      if (items > 0 || status === "running" || status === "paused" || (age < AGE && !isSkewed))
        yield `${id} was removed while ${status} for ${age} ms, with ${items} messages`
  }
}
