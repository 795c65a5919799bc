/**
 * Checks what a caller gives, and makes the checkpoint that a run starts from.
 */
import * as Effect from "effect/Effect"
import * as Formatter from "effect/Formatter"
import type { Checkpoint } from "../Checkpoint.ts"
import { END, START } from "../Endpoints.ts"
import { InvalidAnswerError, InvalidInputError, InvalidLimitError } from "../GraphError.ts"
import { mismatch, type Values } from "./channel.ts"
import { belongsTo, isCheckpoint, runStateOf } from "./checkpoint.ts"
import type { Definition } from "./definition.ts"
import { emptyFrame, type Frame, inject, liftBreakpoints, openQuestions, type RunState } from "./frame.ts"
import { randomId, SUBGRAPH } from "./ids.ts"
import { freeze } from "./freeze.ts"
import { unshared } from "./value/mutable.ts"
import { countVisits } from "./visits.ts"

/** Gives an error for a limit that is present and not a positive safe integer. */
export const checkLimit = (option: string, value: unknown): InvalidLimitError | undefined =>
  value === undefined || (Number.isSafeInteger(value) && (value as number) > 0)
    ? undefined
    : new InvalidLimitError({
        option,
        message: `${option} must be a positive safe integer, but is ${Formatter.format(value)}`
      })

/** Checks the limits given at `compile`, in subgraphs too, so that none fails halfway through a run. */
export const checkOwnLimits = (definition: Definition): InvalidLimitError | undefined => {
  let error = checkLimit("recursionLimit", definition.recursionLimit)
  if (!definition.hasSubgraphs) return error
  for (const { subgraph } of definition.nodes.values()) error ??= subgraph && checkOwnLimits(subgraph)
  return error
}

/** Whether an answer came in time is decided here, once, so that it cannot both be accepted and miss its deadline. */
export const checkAnswers = (
  frame: Frame,
  answers: Readonly<Record<string, unknown>>,
  now: number
): InvalidAnswerError | undefined => {
  const open = new Map(openQuestions(frame).map(({ expiresAt = Infinity, id }) => [id, expiresAt]))
  const id = Object.keys(answers).find((key) => (open.get(key) ?? -Infinity) <= now)
  if (id === undefined) return undefined
  const message = open.has(id)
    ? `The question "${id}" expired at ${new Date(open.get(id)!).toISOString()}`
    : `No open question has the id "${id}"`
  return new InvalidAnswerError({ id, message })
}

/** A new run, or a new turn on the state of an earlier one that has no pending work. */
export const begin = (
  definition: Definition,
  input: unknown,
  after?: RunState
): Effect.Effect<RunState, InvalidInputError> => {
  const update = definition.decodeInput(input)
  if (typeof update === "string") return Effect.fail(new InvalidInputError({ message: `Invalid input: ${update}` }))
  const frame = after ? { ...after.frame, visits: undefined } : emptyFrame(Object.freeze({ ...definition.initial }))
  return Effect.succeed({ runId: randomId(), slots: after?.slots ?? {}, frame: inject(frame, START, update) })
}

/** A checkpoint can start any number of runs, and none may see what another changes in place. */
const unsharedFrame = (frame: Frame): Frame => ({
  ...frame,
  state: unshared(frame.state),
  tasks: frame.tasks.map((task) => ({
    ...task,
    send: task.send && { payload: freeze(unshared(task.send.payload)) },
    updates: task.updates?.map(unshared),
    children:
      task.children &&
      new Map([...task.children].map(([key, child]) => [key, { ...child, frame: unsharedFrame(child.frame) }]))
  }))
})

/** Opens a checkpoint. One made by another graph, such as a mended copy, must fit this one. */
export const unpack = (definition: Definition, checkpoint: Checkpoint): Effect.Effect<RunState, InvalidInputError> => {
  if (!isCheckpoint(checkpoint)) return Effect.fail(new InvalidInputError({ message: "Expected a checkpoint" }))
  const runState = runStateOf(checkpoint)
  const problem = belongsTo(checkpoint, definition) ? undefined : misfit(definition, runState.frame)
  if (problem === undefined) return Effect.succeed({ ...runState, frame: unsharedFrame(runState.frame) })
  return Effect.fail(new InvalidInputError({ message: `The checkpoint does not fit this graph: ${problem}` }))
}

/** A new run in which a write made as `node` replaces the pending work. A node that had begun has had its visit. */
export const edit = (definition: Definition, runState: RunState, node: string, update: Values): RunState => {
  const { frame } = runState
  const begun = frame.tasks.filter((task) => task.updates ?? task.waits ?? task.journal ?? task.children)
  const visits = countVisits(definition, frame.visits, begun)
  return { ...runState, runId: randomId(), frame: inject({ ...frame, visits }, node, update) }
}

export const resume = (runState: RunState): RunState => ({ ...runState, frame: liftBreakpoints(runState.frame) })

/** Says what in a frame the graph does not know. */
export const misfit = (definition: Definition, frame: Frame, parent?: Definition): string | undefined => {
  for (const key of new Set([...Object.keys(frame.state), ...definition.channels.keys()])) {
    const channel = definition.channels.get(key)
    if (channel === undefined) return `there is no field "${key}"`
    const absent = !Object.hasOwn(frame.state, key)
    if (absent && channel.initial === undefined && (!channel.required || frame.tasks[0]?.injected)) continue
    const problem = mismatch(channel.schema, frame.state[key])
    if (problem !== undefined) return `field "${key}": ${problem}`
  }
  const join = Object.keys(frame.joins).find((key) => !definition.joins.some((known) => known.key === key))
  if (join !== undefined) return `there is no join ${join}`
  const gone = [...frame.deferred, ...frame.tasks.map((task) => task.node)].find((name) => !definition.nodes.has(name))
  if (gone !== undefined) return `there is no node "${gone}"`

  for (const task of frame.tasks) {
    const node = definition.nodes.get(task.node)!
    const owner = task.toParent ? parent : definition
    if (task.send && !node.takesPayload(task.send.payload)) return `the payload for "${node.name}" is of another type`
    for (const [key, write] of (task.updates ?? []).flatMap((update) => Object.entries(update))) {
      const channel = owner?.channels.get(key)
      if (write === undefined && channel?.canUnset) continue
      if (!channel?.accepts(write)) return `field "${key}" cannot take what "${node.name}" wrote`
    }
    for (const target of task.targets ?? []) {
      const name = typeof target === "string" ? target : target.node
      if (name !== END && !owner?.nodes.has(name)) return `there is no node "${name}"`
    }
    const inner = task.children?.get(SUBGRAPH)?.frame
    const problem =
      inner && (node.subgraph ? misfit(node.subgraph, inner, definition) : `"${node.name}" is no subgraph`)
    if (problem) return problem
  }
  return undefined
}
