import { assert, describe, it, layer } from "@effect/vitest"
import { Effect } from "effect"
import { Checkpointer } from "effect-stategraph"
import { TestCheckpointer } from "effect-stategraph/testing"
import { stores } from "../support/stores.ts"

for (const store of stores) {
  describe.skipIf(store.skip)(store.name, () => {
    layer(store.layer, { excludeTestServices: true })((it) => {
      for (const { check, name } of TestCheckpointer.contract) it.effect(name, () => check)

      const leased = Effect.gen(function* () {
        const store = yield* Checkpointer.Checkpointer
        const key = { graph: crypto.randomUUID(), id: "t" }
        const { epoch } = yield* store.acquire(key, { owner: "me", millis: 0, create: true })
        return { store, lease: { ...key, epoch, owner: "me" } }
      })

      it.effect("drops a request to cancel another epoch", () =>
        Effect.gen(function* () {
          const { lease, store } = yield* leased
          yield* store.write(lease, { head: { status: "running", meta: "m" } })
          yield* store.requestCancel(lease, lease.epoch + 1)
          assert.equal(yield* store.renew(lease, 0), "renewed")
        })
      )

      it.effect("drops and truncates the entries of the same write", () =>
        Effect.gen(function* () {
          const { lease, store } = yield* leased
          const kinds = ["request", "full", "delta", "note", "delta", "note"]
          const entries = kinds.map((kind, index) => ({ seq: index + 1, kind, data: `NULL, "{\\${index}}"` }))
          const truncateAt = { seq: 3, kind: "full", data: "whole" }
          yield* store.write(lease, { entries, dropNotesBefore: 5, truncateAt })
          const log = (yield* store.read(lease, { from: 0 })).map((entry) => ({ ...entry }))
          assert.deepEqual(log, [entries[0], truncateAt, entries[4], entries[5]])
        })
      )
    })
  })
}

it.effect("catches a store that lets a stale owner write", () =>
  Effect.gen(function* () {
    const store = yield* Checkpointer.Checkpointer
    const owners = new Map()
    const unfenced = {
      ...store,
      acquire: (key, options) =>
        Effect.tap(store.acquire(key, options), (head) =>
          Effect.sync(
            () => head.epoch && owners.set(key.graph + key.id, { ...key, epoch: head.epoch, owner: options.owner })
          )
        ),
      write: (lease, write) => store.write(owners.get(lease.graph + lease.id), write)
    }
    const broken = yield* Effect.filter(TestCheckpointer.contract, ({ check }) =>
      Effect.isFailure(Effect.provideService(check, Checkpointer.Checkpointer, unfenced))
    )
    assert.deepEqual(
      broken.map(({ name }) => name),
      [
        "honours a lease past its time, until another is granted",
        "deletes a thread, and its lease stays void",
        "answers each of many threads that write at once",
        "fences blobs, and deletes them with their thread",
        "consumes items only under the lease"
      ]
    )
  }).pipe(Effect.provide(Checkpointer.layerMemory))
)

it.effect("passes a store that ignores which epoch is to be cancelled", () =>
  Effect.gen(function* () {
    const store = yield* Checkpointer.Checkpointer
    const failed = (requestCancel) =>
      Effect.filter(TestCheckpointer.contract, ({ check }) =>
        Effect.isFailure(Effect.provideService(check, Checkpointer.Checkpointer, { ...store, requestCancel }))
      )
    assert.isEmpty(yield* failed((key) => store.requestCancel(key)))
    assert.lengthOf(yield* failed((key, epoch) => store.requestCancel(key, epoch && epoch - 1)), 1)
  }).pipe(Effect.provide(Checkpointer.layerMemory))
)

it.effect("passes a store without blobs, and catches one that never deletes them", () =>
  Effect.gen(function* () {
    const { readBlobs, ...store } = yield* Checkpointer.Checkpointer
    const failed = (store) =>
      Effect.filter(TestCheckpointer.contract, ({ check }) =>
        Effect.isFailure(Effect.provideService(check, Checkpointer.Checkpointer, store))
      )
    assert.isEmpty(yield* failed(store))
    const write = (lease, write) => store.write(lease, { ...write, keepBlobs: undefined })
    assert.lengthOf(yield* failed({ ...store, readBlobs, write }), 1)
  }).pipe(Effect.provide(Checkpointer.layerMemory))
)

it.effect("passes a store without an inbox, records or schedules, and catches each way of getting them wrong", () =>
  Effect.gen(function* () {
    const store = yield* Checkpointer.Checkpointer
    const { inbox, records, schedules } = store
    const failed = (changes) =>
      Effect.filter(TestCheckpointer.contract, ({ check }) =>
        Effect.isFailure(Effect.provideService(check, Checkpointer.Checkpointer, { ...store, ...changes }))
      )
    assert.isEmpty(yield* failed({ inbox: undefined, records: undefined, schedules: undefined }))
    const faults = {
      "loses no wake-up": {
        write: (lease, write) => store.write(lease, { ...write, wake: write.wake && { ...write.wake, seen: Infinity } })
      },
      "loses no item": { delete: (lease) => store.delete(lease) },
      "exactly one of a claim": { inbox: { ...inbox, claim: () => Effect.succeed(true) } },
      "holds the limit": { inbox: { ...inbox, add: (key, item, how) => inbox.add(key, item, { ...how, limit: 99 }) } },
      "stores a request once": {
        inbox: { ...inbox, add: (key, item, how) => inbox.add(key, { ...item, request: undefined }, how) }
      },
      "lists what is due": { inbox: { ...inbox, due: (options) => inbox.due({ ...options, except: [] }) } },
      "a firing with its schedule": {
        inbox: { ...inbox, add: (key, item, how) => inbox.add(key, item, { ...how, schedule: undefined }) }
      },
      "by their tags": {
        schedules: { ...schedules, set: (graph, write, tags = []) => schedules.set(graph, write, tags) }
      },
      "one of many writers": { records: { ...records, set: (...args) => Effect.as(records.set(...args), true) } }
    }
    for (const [rule, changes] of Object.entries(faults))
      assert.include((yield* failed(changes)).map(({ name }) => name).join(), rule)
  }).pipe(Effect.provide(Checkpointer.layerMemory))
)
