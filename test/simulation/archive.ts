// Reads threads through the public API, with no latency and no faults. It looks just before a prune or a delete too, so
// the invariants see every checkpoint that was ever stored.
import { Context, Effect, Layer, Scope } from "effect"
import { Checkpointer, START, Thread } from "effect-stategraph"
import { wrapStore } from "./network.ts"
import { makeActor } from "./timeline.ts"
import { USERS, type World } from "./world.ts"

/** A thread from its first input until it is deleted, or until the simulation ends. */
export interface Life {
  readonly thread: string
  /** How often the thread had been deleted before. */
  readonly life: number
  /** Its checkpoints. The parent of a fork at an inner step is given as the checkpoint around that step. */
  readonly steps: Map<number, Thread.Step<any>>
  snapshot: Thread.Snapshot<any>
}

const isInner = ({ answered, failure, inner }: Thread.Step) => (inner ?? answered ?? failure) !== undefined

export const makeArchive = (world: World, definition) => {
  const services = world.timeline.servicesOf(makeActor())
  const build = (layer) => Effect.runSyncWith(services)(Layer.buildWithScope(layer, Scope.makeUnsafe()) as any) as any
  const built = build(Layer.provideMerge(Thread.layer(definition, world.layerOptions), Checkpointer.layerMemory))
  const threads: Thread.Service = Context.get(built, definition)
  const lives = new Map<string, Life>()

  /** Says whether the thread exists. */
  const look = (thread: string) =>
    Effect.gen(function* () {
      const snapshot = yield* threads.state(thread)
      const life = world.deletions.get(thread) ?? 0
      const steps = lives.get(`${thread} ${life}`)?.steps ?? new Map()
      const story = yield* threads.history(thread, { branches: true, inner: true, tasks: true, limit: 1000 })
      const around = new Map(story.filter(isInner).map((step) => [step.checkpointId, step.parentId]))
      for (const step of story) {
        if (isInner(step) || steps.has(step.checkpointId)) continue
        if (around.has(step.parentId!)) world.record("inner fork", { thread })
        steps.set(step.checkpointId, { ...step, parentId: around.get(step.parentId!) ?? step.parentId })
      }
      lives.set(`${thread} ${life}`, { thread, life, steps, snapshot })
      return true
    }).pipe(
      Effect.catch((error) => {
        if (error._tag !== "ThreadNotFoundError") world.record("defect", { thread, cause: error.message })
        return Effect.succeed(false)
      })
    )
  // On a fiber of its own that runs to its end, so that nothing is stored between the look and what it comes before.
  const lookNow = (thread: string) => Effect.runSyncWith(services)(look(thread))

  const orNothing = <A>(read: Effect.Effect<A, any>) =>
    Effect.runSyncWith(services)(Effect.catchTag(read, "ThreadNotFoundError", () => Effect.undefined))

  /** What a thread's inbox lists. `sent` is the name that the sender gave an item, and `way` its `whenBusy` or signal. */
  const listed = (thread: string) =>
    (orNothing(threads.inbox(thread))?.items ?? []).map((item: any) => ({
      thread,
      life: world.deletions.get(thread) ?? 0,
      item: item.id,
      sent: item.value ?? item.input.job,
      way: item.whenBusy ?? item.name,
      isMessage: item._tag === "Message"
    }))

  /** Records what an operation adds to an inbox and takes from it. */
  const watchInbox = (thread: string, by: string, operation: Effect.Effect<unknown>) =>
    Effect.suspend(() => {
      const before = listed(thread)
      return Effect.map(operation, (result) => {
        const after = listed(thread)
        const without = (items, others) => items.filter(({ item }) => !others.some((other) => other.item === item))
        for (const item of without(after, before)) world.record("arrived", item)
        for (const item of without(before, after)) {
          const isPendingInput = item.isMessage && orNothing(threads.state(thread))?.next[0] === START
          world.record("left", { ...item, by, isPendingInput, passed: after.filter((other) => other.item < item.item) })
        }
        return result
      })
    })

  /** Why a thread is not yet at rest, if it is not. */
  const unrest = (thread: string): Array<string> => {
    const { status = "done", waits = [] } = orNothing(threads.state(thread)) ?? {}
    if (status === "running") return [`${thread} is running`]
    const items = listed(thread)
    const awaited = status === "paused" ? waits : []
    return [
      ...awaited.filter(({ kind }) => kind === "timer").map(() => `${thread} has not been woken by its timer`),
      ...items
        .filter(({ isMessage, way }) =>
          isMessage ? status === "done" || way === "interrupt" : awaited.some((wait: any) => wait.name === way)
        )
        .map(({ sent }) => `${thread} has not been woken by ${sent}`)
    ]
  }

  const store = wrapStore(Context.get(built, Checkpointer.Checkpointer), (member, plain, [lease, write]) => {
    const changesInbox =
      ["inbox.add", "inbox.withdraw", "delete"].includes(member) || (member === "write" && write.consume)
    const operation = changesInbox ? watchInbox(lease.id, member, plain) : plain
    if (member === "write" && write.blobs?.length) world.record("blob", { thread: lease.id })
    // Only a snapshot follows a note within one write.
    if (
      member === "write" &&
      write.entries?.some(({ kind }, at, all) => kind === "full" && all[at - 1]?.kind === "note")
    )
      world.record("snapshot", { thread: lease.id })
    if (member !== "delete" && !(member === "write" && write.truncateAt)) return operation
    return Effect.suspend(() => {
      // A thread exists from its first message. If all are withdrawn before it starts, the library deletes it.
      const life = world.deletions.get(lease.id) ?? 0
      const wasSent = world.all("arrived").some((item) => item.thread === lease.id && item.life === life)
      const existed = lookNow(lease.id) || wasSent
      return Effect.map(operation, (result) => {
        if (existed && result === "deleted") world.deletions.set(lease.id, life + 1)
        return result
      })
    })
  })

  return {
    /** The store that the processes share. */
    store,
    unrest: () => world.threadIds.flatMap(unrest),
    /** Records what the inboxes and the accounts hold in the end. */
    takeStock: () => {
      for (const item of world.threadIds.flatMap(listed)) world.record("listed", item)
      for (const user of USERS)
        world.record("account", { user, tokens: orNothing(threads.account(user))!.spent.tokens ?? 0 })
    },
    lives: (): ReadonlyArray<Life> => {
      world.threadIds.forEach(lookNow)
      return [...lives.values()]
    }
  }
}
