/**
 * What the threads of one graph share in one process.
 */
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Scope from "effect/Scope"
import type * as Semaphore from "effect/Semaphore"
import type { Amounts } from "../../control/Budget.ts"
import { exact } from "../../control/internal.ts"
import { type InvalidInputError, InvalidLimitError } from "../../graph/GraphError.ts"
import { checkLimit } from "../../graph/internal.ts"
import * as Unsafe from "../../unsafe.ts"
import type { AccountOptions } from "../Account.ts"
import { Checkpointer } from "../Checkpointer.ts"
import type { CurrentThread } from "../Current.ts"
import type { LayerOptions } from "../Service.ts"
import type { Service as Store, StoreError } from "../Store.ts"
import { abilityOf } from "./abilities.ts"
import { type Accounts, makeAccounts } from "./accounts.ts"
import { withDeadline } from "./deadline.ts"
import { ThreadCache } from "./read/cache.ts"
import { checkId } from "./read/head.ts"
import { Watch } from "./read/watch.ts"
import { storeShape } from "./shapes.ts"
import type { Spec } from "./spec.ts"
import { type KeepAlive, makeKeepAlive } from "./turn/renewal.ts"

export interface Host {
  readonly spec: Spec
  readonly store: Store
  /** The Layer's services, which nodes and reducers get. */
  readonly services: Context.Context<never>
  readonly cache: ThreadCache
  readonly watch: Watch
  readonly provide: ((current: CurrentThread) => Layer.Layer<never, unknown>) | undefined
  readonly account: ((current: CurrentThread) => AccountOptions | undefined) | undefined
  readonly accounts: Accounts
  readonly leaseMillis: number
  readonly keepAlive: KeepAlive
  readonly storeMillis: number
  readonly drainMillis: number | undefined
  readonly maxTakeovers: number
  readonly budget: Amounts | undefined
  /** Held by the one turn that may run while it is suspected of killing its process. */
  readonly suspects: Semaphore.Semaphore
  /** `"retry"` leaves the thread running, because whoever runs the turns will try this one again. */
  readonly onStoreOutage: "fail" | "retry"
}

export const millisOf = (option: string, input: Duration.Input): Effect.Effect<number, InvalidLimitError> => {
  const millis = Option.match(Duration.fromInput(input), { onNone: () => 0, onSome: Duration.toMillis })
  return millis >= 1 && millis < Infinity
    ? Effect.succeed(Math.ceil(millis))
    : Effect.fail(new InvalidLimitError({ option, message: `${option} must be a positive, finite duration` }))
}

/** A crash takes down the turns of every graph, so all the graphs on one store share the permit. */
const suspectsByStore = new WeakMap<Store, Semaphore.Semaphore>()

/** Checks the options, and leaves the graph's description in the store. */
export const makeHost = Effect.fnUntraced(function* (
  spec: Spec,
  {
    account,
    budget,
    cacheSize = 32_000_000,
    drain,
    lease = "10 seconds",
    maxTakeovers = 10,
    storeTimeout = "15 seconds",
    provide
  }: LayerOptions<never>,
  { keepsShortThreads = false } = {}
): Effect.fn.Return<Host, StoreError | InvalidInputError | InvalidLimitError, Checkpointer> {
  yield* checkId("graph name", spec.name)
  const leaseMillis = yield* millisOf("lease", lease)
  const storeMillis = yield* millisOf("storeTimeout", storeTimeout)
  const drainMillis = drain === undefined ? undefined : yield* millisOf("drain", drain)
  const invalid =
    checkLimit("maxTakeovers", maxTakeovers) ?? (cacheSize === 0 ? undefined : checkLimit("cacheSize", cacheSize))
  if (invalid) return yield* invalid
  yield* exact(budget ?? {})

  const given = yield* Checkpointer
  const suspects = suspectsByStore.get(given) ?? Unsafe.makeSemaphore(1)
  suspectsByStore.set(given, suspects)
  const store = withDeadline(given, storeMillis)
  if (account !== undefined) yield* abilityOf(store, "records", "An account")
  yield* storeShape(store, spec.name, spec.definition)
  const services = Context.omit(Scope.Scope)(yield* Effect.context<never>())
  return {
    spec,
    store,
    services,
    account: account as Host["account"],
    accounts: makeAccounts(store),
    provide: provide as Host["provide"],
    cache: new ThreadCache(cacheSize, keepsShortThreads),
    watch: new Watch(store, spec.name, services),
    leaseMillis,
    keepAlive: makeKeepAlive(leaseMillis),
    storeMillis,
    drainMillis,
    maxTakeovers,
    budget,
    suspects,
    onStoreOutage: "fail"
  }
})
