/**
 * Takes over an existing task. A round writes `task.json`, a revision, `state.json` and its record, in that order, so
 * a kill can leave a call that was only charged, a revision that was never adopted, or a state one step ahead of the
 * last record. Each step here can itself be killed and run again.
 */
import { Effect, Equal, FileSystem, Path } from "effect"
import { stateOf } from "../checker.ts"
import { CannotResumeError, InvalidStateError } from "../errors.ts"
import { type Progress, RoundRecord } from "../shapes.ts"
import { isTaken, isTemporary } from "./files.ts"
import * as Lock from "./lock.ts"
import { inspect, type Places, readSaved, readTask, retract, type Run, writeTask } from "./store.ts"

/** Where a task stood. */
export interface Recovered {
  /** The counters and plan of the last record, with every call that was begun, and the current Snapshot. */
  readonly progress: Progress
  /** The step that changed the state, if its round has no record yet. */
  readonly unrecorded: "revise" | "search" | undefined
}

const lastRecord = Effect.fnUntraced(function* (places: Places) {
  const fs = yield* FileSystem.FileSystem
  const directory = (yield* Path.Path).join(places.output, "rounds")
  const names = (yield* fs.readDirectory(directory)).filter((name) => /^[1-9]\d*\.json$/.test(name))
  const gap = names.findIndex((_, index) => !names.includes(`${index + 1}.json`))
  if (gap >= 0) return yield* new InvalidStateError({ message: `${directory} lacks ${gap + 1}.json` })
  if (names.length === 0) return undefined
  const name = `${names.length}.json`
  const record = yield* readSaved(places, `rounds/${name}`, RoundRecord)
  if (record.round === names.length) return record
  return yield* new InvalidStateError({ message: `${directory}/${name}: Expected ${names.length} at ["round"]` })
})

/** Gives `undefined` if the task was killed while opening, and so has yet to be opened. */
export const recover = Effect.fnUntraced(function* (places: Places, run: Run) {
  const fs = yield* FileSystem.FileSystem
  const path = yield* Path.Path
  const { output, staging } = places
  if (!(yield* isTaken(output))) {
    if (yield* isTaken(staging)) return undefined
    return yield* new CannotResumeError({ message: `${output} does not exist, so there is nothing to resume` })
  }
  const ownTask = Effect.filterOrFail(
    readTask(places),
    ({ runner }) => runner === null || runner === run.runner,
    ({ runner }) =>
      new CannotResumeError({ message: `${output} belongs to the runner "${runner}", not "${run.runner}"` })
  )
  // Before the claim, so that nothing is written to a directory that is not ours, and after it, for the last word.
  yield* ownTask
  yield* Lock.acquire(output, run.id)
  const task = yield* ownTask
  if (task.runner === null) yield* writeTask(output, { ...task, runner: run.runner })
  yield* retract(places)

  const snapshot = yield* inspect(places)
  const last = yield* lastRecord(places)
  const revised = snapshot.revision - (last?.snapshot.revision ?? 0)
  const searched = snapshot.attempts.length - (last?.snapshot.attempts.length ?? 0)
  const unrecorded = revised === 1 && searched === 0 ? "revise" : revised === 0 && searched === 1 ? "search" : undefined
  const inStep = last ? Equal.equals(stateOf(snapshot), stateOf(last.snapshot)) : revised === 0 && searched === 0
  if (!inStep && unrecorded === undefined) {
    const key = revised !== 0 ? '"revision"' : searched !== 0 ? '"attempts"' : '"draft" or "evidence"'
    return yield* new InvalidStateError({
      message: `${path.join(output, "state.json")}: ${key} does not follow from the ${last?.round ?? 0} recorded rounds`
    })
  }

  const leftovers = (yield* fs.readDirectory(output)).filter(isTemporary)
  for (const name of [...leftovers, `revisions/${snapshot.revision + 1}.json`]) {
    yield* fs.remove(path.join(output, name), { force: true })
  }
  const modelCalls = Math.max(task.modelCalls, last?.modelCalls ?? 0)
  const progress = { rounds: last?.round ?? 0, modelCalls, snapshot, next: last?.next ?? null }
  return { progress, unrecorded } satisfies Recovered
})
