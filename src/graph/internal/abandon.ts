/**
 * Closes pending work that new input replaces.
 */
import * as Effect from "effect/Effect"
import { InvalidUpdateError } from "../GraphError.ts"
import { checkUpdate, reduce } from "./channel.ts"
import { checkpointOf } from "./checkpoint.ts"
import type { Definition } from "./definition.ts"
import { type Erased, foldEager, lift } from "./eager.ts"
import { makeRun, unwrap } from "./execute.ts"
import { none, type Saved } from "./frame.ts"
import { LiveTask } from "./live.ts"
import { open } from "./loop.ts"
import { call } from "./task.ts"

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
      const state = yield* foldEager(frame.tasks, frame.state, (current, pending, index) => {
        const task = new LiveTask(level, pending, index)
        if (task.updates !== undefined && !task.injected) return reduce(channels, current, [task])
        if (task.spec.onAbandon === undefined || task.injected) return Effect.succeed(current)
        return Effect.flatMap(call(task, "", lift(task.spec.onAbandon(task.input))), (written) => {
          const update = checkUpdate(channels, task.node, written)
          if (update instanceof InvalidUpdateError) return Effect.fail(update)
          return reduce(channels, current, [{ node: task.node, updates: [update] }])
        })
      })
      return { ...saved, frame: { ...frame, state, view: undefined, tasks: none, deferred: none, holds: none } }
    }).pipe(Effect.catchCause((cause) => Effect.failCause(unwrap(cause, checkpointOf(definition, saved)))))
  })
