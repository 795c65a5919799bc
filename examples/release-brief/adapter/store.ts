/** The output directory: how it comes to be, and how its state is read back. */
import { Effect, FileSystem, Path, Schema } from "effect"
import { snapshotOf } from "../checker.ts"
import { EvidenceChangedError, FileError, InvalidStateError, OutputExistsError } from "../errors.ts"
import { Count, SpecFile, TaskState } from "../shapes.ts"
import { flushDirectory, isTaken, json, orAbsent, readJson, write } from "./files.ts"
import * as Lock from "./lock.ts"
import { readSource } from "./Sources.ts"

/** A task's directories, as absolute paths. */
export interface Places {
  readonly input: string
  readonly output: string
  /** The sibling in which the output directory is put together. */
  readonly staging: string
}

/** One run of a task. Its id names its claim on the output directory. */
export interface Run {
  readonly id: string
  /** `null` where `brief_open` was called by no runner. */
  readonly runner: string | null
}

/** `task.json`: what a resume needs beyond the records. `modelCalls` is raised before each call is made. */
const TaskFile = Schema.Struct({
  version: Schema.Literal(1),
  runner: Schema.NullOr(Schema.String),
  modelCalls: Count
})

/** Reads a file of the output directory. */
export const readSaved = <A>({ output }: Places, name: string, schema: Schema.Decoder<A>) =>
  Path.Path.use((path) => readJson(path.join(output, name), schema, InvalidStateError))

/** Reads `task.json`. */
export const readTask = (places: Places) => readSaved(places, "task.json", TaskFile)

/** Replaces `task.json`. */
export const writeTask = (directory: string, task: Omit<typeof TaskFile.Type, "version">) =>
  write(directory, "task.json", json({ ...task, version: 1 }))

/** Creates the output directory with all its files at once. It appears with the run's claim already in it. */
export const create = Effect.fnUntraced(function* (
  { output, staging }: Places,
  run: Run,
  spec: SpecFile,
  state: TaskState
) {
  const fs = yield* FileSystem.FileSystem
  const path = yield* Path.Path
  const refuseExisting = Effect.flatMap(isTaken(output), (taken) =>
    taken
      ? Effect.fail(new OutputExistsError({ message: `${output} exists. Resume its task, or name a new directory` }))
      : Effect.void
  )
  yield* refuseExisting
  yield* Effect.catchReasons(fs.makeDirectory(staging), "PlatformError", {
    AlreadyExists: () => Effect.void,
    NotFound: () =>
      Effect.fail(new FileError({ message: `The output's parent ${path.dirname(output)} does not exist` }))
  })
  // If it is gone again, another run has moved it, which the lock reports.
  const info = yield* orAbsent(fs.lstat(staging))
  if (info && info.type !== "Directory") {
    return yield* new FileError({ message: `${staging} is in the way: that name is needed for staging` })
  }
  yield* Lock.acquire(staging, run.id)
  yield* Effect.gen(function* () {
    // Another run may have finished opening since the first look.
    yield* refuseExisting
    // Whatever is here was left by a process that was killed while opening.
    for (const name of yield* fs.readDirectory(staging)) {
      if (!Lock.isClaim(name)) yield* fs.remove(path.join(staging, name), { recursive: true, force: true })
    }
    yield* fs.makeDirectory(path.join(staging, "rounds"))
    yield* fs.makeDirectory(path.join(staging, "revisions"))
    yield* write(staging, "revisions/0.json", json(state.draft))
    yield* write(staging, "spec.json", json(spec))
    yield* write(staging, "state.json", json(state))
    yield* writeTask(staging, { runner: run.runner, modelCalls: 0 })
    yield* fs.rename(staging, output)
  }).pipe(Effect.onError(() => Effect.ignore(fs.remove(staging, { recursive: true }))))
  yield* flushDirectory(path.dirname(output))
}, Effect.uninterruptible)

/** A state that speaks only of the fields and sources of its spec. */
const stateFor = ({ catalog, required }: SpecFile) =>
  TaskState.check(
    Schema.makeFilter(({ attempts, draft, evidence }) => {
      const allowed = (field: string, sourceId: string) =>
        required.includes(field) && catalog.some(({ fields, id }) => id === sourceId && fields.includes(field))
      const issue = "Expected a required field, and a source that the catalog lists for it"
      return [
        ...Object.keys(draft).flatMap((field) =>
          required.includes(field) ? [] : [{ path: ["draft", field], issue: "Expected a required field" }]
        ),
        ...Object.entries(evidence).flatMap(([field, { sourceId }]) =>
          allowed(field, sourceId) ? [] : [{ path: ["evidence", field], issue }]
        ),
        ...attempts.flatMap(({ field, sourceId }, at) =>
          allowed(field, sourceId) ? [] : [{ path: ["attempts", at], issue }]
        )
      ]
    })
  )

/** Reads the saved spec and state, checks all evidence against its source again, and judges the draft. */
export const inspect = Effect.fnUntraced(function* (places: Places) {
  const spec = yield* readSaved(places, "spec.json", SpecFile)
  const state = yield* readSaved(places, "state.json", stateFor(spec))
  for (const [sourceId, taken] of Map.groupBy(Object.entries(state.evidence), ([, { sourceId }]) => sourceId)) {
    const changed = (how: string) =>
      new EvidenceChangedError({ message: `${sourceId}.json has changed since it gave evidence: ${how}` })
    const source = yield* Effect.catchTag(readSource(places.input, sourceId), "InvalidSourceError", ({ message }) =>
      Effect.fail(changed(message))
    )
    if (source === undefined) return yield* changed("it is gone")
    for (const [field, { sha256, value }] of taken) {
      if (source.facts[field] !== value) return yield* changed(`"${field}" no longer has the saved value`)
      if (source.sha256 !== sha256) return yield* changed(`its hash is not the one saved for "${field}"`)
    }
  }
  return snapshotOf(spec, state)
})

/** Removes the Report and the brief, in the order in which `result.json` never stands alone. */
export const retract = Effect.fnUntraced(function* ({ output }: Places) {
  const fs = yield* FileSystem.FileSystem
  const path = yield* Path.Path
  for (const name of ["result.json", "brief.md"]) yield* fs.remove(path.join(output, name), { force: true })
  yield* flushDirectory(output)
}, Effect.uninterruptible)
