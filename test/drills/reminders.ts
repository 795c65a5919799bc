// The drills' third graph: a schedule makes a thread each second, which sleeps for longer than retention keeps a thread.
import { Effect, Layer, Option, Schedule, Schema } from "effect"
import { START, State, StateGraph, Task, Thread } from "effect-stategraph"
import assert from "node:assert/strict"
import { note, notes } from "./ledger.ts"

export const remindersOn = (ledger: string) => {
  // A step that runs again has the same key, and a second firing has another.
  const mark = (kind: string) =>
    Thread.Current.use(({ id }) =>
      Task.once(kind, Schema.Null, (key) => Effect.as(note(ledger, kind, id, key), null), { repeatable: true })
    )
  const graph = StateGraph.make(State.make({}))
    .addNode("remind", () => Effect.all([mark("fired"), Task.sleep(1500), mark("woke")], { discard: true }))
    .addEdge(START, "remind")
    .compile()
  return Thread.define("reminders", graph)
}

export const withRetention = (Reminders, layer) =>
  Layer.provideMerge(Thread.layerScheduler(Reminders, { retention: { age: 300 } }), layer)

/** Sets the schedule, as a program does at each start, and notes the firings that it reports. It never ends. */
export const keepReminding = Effect.fnUntraced(function* (threads, ledger: string) {
  yield* threads.setSchedule("tick", {}, { cron: "* * * * * *", overlap: "allow" })
  const look = Effect.flatMap(threads.getSchedule("tick"), (schedule) => {
    const { last } = Option.getOrThrow(schedule)
    return last === undefined ? Effect.void : note(ledger, "reported", last.thread)
  })
  yield* Effect.repeat(
    Effect.catchTag(look, "StoreError", () => Effect.void),
    Schedule.spaced(500)
  )
})

const threadsOf = (ledger: string, ...kinds: ReadonlyArray<string>) =>
  new Set(kinds.flatMap((kind) => notes(ledger, kind).map(([id]) => id)))

/** Deletes the schedule, and waits until retention has deleted every thread. */
export const stopReminding = Effect.fnUntraced(function* (threads, ledger: string) {
  yield* threads.deleteSchedule("tick")
  // A thread is not listed until its message has started.
  const haveStarted = () => threadsOf(ledger, "reported").isSubsetOf(threadsOf(ledger, "fired"))
  const isOver = Effect.suspend(() =>
    haveStarted() ? Effect.map(threads.list(), ({ length }) => length === 0) : Effect.succeed(false)
  )
  yield* isOver.pipe(
    Effect.repeat({ until: Boolean, schedule: Schedule.spaced(100) }),
    Effect.timeoutOrElse({
      duration: "1 minute",
      orElse: () => Effect.die("A firing was lost, or its thread was kept")
    })
  )
})

/** Each firing ran once and to its end. Gives their number. */
export const auditReminders = (ledger: string) => {
  const [fired, woke] = [threadsOf(ledger, "fired"), threadsOf(ledger, "woke")]
  for (const id of fired) {
    const keys = new Set(notes(ledger, "fired").flatMap(([of, key]) => (of === id ? key : [])))
    assert.equal(keys.size, 1, `${id} fired ${keys.size} times`)
    assert.ok(woke.has(id), `${id} was deleted while it slept`)
  }
  return fired.size
}
