import { assert, it } from "@effect/vitest"
import { Effect } from "effect"
import { wrapStore } from "./network.ts"
import { describeFailure, simulate } from "./simulate.ts"

const seeds = (count: number) => Array.from({ length: count }, (_, index) => index + 1)

it("keeps every invariant under requests and faults of every kind", () => {
  const facts = ["effect", "rerun", "heard", "spend", "shown", "committed", "shutdown", "void", "deleted"]
  const storage = ["called", "inner fork", "blob", "snapshot", "seen", "browsed", "erased", "retired"]
  const waiting = ["woke", "received", "expired", "arrived", "left", "listed", "fired", "acted"]
  const refusals = ["busy", "pending-work", "already-applied", "InvalidAnswerError", "BudgetExceededError"]
  const mishaps = ["interrupted", "taken-over", "StoreError", "RunAbortedError", "TooManyTakeovers"]
  // An invariant says nothing if the seeds never reach what it is about. Any new request changes what each seed does, so
  // further seeds are run for as long as something rare is missing.
  const unreached = new Set([...facts, ...waiting, ...storage, ...refusals, ...mishaps])
  const failures = []
  for (let seed = 1; seed <= 80 || (unreached.size > 0 && seed <= 300); seed++) {
    const { breaches, facts } = simulate(seed)
    if (breaches.length > 0) failures.push(describeFailure(seed, breaches))
    for (const { ending, kind, lastError, result } of facts)
      for (const name of [kind, ending, lastError, result]) unreached.delete(name)
  }
  assert.deepEqual(failures, [])
  assert.deepEqual([...unreached], [])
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
