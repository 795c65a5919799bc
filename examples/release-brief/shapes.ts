/** The Schemas of everything that a task reads, saves and returns. */
import { Effect, Schema } from "effect"

/** Names a field or a source. It cannot spell a path. */
export const Id = Schema.String.check(
  Schema.makeFilter(
    (id) =>
      (/^[a-z][a-z0-9-]{0,63}$/.test(id) && id !== "constructor" && id !== "prototype") ||
      'Expected an id: a lower-case letter, then up to 63 lower-case letters, digits or hyphens, and not "constructor" or "prototype"'
  )
)

/** A field's text. It is never trimmed or normalised. */
export const Value = Schema.String.check(
  Schema.isMaxLength(2000),
  Schema.makeFilter((value) => (value.trim() !== "" && !/[\r\n]/.test(value)) || "Expected one line that is not blank")
)

/** A safe integer from 0. */
export const Count = Schema.Int.check(Schema.isGreaterThanOrEqualTo(0))

// `Schema.Record(Id, ...)` would drop a bad key in silence.
const byId = <S extends Schema.Top>(value: S) => Schema.Record(Schema.String, value).check(Schema.isPropertyNames(Id))

/** Field to value. */
export const Values = byId(Value)
export type Values = typeof Values.Type

const Ids = Schema.Array(Id).check(Schema.isMaxLength(16), Schema.isUnique())

const Catalog = Schema.Array(Schema.Struct({ id: Id, fields: Ids })).check(
  Schema.isMaxLength(32),
  Schema.makeFilter((entries) => {
    const at = entries.findIndex(({ id }, index) => entries.findIndex((other) => other.id === id) < index)
    return at < 0 || { path: [at, "id"], issue: `The source "${entries[at].id}" is listed twice` }
  })
)

/** `spec.json` as its author may write it. */
export const SpecFile = Schema.Struct({
  required: Ids,
  catalog: Catalog,
  initialDraft: Schema.optionalKey(Schema.NullOr(Values)),
  initialEvidence: Schema.optionalKey(Schema.NullOr(Ids))
}).check(
  Schema.makeFilter(({ catalog, initialDraft, initialEvidence, required }) => {
    const field = Object.keys(initialDraft ?? {}).find((key) => !required.includes(key))
    if (field !== undefined) return { path: ["initialDraft", field], issue: "Expected a required field" }
    const at = (initialEvidence ?? []).findIndex((id) => !catalog.some((entry) => entry.id === id))
    return at < 0 || { path: ["initialEvidence", at], issue: "Expected a source in the catalog" }
  })
)
export type SpecFile = typeof SpecFile.Type

/** A source file. */
export const SourceFile = Schema.Struct({ facts: Values })

/** Where a field's value was found. */
export const Evidence = Schema.Struct({
  sourceId: Id,
  sha256: Schema.String.check(Schema.isPattern(/^[0-9a-f]{64}$/)),
  value: Value
})
export type Evidence = typeof Evidence.Type

/** `state.json`. */
export const TaskState = Schema.Struct({
  draft: Values,
  evidence: byId(Evidence),
  attempts: Schema.Array(Schema.Struct({ field: Id, sourceId: Id, found: Schema.Boolean })),
  revision: Count
})
export type TaskState = typeof TaskState.Type

/** The state, and the checker's verdict on it. */
export const Snapshot = Schema.Struct({
  ...TaskState.fields,
  required: Ids,
  catalog: Catalog,
  missing: Ids,
  issues: Ids,
  complete: Schema.Boolean,
  blocked: Schema.Boolean
})
export type Snapshot = typeof Snapshot.Type

/** Look for a field in a source. */
export const Search = Schema.Struct({ kind: Schema.Literal("search"), field: Id, sourceId: Id })

/** A step that the model can propose. */
export const Action = Schema.Union([Search, Schema.Struct({ kind: Schema.Literal("repair"), field: Id })])
export type Action = typeof Action.Type

/** `rounds/<n>.json`. */
export const RoundRecord = Schema.Struct({
  round: Schema.Int.check(Schema.isGreaterThanOrEqualTo(1)),
  action: Schema.String,
  modelCalls: Count,
  snapshot: Snapshot,
  next: Schema.NullOr(Action)
})
export type RoundRecord = typeof RoundRecord.Type

/** Why a task stopped. */
export const Reason = Schema.Literals(["goal", "blocked", "round-limit", "budget"])
export type Reason = typeof Reason.Type

/** `result.json`, and what a runner returns. */
export const Report = Schema.Struct({
  status: Schema.Literals(["completed", "stopped"]),
  reason: Reason,
  rounds: Count,
  modelCalls: Count,
  snapshot: Snapshot
})
export type Report = typeof Report.Type

/** Where a task stands between two rounds. */
export const Progress = Schema.Struct({
  rounds: Count,
  modelCalls: Count,
  snapshot: Snapshot,
  next: Schema.NullOr(Action)
})
export type Progress = typeof Progress.Type

/** Decodes `value`, or fails with a one-line message that starts with `subject` and names the key. */
export const decode = <A, E>(
  schema: Schema.Decoder<A>,
  value: unknown,
  subject: string,
  Failure: new (fields: { readonly message: string }) => E
): Effect.Effect<A, E> =>
  Effect.mapError(
    Schema.decodeUnknownEffect(schema)(value),
    ({ message }) => new Failure({ message: `${subject}: ${message.replaceAll(/\s*\n\s*/g, " ")}` })
  )
