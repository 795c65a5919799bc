/**
 * Runs a graph as a child of a task. It is the mechanism of a subgraph, without the shared fields.
 */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import { CallDepthError, GraphRecursionError, InvalidInputError } from "../GraphError.ts"
import { annotate, Checkpoints } from "./checkpoint.ts"
import type { Definition } from "./definition.ts"
import type { Erased } from "./eager.ts"
import { checkpointAt, finalOutput, unwrap } from "./execute.ts"
import type { Frame } from "./frame.ts"
import { callKey, childPath } from "./ids.ts"
import { Fatal, frameOf, type Level, type LiveTask } from "./live.ts"
import { drive, openChild } from "./loop.ts"
import type { PauseScope } from "./pause.ts"
import { begin, checkOwnLimits, misfit } from "./start.ts"

/** How many calls may lie inside each other. */
const MOST_DEPTH = 32

const refuse = (name: string, problem: string): Erased<never> =>
  Effect.fail(new InvalidInputError({ field: "key", message: `The call "${name}" ${problem}` }))

/** Where the child stopped before, or else its start. */
const firstFrame = (
  scope: PauseScope,
  key: string,
  name: string,
  definition: Definition,
  input: unknown
): Erased<Frame> => {
  const stopped = scope.task.currentChildren()?.get(key)
  if (stopped === undefined) return Effect.map(begin(definition, input), ({ frame }) => frame)
  if (stopped.definition === undefined) {
    // A thread that does not fit the graph needs a migration, which no handler in the node can stand in for.
    return Effect.catch(
      Effect.try({ try: () => stopped.decode!(stopped.frame, definition), catch: (error) => error }),
      (error) => scope.fail(Cause.fail(new Fatal(() => error, true)))
    )
  }
  const problem = stopped.definition.identity === definition.identity ? undefined : misfit(definition, stopped.frame)
  return problem === undefined ? Effect.succeed(stopped.frame) : refuse(name, `stopped in another graph: ${problem}`)
}

/** A node that waits for its children lends them its permit, or under `concurrency: 1` they could never start. */
const whileCalling = <A>(task: LiveTask, key: string, work: Erased<A>): Erased<A> => {
  const calls = (task.calls ??= new Set())
  const permits = task.updates === undefined && !task.nodeSpec.subgraph ? task.level.run.permits : undefined
  return Effect.acquireUseRelease(
    Effect.suspend(() => (calls.add(key).size === 1 && permits ? permits.release(1) : Effect.void)),
    () => work,
    () => (calls.delete(key) && calls.size === 0 && permits ? permits.take(1) : Effect.void)
  )
}

/** The node may handle its child's failure. A store's failure, or a recursion limit that binds the node too, ends the run. */
const failed = (scope: PauseScope, child: Level, cause: Cause.Cause<unknown>): Erased<never> => {
  const checkpoint = checkpointAt(child, frameOf(child))
  const ending = cause.reasons.find((reason) => {
    if (!Cause.isFailReason(reason) || !(reason.error instanceof Fatal)) return false
    const error = reason.error.toError(checkpoint)
    return (
      reason.error.endsRun || (error instanceof GraphRecursionError && error.limit === scope.task.level.recursionLimit)
    )
  })
  return ending ? scope.fail(cause) : Effect.failCause(annotate(Checkpoints, unwrap(cause, checkpoint), checkpoint))
}

export const call = (scope: PauseScope, name: string, definition: Definition, input: unknown): Erased<unknown> => {
  const { task } = scope
  const key = callKey(scope.prefix, name)
  if (task.level.callDepth >= MOST_DEPTH)
    return Effect.fail(new CallDepthError({ limit: MOST_DEPTH, path: childPath(task.level.path, task.node, key) }))
  if (task.calls?.has(key)) return refuse(name, "is running already. Give each call of a task its own key")
  const invalid = checkOwnLimits(definition)
  if (invalid) return Effect.fail(invalid)

  const run = Effect.flatMap(
    Effect.suspend(() => openChild(task, key, definition, () => firstFrame(scope, key, name, definition, input))),
    (child) =>
      Effect.matchCauseEffect(
        Effect.suspend(() => ((child.deadline = scope.deadline), drive(child))),
        {
          onFailure: (cause) => failed(scope, child, cause),
          onSuccess: (halt) => {
            if (halt === "done")
              return Effect.tap(finalOutput(definition, child.frame.state), scope.noteSuccess(key, "Task.call", name))
            // An aborted run is about to interrupt this task.
            return halt === "aborted" ? Effect.interruptible(Effect.never) : scope.pause([[key, { kind: "child" }]])
          }
        }
      )
  )
  return whileCalling(task, key, run)
}
