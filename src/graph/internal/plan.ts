/**
 * The pure half of a superstep: from the tasks that have just finished to the next frame.
 */
import { END } from "../Endpoints.ts"
import type { Values } from "./channel.ts"
import type { Definition } from "./definition.ts"
import { type Frame, none, type TaskState } from "./frame.ts"
import { countVisits, detourOf, substituteFor } from "./visits.ts"

/** Plans the frame that follows `frame`, whose tasks are all finished and whose writes gave `state`. */
export const plan = (definition: Definition, frame: Frame, state: Values): Frame => {
  const names: Array<string> = []
  const sends: Array<TaskState> = []
  let { deferred, joins } = frame
  const visits = definition.hasVisitLimits ? countVisits(definition, frame.visits, frame.tasks) : undefined

  const trigger = (name: string): void => {
    if (name === END || names.includes(name) || deferred.includes(name)) return
    const node = definition.nodes.get(name)!
    const detour = visits && detourOf(node, visits)
    if (node.defer) deferred = [...deferred, name]
    else if (detour === undefined) names.push(name)
    else trigger(detour)
  }

  for (const task of frame.tasks) {
    const node = definition.nodes.get(task.node)!
    for (const name of node.edges) trigger(name)
    for (const target of task.targets ?? []) {
      if (typeof target === "string") {
        trigger(target)
        continue
      }
      const detour = visits && detourOf(definition.nodes.get(target.node)!, visits)
      if (detour === undefined) sends.push({ node: target.node, send: { payload: target.payload } })
      else trigger(detour)
    }
    for (const { key } of node.joins) {
      const arrived = joins[key] ?? none
      if (!arrived.includes(task.node)) joins = { ...joins, [key]: [...arrived, task.node] }
    }
  }

  // After the whole step, so that several tasks of one source count as one arrival.
  if (joins !== frame.joins) {
    for (const { key, sources, target } of definition.joins) {
      if (joins[key]?.length !== sources.length) continue
      const { [key]: _, ...waiting } = joins
      joins = waiting
      trigger(target)
    }
  }

  if (names.length === 0 && sends.length === 0) {
    // A Send can use up a deferred node's visits while it waits, so they are checked only now.
    const due = visits ? new Set(deferred.map((name) => substituteFor(definition, visits, name))) : deferred
    for (const name of due) if (name !== END) names.push(name)
    deferred = none
  }
  if (names.length > 1) names.sort()
  const named = names.map((node): TaskState => ({ node }))
  const tasks = sends.length === 0 ? named : named.concat(sends)

  return {
    state,
    step: frame.tasks[0].injected ? frame.step : frame.step + 1,
    tasks,
    joins,
    deferred,
    visits,
    breakpoints: definition.hasBreakpoints ? breakpointsBetween(definition, frame.tasks, tasks) : none,
    parentUpdates: frame.parentUpdates,
    parentFields: frame.parentFields
  }
}

const breakpointsBetween = (
  definition: Definition,
  ran: ReadonlyArray<TaskState>,
  due: ReadonlyArray<TaskState>
): Frame["breakpoints"] => {
  const nodesOf = (tasks: ReadonlyArray<TaskState>) =>
    [...new Set(tasks.filter((task) => !task.injected).map((task) => task.node))].map((name) =>
      definition.nodes.get(name)!
    )
  return [
    ...nodesOf(ran).flatMap((node) => (node.pauseAfter ? [{ when: "after" as const, node: node.name }] : [])),
    ...nodesOf(due).flatMap((node) => (node.pauseBefore ? [{ when: "before" as const, node: node.name }] : []))
  ]
}
