/**
 * Gives every operation of a store a deadline.
 */
import { Clock } from "effect/Clock"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { Fiber } from "effect/Fiber"
import * as Unsafe from "../../unsafe.ts"
import { type Service as Store, StoreError } from "../Store.ts"

/** Operations that begin within this share of the timeout use one timer, so a deadline can come that much early. */
const SLACK = 0.01

/** One timer for the operations that began at about the same time, which under load are many. */
interface Alarm {
  readonly clock: Clock
  readonly setAt: number
  readonly listeners: Set<() => void>
  readonly timer: Fiber<void>
}

/** Calls `listener` after `millis`, unless the function that it returns is called first. */
const makeAlarms = (millis: number): ((clock: Clock, listener: () => void) => () => void) => {
  let latest: Alarm | undefined
  const set = (clock: Clock, setAt: number): Alarm => {
    const listeners = new Set<() => void>()
    const ring = Effect.map(clock.sleep(Duration.millis(millis)), () => listeners.forEach((listener) => listener()))
    return { clock, setAt, listeners, timer: Effect.runFork(ring) }
  }
  return (clock, listener) => {
    const now = Unsafe.now(clock)
    if (latest?.clock !== clock || Math.abs(now - latest.setAt) > millis * SLACK) latest = set(clock, now)
    const alarm = latest
    alarm.listeners.add(listener)
    return () => {
      alarm.listeners.delete(listener)
      if (alarm.listeners.size > 0) return
      if (latest === alarm) latest = undefined
      Unsafe.interrupt(alarm.timer)
    }
  }
}

export const withDeadline = (store: Store, millis: number): Store => {
  const onDeadline = makeAlarms(millis)
  const tooLate = (name: string) =>
    new StoreError({ reason: "unavailable", message: `The store did not answer "${name}" within ${millis} ms` })

  // The operation has a fiber of its own, because on a dead connection even its interruption can hang.
  const bounded = <A>(name: string, operation: Effect.Effect<A, StoreError>): Effect.Effect<A, StoreError> =>
    Effect.callback((resume) => {
      const { context } = Unsafe.currentFiber()
      const fiber = Effect.runForkWith(context)(operation)
      const exit = Unsafe.poll(fiber)
      if (exit !== undefined) return resume(exit)
      // An interrupted operation may end at once, and the caller must then get the timeout and not that interruption.
      let isAwaited = true
      const leave = (): void => {
        isAwaited = false
        cancel()
        Unsafe.interrupt(fiber)
      }
      const cancel = onDeadline(Context.get(context, Clock), () => {
        leave()
        resume(Effect.fail(tooLate(name)))
      })
      Unsafe.whenEnded(fiber, (ended) => {
        if (!isAwaited) return
        cancel()
        resume(ended)
      })
      return Effect.sync(leave)
    })

  const { catalog, inbox, records, schedules } = store
  return {
    acquire: (...args) => bounded("acquire", store.acquire(...args)),
    renew: (...args) => bounded("renew", store.renew(...args)),
    write: (...args) => bounded("write", store.write(...args)),
    delete: (...args) => bounded("delete", store.delete(...args)),
    requestCancel: (...args) => bounded("requestCancel", store.requestCancel(...args)),
    head: (...args) => bounded("head", store.head(...args)),
    read: (...args) => bounded("read", store.read(...args)),
    readBlobs: store.readBlobs && ((...args) => bounded("readBlobs", store.readBlobs!(...args))),
    findRequest: (...args) => bounded("findRequest", store.findRequest(...args)),
    list: (...args) => bounded("list", store.list(...args)),
    describe: (...args) => bounded("describe", store.describe(...args)),
    inbox: inbox && {
      add: (...args) => bounded("inbox.add", inbox.add(...args)),
      items: (...args) => bounded("inbox.items", inbox.items(...args)),
      claim: (...args) => bounded("inbox.claim", inbox.claim(...args)),
      withdraw: (...args) => bounded("inbox.withdraw", inbox.withdraw(...args)),
      due: (...args) => bounded("inbox.due", inbox.due(...args)),
      watch: (...args) => inbox.watch(...args)
    },
    catalog: catalog && {
      setMetadata: (...args) => bounded("catalog.setMetadata", catalog.setMetadata(...args)),
      find: (...args) => bounded("catalog.find", catalog.find(...args))
    },
    records: records && {
      get: (...args) => bounded("records.get", records.get(...args)),
      set: (...args) => bounded("records.set", records.set(...args))
    },
    schedules: schedules && {
      get: (...args) => bounded("schedules.get", schedules.get(...args)),
      set: (...args) => bounded("schedules.set", schedules.set(...args)),
      delete: (...args) => bounded("schedules.delete", schedules.delete(...args)),
      list: (...args) => bounded("schedules.list", schedules.list(...args)),
      due: (...args) => bounded("schedules.due", schedules.due(...args)),
      watch: (...args) => schedules.watch(...args)
    },
    descriptions: bounded("descriptions", store.descriptions)
  }
}
