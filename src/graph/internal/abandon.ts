/**
 * Closes pending work that new input replaces.
 */
import * as Effect from "effect/Effect"
import * as Unsafe from "../../unsafe.ts"
import { START } from "../Endpoints.ts"
import { InvalidUpdateError } from "../GraphError.ts"
import { type Channels, checkUpdates, reduce, type Values } from "./channel.ts"
import { checkpointOf } from "./checkpoint.ts"
import type { Definition } from "./definition.ts"
import { type Erased, lift } from "./eager.ts"
import { makeRun, unwrap } from "./execute.ts"
import { none, type RunState } from "./frame.ts"
import { SUBGRAPH } from "./ids.ts"
import { type Level, LiveTask } from "./live.ts"
import { open } from "./loop.ts"
import { staleIn } from "./stale.ts"
import { draftOf } from "./storedDraft.ts"
import { collect, returnToParent } from "./subgraph.ts"
import { runUserCode } from "./task.ts"

/** Keeps only the final write to each last-value field, so that a conflict in dropped work cannot block new input. */
const lastWins = (channels: Channels, updates: ReadonlyArray<Values>): ReadonlyArray<Values> => {
  const writes = updates.flatMap((update) => Object.entries(update))
  const last = new Map(writes.map(([key], index) => [key, index]))
  return writes.flatMap(([key, value], index): ReadonlyArray<Values> =>
    channels.get(key)!.fold || last.get(key) === index ? [{ [key]: value }] : []
  )
}

const closesItself = ({ nodes }: Definition): boolean =>
  [...nodes.values()].some(({ onAbandon, subgraph }) => onAbandon || (subgraph && closesItself(subgraph)))

/** Gives the level's last writes, and leaves it with the state that they make. */
const close = Effect.fnUntraced(function* (level: Level): Effect.fn.Return<ReadonlyArray<Values>, unknown> {
  const { definition, frame } = level
  const { channels } = definition
  const updates: Array<Values> = [staleIn(definition, frame)]
  level.live = frame.tasks.map((pending, index) => new LiveTask(level, pending, index))
  for (const task of level.live) {
    // Pending input without a partial state is input that a reducer refused. Keeping it would fail every later turn too.
    if (task.toParent || (task.injected && frame.partialState === undefined)) continue
    const { onAbandon, subgraph } = task.nodeSpec
    const unfinished = task.updates === undefined
    const inner = task.children?.get(SUBGRAPH)?.frame
    if (unfinished && inner && closesItself(subgraph!)) {
      const child = yield* open(level.run, { ...subgraph!, attachments: none }, inner, none, undefined, task)
      const tasks = [{ node: START, updates: yield* close(child) }]
      yield* returnToParent(task, { ...child, frame: collect(child, { ...child.frame, tasks }, child.frame) })
    }
    for (const update of task.updates ?? draftOf(channels, task) ?? none) updates.push(update)
    if (!unfinished || onAbandon === undefined) continue
    yield* runUserCode(task, "", lift(onAbandon(task.input)), (written) => {
      const last = checkUpdates(channels, task.node, written)
      return last instanceof InvalidUpdateError ? Effect.fail(last) : Effect.succeed(void updates.push(...last))
    })
  }
  const kept = lastWins(channels, updates)
  level.frame = { ...frame, state: yield* reduce(channels, frame.state, [{ node: START, updates: kept }]) }
  return kept
})

/**
 * Drops the pending tasks. The state keeps the writes of those that had finished, and gets the draft and the
 * `onAbandon` update of each other one, which can read that task's journal. A subgraph with such a node hands over
 * its writes so far.
 */
export const abandon = (definition: Definition, runState: RunState): Erased<RunState> =>
  Unsafe.withFiber((fiber) =>
    open(
      makeRun(fiber, definition, runState, {}),
      { ...definition, attachments: none },
      runState.frame,
      none,
      undefined
    ).pipe(
      Effect.tap(close),
      Effect.map(({ frame }) => ({
        ...runState,
        frame: { ...frame, partialState: undefined, tasks: none, deferred: none, breakpoints: none }
      })),
      Effect.catchCause((cause) => Effect.failCause(unwrap(cause, checkpointOf(definition, runState))))
    )
  )
