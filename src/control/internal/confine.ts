/**
 * Puts guards on the FileSystem and the HttpClient of a Context.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { FileSystem } from "effect/FileSystem"
import { RequestInit } from "effect/http/FetchHttpClient"
import { HttpClient } from "effect/http/HttpClient"
import * as Unsafe from "../../unsafe.ts"
import { guardFileSystem } from "./files.ts"
import { type Grants, inForce } from "./grants.ts"
import { guardHttpClient } from "./network.ts"

const guards = new WeakSet<object>()

/** The guarded forms of the services in `context`. Without `own` grants, one that is guarded already is left out. */
export const guardsFor = (context: Context.Context<never>, own?: Grants): Context.Context<never> => {
  const services = new Map<string, object>()
  const guard = <S extends object>(key: Context.Key<S, S>, wrap: (service: S) => S) => {
    const service = Context.getOrUndefined(context, key)
    if (service === undefined || (own === undefined && guards.has(service))) return
    const guarded = wrap(service)
    guards.add(guarded)
    services.set(key.key, guarded)
  }
  guard(FileSystem, (fs) => guardFileSystem(fs, own))
  guard(HttpClient, (client) => guardHttpClient(client, own, Context.getOrUndefined(context, RequestInit)))
  return Unsafe.contextFrom(services)
}

/** Inside a sandbox, guards a FileSystem or HttpClient that was provided over the sandbox's own. */
export const reguard = <A, E, R>(work: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.contextWith((context: Context.Context<never>) =>
    inForce(context).length === 0 ? work : Effect.provideContext(work, guardsFor(context))
  )
