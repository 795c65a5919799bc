import { assert, describe, it, layer } from "@effect/vitest"
import { Effect } from "effect"
import { Checkpointer } from "effect-stategraph"
import { TestCheckpointer } from "effect-stategraph/testing"
import { stores } from "../support/stores.ts"

for (const store of stores) {
  describe.skipIf(store.skip)(store.name, () => {
    layer(store.layer, { excludeTestServices: true })((it) => {
      for (const { check, name } of TestCheckpointer.contract) it.effect(name, () => check)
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
    assert.include(
      broken.map(({ name }) => name),
      "honours a lease past its time, until another is granted"
    )
    assert.isBelow(broken.length, 4)
  }).pipe(Effect.provide(Checkpointer.layerMemory))
)
