import { assert, it } from "@effect/vitest"
import { Effect } from "effect"
import { hasPostgres } from "../support/stores.ts"
import { drill } from "./cluster.ts"

it.live.skipIf(!hasPostgres)(
  "a cluster loses and repeats nothing when its runners and its database fail",
  () =>
    Effect.map(drill(40), ({ faults, firings, sideEffectsExactlyOnce }) => {
      assert.equal(sideEffectsExactlyOnce, 400)
      assert.isAbove(firings, 0)
      // Only a turn that was cut short and taken over has an unknown outcome.
      assert.isTrue(Object.values(faults).some(({ unknownOutcomes }) => unknownOutcomes > 0))
    }),
  300_000
)
