/**
 * A store, and the module with which its threads can be acted on. Acting needs today's tables, and an application of an
 * older release would refuse to start on those, so an older store is only read until a person agrees to its upgrade.
 */
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import type { SqlClient } from "effect/sql/SqlClient"
import type { Signal } from "../../graph/Task.ts"
import { NEWEST_TABLES, tablesVersion } from "../../sql/internal.ts"
import type { Checkpointer } from "../../threads/Checkpointer.ts"
import { specOf } from "../../threads/internal.ts"
import type * as Thread from "../../threads/Thread.ts"
import { unsendable } from "../page/words.ts"
import { ConfirmationError, UsageError } from "./errors.ts"
import { loadModule, type Operations, startThreads } from "./module.ts"
import { openStore } from "./store.ts"

export interface Operator {
  /** Gives an Effect the store as it is open now, which an upgrade changes. */
  readonly onStore: <A, E, R>(
    effect: Effect.Effect<A, E, R>
  ) => Effect.Effect<A, E, Exclude<R, Checkpointer | SqlClient>>
  /** Says whether the module has this graph. */
  readonly has: (graph: string) => boolean
  readonly threads: (graph: string, mayUpgrade: boolean) => Effect.Effect<Thread.Service, unknown>
  /** The module's signals, except any two that share a name. */
  readonly signals: ReadonlyArray<Signal<unknown>>
  readonly signal: (name: string) => Effect.Effect<Signal<unknown>, UsageError>
}

const upgradeNeeded = new ConfirmationError({
  confirm: "upgrade",
  message:
    "This store is of an earlier release, and acting on it upgrades its tables. " +
    "An application of that release can then no longer use it"
})

export const makeOperator = Effect.fnUntraced(function* (location: string, file: string | undefined) {
  const scope = yield* Effect.scope
  let services: Context.Context<Checkpointer | SqlClient> = yield* Layer.build(openStore(location))
  const onStore: Operator["onStore"] = (effect) => Effect.suspend(() => Effect.provideContext(effect, services))
  const module = file === undefined ? undefined : yield* loadModule(file)
  const has = (graph: string) => module?.definitions.some((threads) => specOf(threads).name === graph) ?? false
  const signals = [...Map.groupBy(module?.signals ?? [], ({ name }) => name).values()]
    .filter(({ length }) => length === 1)
    .flat()

  // Turns get the services of whoever builds their Layer, which must not be those of a request.
  const outside = yield* Effect.context<never>()
  const lock = yield* Semaphore.make(1)
  let operations: Operations | undefined
  const start = Effect.fnUntraced(
    function* (mayUpgrade: boolean) {
      if (module === undefined || operations !== undefined) return
      if (!mayUpgrade && (yield* onStore(tablesVersion)) < NEWEST_TABLES) return
      services = yield* Layer.build(openStore(location, { writable: true }))
      operations = yield* onStore(startThreads(module))
    },
    Scope.provide(scope),
    Effect.setContext(outside),
    lock.withPermits(1)
  )
  yield* start(false)

  return {
    onStore,
    has,
    threads: Effect.fnUntraced(function* (graph, mayUpgrade) {
      if (!has(graph))
        return yield* new UsageError({ message: `To act on "${graph}", give a --module that exports its threads` })
      yield* start(mayUpgrade)
      return operations?.get(graph) ?? (yield* upgradeNeeded)
    }),
    signals,
    // Only the node has a signal's Schema, and a value that does not fit it would fail the thread.
    signal: (name) => {
      const found = signals.find((signal) => signal.name === name)
      return found ? Effect.succeed(found) : Effect.fail(new UsageError({ message: unsendable(name) }))
    }
  } satisfies Operator as Operator
})
