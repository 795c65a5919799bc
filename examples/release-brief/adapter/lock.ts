/**
 * One run at a time in a directory. A run writes a claim under a name of its own and then looks for others, so of two
 * that race, at least one sees the other. No name is used twice, so removing a dead process's claim is always safe.
 */
import { Effect, FileSystem, Path, Random, Schema } from "effect"
import { InvalidStateError, OutputBusyError } from "../errors.ts"
import { decode } from "../shapes.ts"
import { json, orAbsent, parseJson, readBytes, write } from "./files.ts"
import { mayBeAlive, Process, self } from "./host.ts"

const Claim = Schema.Struct({ version: Schema.Literal(1), ...Process.fields })

/** The file that holds a run's claim. */
export const claimName = (runId: string): string => `lock-${runId}.json`

/** Whether a file is some run's claim. */
export const isClaim = (name: string): boolean => /^lock-[0-9a-f-]{36}\.json$/.test(name)

/** Finds a live claim of another run, and removes the dead ones on its way. */
const rival = Effect.fnUntraced(function* (directory: string, runId: string) {
  const fs = yield* FileSystem.FileSystem
  const path = yield* Path.Path
  for (const name of yield* fs.readDirectory(directory)) {
    if (!isClaim(name) || name === claimName(runId)) continue
    const file = path.join(directory, name)
    const bytes = yield* readBytes(file, InvalidStateError)
    if (bytes === undefined) continue
    const claim = yield* decode(Claim, yield* parseJson(bytes, file, InvalidStateError), file, InvalidStateError)
    if (yield* mayBeAlive(claim)) return { ...claim, file }
    yield* fs.remove(file, { force: true })
  }
  return undefined
})

/** Withdraws a run's claim, if it has one. */
export const release = Effect.fnUntraced(function* (directory: string, runId: string) {
  const fs = yield* FileSystem.FileSystem
  const path = yield* Path.Path
  yield* orAbsent(fs.remove(path.join(directory, claimName(runId))))
})

/** Claims a directory, or fails with `OutputBusyError`. */
export const acquire = Effect.fnUntraced(
  function* (directory: string, runId: string) {
    while (true) {
      const other = yield* rival(directory, runId)
      if (other) {
        return yield* new OutputBusyError({
          message: `Process ${other.pid} on ${other.host} is working on this task. If it has ended, remove ${other.file}`
        })
      }
      yield* write(directory, claimName(runId), json({ version: 1, ...(yield* self) }))
      if ((yield* rival(directory, runId)) === undefined) return
      // Both may have seen each other. Stepping back for a random time lets one win.
      yield* release(directory, runId)
      yield* Effect.sleep(yield* Random.nextIntBetween(1, 50))
    }
  },
  // Only the winner moves the directory or sweeps temporary files.
  (attempt, directory) =>
    Effect.catchTag(attempt, "PlatformError", (error) =>
      Effect.fail(
        error.reason._tag === "NotFound"
          ? new OutputBusyError({ message: `Another run has just taken over ${directory}` })
          : error
      )
    )
)
