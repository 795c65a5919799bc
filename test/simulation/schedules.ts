// Schedules, on a graph of their own in the same processes. Clients set, replace and delete them while faults strike.
import { Context, Effect, Layer, Option, Schema, Scope } from "effect"
import { Checkpointer, START, State, StateGraph, Thread } from "effect-stategraph"
import { type Caller, UNKNOWN } from "./caller.ts"
import { distinct, type Invariant } from "./invariants.ts"
import { wrapStore } from "./network.ts"
import { makeActor } from "./timeline.ts"
import { LEASE, type World } from "./world.ts"

const graph = StateGraph.make(State.make({ log: State.append(Schema.String) }))
  .addNode("work", () => Effect.sleep(LEASE / 4))
  .addEdge(START, "work")
  .compile()

const Ticks = Thread.define("ticks", graph)

/** What a process adds to its Layer. */
export const layerTicks = (world: World) =>
  world.hasSchedules
    ? Layer.provideMerge(Thread.layerScheduler(Ticks), Thread.layer(Ticks, { lease: LEASE, storeTimeout: 1.5 * LEASE }))
    : Layer.empty

/** One schedule from its making to its deletion. A client that never sees it fire is reported as stuck. */
export const keepSchedule = Effect.fnUntraced(function* ({ call }: Caller, { dice, unique }: World) {
  const id = unique("schedule")
  const insist = (operation: string, use: (ticks: typeof Ticks.Service) => Effect.Effect<unknown, unknown>) =>
    Effect.repeat(
      Effect.delay(
        call(operation, () => Ticks.use(use)),
        dice.between(1, LEASE)
      ),
      { until: ({ ending }) => !UNKNOWN.includes(ending) }
    )
  for (let left = dice.between(1, 2); left > 0; left--) {
    const options = {
      cron: dice.pick(["* * * * * *", "*/2 * * * * *"]),
      thread: dice.pick([undefined, "fixed"]),
      overlap: dice.pick(["skip", "allow"] as const)
    }
    yield* insist("set schedule", (ticks) => ticks.setSchedule(id, { log: [id] }, options))
    yield* Effect.repeat(
      insist("get schedule", (ticks) => ticks.getSchedule(id)),
      { until: ({ value }) => Option.getOrUndefined<any>(value)?.last !== undefined }
    )
  }
  yield* insist("delete schedule", (ticks) => Effect.asVoid(ticks.deleteSchedule(id)))
})

/** Records each message that a schedule sends, with the firing that the schedule then shows. */
export const watchSchedules = (world: World, plain: Checkpointer.Service) => {
  const run = Effect.runSyncWith(world.timeline.servicesOf(makeActor()))
  const layer = Layer.provide(Thread.layer(Ticks), Layer.succeed(Checkpointer.Checkpointer, plain))
  const ticks = Context.get(run(Layer.buildWithScope(layer, Scope.makeUnsafe())), Ticks)
  const orNothing = <A>(read: Effect.Effect<A, any>) =>
    run(Effect.catchTag(read, "ThreadNotFoundError", () => Effect.undefined))
  const waiting = (thread: string): Array<any> => [...(orNothing(ticks.inbox(thread))?.items ?? [])]
  const targets = (): Array<string> => distinct(world.all("fired"), "target")
  // A stalled request to set a schedule can make it again after it was deleted.
  const deletions = new Map<string, number>()

  const observe = (member: string, [key, id], result) => {
    if (member === "schedules.delete" && result) deletions.set(id, (deletions.get(id) ?? 0) + 1)
    if (member !== "inbox.add" || key.graph !== "ticks" || typeof result === "string") return
    const [schedule] = waiting(key.id).at(-1).input.log
    const last = Option.getOrUndefined(run(ticks.getSchedule(schedule)))?.last
    const life = `${schedule}.${deletions.get(schedule) ?? 0}`
    world.record("fired", { schedule, life, target: key.id, time: last?.thread === key.id ? last.at : undefined })
  }

  return {
    store: wrapStore(plain, (member, operation, args) => {
      if (member !== "inbox.add" && member !== "schedules.delete") return operation
      // In one go, so that nothing is stored between the operation and the look at what it did.
      return Effect.contextWith((services) =>
        Effect.sync(() => {
          const result = Effect.runSyncWith(services)(operation)
          return (observe(member, args, result), result)
        })
      )
    }),
    unrest: () =>
      targets()
        .filter((thread) => waiting(thread).length > 0 || orNothing(ticks.state(thread))?.status !== "done")
        .map((thread) => `${thread} has not finished its firings`),
    takeStock: () => {
      for (const target of targets())
        for (const schedule of orNothing(ticks.state(target))?.state.log ?? [])
          world.record("ticked", { schedule, target })
    }
  }
}

export const scheduleInvariants: Record<string, Invariant> = {
  *"each firing of a schedule is sent once, in order, and none after its deletion"(world) {
    const latest = new Map<string, number>()
    for (const { life, schedule, time } of world.all("fired")) {
      if (time === undefined) yield `${schedule} sent a message that it does not show as its last firing`
      if (time <= (latest.get(life) ?? 0)) yield `${schedule} fired for ${time} after ${latest.get(life)}`
      latest.set(life, time)
    }
  },

  *"each firing of a schedule is applied once"(world) {
    const byPlace = (kind: string) => Map.groupBy(world.all(kind), ({ schedule, target }) => `${schedule} in ${target}`)
    const applied = byPlace("ticked")
    for (const [place, { length }] of byPlace("fired"))
      if (applied.get(place)?.length !== length)
        yield `${place} fired ${length} times, and was applied ${applied.get(place)?.length ?? 0} times`
  }
}
