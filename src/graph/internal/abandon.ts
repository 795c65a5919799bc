/**
 * Closes pending work that new input replaces.
 */
import * as Effect from "effect/Effect"
import { InvalidUpdateError } from "../GraphError.ts"
import { type Channels, checkUpdate, reduce, type Values } from "./channel.ts"
import { checkpointOf } from "./checkpoint.ts"
import type { Definition } from "./definition.ts"
import { type Erased, lift } from "./eager.ts"
import { makeRun, unwrap } from "./execute.ts"
import { none, type Saved } from "./frame.ts"
import { START } from "./ids.ts"
import { LiveTask } from "./live.ts"
import { open } from "./loop.ts"
import { call } from "./task.ts"

/** Keeps only the final write to each last-value field, so that a conflict in dropped work cannot block new input. */
const lastWins = (channels: Channels, updates: ReadonlyArray<Values>): ReadonlyArray<Values> => {
  const writes = updates.flatMap((update) => Object.entries(update))
  const last = new Map(writes.map(([key], index) => [key, index]))
  return writes.flatMap(([key, value], index): ReadonlyArray<Values> =>
    channels.get(key)!.fold || last.get(key) === index ? [{ [key]: value }] : []
  )
}

/**
 * Drops the pending tasks. The state keeps the writes of those that had finished, and gets the `onAbandon` update of
 * each other one, which can read that task's journal.
 */
export const abandon = (definition: Definition, saved: Saved): Erased<Saved> =>
  Effect.withFiber((fiber) => {
    const { channels } = definition
    const { frame } = saved
    const run = makeRun(fiber, definition, saved, {})
    return Effect.gen(function* () {
      const level = yield* open(run, { ...definition, attachments: none }, frame, none, undefined)
      const updates: Array<Values> = []
      for (const [index, pending] of frame.tasks.entries()) {
        const task = new LiveTask(level, pending, index)
        // Input that no view shows could not be merged, and would fail every later turn too.
        if (task.injected && frame.view === undefined) continue
        for (const update of task.updates ?? none) updates.push(update)
        if (task.updates !== undefined || task.spec.onAbandon === undefined) continue
        const update = checkUpdate(channels, task.node, yield* call(task, "", lift(task.spec.onAbandon(task.input))))
        if (update instanceof InvalidUpdateError) return yield* update
        updates.push(update)
      }
      const state = yield* reduce(channels, frame.state, [{ node: START, updates: lastWins(channels, updates) }])
      return { ...saved, frame: { ...frame, state, view: undefined, tasks: none, deferred: none, holds: none } }
    }).pipe(Effect.catchCause((cause) => Effect.failCause(unwrap(cause, checkpointOf(definition, saved)))))
  })
