/**
 * What the rules of a store's contract are written with.
 */
import * as Effect from "effect/Effect"
import * as Equal from "effect/Equal"
import * as Formatter from "effect/Formatter"
import * as Option from "effect/Option"
import {
  Checkpointer,
  type Entry,
  type Key,
  type Lease,
  type Service,
  type StoreError
} from "../../threads/Checkpointer.ts"
import { ContractError, type Rule } from "../Contract.ts"

export type Step<A> = Effect.Effect<A, ContractError | StoreError>

export const same = (what: string, actual: unknown, expected: unknown): Step<void> =>
  Equal.equals(actual, expected)
    ? Effect.void
    : Effect.fail(
        new ContractError({
          message: `${what}: expected ${Formatter.format(expected)}, got ${Formatter.format(actual)}`.slice(0, 1000)
        })
      )

export const MINUTE = 60_000

export const entry = (seq: number, kind: Entry["kind"], data = `${kind} ${seq}`): Entry => ({ seq, kind, data })

const toolsFor = (store: Service, key: Key) => {
  const tryAcquire = (millis: number, id = key.id, create = true) => {
    const owner = crypto.randomUUID()
    return Effect.map(store.acquire({ ...key, id }, { owner, millis, create }), (head) =>
      typeof head === "string" ? head : { graph: key.graph, id, epoch: head.epoch, owner, head }
    )
  }
  return {
    store,
    key,
    tryAcquire,
    /** With 0, the lease has run out as soon as it is granted. */
    acquire: (millis = MINUTE, id = key.id) =>
      Effect.flatMap(tryAcquire(millis, id), (lease) =>
        typeof lease === "string"
          ? Effect.fail(new ContractError({ message: `A free thread was "${lease}"` }))
          : Effect.succeed(lease)
      ),
    head: Effect.map(store.head(key), Option.getOrUndefined),
    seqs: (range?: { readonly from?: number; readonly to?: number }) =>
      Effect.map(store.read(key, range), (log) => log.map(({ seq }) => seq)),
    /** The blobs that the thread has among these, as `id=data`. */
    blobs: (ids: ReadonlyArray<string>, id = key.id) =>
      Effect.map(store.readBlobs?.({ ...key, id }, ids) ?? Effect.succeed([]), (blobs) =>
        blobs.map(({ data, id }) => `${id}=${data}`).sort()
      ),
    append: (lease: Lease, ...entries: ReadonlyArray<Entry>) => store.write(lease, { entries })
  }
}

export type Tools = ReturnType<typeof toolsFor>

export const rule = (name: string, body: (tools: Tools) => Generator<Step<unknown>, void, never>): Rule => ({
  name,
  check: Checkpointer.use((store) => Effect.gen(() => body(toolsFor(store, { graph: crypto.randomUUID(), id: "t" }))))
})
