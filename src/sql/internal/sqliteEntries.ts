/**
 * Stores entries on SQLite. Each insert checks its own lease: under a void one the entry has no thread, which its table
 * refuses.
 */
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import type { SqlError } from "effect/sql/SqlError"
import type { Lease } from "../../threads/Checkpointer.ts"
import type { Answers, Append } from "./changes.ts"
import type { Run, Values } from "./sqliteInbox.ts"

export const FENCE = "graph = ? and id = ? and epoch = ? and owner = ?"
export const PK = `(select pk from stategraph_threads where ${FENCE})`
export const HOLDS = `select 1 from stategraph_threads where ${FENCE}`

export const fenceOf = ({ epoch, graph, id, owner }: Lease): Values => [graph, id, epoch, owner]

/** A statement takes this many entries or one, so that there are few statements to prepare. */
const ROWS = 16

// With a `select` and `returning`, SQLite would build two temporary tables, which cost more than the write itself.
const insertsInto = (table: string) => {
  const insert = (rows: number) =>
    `insert into ${table} (seq, kind, data, thread) values ${Arr.replicate(`(?, ?, ?, ${PK})`, rows).join(", ")}`
  return { one: insert(1), many: insert(ROWS) }
}

export const INSERT = { log: insertsInto("stategraph_log"), notes: insertsInto("stategraph_notes") }

const tableOf = ({ log }: Append): keyof typeof INSERT => (log ? "log" : "notes")

const valuesOf = (writes: ReadonlyArray<Append>): Values => {
  const values: Array<string | number> = []
  for (const { epoch, graph, id, log, notes, owner } of writes) {
    const [{ data, kind, seq }] = log ?? notes!
    values.push(seq, kind, data, graph, id, epoch, owner)
  }
  return values
}

const breaksConstraint = (error: SqlError): boolean => error.reason._tag === "ConstraintError"

const WRITTEN = Effect.succeed("written" as const)

/** Stores a write's first entry. It is one statement, so it needs no transaction. */
export const writeEntry = (run: Run, write: Append): Effect.Effect<Answers["write"], SqlError> =>
  Effect.matchEffect(run(INSERT[tableOf(write)].one, valuesOf([write])), {
    onSuccess: () => WRITTEN,
    onFailure: (error) =>
      breaksConstraint(error)
        ? Effect.flatMap(run(HOLDS, fenceOf(write)), ([holds]) => (holds ? Effect.fail(error) : Effect.succeed("void")))
        : Effect.fail(error)
  })

/** Stores writes of one entry each in full batches, and gives those that it stored. The caller stores the rest. */
export const writeEntries = Effect.fnUntraced(function* (
  run: Run,
  writes: ReadonlyArray<Append>
): Effect.fn.Return<ReadonlyArray<Append>, SqlError> {
  const stored: Array<Append> = []
  for (const [table, alike] of Map.groupBy(writes, tableOf)) {
    for (let end = ROWS; end <= alike.length; end += ROWS) {
      const some = alike.slice(end - ROWS, end)
      // A statement that one row fails stores none, and leaves the transaction open.
      const inserted = Effect.as(run(INSERT[table].many, valuesOf(some)), some)
      stored.push(...(yield* Effect.catchIf(inserted, breaksConstraint, () => Effect.succeed([]))))
    }
  }
  return stored
})
