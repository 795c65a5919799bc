/**
 * Queues checkpoints and notes, and keeps the thread as a reader of the log will find it. That copy is what later entries
 * are changes to, and what a snapshot is made from.
 */
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import type { Address, Frame, RunState } from "../../../graph/internal.ts"
import * as Unsafe from "../../../unsafe.ts"
import type { Entry } from "../../Store.ts"
import { changesFrom, encodeFrame } from "../log/encode.ts"
import { printEntry, type Printed } from "../log/entry.ts"
import type { CheckpointData, ErrorData, NoteData, StepData } from "../log/format.ts"
import { printFrame } from "../log/frames.ts"
import { applyCheckpoint, applyNote, type Chain, extend, longestChain, printRun, type Stored } from "../log/replay.ts"
import { contextOf } from "../read/head.ts"
import type { Spec } from "../spec.ts"
import type { LogWriter } from "./writer.ts"

/** After a snapshot proved not worth writing, the chain must grow by this factor before one is made again. */
const REVIEW_GROWTH = 1.25

export type JournalNote = Extract<NoteData, { readonly key: string }>

/** Whether the note is of a task of the graph at `address`. */
const isOfGraph = ({ path }: JournalNote, address: Address): boolean =>
  path.length === address.length + 1 && address.every((part, index) => part === path[index])

export class Appender {
  /** Absent until a new thread's first checkpoint. */
  stored: Stored | undefined
  /** The context of the checkpoints to come. */
  context: Schema.Json | undefined
  /** Entries of tasks' journals that wait for whatever is queued next. */
  private held: Array<JournalNote> = []
  private readonly spec: Spec
  private readonly writer: LogWriter

  constructor(spec: Spec, writer: LogWriter, stored: Stored | undefined) {
    this.spec = spec
    this.writer = writer
    this.stored = stored
    this.context = stored && contextOf(spec, stored)
  }

  get now(): number {
    return Unsafe.now(this.writer.clock)
  }

  /** Queues a checkpoint that needs no other. It throws, and changes nothing, if the frame cannot be stored. */
  full({ frame, runId, slots }: RunState, step: StepData, parent = this.stored?.id): CheckpointData {
    const { migrations, shape } = this.spec
    const printed = printFrame(encodeFrame(this.spec, frame))
    return this.checkpoint("full", {
      version: migrations.length,
      runId,
      shape,
      context: this.context,
      parent,
      ...step,
      slots,
      frame: printed
    })
  }

  /** Queues a checkpoint that is a change to the latest. */
  delta(runId: string, step: StepData, { frame, results }: Pick<CheckpointData, "frame" | "results">): CheckpointData {
    const { id, runId: sameRun, shape: sameShape, changedSlots } = this.stored!
    return this.checkpoint("delta", {
      runId: runId === sameRun ? undefined : runId,
      shape: this.spec.shape === sameShape ? undefined : this.spec.shape,
      context: this.context === this.stored!.context ? undefined : this.context,
      parent: id,
      source: step.source,
      at: step.at,
      took: step.took,
      ran: step.ran,
      results,
      slots: changedSlots,
      frame
    })
  }

  /** Keeps a note until the next entry. If that entry commits the note's superstep, the note is dropped as needless. */
  hold(note: JournalNote): void {
    this.held.push(note)
  }

  queueHeld(): void {
    for (const note of this.held.splice(0)) this.note(note)
  }

  note(note: NoteData): void {
    if ("frame" in note) this.held = this.held.filter((one) => !isOfGraph(one, note.path))
    this.queueHeld()
    this.add(this.print("note", note))
    // A question is the node's own object, which the node or a caller can go on to change.
    applyNote(this.stored!, "result" in note && note.result.questions ? structuredClone(note) : note)
    this.snapshotIfDue()
  }

  /** Queues the state that a stopped run shows. If that cannot be encoded, the last checkpoint's state is shown. */
  partialState({ partialState, state }: Frame): void {
    if (partialState === undefined || this.stored?.version !== this.spec.migrations.length) return
    const base = { values: state, json: this.stored.frame.state }
    Result.try(() => this.note({ view: changesFrom(this.spec.definition, base, partialState) }))
  }

  failure(failure: ErrorData): void {
    this.note({ failure, at: this.now })
  }

  /** Brings the next snapshot forward, because the state has become this many characters smaller. */
  shrank(characters: number): void {
    this.stored!.chain.reviewAt -= longestChain(characters) - longestChain(0)
  }

  private checkpoint(kind: "full" | "delta", data: CheckpointData): CheckpointData {
    const chain = this.add(this.print(kind, data))
    this.held.length = 0
    this.stored = applyCheckpoint(kind === "delta" ? this.stored : undefined, this.writer.last, data, chain)
    this.snapshotIfDue()
    return data
  }

  /** Queues a snapshot once a load would read much more than the state's size, even in the middle of a superstep. */
  private snapshotIfDue(): void {
    const stored = this.stored!
    const { chain } = stored
    if (chain.size <= chain.reviewAt) return
    const printed = this.print("full", { restates: stored.id, ...printRun(stored) })
    const { reviewAt } = extend(undefined, printed.entry, printed.holds)
    if (chain.size > reviewAt) this.stored = { ...stored, chain: this.add(printed) }
    else chain.reviewAt = Math.max(reviewAt, chain.size * REVIEW_GROWTH)
  }

  private print(kind: Entry["kind"], data: object): Printed {
    const known = this.writer.keepsBlobs ? (this.stored?.chain.blobs ?? new Map<string, string>()) : undefined
    return printEntry({ seq: this.writer.last + 1, kind }, data, known)
  }

  private add({ blobs, entry, holds }: Printed): Chain {
    this.writer.add(entry.kind, entry.data, blobs)
    return extend(this.stored?.chain, entry, holds)
  }
}
