/**
 * Where threads are stored. A store keeps one log of text entries for each thread, and a lease that lets one writer at
 * a time add to it. It never looks inside an entry: all the rules are in `Thread`.
 *
 * `effect-stategraph/sql` has the store for SQLite and PostgreSQL, and `effect-stategraph/testing` has the contract
 * that a store of your own must pass.
 */
import * as Context from "effect/Context"
import * as Layer from "effect/Layer"
import { makeMemory } from "./internal/memory.ts"
import type { Service } from "./Store.ts"

export * from "./Store.ts"

/** The store that threads are kept in. */
export class Checkpointer extends Context.Service<Checkpointer, Service>()("effect-stategraph/Checkpointer") {}

/** A store in memory, for tests. State is encoded and decoded with its Schemas, just as it is for a database. */
export const layerMemory: Layer.Layer<Checkpointer> = Layer.sync(Checkpointer, makeMemory)
