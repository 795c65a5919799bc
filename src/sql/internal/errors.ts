/**
 * Turns a driver's error into a `StoreError` that says whether trying again can help. It goes by the databases' own
 * codes, because the drivers call most errors unknown, and a message can quote a user's text.
 */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type { SqlError } from "effect/sql/SqlError"
import { StoreError } from "../../threads/Checkpointer.ts"

type Kind = "passing" | "permanent" | "damaged"

/** By SQLSTATE, or by its class of two characters. The rest may pass: connections, conflicts, resources, shutdowns. */
const POSTGRES: Readonly<Record<string, Kind>> = {
  "0A": "permanent", // feature not supported
  "22": "permanent", // data exception, such as a character that the encoding lacks
  "23": "permanent", // integrity constraint violation
  "25006": "permanent", // read-only transaction
  "28": "permanent", // invalid authorization
  "3D": "permanent", // no such database
  "3F": "permanent", // no such schema
  "42": "permanent", // syntax error or access rule violation
  "44": "permanent", // check option violation
  "54": "permanent", // program limit exceeded
  P0: "permanent", // raised by a trigger
  XX001: "damaged", // data corrupted
  XX002: "damaged" // index corrupted
}

/** By primary result code. The rest may pass: a busy file, a full disk, an I/O error, no free file handle. */
const SQLITE: Readonly<Record<number, Kind>> = {
  1: "permanent", // ERROR, such as a missing table
  3: "permanent", // PERM
  8: "permanent", // READONLY
  11: "damaged", // CORRUPT
  18: "permanent", // TOOBIG
  19: "permanent", // CONSTRAINT
  20: "permanent", // MISMATCH
  23: "permanent", // AUTH
  26: "damaged" // NOTADB
}

/** The error and its causes. The database's own error is the last. */
const chainOf = (error: unknown): ReadonlyArray<Error> => {
  const chain = new Set<Error>()
  for (let cause = error; cause instanceof Error && !chain.has(cause); cause = cause.cause) chain.add(cause)
  return [...chain]
}

/** Node's errors have a `code` too, but only the server's have a `severity`. */
const sqlStateOf = (error: Error): string | undefined =>
  "severity" in error && "code" in error ? String(error.code) : undefined

const kindOf = (error: Error): Kind | undefined => {
  const state = sqlStateOf(error)
  if (state !== undefined) return POSTGRES[state] ?? POSTGRES[state.slice(0, 2)]
  // The low byte of an extended result code is the primary one.
  if ("errcode" in error) return SQLITE[Number(error.errcode) & 0xff]
  // The driver gave up by itself, for instance because it was asked for a password and has none.
  return Predicate.isTagged(error, "AuthenticationError") ? "permanent" : undefined
}

export const isMissingTable = (error: unknown): boolean =>
  chainOf(error).some((cause) => sqlStateOf(cause) === "42P01" || cause.message.startsWith("no such table"))

/** Whether PostgreSQL itself refused a statement. If instead the session ended, the statement may have committed. */
export const wasRolledBack = (error: unknown): boolean =>
  chainOf(error).some((cause) => /^(?!08|57P|40003)\w{5}$/.test(sqlStateOf(cause) ?? ""))

export const isSerializationFailure = (error: unknown): boolean =>
  chainOf(error).some((cause) => sqlStateOf(cause) === "40001")

const SQLITE_BUSY = 5

export const isBusyFile = (error: unknown): boolean =>
  chainOf(error).some((cause) => "errcode" in cause && (Number(cause.errcode) & 0xff) === SQLITE_BUSY)

/** A bad URL's error holds the URL with its password, so only messages are kept. */
export const storeError = (error: unknown): StoreError => {
  if (error instanceof StoreError) return error
  const chain = chainOf(error)
  const said = [...new Set(chain.map(({ message }) => message))]
    .filter(Boolean)
    .join(": ")
    .replace(/(\w+:\/\/)\S+/g, "$1...")
  const kind = chain.map(kindOf).find(Predicate.isNotUndefined) ?? "passing"
  return new StoreError({
    reason: kind === "damaged" ? "damaged" : "unavailable",
    message: `The store failed: ${said}`,
    ...(kind === "permanent" && { permanent: true })
  })
}

/** The statements get no spans: they would outnumber all others, and a grouped write belongs to no one thread. */
export const guarded = <A>(work: Effect.Effect<A, SqlError>): Effect.Effect<A, StoreError> =>
  Effect.withTracerEnabled(Effect.mapError(work, storeError), false)
