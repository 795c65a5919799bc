/**
 * All that `ThreadApi.layer` was given, and the check that it fits together.
 */
import * as Effect from "effect/Effect"
import { abilityOf, type Host, Internals, type WithInternals } from "../../threads/internal.ts"
import type { Limits, Metadata, Service } from "../../threads/Thread.ts"
import type { Authorization } from "../Authorization.ts"
import type { Exposed } from "./exposure.ts"
import type { Offered } from "./offer.ts"

type FromRequest<A, More = {}> = (request: { readonly thread: string } & More) => Effect.Effect<A, unknown>

export interface Server {
  readonly graph: string
  readonly threads: Service
  readonly authorization: Authorization["Service"]
  readonly limits: Limits
  readonly maxPageBytes: number
  readonly exposed: Exposed
  readonly offered: Offered
  readonly context: FromRequest<unknown> | undefined
  readonly owner: FromRequest<Metadata> | undefined
  readonly metadata: FromRequest<Metadata, { readonly text: string }> | undefined
}

/** Absent if the application has written the service itself, as it could for the first release. */
export const hostOf = (threads: Service): Host | undefined => (threads as Partial<WithInternals>)[Internals]?.host

/** A missing ability is a defect, since the Layer's errors are released. */
export const checkServer = Effect.fnUntraced(function* (server: Server) {
  const { authorization, graph, metadata, offered, owner, threads } = server
  const { routes, shownKeys } = offered
  const store = hostOf(threads)?.store
  if (store && (owner || metadata || shownKeys.length > 0)) yield* abilityOf(store, "catalog", "Metadata in ThreadApi")
  if (store && (routes.has("send") || routes.has("signal")))
    yield* abilityOf(store, "inbox", "The routes of ThreadApi for messages and signals")
  if (!store && (routes.has("edit") || routes.has("changes")))
    return yield* Effect.die(
      new Error('The routes "edit" and "changes" of ThreadApi need the threads of Thread.layer or ClusterThreads')
    )
  const refused = (["send", "edit", "delete", "signal", "metadata"] as const).filter((route) => routes.has(route))
  if (refused.length > 0 && authorization.allowsOptIn === undefined)
    yield* Effect.logWarning(
      `The Authorization has no allowsOptIn, so these routes of "${graph}" refuse everybody: ${refused.join(", ")}`
    )
}, Effect.orDie)
