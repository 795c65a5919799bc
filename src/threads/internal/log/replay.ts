/**
 * Rebuilds a thread from its log, as JSON. It needs no graph and runs no reducer. Its functions throw `StoreError`.
 */
import type * as Schema from "effect/Schema"
import { type Address, locate, none } from "../../../graph/internal.ts"
import { type Entry, StoreError } from "../../Store.ts"
import { ThreadMismatchError } from "../../ThreadError.ts"
import type { Owned } from "./change.ts"
import { blobIdsOf, type Log, parseEntry } from "./entry.ts"
import { damaged } from "./envelope.ts"
import {
  type CheckpointData,
  type ErrorData,
  type FrameData,
  type JsonValues,
  type NoteData,
  parseCheckpoint,
  parseNote,
  type RunData,
  type SnapshotData,
  type StepData
} from "./format.ts"
import { applyFrame, changed, type JsonFrame, type JsonTask, printFrame, withResult } from "./frames.ts"

/** A thread at one point of its log. */
export interface Stored {
  /** The latest checkpoint. */
  readonly id: number
  readonly version: number
  readonly runId: string
  readonly shape: string | undefined
  readonly context: Schema.Json | undefined
  slots: JsonValues
  /** The slots that notes have set since the checkpoint. The next one repeats only these. */
  changedSlots?: JsonValues
  readonly frame: JsonFrame
  /** Some stored writes are in neither the state nor the partial state, as when the run did not stop in good order. */
  hasUnmergedWrites: boolean
  readonly chain: Chain
}

/** What a load reads: the entries from the last full one on. */
export interface Chain {
  /** Their characters, with those of their blobs. */
  size: number
  /** The ids of their blobs, by text. */
  readonly blobs: Map<string, string>
  /** The size at which it is worth seeing whether a snapshot would be much smaller. */
  reviewAt: number
}

/** An entry that the history lists: a checkpoint, a superstep of a child graph, an answer or a failure. */
export interface Moment extends StepData {
  readonly id: number
  readonly parent: number | undefined
  /** The child graph that took the step. */
  readonly address?: Address | undefined
  /** The frame before the step, with the results of all its tasks. */
  readonly before?: JsonFrame | undefined
  /** The step ended its subgraph by `Command.parent`, so the stored frame is still the one before it. */
  readonly isLast?: boolean | undefined
  readonly failure?: ErrorData | undefined
  /** An answer, by the task and the journal key that it is for. */
  readonly answered?:
    | { readonly task: Address; readonly key: string; readonly context: Schema.Json | undefined }
    | undefined
}

/** How much a load may read, given what a snapshot would take. With a factor of 6, snapshots add a fifth at most to the log. */
export const longestChain = (snapshotSize: number): number => 6 * snapshotSize + 8192

/** Counts an entry, and starts a new chain at a full one. `blobs` has the ids of those that it holds, by text. */
export const extend = (chain: Chain | undefined, entry: Entry, blobs: Iterable<readonly [string, string]>): Chain => {
  const next = entry.kind === "full" || chain === undefined ? { size: 0, blobs: new Map(), reviewAt: 0 } : chain
  next.size += entry.data.length
  for (const [text, id] of blobs) {
    if (!next.blobs.has(text)) next.size += text.length
    next.blobs.set(text, id)
  }
  if (next !== chain) next.reviewAt = longestChain(next.size)
  return next
}

export const applyCheckpoint = (
  before: Stored | undefined,
  id: number,
  data: RunData & { readonly parent?: number | undefined },
  chain: Chain,
  owned?: Owned
): Stored => {
  const version = data.version ?? before?.version
  const runId = data.runId ?? before?.runId
  if (version === undefined || runId === undefined) throw new Error("it is not a full checkpoint")
  const frame = applyFrame(data.frame, before?.frame, undefined, owned)
  const hasUnmergedWrites =
    frame.partialState === undefined && frame.tasks.some((task) => task.finished ?? task.injected)
  return {
    id,
    version,
    runId,
    shape: data.shape ?? before?.shape,
    context: data.context === undefined ? before?.context : data.context,
    slots: data.slots === undefined ? (before?.slots ?? {}) : { ...before?.slots, ...data.slots },
    frame,
    hasUnmergedWrites,
    chain
  }
}

/** A thread as an entry that needs no other. */
export const printRun = ({ context, frame, hasUnmergedWrites, runId, shape, slots, version }: Stored): RunData => ({
  version,
  runId,
  shape,
  context,
  slots,
  frame: printFrame(hasUnmergedWrites ? { ...frame, partialState: undefined } : frame)
})

const liftBreakpoints = (frame: JsonFrame): void => {
  frame.breakpoints = none
  for (const { children } of frame.tasks) for (const child of children?.values() ?? none) liftBreakpoints(child.frame)
}

const taskAt = ({ frame: top }: Stored, address: Address) => {
  const found = locate(top, address)
  if (found === undefined) throw new Error("a note names a task that does not exist")
  return { ...found, frame: found.frame as JsonFrame, task: found.task as JsonTask }
}

/** The top frame, or a child's if it has been stored. */
export const frameAt = (stored: Stored, address: Address): JsonFrame | undefined => {
  if (address.length === 0) return stored.frame
  const { key, task } = taskAt(stored, address)
  return task.children?.get(key)?.frame
}

export const applyNote = (stored: Stored, note: NoteData): void => {
  if ("slot" in note) {
    stored.slots = { ...stored.slots, [note.slot]: note.value }
    stored.changedSlots = { ...stored.changedSlots, [note.slot]: note.value }
  } else if ("released" in note) liftBreakpoints(stored.frame)
  else if ("view" in note) {
    stored.frame.partialState = changed(stored.frame.state, note.view)
    stored.hasUnmergedWrites = false
  } else if ("path" in note && !("left" in note)) {
    const { frame, index, key, task } = taskAt(stored, note.path)
    if ("key" in note) (task.journal ??= new Map()).set(note.key, note.value)
    else if ("frame" in note)
      (task.children ??= new Map()).set(key, {
        frame: applyFrame(note.frame, task.children.get(key)?.frame, frame.state)
      })
    else {
      frame.tasks[index] = withResult(task, note.result, { old: frame.state })
      if (note.result.finished && frame === stored.frame) stored.hasUnmergedWrites = true
    }
  }
}

/** The frame that a step is about to replace, with the results that only the step holds. */
const finishedFrame = (
  frame: JsonFrame | undefined,
  { results }: StepData,
  { changes }: FrameData
): JsonFrame | undefined => {
  if (frame === undefined) return undefined
  const tasks = [...frame.tasks]
  for (const [index, result] of results ?? none)
    tasks[index] = withResult(tasks[index], result, { old: frame.state, changes })
  return { ...frame, tasks }
}

export const isCheckpoint = ({ kind }: Entry): boolean => kind === "full" || kind === "delta"

export interface ReplayOptions {
  /** Which notes to apply. A checkpoint needs none of those before it. */
  readonly notes: "none" | "latest" | "all"
  /** Called after each moment. Only `notes: "all"` gives every inner step and failure, and each step's `before`. */
  readonly visit?: ((stored: Stored, moment: Moment) => void) | undefined
}

/** Replays entries that start at a full one, and gives the thread after the last. */
export const replay = (
  thread: string,
  { blobs, entries }: Log,
  { notes, visit }: ReplayOptions
): Stored | undefined => {
  const notesFrom = notes === "all" ? 0 : notes === "none" ? Infinity : entries.findLastIndex(isCheckpoint)
  let stored: Stored | undefined
  // Where nobody sees the steps on the way, a nested value is copied once and not at each of them.
  const owned: Owned | undefined = visit === undefined && notes !== "all" ? new Set() : undefined
  const lastCheckpoint = entries.findLast(isCheckpoint)?.seq ?? 0
  let missing: number | undefined

  const checkpoint = (entry: Entry, data: CheckpointData | SnapshotData, chain: Chain): void => {
    // Version 1 deleted the notes of finished supersteps.
    if (data.shape === undefined && stored?.shape === undefined) missing = undefined
    if ("restates" in data) return void (stored = applyCheckpoint(undefined, data.restates, data, chain))
    const base = entry.kind === "delta" ? stored : undefined
    if (entry.kind === "delta" && data.parent !== base?.id)
      throw damaged(thread, `entry ${data.parent}, which entry ${entry.seq} builds on, is missing`)
    const before = notes === "all" && data.source === "step" ? finishedFrame(base?.frame, data, data.frame) : undefined
    stored = applyCheckpoint(base, entry.seq, data, chain, entry.seq < lastCheckpoint ? owned : undefined)
    visit?.(stored, { ...data, id: entry.seq, parent: data.parent, before })
  }

  const note = (current: Stored, { seq: id }: Entry, data: NoteData): void => {
    const step = visit && "frame" in data && data.step
    const before =
      step && step.source === "step" ? finishedFrame(frameAt(current, data.path), step, data.frame) : undefined
    applyNote(current, data)
    if (step) visit(current, { ...step, id, parent: current.id, address: data.path, before })
    if ("left" in data) {
      const { left, path: address } = data
      visit?.(current, { ...left, id, parent: current.id, address, before: frameAt(current, address), isLast: true })
    }
    if ("key" in data && data.answered) {
      const { at, context } = data.answered
      visit?.(current, {
        source: "step",
        at,
        ran: none,
        id,
        parent: current.id,
        answered: { task: data.path, key: data.key, context }
      })
    }
    if ("failure" in data) visit?.(current, { source: "step", ran: none, ...data, id, parent: current.id })
  }

  for (const [index, entry] of entries.entries()) {
    const { kind, seq } = entry
    if (!isCheckpoint(entry) && kind !== "note" && kind !== "request")
      throw damaged(thread, `entry ${seq} is of the unknown kind "${String(kind)}"`)
    // Requests outlive the checkpoints that were pruned around them.
    if (stored === undefined && !isCheckpoint(entry)) continue
    if (stored !== undefined && index > notesFrom && seq !== entries[index - 1].seq + 1) missing ??= seq - 1
    try {
      const held = blobIdsOf(entry).map((id) => [blobs.get(id) ?? "", id] as const)
      const chain = extend(stored?.chain, entry, held)
      if (isCheckpoint(entry)) checkpoint(entry, parseEntry(thread, entry, blobs, parseCheckpoint), chain)
      else if (kind === "note" && index > notesFrom && missing === undefined)
        note(stored!, entry, parseEntry(thread, entry, blobs, parseNote))
    } catch (error) {
      throw error instanceof StoreError || error instanceof ThreadMismatchError
        ? error
        : damaged(thread, `entry ${seq}: ${(error as Error).message}`)
    }
  }
  if (missing !== undefined) throw damaged(thread, `entry ${missing} is missing`)
  return stored
}
