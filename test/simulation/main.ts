// npm run simulate [-- --seeds COUNT --from FIRST], or -- --seed SEED to print all that happens in one.
import assert from "node:assert/strict"
import { parseArgs } from "node:util"
import { describeFailure, simulate } from "./simulate.ts"

const { values } = parseArgs({
  options: {
    seed: { type: "string" },
    seeds: { type: "string", default: "10000" },
    from: { type: "string", default: "1" }
  }
})
const replaying = values.seed !== undefined
const [first, count] = replaying ? [Number(values.seed), 1] : [Number(values.from), Number(values.seeds)]
assert.ok(Number.isInteger(first) && Number.isInteger(count) && count > 0, "Seeds and their count are whole numbers")

const failures: Record<string, number> = {}
const totals = { call: 0, fault: 0, effect: 0, store: 0 }
for (let seed = first; seed < first + count; seed++) {
  const { breaches, facts } = simulate(seed)
  for (const { at, kind, ...fields } of facts) {
    if (kind in totals) totals[kind]++
    if (replaying) console.log(String(at).padStart(6), kind.padEnd(9), JSON.stringify(fields))
  }
  for (const [invariant, found] of Map.groupBy(breaches, ({ invariant }) => invariant)) {
    failures[invariant] = (failures[invariant] ?? 0) + 1
    // One fault can break thousands of seeds, and a few are enough to find it.
    if (failures[invariant] <= 3) console.log(describeFailure(seed, found))
    process.exitCode = 1
  }
}
console.log(
  `${count} seeds in ${process.uptime().toFixed(1)} s: ${totals.call} requests, ${totals.store} store calls, ` +
    `${totals.effect} side effects and ${totals.fault} faults.`
)
console.log(process.exitCode ? { "Seeds that broke each invariant": failures } : "Every invariant held.")
