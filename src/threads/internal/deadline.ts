/**
 * Gives every operation of a store a deadline.
 */
import { Clock } from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Unsafe from "../../unsafe.ts"
import { type Service as Store, StoreError } from "../Store.ts"
import { makeAlarms } from "./alarms.ts"
import { Queued, type Resume } from "./queued.ts"

/** A deadline may come early by this share of the timeout, so that operations can share a timer. */
const SLACK = 0.01

export const withDeadline = (store: Store, millis: number): Store => {
  const setAlarm = makeAlarms(millis * SLACK)
  const tooLate = (name: string) =>
    new StoreError({ reason: "unavailable", message: `The store did not answer "${name}" within ${millis} ms` })

  const bounded = <A>(name: string, operation: Effect.Effect<A, StoreError>): Effect.Effect<A, StoreError> =>
    Effect.callback((resume) => {
      const { context } = Unsafe.currentFiber()
      // An interrupted operation may end at once, and the caller must then get the timeout and not that interruption.
      let isAwaited = true
      let stop: (() => void) | void
      let cancelAlarm: (() => void) | undefined = undefined
      const goOn: Resume<A> = (next) => {
        if (!isAwaited) return
        if (Exit.isExit(next)) {
          isAwaited = false
          resume(next)
          // Cancelled after resuming, so that the caller's next operation finds the timer still running.
          cancelAlarm?.()
        } else if (next instanceof Queued) {
          // If it does not join the queue, it has called `goOn`, which has set `stop`.
          stop = next.join(context, goOn) ?? stop
        } else {
          // The work has a fiber of its own, because on a dead connection even its interruption can hang.
          const fiber = Effect.runForkWith(context)(next)
          stop = () => Unsafe.interrupt(fiber)
          Unsafe.whenEnded(fiber, goOn)
        }
      }
      goOn(operation)
      if (!isAwaited) return
      const leave = (): void => {
        if (!isAwaited) return
        isAwaited = false
        cancelAlarm!()
        stop!()
      }
      const clock = Context.get(context, Clock)
      cancelAlarm = setAlarm(clock, Unsafe.now(clock) + millis, () => {
        if (!isAwaited) return
        leave()
        resume(Effect.fail(tooLate(name)))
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
