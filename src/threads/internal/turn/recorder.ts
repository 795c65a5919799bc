/**
 * The seam that makes a run durable: it turns commits into checkpoints, and everything between them into notes.
 */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { START } from "../../../graph/Endpoints.ts"
import type { InvalidUpdateError } from "../../../graph/GraphError.ts"
import type { Erased, Frame, Progress, RunState, Seam, TaskState } from "../../../graph/internal.ts"
import * as Unsafe from "../../../unsafe.ts"
import type { Step } from "../../Service.ts"
import type { Write } from "../../Store.ts"
import { encodeFrame, encodeResult, type Place } from "../log/encode.ts"
import { type CheckpointData, FORMAT, type JsonValues, type NoteData } from "../log/format.ts"
import { encodeChanges } from "../log/state.ts"
import type { Loaded } from "../read/head.ts"
import { stepOf } from "../read/history.ts"
import type { Spec } from "../spec.ts"
import type { LogWriter } from "./writer.ts"

/** A full checkpoint is written once loading would read this many times the state, plus the slack. */
const CHAIN_FACTOR = 2
const CHAIN_SLACK = 8192

/** Notes are dead once a checkpoint follows them. Deleting them takes a statement, so it is done in bulk. */
const DEAD_NOTES = 64

type Note = NoteData extends infer N ? (N extends NoteData ? Omit<N, "v"> : never) : never

const ranOf = (tasks: ReadonlyArray<TaskState>): CheckpointData["ran"] =>
  [...Map.groupBy(tasks, (task) => task.node)].map(([node, group]) => {
    const to = new Set(
      group.flatMap(({ targets = [] }) => targets.map((target) => (typeof target === "string" ? target : target.node)))
    )
    return { node, tasks: group.length > 1 ? group.length : undefined, to: to.size > 0 ? [...to] : undefined }
  })

const sourceOf = ([first]: ReadonlyArray<TaskState>): CheckpointData["source"] =>
  !first.injected ? "step" : first.node === START ? "input" : "update"

const addNote = (writer: LogWriter, note: Note): void => void writer.add("note", JSON.stringify({ v: FORMAT, ...note }))

/** Queues the state that a stopped run shows. If that cannot be encoded, the last checkpoint's state is shown. */
export const addPartialState = ({ definition }: Spec, writer: LogWriter, { partialState, state }: Frame): void => {
  if (partialState) Result.try(() => addNote(writer, { view: encodeChanges(definition, state, partialState) }))
}

/** What one write of a recorder holds. */
export type Recorded = Progress | { readonly _tag: "Opening" | "Commit" }

export interface RecorderHooks {
  /** Queues what must be stored together with the first entry, and gives the rest of that write. */
  readonly opening: () => Write
  readonly onStored: (what: Recorded) => void
}

export class Recorder {
  private readonly spec: Spec
  private readonly writer: LogWriter
  /** The newest checkpoint, which the next can be a change to. */
  private base: { readonly frame: Frame; readonly runId: string; readonly chain: number } | undefined
  /** About how many characters each field of the state takes. */
  private sizes: Map<string, number>
  private since: number
  private notes = 0
  private slots: JsonValues
  private runId = ""
  checkpointId: number | undefined
  /** What the newest checkpoint that this recorder stored shows of itself. */
  latest: (() => Step) | undefined
  private opened = false
  private readonly hooks: RecorderHooks | undefined

  constructor(
    spec: Spec,
    writer: LogWriter,
    loaded: (Pick<Loaded, "stored"> & Partial<Pick<Loaded, "runState">>) | undefined,
    hooks?: RecorderHooks
  ) {
    this.spec = spec
    this.writer = writer
    this.hooks = hooks
    this.since = Unsafe.now(writer.clock)
    this.slots = loaded?.stored.slots ?? {}
    this.checkpointId = loaded?.stored.id
    const stored = loaded?.stored
    // Changes cannot build on data that a migration, or a field's initial value, has changed since it was stored.
    const intact =
      stored?.version === spec.migrations.length &&
      Object.keys(spec.definition.initial).every((key) => Object.hasOwn(stored.frame.state, key))
    this.base =
      intact && loaded?.runState
        ? { frame: loaded.runState.frame, runId: stored.runId, chain: stored.chain }
        : undefined
    this.sizes = new Map(
      Object.entries(this.base ? stored!.frame.state : {}).map(([key, value]) => [key, JSON.stringify(value).length])
    )
  }

  /** Queues a checkpoint. It throws, and changes nothing, if the frame cannot be stored. */
  checkpoint(
    { frame, runId }: Pick<RunState, "frame" | "runId">,
    source: CheckpointData["source"],
    ran: ReadonlyArray<TaskState> = []
  ): void {
    let state = 0
    for (const size of this.sizes.values()) state += size
    const base = this.base && this.base.chain <= CHAIN_FACTOR * state + CHAIN_SLACK ? this.base : undefined
    const sizes = new Map(base && this.sizes)
    const at = Unsafe.now(this.writer.clock)
    const { slots } = this
    const data: CheckpointData = {
      v: FORMAT,
      version: base ? undefined : this.spec.migrations.length,
      runId: base?.runId === runId ? undefined : runId,
      parent: this.checkpointId,
      source,
      at,
      took: source === "step" ? at - this.since || undefined : undefined,
      ran: ranOf(ran),
      slots: Object.keys(slots).length > 0 ? slots : undefined,
      frame: encodeFrame(this.spec, frame, base?.frame, (key, change, kept) =>
        sizes.set(key, (sizes.get(key) ?? 0) * kept + JSON.stringify(change).length)
      )
    }
    const text = JSON.stringify(data)
    const id = this.writer.add(base ? "delta" : "full", text)
    this.base = { frame, runId, chain: (base?.chain ?? 0) + text.length }
    this.sizes = sizes
    this.since = at
    this.checkpointId = id
    this.latest = () => stepOf(id, data, frame, slots)
  }

  /** Stores that a turn has begun on the pending work. */
  open(liftsBreakpoints: boolean): Erased<void> {
    return this.store({ _tag: "Opening" }, () => liftsBreakpoints && this.note({ released: true }))
  }

  private note(note: Note): void {
    addNote(this.writer, note)
    this.notes++
  }

  /** Queues with `queue`, which may throw `InvalidUpdateError`, and stores. */
  private store(what: Recorded, queue: () => void): Erased<void> {
    return Effect.flatMap(Effect.try({ try: queue, catch: (error) => error as InvalidUpdateError }), () => {
      let extra = this.opened ? undefined : this.hooks?.opening()
      this.opened = true
      if (this.notes >= DEAD_NOTES && this.checkpointId === this.writer.last) {
        extra = { ...extra, dropNotesBefore: this.checkpointId }
        this.notes = 0
      }
      return Effect.map(this.writer.flush(extra), () => this.hooks?.onStored(what))
    })
  }

  /** The seam of a run that starts from `saved`, which is either the stored head or a write injected into it. */
  seam(runState: RunState, injected: boolean): Seam {
    this.runId = runState.runId
    // Notes need the frame that they are about. As a rule an injected write is merged before there are any.
    let missing = injected || this.base === undefined
    const ensure = (): void => {
      if (missing) this.checkpoint(runState, injected ? sourceOf(runState.frame.tasks) : "migration")
      missing = false
    }
    if (!injected) ensure()
    return this.level({ definition: this.spec.definition }, [], runState.frame, ensure, (next, { tasks }) => {
      this.checkpoint({ frame: next, runId: this.runId }, sourceOf(tasks), tasks)
      missing = false
    })
  }

  private level(
    place: Place,
    path: ReadonlyArray<number>,
    first: Frame,
    ensure: () => void,
    commit: (next: Frame, previous: Frame) => void
  ): Seam {
    let { state } = first
    return {
      commit: (next, previous) =>
        this.store({ _tag: "Commit" }, () => {
          commit(next, previous)
          state = next.state
        }),
      record: (progress) =>
        this.store(progress, () => {
          const note = noteOf(place, path, progress)
          ensure()
          if (progress._tag === "Slot") this.slots = { ...this.slots, [progress.name]: progress.value }
          this.note(note)
        }),
      nested: (index, definition, frame) => {
        const inner = { definition, parent: { definition: place.definition, state } }
        const at = [...path, index]
        let stored = frame.tasks[0]?.injected ? undefined : frame
        const put = (next: Frame): void => {
          const data = encodeFrame(inner, next, stored)
          ensure()
          this.note({ path: at, frame: data })
          stored = next
        }
        return this.level(inner, at, frame, () => (stored ? undefined : put(frame)), put)
      }
    }
  }
}

const noteOf = (place: Place, path: ReadonlyArray<number>, progress: Progress): Note => {
  if (progress._tag === "Slot") return { slot: progress.name, value: progress.value }
  const at = [...path, progress.index]
  return progress._tag === "Entry"
    ? { path: at, key: progress.key, value: progress.value }
    : { path: at, result: encodeResult(place, progress.task) }
}
