/**
 * Runs a turn's graph, and stores how it ended as `decideEnd` says.
 */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { annotate, checkpointOf, Checkpoints, type Outcome, runStateOf, settled } from "../../../graph/internal.ts"
import type { Host } from "../host.ts"
import { groupOf } from "../log/context.ts"
import { checkpointIn } from "../log/ending.ts"
import { report } from "../telemetry.ts"
import { Appender } from "./appender.ts"
import { type Closing, decideEnd, type Run, type Standing, wakeTimeOf } from "./decide.ts"
import type { Commit } from "./recorder.ts"
import { type Controls, runGraph } from "./run.ts"
import type { LogWriter, WriteError } from "./writer.ts"

interface OpenTurn {
  readonly host: Host
  readonly writer: LogWriter
  readonly log: Appender
  readonly standing: Standing
  readonly run: Run
  readonly controls: Controls
  /** The last checkpoint may be stored only by the closing write, and nobody must hear of it before that. */
  unannounced: Commit | undefined
}

export const runAndClose = Effect.fnUntraced(function* (
  host: Host,
  writer: LogWriter,
  standing: Standing,
  run: Run,
  controls: Controls
): Effect.fn.Return<Outcome, unknown> {
  const { head, loaded } = standing
  if (run.attempts) yield* noteAttempts(writer, standing, run.attempts)
  if (run.turn.takeovers)
    yield* report("takeover", head, `The turn is taken over (takeover ${run.turn.takeovers.count} without progress)`)

  const log = new Appender(host.spec, writer, loaded?.stored)
  const open: OpenTurn = { host, writer, log, standing, run, controls, unannounced: undefined }
  const publishCommit: Controls["publishCommit"] = (commit) =>
    commit.id <= writer.stored ? controls.publishCommit(commit) : Effect.sync(() => void (open.unannounced = commit))
  const exit = yield* Effect.exit(runGraph(host, writer, log, standing, run, { ...controls, publishCommit }))
  return yield* close(open, exit)
})

const noteAttempts = (writer: LogWriter, { head, loaded }: Standing, attempts: Run["attempts"]) =>
  writer.write({ head: writer.headFor(head.status!, { ...loaded!.meta, attempts }, loaded!.meta.last) })

const close = Effect.fnUntraced(function* (
  open: OpenTurn,
  exit: Exit.Exit<Outcome, unknown>
): Effect.fn.Return<Outcome, unknown> {
  const { controls, host, log, run, standing, unannounced, writer } = open
  const closing = decideEnd(host, standing, run, writer.phase, exit)
  switch (closing._tag) {
    case "Unchanged":
      // This attempt has ended in good order, so it does not count.
      if (run.attempts && writer.phase._tag === "Leased")
        yield* Effect.ignore(noteAttempts(writer, standing, undefined))
      return yield* exit
    case "LeaveRunning":
      return yield* closing.error
    case "Close": {
      // A run that has failed on an earlier write also leaves entries, which are never stored.
      const holdsLastStep = writer.stored < writer.last && (Exit.isSuccess(exit) || writer.error === undefined)
      const closed = yield* Effect.exit(
        holdsLastStep && writer.error ? Effect.void : storeEnding(host, writer, log, closing, exit)
      )
      // The run has then failed to store a step, as it might have any other.
      if (holdsLastStep && writer.error) return yield* close(open, failedToStore(host, writer.error, exit, unannounced))
      if (unannounced && unannounced.id <= writer.stored) yield* controls.publishCommit(unannounced)
      // The run's own error says more than a failure to store it, unless the turn is going to be tried again.
      yield* Exit.isFailure(exit) && host.onStoreOutage === "fail" ? Effect.ignore(closed) : closed
      return yield* exit
    }
  }
})

/** The store's failure, with the checkpoint at which the run would have stopped if it had made that write itself. */
const failedToStore = (
  { spec }: Host,
  error: WriteError,
  exit: Exit.Exit<Outcome, unknown>,
  unstored: Commit | undefined
): Exit.Exit<never, WriteError> => {
  const reached = checkpointIn(exit)
  if (reached === undefined) return Exit.fail(error)
  const runState = runStateOf(reached)
  const frame = unstored?.previous ? settled(unstored.previous) : runState.frame
  const checkpoint = checkpointOf(spec.definition, { ...runState, frame })
  return Exit.failCause(annotate(Checkpoints, Cause.fail(error), checkpoint))
}

const storeEnding = (
  { cache }: Host,
  writer: LogWriter,
  log: Appender,
  { ending, turn }: Extract<Closing, { readonly _tag: "Close" }>,
  exit: Exit.Exit<Outcome, unknown>
): Effect.Effect<void, WriteError> => {
  log.queueHeld()
  const checkpoint = checkpointIn(exit)
  if (checkpoint) log.partialState(runStateOf(checkpoint).frame)
  if (ending.status === "failed") log.failure(ending.error!)
  const wake = { at: wakeTimeOf(ending.status, checkpoint), group: groupOf(log.context) }
  return Effect.uninterruptible(
    Effect.map(writer.close(ending, turn, wake), () => {
      // After a failed write the log lacks some of what the copy holds.
      if (writer.error !== undefined) return
      const { epoch, id } = writer.lease
      cache.put({ id, last: writer.last, epoch, turn: turn.turn }, log.stored!)
    })
  )
}
