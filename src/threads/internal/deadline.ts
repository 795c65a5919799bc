/**
 * Gives every operation of a store a deadline.
 */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Unsafe from "../../unsafe.ts"
import { type Service as Store, StoreError } from "../Store.ts"

export const withDeadline = (store: Store, millis: number): Store => {
  // The operation has a fiber of its own, because on a dead connection even its interruption can hang.
  const bounded = <A>(name: string, operation: Effect.Effect<A, StoreError>): Effect.Effect<A, StoreError> =>
    Effect.flatMap(Effect.forkDetach(operation, { startImmediately: true }), (fiber) => {
      const orElse = () =>
        Effect.fail(
          new StoreError({ reason: "unavailable", message: `The store did not answer "${name}" within ${millis} ms` })
        )
      return (
        Unsafe.poll(fiber) ??
        Unsafe.observeExit(Effect.timeoutOrElse(Fiber.join(fiber), { duration: millis, orElse }), () =>
          Unsafe.interrupt(fiber)
        )
      )
    })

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
    descriptions: bounded("descriptions", store.descriptions)
  }
}
