// A file outside the store, in which every process notes what it did and was told. A note survives `kill -9`.
import { Effect } from "effect"
import { appendFileSync, readFileSync } from "node:fs"

export const note = (ledger: string, kind: string, ...words: ReadonlyArray<string | number>) =>
  Effect.sync(() => appendFileSync(ledger, `${[kind, ...words].join(" ")}\n`))

/** The words of each note of this kind. */
export const notes = (ledger: string, kind: string) =>
  readFileSync(ledger, "utf8")
    .split("\n")
    .filter((line) => line.startsWith(`${kind} `))
    .map((line) => line.split(" ").slice(1))
