/**
 * From the engine's frames to the stored format. The functions throw `InvalidUpdateError` for what cannot be stored.
 */
import type { Definition, Frame, TaskState, Values } from "../../../graph/internal.ts"
import { payloadOf, updateField } from "./codecs.ts"
import type { FrameData, JsonValues, TaskData, TaskResult } from "./format.ts"
import { encodeChanges, type OnChange, storing } from "./state.ts"

/** A graph, and the graph and state around it if it runs as a subgraph. */
export interface Place {
  readonly definition: Definition
  readonly parent?: { readonly definition: Definition; readonly state: Values } | undefined
}

export const encodeUpdate = (definition: Definition, update: Values, nodes: ReadonlyArray<string>): JsonValues =>
  Object.fromEntries(
    Object.entries(update).map(([key, value]) => [
      key,
      storing(key, nodes, () => updateField(definition, key).encode(value))
    ])
  )

const encodePayload = (definition: Definition, node: string, payload: unknown) =>
  storing(undefined, [node], () => payloadOf(definition, node).encode(payload))

const filled = <A>(list: ReadonlyArray<A>): ReadonlyArray<A> | undefined => (list.length === 0 ? undefined : list)

export const encodeResult = (place: Place, task: TaskState): TaskResult => {
  const owner = task.toParent ? place.parent!.definition : place.definition
  return {
    updates: task.updates?.map((update) => encodeUpdate(owner, update, [task.node])),
    targets: task.targets?.map((target) =>
      typeof target === "string"
        ? target
        : { node: target.node, payload: encodePayload(owner, target.node, target.payload) }
    ),
    toParent: task.toParent || undefined,
    finished: task.finished || undefined,
    questions: task.questions && [...task.questions]
  }
}

const encodeTask = (place: Place, state: Values, task: TaskState): TaskData => {
  const { definition } = place
  const { subgraph } = definition.nodes.get(task.node)!
  return {
    node: task.node,
    send: task.send && [encodePayload(definition, task.node, task.send.payload)],
    injected: task.injected || undefined,
    ...encodeResult(place, task),
    journal: task.journal && [...task.journal],
    nested: task.nested && encodeFrame({ definition: subgraph!, parent: { definition, state } }, task.nested)
  }
}

/** Encodes a frame as changes to the one `before` it. Without one, it stands alone, or on its parent's state. */
export const encodeFrame = (place: Place, frame: Frame, before?: Frame, onChange?: OnChange): FrameData => {
  const { definition, parent } = place
  const inherit =
    before === undefined && parent !== undefined
      ? Object.keys(parent.state).filter(
          (key) =>
            parent.state[key] !== undefined &&
            definition.channels.get(key)?.schema === parent.definition.channels.get(key)!.schema
        )
      : undefined
  const base = before?.state ?? Object.fromEntries((inherit ?? []).map((key) => [key, parent!.state[key]]))
  return {
    step: frame.step,
    inherit,
    changes: encodeChanges(definition, base, frame.state, onChange),
    view: frame.partialState && encodeChanges(definition, frame.state, frame.partialState),
    tasks: frame.tasks.map((task) => encodeTask(place, frame.state, task)),
    joins: Object.keys(frame.joins).length === 0 ? undefined : frame.joins,
    deferred: filled(frame.deferred),
    holds: filled(frame.breakpoints),
    outbox: filled(
      frame.parentUpdates.slice(before?.parentUpdates.length ?? 0).map((update) => encodeUpdate(definition, update, []))
    ),
    touched: filled(frame.parentFields)
  }
}
