import { assert, it } from "@effect/vitest"
import { Effect } from "effect"
import { wrapStore } from "./network.ts"
import { describeFailure, simulate } from "./simulate.ts"

const seeds = (count: number) => Array.from({ length: count }, (_, index) => index + 1)

it("keeps every invariant under requests and faults of every kind", () => {
  const runs = seeds(80).map((seed) => ({ seed, ...simulate(seed) }))
  const failures = runs.flatMap(({ breaches, seed }) => (breaches.length > 0 ? [describeFailure(seed, breaches)] : []))
  assert.deepEqual(failures, [])

  // An invariant says nothing if the seeds never reach what it is about.
  const reached = new Set(
    runs.flatMap(({ facts }) =>
      facts.flatMap(({ ending, kind, lastError, result }) => [kind, ending, lastError, result])
    )
  )
  const facts = ["effect", "rerun", "heard", "spend", "shown", "committed", "shutdown", "void", "deleted"]
  const storage = ["called", "inner fork", "blob", "snapshot"]
  const waiting = ["woke", "received", "expired", "arrived", "left", "listed", "acted"]
  const refusals = ["busy", "pending-work", "already-applied", "InvalidAnswerError", "BudgetExceededError"]
  const mishaps = ["interrupted", "taken-over", "StoreError", "RunAbortedError", "TooManyTakeovers"]
  assert.deepEqual(
    [...facts, ...waiting, ...storage, ...refusals, ...mishaps].filter((name) => !reached.has(name)),
    []
  )
})

it("replays a seed exactly, whatever ran before it", () => {
  const first = seeds(6).map(simulate)
  assert.deepEqual(seeds(6).reverse().map(simulate).reverse(), first)
  assert.notDeepEqual(first[0], first[1])
})

it("wraps a store's members without knowing them", () => {
  const store = {
    limit: 3,
    double: (n) => 2 * n,
    count: Effect.succeed(1),
    take: (n) => Effect.succeed(n),
    part: { take: Effect.succeed }
  }
  const wrapped = wrapStore(store, (member, effect) => Effect.map(effect, (value) => [member, value]))
  assert.deepEqual([wrapped.limit, wrapped.double(2)], [3, 4])
  assert.deepEqual(Effect.runSync(wrapped.count), ["count", 1])
  assert.deepEqual(Effect.runSync(wrapped.take(5)), ["take", 5])
  assert.deepEqual(Effect.runSync(wrapped.part.take(5)), ["part.take", 5])
})
