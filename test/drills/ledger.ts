/** The outside world of a drill: a file of JSON lines that the store knows nothing of, and that drops no duplicate. */
import assert from "node:assert/strict"
import { appendFileSync, readFileSync } from "node:fs"

export type Entry = { readonly order: string } & (
  | { readonly kind: "effect"; readonly name: string; readonly key: string; readonly receipt: string }
  | { readonly kind: "ran"; readonly step: number }
)

export const append = (ledger: string, entry: Entry) => appendFileSync(ledger, `${JSON.stringify(entry)}\n`)

export const read = (ledger: string, order: string): Array<Entry> =>
  readFileSync(ledger, "utf8")
    .split("\n")
    .slice(0, -1)
    .map((line): Entry => JSON.parse(line))
    .filter((entry) => entry.order === order)

const effectsOf = (ledger: string, order: string) => read(ledger, order).filter((entry) => entry.kind === "effect")

/** The answer to an unknown outcome: the receipt filed under its idempotency key, or an order to run it again. */
export const resolve = (ledger: string, order: string, question: unknown) => {
  const { idempotencyKey } = question as { readonly idempotencyKey: string }
  const found = effectsOf(ledger, order).find(({ key }) => key === idempotencyKey)
  return found ? { result: found.receipt } : ("rerun" as const)
}

/** Checks that the order's side effects are just `names`, once each, and gives their receipts in that order. */
export const exactlyOnce = (ledger: string, order: string, names: ReadonlyArray<string>) => {
  const effects = effectsOf(ledger, order)
  assert.deepEqual(effects.map(({ name }) => name).sort(), names.toSorted(), "Each side effect happened once.")
  return names.map((name) => effects.find((effect) => effect.name === name)!.receipt)
}
