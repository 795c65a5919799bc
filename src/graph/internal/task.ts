/**
 * Runs one task: the node, with its attempts, and then its routers.
 *
 * Everything here is eager. A node that returns a finished Effect, such as `Effect.succeed`, needs no fiber.
 */
import * as Cause from "effect/Cause"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Predicate from "effect/Predicate"
import * as Unsafe from "../../unsafe.ts"
import type { Command } from "../Command.ts"
import { InvalidRouteError, InvalidUpdateError, NodeTimeoutError } from "../GraphError.ts"
import { checkUpdates, mismatch, reduce, type Values } from "./channel.ts"
import { type Erased, foldEager, lift, observeExitEager, suspendEager } from "./eager.ts"
import { none, stillWaits, type Target } from "./frame.ts"
import { CommandTypeId, routerPrefix, SUBGRAPH } from "./ids.ts"
import { Fatal, type LiveTask, recordTask } from "./live.ts"
import { resolve } from "./route.ts"
import { PAUSED, PauseScope, supervise } from "./pause.ts"
import { nodeSpan } from "./telemetry.ts"

/** Runs a task's subgraph, and sets its result unless it paused. */
type RunSubgraph = (task: LiveTask) => Erased<void>

/** Takes a task as far as it can go. Afterwards it is either `finished` or paused. */
export const runTask = (task: LiveTask, subgraph: RunSubgraph): Erased<void> => {
  if (task.finished) return Effect.void
  const { hasCome } = task.level.run
  if (hasCome !== undefined && stillWaits(task, hasCome)) return Effect.void
  const watched =
    task.level.seams.length === 0
      ? workAndRoute(task, subgraph)
      : observeExitEager(
          suspendEager(() => workAndRoute(task, subgraph)),
          (exit) => {
            if (Exit.isFailure(exit) && !Cause.hasInterruptsOnly(exit.cause))
              task.failed = { error: Cause.squash(exit.cause) }
          }
        )
  return Effect.flatMapEager(watched, () => {
    // The last task to finish is covered by the commit.
    if (task.finished && --task.level.unfinished === 0) return Effect.void
    return recordTask(task)
  })
}

const workAndRoute = (task: LiveTask, subgraph: RunSubgraph): Erased<void> => {
  const worked = task.updates === undefined ? observe(task, subgraph) : Effect.void
  return Effect.flatMapEager(worked, () => (task.updates === undefined ? Effect.void : route(task)))
}

/** Runs a user's Effect with `Task` provided, notes what it waits for if it pauses, and gives its result to `use`. */
export const runUserCode = (
  task: LiveTask,
  prefix: string,
  work: Erased<unknown>,
  use: (result: unknown) => Erased<void>
): Erased<void> => {
  if (Exit.isExit(work)) return Effect.flatMapEager(work, use)
  const scope = new PauseScope(task, prefix)
  return Effect.flatMap(supervise(scope, work), (result) => {
    task.waits = scope.waits
    return use(result)
  })
}

/** The node with whatever watches it: seams, the concurrency cap, a span and events. */
const observe = (task: LiveTask, subgraph: RunSubgraph): Erased<void> => {
  const { run, seams } = task.level
  if (seams.length === 0 && !run.traced && !run.emit && !run.permits) return attempts(task, subgraph)

  const isWrapped = run.traced || run.permits || seams.some(({ wrap }) => wrap)
  if (!isWrapped) return timedAndAnnounced(task, subgraph)

  let work = Effect.suspend(() => timedAndAnnounced(task, subgraph))
  if (run.traced) work = nodeSpan(work, task)
  // A subgraph holds no permit, or its own nodes could never get one.
  if (run.permits && !task.nodeSpec.subgraph) work = run.permits.withPermits(1)(work)
  for (const { wrap } of seams) if (wrap) work = wrap(work, task, task.index)
  return work
}

const timedAndAnnounced = (task: LiveTask, subgraph: RunSubgraph): Erased<void> => {
  const { run, seams } = task.level
  const start = seams.length > 0 ? Unsafe.now(run.clock) : undefined
  const begun = suspendEager(() => attempts(task, subgraph))
  const work = start === undefined ? begun : observeExitEager(begun, () => (task.took = Unsafe.now(run.clock) - start))
  if (run.emit === undefined) return work
  const end = (exit: Exit.Exit<void, unknown>) => Effect.flatMapEager(announceEnd(task, exit), () => exit)
  return Exit.isExit(work) ? end(work as Exit.Exit<void, unknown>) : Effect.flatMap(Effect.exit(work), end)
}

const announceEnd = (task: LiveTask, exit: Exit.Exit<void, unknown>): Erased<void> => {
  const { id: taskId, level, node, updates } = task
  const { path } = level
  const emit = level.run.emit!
  const step = level.frame.step + 1
  const _tag = level.parent === undefined ? "Update" : "SubgraphUpdate"
  const outcome = Exit.isFailure(exit) ? "failed" : updates === undefined ? "paused" : "done"
  const updated = foldEager<Values, void>(updates ?? none, undefined, (_, update) =>
    emit({ _tag, path, step, node, taskId, update })
  )
  return Effect.flatMapEager(updated, () => emit({ _tag: "NodeEnd", path, step, node, taskId, outcome }))
}

const announceStart = ({ attempt, id: taskId, level, node }: LiveTask): Erased<void> =>
  level.run.emit?.({ _tag: "NodeStart", path: level.path, step: level.frame.step + 1, node, taskId, attempt }) ??
  Effect.void

const attempts = (task: LiveTask, subgraph: RunSubgraph): Erased<void> => {
  const { recover, retry, timeout } = task.nodeSpec
  const { emit } = task.level.run
  const attempt = (): Erased<void> => {
    task.attempt++
    if (emit === undefined && timeout === undefined) return body(task, subgraph)
    return Effect.flatMapEager(announceStart(task), () =>
      timeout === undefined ? body(task, subgraph) : withTimeout(task, subgraph, timeout)
    )
  }
  if (retry === undefined && recover === undefined) return attempt()

  let work = Effect.suspend(attempt)
  if (retry !== undefined) work = Effect.retry(work, { schedule: retry, while: (error) => !(error instanceof Fatal) })
  if (recover === undefined) return work
  return Effect.catchCause(work, (cause) => {
    const error = Cause.findErrorOption(cause)
    if (error._tag === "None" || error.value instanceof Fatal || Cause.hasDies(cause)) return Effect.failCause(cause)
    return perform(task, "!recover/", recover(error.value, task.input))
  })
}

const withTimeout = (task: LiveTask, subgraph: RunSubgraph, duration: Duration.Duration): Erased<void> =>
  Effect.timeoutOrElse(
    Effect.suspend(() => body(task, subgraph)),
    {
      duration,
      // The timer can fire between the keeping of a result and the end of the attempt.
      orElse: () =>
        task.updates !== undefined
          ? Effect.void
          : Effect.fail(new NodeTimeoutError({ node: task.node, millis: Duration.toMillis(duration) }))
    }
  )

const body = (task: LiveTask, subgraph: RunSubgraph): Erased<void> => {
  const { input, node, nodeSpec } = task
  if (nodeSpec.run === undefined) return subgraph(task)
  if (nodeSpec.hasInput && task.send === undefined && !nodeSpec.takesPayload(input)) {
    const message = `Node "${node}" was triggered without a Send, and the state does not fit its input: ${mismatch(nodeSpec.payload, input)}`
    return fatal(new InvalidRouteError({ node, target: node, message }))
  }
  return perform(task, "", nodeSpec.run(input))
}

/** A broken contract is not the node's own failure, so it is neither retried nor recovered. */
export const fatal = (error: unknown): Erased<never> => Effect.fail(new Fatal(() => error))

const perform = (task: LiveTask, prefix: string, returned: unknown): Erased<void> => {
  if (!Effect.isEffect(returned)) {
    const message = `Node "${task.node}" must return an Effect, such as Effect.succeed(update) or Effect.tryPromise(...)`
    return fatal(new InvalidUpdateError({ nodes: [task.node], message }))
  }
  return runUserCode(task, prefix, returned as Erased<unknown>, (result) =>
    result === PAUSED ? Effect.void : accept(task, result)
  )
}

const isCommand = (result: unknown): result is Command<unknown, unknown, "self" | "parent"> =>
  Predicate.hasProperty(result, CommandTypeId)

/** Checks a node's result and keeps it. */
const accept = (task: LiveTask, result: unknown): Erased<void> => {
  const command = isCommand(result) ? result : undefined
  const toParent = command?.[CommandTypeId] === "parent"
  const owner = !toParent ? task : task.level.key === SUBGRAPH ? task.level.parent : undefined
  if (owner === undefined) {
    const message = `Node "${task.node}" returned Command.parent, but its graph is not running as a subgraph`
    return fatal(new InvalidRouteError({ node: task.node, target: "parent", message }))
  }
  const { definition } = owner.level
  const updates = checkUpdates(definition.channels, task.node, command ? command.update : result)
  if (updates instanceof InvalidUpdateError) return fatal(updates)
  if (command?.goto !== undefined) {
    const targets: Array<Target> = []
    const error = resolve(definition, owner.node, "Command", { targets: owner.nodeSpec.ends }, command.goto, targets)
    if (error) return fatal(error)
    task.targets = targets
  }
  task.updates = updates
  task.toParent = toParent
  task.unrecorded = true
  return Effect.void
}

/** Asks the node's routers, on the snapshot with the task's own writes. */
const route = (task: LiveTask): Erased<void> => {
  const { definition, frame } = task.level
  const { routers } = task.nodeSpec
  if (routers.length === 0 || task.toParent) {
    task.finished = true
    return Effect.void
  }
  const targets = task.targets === undefined ? [] : [...task.targets]
  const askFrom = (index: number, state: Values): Erased<void> => {
    if (index === routers.length) {
      task.targets = targets
      task.finished = task.unrecorded = true
      return Effect.void
    }
    const router = routers[index]
    return runUserCode(task, routerPrefix(index), lift(router.pick(state)), (chosen) => {
      if (chosen === PAUSED) return Effect.void
      const error = resolve(definition, task.node, "router", router, chosen, targets)
      return error ? fatal(error) : askFrom(index + 1, state)
    })
  }
  return Effect.flatMapEager(reduce(definition.channels, frame.state, [task]), (state) => {
    if (frame.tasks.length === 1) task.preview = state
    return askFrom(0, state)
  })
}
