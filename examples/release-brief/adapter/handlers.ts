/** What the six tools do. */
import { Effect, FileSystem, Path, Predicate, Schema } from "effect"
import { markdown, snapshotOf, stateOf, validAction } from "../checker.ts"
import * as Errors from "../errors.ts"
import { Count, decode, type Evidence, Reason, type Report, RoundRecord, Search, SpecFile, Values } from "../shapes.ts"
import { json, parseJson, write } from "./files.ts"
import { readInput, readSource } from "./Sources.ts"
import { create, inspect, type Places, type Run } from "./store.ts"

const readSpec = Effect.fnUntraced(function* (input: string) {
  const file = (yield* Path.Path).join(input, "spec.json")
  const bytes = yield* readInput(input, "spec.json", Errors.InvalidSpecError)
  if (bytes === undefined) return yield* new Errors.InvalidSpecError({ message: `${file} does not exist` })
  const written = yield* parseJson(bytes, file, Errors.InvalidSpecError)
  // Unknown keys are ignored, but one like "initial_draft" was surely meant.
  for (const key of Predicate.isObject(written) ? Object.keys(written) : []) {
    const meant = Object.keys(SpecFile.fields).find(
      (known) => known.toLowerCase() === key.toLowerCase().replaceAll(/[-_\s]/g, "")
    )
    if (meant && meant !== key)
      yield* Effect.logWarning(`${file}: the key ${JSON.stringify(key)} is ignored. Write "${meant}"`)
  }
  const spec = yield* decode(SpecFile, written, file, Errors.InvalidSpecError)
  return { ...spec, initialDraft: spec.initialDraft ?? {}, initialEvidence: spec.initialEvidence ?? [] }
})

/** `brief_open` */
export const open = Effect.fnUntraced(function* (places: Places, run: Run) {
  const spec = yield* readSpec(places.input)
  const evidence: Record<string, Evidence> = {}
  for (const sourceId of spec.initialEvidence) {
    const source = yield* readSource(places.input, sourceId)
    if (source === undefined) {
      return yield* new Errors.InitialEvidenceMissingError({
        message: `"initialEvidence" names "${sourceId}", but there is no ${sourceId}.json in ${places.input}`
      })
    }
    const listed = spec.catalog.flatMap(({ fields, id }) => (id === sourceId ? fields : []))
    for (const field of spec.required.filter((field) => listed.includes(field) && field in source.facts)) {
      const value = source.facts[field]
      if (field in evidence && evidence[field].value !== value) {
        return yield* new Errors.ConflictingEvidenceError({
          message: `${evidence[field].sourceId}.json and ${sourceId}.json give different values for "${field}"`
        })
      }
      evidence[field] = { sourceId, sha256: source.sha256, value }
    }
  }
  const state = { draft: spec.initialDraft, evidence, attempts: [], revision: 0 }
  yield* create(places, run, spec, state)
  return snapshotOf(spec, state)
})

/** `brief_search` */
export const search = Effect.fnUntraced(function* (places: Places, args: object) {
  const before = yield* inspect(places)
  const action = yield* decode(Search, { ...args, kind: "search" }, "brief_search", Errors.InvalidActionError)
  yield* validAction(before, action)
  const { field, sourceId } = action
  const source = yield* readSource(places.input, sourceId)
  const value = source?.facts[field]
  const found = source && value !== undefined ? { [field]: { sourceId, sha256: source.sha256, value } } : undefined
  const state = {
    ...stateOf(before),
    evidence: { ...before.evidence, ...found },
    attempts: [...before.attempts, { field, sourceId, found: found !== undefined }]
  }
  yield* write(places.output, "state.json", json(state))
  return snapshotOf(before, state)
})

const PatchArguments = Schema.Struct({ patches: Values.check(Schema.isMinProperties(1)) })

/** `brief_patch` */
export const patch = Effect.fnUntraced(function* (places: Places, args: object) {
  const before = yield* inspect(places)
  const { patches } = yield* decode(PatchArguments, args, "brief_patch", Errors.InvalidPatchError)
  for (const field of Object.keys(patches)) yield* validAction(before, { kind: "repair", field })
  const state = { ...stateOf(before), draft: { ...before.draft, ...patches }, revision: before.revision + 1 }
  yield* write(places.output, `revisions/${state.revision}.json`, json(state.draft))
  yield* write(places.output, "state.json", json(state))
  return snapshotOf(before, state)
})

const RecordArguments = Schema.Struct({ round: RoundRecord.fields.round, action: Schema.String, modelCalls: Count })

/** `brief_record` */
export const record = Effect.fnUntraced(function* (places: Places, args: { readonly next?: unknown }) {
  const counters = yield* decode(RecordArguments, args, "brief_record", Errors.InvalidArgumentsError)
  const snapshot = yield* inspect(places)
  const entry = { ...counters, snapshot, next: args.next === null ? null : yield* validAction(snapshot, args.next) }
  const name = `rounds/${entry.round}.json`
  yield* Effect.catchReason(
    write(places.output, name, json(entry), { once: true }),
    "PlatformError",
    "AlreadyExists",
    () => Effect.fail(new Errors.RoundExistsError({ message: `${name} already exists in ${places.output}` }))
  )
  return entry
})

const FinishArguments = Schema.Struct({ reason: Reason, rounds: Count, modelCalls: Count })

/** `brief_finish` */
export const finish = Effect.fnUntraced(function* (places: Places, args: object) {
  const snapshot = yield* inspect(places)
  const { modelCalls, reason, rounds } = yield* decode(
    FinishArguments,
    args,
    "brief_finish",
    Errors.InvalidArgumentsError
  )
  if ((reason === "goal") !== snapshot.complete || (reason === "blocked" && !snapshot.blocked)) {
    const is = snapshot.complete ? "complete" : reason === "goal" ? "not complete" : "not blocked"
    return yield* new Errors.InvalidArgumentsError({
      message: `brief_finish: "reason" is "${reason}", but the brief is ${is}`
    })
  }
  const report: Report = { status: reason === "goal" ? "completed" : "stopped", reason, rounds, modelCalls, snapshot }
  const fs = yield* FileSystem.FileSystem
  const brief = (yield* Path.Path).join(places.output, "brief.md")
  yield* write(places.output, "brief.md", markdown(report)).pipe(
    Effect.andThen(write(places.output, "result.json", json(report))),
    Effect.onError(() => Effect.ignore(fs.remove(brief)))
  )
  return report
})
