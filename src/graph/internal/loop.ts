/**
 * The run loop. A superstep runs the frame's tasks on one snapshot, merges their writes in a fixed order, plans the
 * next frame and commits it. Every run, stream, subgraph, Loop iteration and thread goes through `drive`.
 */
import * as Effect from "effect/Effect"
import { constVoid } from "effect/Function"
import * as Unsafe from "../../unsafe.ts"
import { GraphRecursionError, IncompleteJoinError, SafetyCeilingError, VisitLimitError } from "../GraphError.ts"
import { reduce, type Values } from "./channel.ts"
import { checkpointOf, stoppedAt } from "./checkpoint.ts"
import type { Definition } from "./definition.ts"
import { type Erased, foldEager } from "./eager.ts"
import { type Frame, none, stillWaits } from "./frame.ts"
import { childPath, SUBGRAPH } from "./ids.ts"
import { steer } from "./inbox.ts"
import { Fatal, frameOf, type Level, LiveTask, type Run, stepLimit, throughSeams } from "./live.ts"
import { plan } from "./plan.ts"
import type { Seam } from "./seam.ts"
import { collect, enter, returnToParent } from "./subgraph.ts"
import { fatal, runTask } from "./task.ts"
import { findCycle, remember } from "./trail.ts"
import { exhaustedIn } from "./visits.ts"
import { agentSpan } from "./telemetry.ts"

/** Why a level stopped without failing. `parent` is a `Command.parent`. */
export type Halt = "done" | "paused" | "suspended" | "aborted" | "parent"

/** Instant nodes hardly count as fiber operations, so the loop itself lets timers in after this many tasks. */
const TASKS_PER_YIELD = 256

/** Runs supersteps until the graph ends or something stops it. */
export const drive = (level: Level): Erased<Halt> =>
  level.run.traced
    ? agentSpan(
        Effect.suspend(() => runSupersteps(level)),
        level
      )
    : runSupersteps(level)

const runSupersteps = (level: Level): Erased<Halt> => {
  const { run } = level
  const next = (halt: Halt | undefined): Erased<Halt> => {
    if (halt !== undefined) return Effect.succeed(halt)
    const { breakpoints, tasks } = level.frame
    if (breakpoints.length > 0) return Effect.succeed("paused")
    if (tasks.length === 0) return finish(level)
    if (run.signal?.aborted) return Effect.succeed("aborted")
    const exhausted = level.frame.visits && exhaustedIn(level.definition, level.frame)
    if (exhausted)
      return fatal(new VisitLimitError({ node: exhausted.name, limit: exhausted.maxVisits!, path: level.path }))
    if (!tasks[0].injected && level.steps >= stepLimit(level)) return outOfSteps(level)
    if (run.busy >= TASKS_PER_YIELD) {
      run.busy = 0
      return Effect.flatMap(Effect.yieldNow, () => next(undefined))
    }
    run.busy += tasks.length
    return Effect.flatMap(superstep(level), next)
  }
  return next(undefined)
}

const superstep = (level: Level): Erased<Halt | undefined> => {
  const { frame, path, run } = level
  const tasks = frame.tasks.map((pending, index) => new LiveTask(level, pending, index))
  level.live = tasks
  level.unfinished = 0
  for (const task of tasks) if (!task.finished) level.unfinished++

  const start = (): Erased<void> =>
    tasks.length === 1
      ? runTask(tasks[0], runSubgraph)
      : Effect.forEach(tasks, (task) => runTask(task, runSubgraph), { concurrency: run.concurrency, discard: true })
  const ran =
    run.emit === undefined || tasks[0].injected
      ? start()
      : Effect.flatMapEager(
          run.emit({
            _tag: "StepStart",
            path,
            step: frame.step + 1,
            nodes: tasks
              .filter((task) => !task.finished && !(run.hasCome && stillWaits(task, run.hasCome)))
              .map((task) => task.node)
          }),
          start
        )

  return Effect.flatMapEager(ran, (): Erased<Halt | undefined> => {
    if (level.unfinished > 0) return Effect.succeed(run.signal?.aborted ? "aborted" : "paused")
    if (level.key === SUBGRAPH && tasks.some((task) => task.toParent)) return leave(level, tasks)
    // A lone task's routers have seen the merged state already.
    const { preview } = tasks[0]
    const merged = preview ? Effect.succeed(preview) : reduce(level.definition.channels, frame.state, tasks)
    return Effect.flatMapEager(merged, (state) => planNext(level, { ...frame, tasks }, state))
  })
}

const leave = (level: Level, tasks: ReadonlyArray<LiveTask>): Erased<Halt> =>
  // Tasks that had all finished before a crash have been stored with their step.
  level.frame.tasks.every((task) => task.finished)
    ? Effect.succeed("parent")
    : Effect.as(
        throughSeams(level, (seam) => seam.leave?.(tasks), constVoid),
        "parent"
      )

const planNext = (level: Level, finished: Frame, state: Values): Erased<undefined> => {
  const { definition, parent, run } = level
  const planned = plan(definition, finished, state)
  if (parent !== undefined)
    return commit(level, finished, level.key === SUBGRAPH ? collect(level, finished, planned) : planned)
  const { channels, steerBefore } = definition
  // Input is not stored yet, so a message that is steered in beside it might be the one that started this turn.
  if (
    run.inbox === undefined ||
    finished.tasks[0].injected ||
    !planned.tasks.some(({ node }) => steerBefore.includes(node))
  )
    return commit(level, finished, planned)
  return Effect.flatMap(steer(channels, state, run.inbox), (steered) =>
    commit(level, finished, { ...planned, state: steered.state }, steered.consumes)
  )
}

const commit = (level: Level, finished: Frame, frame: Frame, consumes?: ReadonlyArray<number>): Erased<undefined> => {
  const { definition, parent, path, run } = level
  const committed = throughSeams(
    level,
    (seam) => seam.commit?.(frame, finished, consumes),
    () => {
      level.frame = frame
      level.live = undefined
      if (finished.tasks[0].injected) return
      remember(level.trail, level.steps++, finished.tasks)
      Unsafe.increment(run.meters.supersteps, run.context)
    }
  )
  const { emit } = run
  if (emit === undefined) return committed as Erased<undefined>
  const { state, step } = frame
  return Effect.flatMap(committed, () =>
    emit(
      parent === undefined
        ? {
            _tag: "State",
            step,
            state,
            checkpoint: checkpointOf(definition, { runId: run.runId, slots: run.slots, frame })
          }
        : { _tag: "SubgraphState", path, step, state }
    )
  ) as Erased<undefined>
}

const finish = ({ definition, frame }: Level): Erased<Halt> => {
  for (const { allowIncomplete, key, sources, target } of definition.joins) {
    const arrived = frame.joins[key]
    if (arrived === undefined || allowIncomplete) continue
    return fatal(
      new IncompleteJoinError({ node: target, waitingFor: sources.filter((name) => !arrived.includes(name)) })
    )
  }
  return Effect.succeed("done")
}

const outOfSteps = (level: Level): Erased<Halt> => {
  const { frame, maxSupersteps, path, recursionLimit, steps, trail } = level
  if (steps !== recursionLimit && maxSupersteps !== undefined) return Effect.succeed("suspended")
  const Error = recursionLimit === undefined ? SafetyCeilingError : GraphRecursionError
  const cycle = findCycle(trail, steps, frame.tasks)
  return Effect.fail(new Fatal((checkpoint) => new Error({ ...stoppedAt(checkpoint), limit: steps, cycle, path })))
}

/** Makes the level of a graph, with its attachments' seams before the given ones, so that they can refuse a commit before it is stored. */
export const open = (
  run: Run,
  definition: Definition,
  frame: Frame,
  seams: ReadonlyArray<Seam>,
  maxSupersteps: number | undefined,
  parent?: LiveTask,
  key: string | undefined = parent && SUBGRAPH
): Erased<Level> => {
  const own = definition.recursionLimit
  const inherited = parent?.level.recursionLimit
  const callDepth = (parent?.level.callDepth ?? 0) + (key === undefined || key === SUBGRAPH ? 0 : 1)
  // The caller's limit replaces those of the graph and its subgraphs. A called graph keeps its own, if that is lower.
  const given = callDepth === 0 ? run.recursionLimit : undefined
  const attached = foldEager(definition.attachments, seams, (all, attach) =>
    Effect.map(attach(definition), (seam) => [seam, ...all])
  )
  return Effect.mapEager(attached, (all) => ({
    run,
    definition,
    parent,
    key,
    path: parent === undefined ? none : childPath(parent.level.path, parent.node, key!),
    seams: all,
    callDepth,
    recursionLimit: given ?? (own && inherited ? Math.min(own, inherited) : (own ?? inherited)),
    maxSupersteps,
    deadline: parent?.level.deadline ?? Infinity,
    frame,
    live: undefined,
    unfinished: 0,
    steps: 0,
    trail: []
  }))
}

/** Opens a task's child: where it stopped if it has started before, and else at `first`. */
export const openChild = (
  task: LiveTask,
  key: string,
  definition: Definition,
  first: () => Erased<Frame>
): Erased<Level> => {
  const { run, seams } = task.level
  // A retry goes on where the failed attempt stopped, and its steps count against the same limit.
  const running = task.levels?.get(key)
  if (running?.definition.identity === definition.identity) {
    running.frame = frameOf(running)
    return Effect.succeed(running)
  }
  return Effect.flatMapEager(first(), (frame) => {
    const nested = seams.flatMap((seam) => seam.nested?.(task.index, key, definition, frame) ?? [])
    return Effect.mapEager(open(run, definition, frame, nested, undefined, task, key), (level) => {
      ;(task.levels ??= new Map()).set(key, level)
      return level
    })
  })
}

const runSubgraph = (task: LiveTask): Erased<void> => {
  const definition = task.nodeSpec.subgraph!
  const stopped = task.children?.get(SUBGRAPH)
  const first = () => (stopped ? Effect.succeed(stopped.frame) : enter(task, definition))
  return Effect.flatMap(openChild(task, SUBGRAPH, definition, first), (child) =>
    Effect.flatMap(drive(child), (halt) =>
      halt === "done" || halt === "parent" ? returnToParent(task, child) : Effect.void
    )
  )
}
