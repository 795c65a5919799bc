/**
 * Runs a graph's threads in this process.
 */
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import type { Erased } from "../../../graph/internal.ts"
import type { Head, StoreError } from "../../Store.ts"
import { ThreadConflictError } from "../../ThreadError.ts"
import type { Host } from "../host.ts"
import { decode, headOf, isOrphaned, readUnleased } from "../read/head.ts"
import { keyOf } from "../spec.ts"
import { CANCELLED, type Order } from "../turn/driver.ts"
import { makeRuns, type Turn } from "../turn/running.ts"
import { follow, POLL } from "./follow.ts"
import type { Backend } from "./service.ts"
import * as maintain from "./maintain.ts"

const isBusy = (error: unknown): boolean => error instanceof ThreadConflictError && error.reason === "busy"

export const orphans = Effect.fnUntraced(function* ({
  spec,
  store
}: Pick<Host, "spec" | "store">): Effect.fn.Return<ReadonlyArray<string>, StoreError> {
  const ids: Array<string> = []
  for (let after: string | undefined; ;) {
    const page: ReadonlyArray<Head> = yield* store.list({ graph: spec.name, status: "running", after, limit: 1000 })
    const now = yield* Clock.currentTimeMillis
    if (page.length === 0) return ids
    for (const head of page) if (isOrphaned(head, now)) ids.push(head.id)
    after = page.at(-1)!.id
  }
})

/** Says whether a request is in the store, whole. Its id is written before the nodes have checked its answers. */
export const isStored = Effect.fnUntraced(function* ({ spec, store }: Host, id: string, order: Order) {
  const key = keyOf(spec, id)
  if ((yield* store.findRequest(key, order.requestId!)) !== "latest") return false
  if (order._tag !== "Answer") return true
  const { questions } = (yield* decode(spec, yield* readUnleased(store, key))).checkpoint
  return !questions.some((question) => Object.hasOwn(order.answers, question.id))
})

/** Waits for a turn, and cancels it if the signal fires meanwhile. */
const awaitTurn = (turn: Turn, signal: AbortSignal | undefined): Turn["result"] => {
  if (signal === undefined) return turn.result
  const cancel = () => turn.cancel(signal.reason)
  return Effect.acquireUseRelease(
    Effect.sync(() => (signal.aborted ? cancel() : signal.addEventListener("abort", cancel))),
    () => turn.result,
    () => Effect.sync(() => signal.removeEventListener("abort", cancel))
  )
}

export const makeLocal = Effect.fnUntraced(function* (host: Host): Effect.fn.Return<Backend, never, Scope.Scope> {
  const { spec, store } = host
  const services = Context.omit(Scope.Scope)(yield* Effect.context<never>())
  const { active, launch } = makeRuns(host, services, yield* Scope.fork(yield* Scope.Scope, "parallel"))

  /** The lease may be held here for another request, which is about to be refused. */
  const turnOf = (id: string, { requestId }: Order): Turn | undefined =>
    active.get(id)?.requestId === requestId ? active.get(id) : undefined

  /** A request that is repeated while its turn still runs joins that turn. */
  const orJoin = <A>(id: string, { requestId }: Order, attempt: Erased<A>, join: Erased<A>): Erased<A> =>
    requestId === undefined
      ? attempt
      : Effect.catchIf(attempt, isBusy, (busy) =>
          Effect.flatMap(store.findRequest(keyOf(spec, id), requestId), (seen) =>
            seen === "latest" ? join : Effect.fail(busy)
          )
        )

  const cancel = Effect.fnUntraced(function* (id: string) {
    for (;;) {
      const turn = active.get(id)
      turn?.cancel(CANCELLED)
      if (turn) yield* Effect.exit(turn.result)
      if ((yield* headOf(store, keyOf(spec, id))).status !== "running") return
      yield* store.requestCancel(keyOf(spec, id))
      // Its owner sees the request when it renews its lease. If it is dead, the lease runs out.
      yield* Effect.catchIf(maintain.cancelOrphan(host, id), isBusy, () => Effect.sleep(POLL))
    }
  })

  /** Says whether this call took the thread over. How the run then ended is stored with the thread. */
  const recoverOne = Effect.fnUntraced(function* (id: string) {
    const turn = yield* launch(id, { _tag: "Recover" })
    const accepted = yield* Effect.exit(turn.accepted)
    if (Exit.isFailure(accepted) && !isBusy(Cause.squash(accepted.cause)))
      yield* Effect.logWarning(`Thread "${id}" was not recovered`, accepted.cause)
    yield* Effect.exit(turn.result)
    return Exit.isSuccess(accepted)
  })

  const run: Backend["run"] = (id, order, waiting) => {
    const { listener, signal } = waiting
    const attempt = Effect.acquireUseRelease(
      launch(id, order, waiting),
      (turn) => awaitTurn(turn, signal),
      (turn) => Effect.sync(() => listener && turn.listeners.delete(listener))
    )
    // An owner elsewhere may be dead, so the request is tried again until that turn has ended or its lease has.
    const again = Effect.suspend(() => Effect.delay(run(id, order, waiting), POLL))
    const join = Effect.suspend(() => {
      const turn = turnOf(id, order)
      return turn ? follow(host, new Map([[id, turn]]), id, listener, undefined, again) : again
    })
    return orJoin(id, order, attempt, join)
  }

  const submit: Backend["submit"] = (id, order) => {
    const elsewhere = Effect.flatMap(isStored(host, id, order), (stored) =>
      stored ? Effect.map(headOf(store, keyOf(spec, id)), ({ last }) => last) : Effect.delay(submit(id, order), POLL)
    )
    const attempt = Effect.flatMap(launch(id, order), (turn) => turn.accepted)
    return orJoin(
      id,
      order,
      attempt,
      Effect.suspend(() => turnOf(id, order)?.accepted ?? elsewhere)
    )
  }

  return {
    run,
    submit,
    follow: (id, listener, after) => follow(host, active, id, listener, after),
    cancel,
    fork: (id, checkpointId) => maintain.fork(host, id, checkpointId),
    prune: (id, keep) => maintain.prune(host, id, keep),
    delete: (id) => maintain.remove(host, id),
    recover: (concurrency) => Effect.flatMap(orphans(host), (ids) => Effect.filter(ids, recoverOne, { concurrency }))
  }
})
