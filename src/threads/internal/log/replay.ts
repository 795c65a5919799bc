/**
 * Rebuilds a thread from its log, as JSON. It needs no graph and runs no reducer. Its functions throw `StoreError`.
 */
import type * as Schema from "effect/Schema"
import { type Entry, StoreError } from "../../Store.ts"
import { applyChanges, type Changes, copyOf } from "./change.ts"
import {
  type CheckpointData,
  damaged,
  type FrameData,
  type JsonValues,
  type NoteData,
  parseCheckpoint,
  parseNote,
  type Plan,
  type TaskData
} from "./format.ts"

export interface StoredTask extends Omit<TaskData, "journal" | "nested"> {
  journal?: Map<string, Schema.Json> | undefined
  nested?: StoredFrame | undefined
}

/** A frame whose values are still JSON. A replay changes it in place, so read it before taking the next. */
export interface StoredFrame {
  plan: Plan
  readonly state: Record<string, Schema.Json>
  view: JsonValues | undefined
  readonly outbox: Array<JsonValues>
  readonly tasks: Array<StoredTask>
}

export interface Stored {
  readonly id: number
  readonly data: CheckpointData
  readonly version: number
  readonly runId: string
  slots: JsonValues
  readonly frame: StoredFrame
  /** The characters in the checkpoints since the last full one, both included. */
  readonly chain: number
  /** Some stored writes are in neither the state nor the partial state, as when the run did not stop in good order. */
  hasUnmergedWrites: boolean
}

const viewOf = (state: JsonValues, changes: Changes): JsonValues =>
  applyChanges(copyOf(state, Object.keys(state)), changes)

/** The frame that `data` makes of the one before it, or of its parent's state if it is a subgraph's first. */
export const applyFrame = (data: FrameData, before?: StoredFrame, parent?: StoredFrame): StoredFrame => {
  const { changes, inherit, outbox = [], tasks, view, ...plan } = data
  const base = inherit === undefined ? before : undefined
  const state = applyChanges(base?.state ?? copyOf(parent?.state ?? {}, inherit ?? []), changes)
  const frame: StoredFrame = { plan, state, view: view && viewOf(state, view), outbox: base?.outbox ?? [], tasks: [] }
  for (const update of outbox) frame.outbox.push(update)
  for (const task of tasks) {
    frame.tasks.push({
      ...task,
      journal: task.journal && new Map(task.journal),
      nested: task.nested && applyFrame(task.nested, undefined, frame)
    })
  }
  return frame
}

const release = (frame: StoredFrame): void => {
  frame.plan = { ...frame.plan, holds: undefined }
  for (const { nested } of frame.tasks) if (nested) release(nested)
}

const applyNote = (stored: Stored, note: NoteData): void => {
  if ("view" in note) stored.hasUnmergedWrites = false
  else if ("result" in note && note.result.finished && note.path.length === 1) stored.hasUnmergedWrites = true

  if ("slot" in note) stored.slots = { ...stored.slots, [note.slot]: note.value }
  else if ("view" in note) stored.frame.view = viewOf(stored.frame.state, note.view)
  else if ("released" in note) release(stored.frame)
  else {
    const frame = note.path
      .slice(0, -1)
      .reduce<StoredFrame | undefined>((outer, index) => outer?.tasks[index]?.nested, stored.frame)
    const index = note.path.at(-1) ?? -1
    const task = frame?.tasks[index]
    if (frame === undefined || task === undefined) throw new Error("a note names a task that does not exist")
    if ("key" in note) (task.journal ??= new Map()).set(note.key, note.value)
    else if ("frame" in note) task.nested = applyFrame(note.frame, task.nested, frame)
    else
      frame.tasks[index] = {
        ...task,
        questions: undefined,
        ...note.result,
        nested: note.result.updates ? undefined : task.nested
      }
  }
}

/**
 * Replays entries that start at a full checkpoint, and calls `visit` at each checkpoint. It gives the last one, with the
 * notes that follow it applied if `progress` is set.
 */
export const replay = (
  thread: string,
  entries: ReadonlyArray<Entry>,
  options: { readonly progress?: boolean; readonly visit?: (stored: Stored) => void }
): Stored | undefined => {
  const last = entries.findLastIndex(({ kind }) => kind === "full" || kind === "delta")
  let stored: Stored | undefined
  for (const [index, { data: text, kind, seq }] of entries.entries()) {
    const what = `entry ${seq}`
    const checked = <A>(apply: () => A): A => {
      try {
        return apply()
      } catch (error) {
        throw error instanceof StoreError ? error : damaged(thread, `${what}: ${(error as Error).message}`)
      }
    }
    if (kind === "full" || kind === "delta") {
      const data = parseCheckpoint(thread, what, text)
      const before = kind === "delta" ? stored : undefined
      if (kind === "delta" && data.parent !== before?.id)
        throw damaged(thread, `entry ${data.parent}, which ${what} builds on, is missing`)
      const version = data.version ?? before?.version
      const runId = data.runId ?? before?.runId
      if (version === undefined || runId === undefined) throw damaged(thread, `${what} is not a full checkpoint`)
      const frame = checked(() => applyFrame(data.frame, before?.frame))
      stored = {
        id: seq,
        data,
        version,
        runId,
        slots: data.slots ?? {},
        frame,
        chain: (before?.chain ?? 0) + text.length,
        hasUnmergedWrites: frame.view === undefined && frame.tasks.some((task) => task.finished ?? task.injected)
      }
      options.visit?.(stored)
    } else if (kind !== "note" && kind !== "request") {
      throw damaged(thread, `${what} is of the unknown kind "${String(kind)}"`)
    } else if (options.progress && stored !== undefined && index > last) {
      if (seq !== entries[index - 1].seq + 1) throw damaged(thread, `entry ${seq - 1} is missing`)
      if (kind === "note") checked(() => applyNote(stored!, parseNote(thread, what, text)))
    }
  }
  return stored
}

/** A replayed checkpoint as one that needs no other. */
export const asFull = ({ data, frame, runId, version }: Stored): CheckpointData => ({
  ...data,
  version,
  runId,
  frame: { ...data.frame, changes: Object.fromEntries(Object.entries(frame.state).map(([key, set]) => [key, { set }])) }
})
