/**
 * Runs a graph's threads in this process.
 */
import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import type { Erased } from "../../../graph/internal.ts"
import type { Head, StoreError } from "../../Store.ts"
import type { ThreadConflictError } from "../../ThreadError.ts"
import type { Host } from "../host.ts"
import { headOf, isOrphaned, metaOf } from "../read/head.ts"
import { POLL } from "../read/watch.ts"
import { keyOf } from "../spec.ts"
import { isBusy } from "../turn/lease.ts"
import { checkRepeat, fingerprintOf, type TurnRequest } from "../turn/request.ts"
import { makeRunningTurns, type Turn } from "../turn/running.ts"
import type { Backend } from "./backend.ts"
import { cancel } from "./cancel.ts"
import { follow, withoutGaps } from "./follow.ts"
import { isStored, latestTurn } from "./repeat.ts"
import * as maintain from "./maintain.ts"

/** The threads whose owner is gone. Those that have died least often come first, so that a suspect delays nobody. */
export const orphans = Effect.fnUntraced(function* ({
  spec,
  store
}: Host): Effect.fn.Return<ReadonlyArray<string>, StoreError> {
  const found: Array<{ readonly id: string; readonly takeovers: number }> = []
  for (let after: string | undefined; ;) {
    const page: ReadonlyArray<Head> = yield* store.list({ graph: spec.name, status: "running", after, limit: 1000 })
    if (page.length === 0) return found.sort((a, b) => a.takeovers - b.takeovers).map(({ id }) => id)
    const now = yield* Clock.currentTimeMillis
    for (const head of page.filter((head) => isOrphaned(head, now))) {
      const meta = Option.getOrUndefined(yield* Effect.option(metaOf(head)))
      found.push({ id: head.id, takeovers: meta?.takeovers?.count ?? 0 })
    }
    after = page.at(-1)!.id
  }
})

/** How long a request waits for a lease whose holder elsewhere may be only a wake. */
const WAKE_MILLIS = 1000

/** Waits for a turn, and cancels it if the signal fires meanwhile. */
const awaitTurn = (turn: Turn, signal: AbortSignal | undefined): Turn["result"] => {
  if (signal === undefined) return turn.result
  const abort = () => turn.abort.abort(signal.reason)
  return Effect.acquireUseRelease(
    Effect.sync(() => (signal.aborted ? abort() : signal.addEventListener("abort", abort))),
    () => turn.result,
    () => Effect.sync(() => signal.removeEventListener("abort", abort))
  )
}

/** Waits for the turn of the same request, which is `here` or else in another process. */
type Join<A> = (here: Turn | undefined, again: Erased<A>) => Erased<A>

export const makeLocal = Effect.fnUntraced(function* (host: Host): Effect.fn.Return<Backend, never, Scope.Scope> {
  const { leaseMillis, spec, store } = host
  const { active, launch } = yield* makeRunningTurns(host)

  /**
   * A request that is repeated while its turn still runs joins that turn. An owner elsewhere may be dead, so the request
   * is tried again until that turn has ended or its lease has.
   */
  const orJoin = <A>(
    id: string,
    request: TurnRequest,
    attempt: Erased<A>,
    join: Join<A>,
    undecidedUntil?: number
  ): Erased<A> => {
    if (request.requestId === undefined && store.inbox === undefined) return attempt
    return Effect.catchIf(attempt, isBusy, (busy) => whenBusy(busy, id, request, attempt, join, undecidedUntil))
  }

  const whenBusy = Effect.fnUntraced(function* <A>(
    busy: ThreadConflictError,
    id: string,
    request: TurnRequest,
    attempt: Erased<A>,
    join: Join<A>,
    undecidedUntil: number | undefined
  ): Effect.fn.Return<A, unknown> {
    const again = (until?: number) =>
      Effect.delay(
        Effect.suspend(() => orJoin(id, request, attempt, join, until)),
        POLL
      )
    const here = active.get(id)
    // A wake often finds nothing to do, and must not make a caller fail for the moment that it holds the lease.
    if (here?.isWake && !here.isAccepted)
      return yield* Effect.andThen(Effect.exit(here.accepted), orJoin(id, request, attempt, join, undecidedUntil))
    if (request.requestId !== undefined && here?.fingerprint?.id === request.requestId) {
      const misused = checkRepeat(here.fingerprint, fingerprintOf(spec.definition, request))
      return yield* misused ? Effect.fail(misused) : join(here, again())
    }
    const latest = yield* latestTurn(host, id, request)
    if (latest === "this request") return yield* join(undefined, again())
    const now = yield* Clock.currentTimeMillis
    const until =
      undecidedUntil ?? now + (request.requestId === undefined ? Math.min(leaseMillis, WAKE_MILLIS) : leaseMillis)
    return yield* latest === "undecided" && here === undefined && now < until ? again(until) : Effect.fail(busy)
  })

  /** For work that needs the lease and has no request that could be joined. */
  const afterWakes = (id: string, attempt: Erased<void>): Erased<void> =>
    orJoin(id, { _tag: "Wake" }, attempt, (_, again) => again)

  /** Says whether this call took the thread over. How the run then ended is stored with the thread. */
  const recoverOne = Effect.fnUntraced(function* (id: string) {
    const turn = yield* launch(id, { _tag: "Recover" })
    const accepted = yield* Effect.exit(turn.accepted)
    if (Exit.isFailure(accepted) && !isBusy(Cause.squash(accepted.cause)))
      yield* Effect.logWarning(`Thread "${id}" was not recovered`, accepted.cause)
    yield* Effect.exit(turn.result)
    return Exit.isSuccess(accepted)
  })

  const runOrJoin: Backend["run"] = (id, request, waiting) => {
    const { listener, signal } = waiting
    const attempt = Effect.acquireUseRelease(
      launch(id, request, waiting),
      (turn) => awaitTurn(turn, signal),
      (turn) => Effect.sync(() => listener && turn.listeners.delete(listener))
    )
    // A scheduler has other threads to see to, and finds this one again if it is still due.
    if (request._tag === "Wake") return attempt
    return orJoin(id, request, attempt, (here, again) =>
      here ? follow(host, new Map([[id, here]]), id, listener, undefined, again) : again
    )
  }

  const run: Backend["run"] = (id, request, waiting) =>
    waiting.listener === undefined || request.requestId === undefined
      ? runOrJoin(id, request, waiting)
      : withoutGaps(host, id, waiting.listener, (listener) => runOrJoin(id, request, { ...waiting, listener }))

  const submit: Backend["submit"] = (id, request) => {
    const attempt = Effect.flatMap(launch(id, request), (turn) => turn.accepted)
    const cursor = Effect.map(headOf(store, keyOf(spec, id)), ({ last }) => last)
    return orJoin(
      id,
      request,
      attempt,
      (here, again) =>
        here?.accepted ?? Effect.flatMap(isStored(host, id, request), (stored) => (stored ? cursor : again)),
      // A sender's item is stored already, so it does not wait for a holder elsewhere, which may be dead.
      request._tag === "Wake" ? 0 : undefined
    )
  }

  return {
    run,
    submit,
    follow: (id, listener, after) => follow(host, active, id, listener, after),
    cancel: (id, onlyIf) => {
      // A turn that has stored nothing yet may be the one that `onlyIf` is there to spare.
      const here = active.get(id)
      return cancel(host, id, { here: onlyIf && !here?.isAccepted ? undefined : here, onlyIf })
    },
    fork: (id, checkpointId, ifMetadata, ifAt) =>
      afterWakes(id, maintain.fork(host, id, checkpointId, ifMetadata, ifAt)),
    prune: (id, keep) => afterWakes(id, maintain.prune(host, id, keep)),
    delete: (id, ifMetadata) => afterWakes(id, maintain.remove(host, id, ifMetadata)),
    recover: (concurrency) => Effect.flatMap(orphans(host), (ids) => Effect.filter(ids, recoverOne, { concurrency }))
  }
})
