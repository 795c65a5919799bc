/**
 * Bounds that a caller lifts by going on with the run that they ended.
 */
import * as Effect from "effect/Effect"
import type { Erased } from "./eager.ts"
import { childrenInUse } from "./frame.ts"
import { isRecordedResult, keyOf } from "./journal.ts"
import { type Level, type LiveTask, recordEntry } from "./live.ts"
import { withScope } from "./pause.ts"

/** The journal keys of the bounds that have stopped each task. */
const reached = new WeakMap<LiveTask, Set<string>>()

/**
 * Fails with `error`, unless the run has failed since this task last got here. A takeover, a retry, or a node that
 * starts again after it has handled its child's error is not the caller deciding to go on.
 */
export const stopOnce = <E extends { readonly _tag: string }>(error: E): Effect.Effect<void, E> =>
  withScope((scope) => {
    const { task } = scope
    // The first release kept this as the result of a `once`, and its threads must go on.
    const key = keyOf(scope, error._tag)
    if (isRecordedResult(task.journal?.get(key) ?? null)) return Effect.void
    reached.set(task, (reached.get(task) ?? new Set<string>()).add(key))
    return Effect.fail(error)
  })

/** Lifts the bounds that a failed run has reached. That is stored with its failure, so a crash cannot part the two. */
export const liftBounds = (level: Level): Erased<void> =>
  Effect.forEach(
    level.live?.filter((task) => !task.finished) ?? [],
    (task) =>
      Effect.andThen(
        Effect.forEach(reached.get(task) ?? [], (key) =>
          recordEntry(task, key, { result: true }, { timing: "with-next" })
        ),
        Effect.forEach(childrenInUse(task, task.levels)?.values() ?? [], liftBounds)
      ),
    { discard: true }
  )
