/**
 * The seam that makes a run durable: it turns commits into checkpoints, and everything between them into notes.
 */
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import type * as Schema from "effect/Schema"
import { START } from "../../../graph/Endpoints.ts"
import {
  type Address,
  childAddress,
  type Definition,
  type Erased,
  type Frame,
  none,
  type Progress,
  type RunState,
  type Seam,
  type TaskState,
  type Values
} from "../../../graph/internal.ts"
import type { Step } from "../../Service.ts"
import type { Write } from "../../Store.ts"
import { encodeLastResults, encodeNextFrame, encodeProgress, type Place } from "../log/encode.ts"
import type { CheckpointData, FrameData, JsonValues, NoteData, StepData } from "../log/format.ts"
import { frameAt } from "../log/replay.ts"
import { stepOf } from "../read/steps.ts"
import type { Spec } from "../spec.ts"
import type { Appender, JournalNote } from "./appender.ts"
import type { LogWriter } from "./writer.ts"

/** What one write of a recorder holds. */
export type Recorded = Progress | { readonly _tag: "Opening" | "Commit" }

/** A checkpoint that is stored, or that the closing write will store. Its step is made only if somebody is listening. */
export interface Commit {
  readonly id: number
  readonly step: () => Step
  /** The frame whose tasks led to it. */
  readonly previous?: Frame | undefined
}

export interface RecorderHooks {
  /** Queues what must be stored together with the first entry, and gives the rest of that write. */
  readonly opening: () => Write
  readonly onStored: (what: Recorded) => void
  /** The context that came with the turn's answers. */
  readonly answeredBy: Schema.Json | undefined
  /** The write that closes the turn follows the run's end at once, with no services to close in between. */
  readonly closesAtOnce: boolean
}

/** One graph of the run. */
interface Level extends Place {
  readonly address: Address
  /** Queues the frame that the graph started from, if the log lacks it. Notes need the frame that they are about. */
  readonly ensureStored: () => void
  /** Queues the frame that follows `previous`, whose tasks have finished. */
  readonly commit: (next: Frame, previous: Frame, step: StepData) => void
}

const ranOf = (tasks: ReadonlyArray<TaskState>): StepData["ran"] => {
  const byNode = new Map<string, { node: string; tasks: number | undefined; to: Array<string> | undefined }>()
  for (const { node, targets = none } of tasks) {
    const known = byNode.get(node)
    const ran = known ?? { node, tasks: undefined, to: undefined }
    if (known) known.tasks = (known.tasks ?? 1) + 1
    else byNode.set(node, ran)
    for (const target of targets) {
      const name = typeof target === "string" ? target : target.node
      if (!ran.to?.includes(name)) (ran.to ??= []).push(name)
    }
  }
  return [...byNode.values()]
}

const sourceOf = ([first]: ReadonlyArray<TaskState>): StepData["source"] =>
  !first.injected ? "step" : first.node === START ? "input" : "update"

const timingOf = (what: Recorded) => (what._tag === "Entry" ? what.timing : undefined)

export class Recorder {
  /** The newest checkpoint that this recorder has made. */
  latest: Commit | undefined
  private readonly spec: Spec
  private readonly writer: LogWriter
  private readonly log: Appender
  private readonly hooks: RecorderHooks
  private opened = false
  private ensureStartStored: () => void = () => undefined

  constructor(spec: Spec, writer: LogWriter, log: Appender, hooks: RecorderHooks) {
    this.spec = spec
    this.writer = writer
    this.log = log
    this.hooks = hooks
  }

  /** Stores that a turn has begun, on the pending work or on input that is not merged yet. */
  open(liftsBreakpoints: boolean): Erased<void> {
    const queue = () => {
      this.ensureStartStored()
      if (liftsBreakpoints) this.log.note({ released: true })
    }
    return Effect.suspend(() => this.store({ _tag: "Opening" }, queue))
  }

  /** The seam of a run that starts from `start`, which is either the `loaded` state or a write injected into it. */
  seam(start: RunState, loaded: Values | undefined, injected: boolean): Seam {
    const { log, spec } = this
    const { runId } = start
    // Changes cannot build on data that a migration has changed since it was stored.
    let base = log.stored?.version === spec.migrations.length ? loaded : undefined
    let isStored = !injected && base !== undefined

    const checkpoint = (frame: Frame, step: StepData, previous?: Frame): void => {
      let data: CheckpointData
      if (base === undefined) data = log.full({ frame, runId, slots: log.stored?.slots ?? {} }, step)
      else {
        const encoded = this.encodeStep(spec, none, frame, base, previous)
        data = log.delta(runId, step, encoded)
      }
      base = frame.state
      isStored = true
      const { id, shape, slots } = log.stored!
      this.latest = { id, previous, step: () => stepOf({ ...data, id, parent: data.parent }, frame, { shape, slots }) }
    }
    const ensureStored = (): void => {
      if (isStored) return
      checkpoint(start.frame, { source: injected ? sourceOf(start.frame.tasks) : "migration", at: log.now, ran: none })
    }
    // An input or an edit is stored once it has been merged. It is stored earlier only if its router makes a note.
    this.ensureStartStored = ensureStored
    const commit: Level["commit"] = (next, previous, step) => checkpoint(next, step, previous)
    return this.seamOf({ definition: spec.definition, address: none, ensureStored, commit }, start.frame)
  }

  private seamOf(level: Level, first: Frame): Seam {
    const isTop = level.address.length === 0
    let { state } = first
    let since = this.log.now
    return {
      commit: (next, previous, consumes) => {
        const queue = () => {
          const at = this.log.now
          const source = sourceOf(previous.tasks)
          const took = source === "step" ? at - since || undefined : undefined
          level.commit(next, previous, { source, at, took, ran: ranOf(previous.tasks) })
          this.writer.consume(consumes)
          state = next.state
          since = at
        }
        return this.store({ _tag: "Commit" }, queue, isTop && next.tasks.length === 0)
      },
      leave: (tasks) =>
        this.store({ _tag: "Commit" }, () => {
          level.ensureStored()
          const stored = frameAt(this.log.stored!, level.address)!.tasks
          // Every result is encoded before any is queued, so that a failure leaves no half of a step.
          const results = tasks.flatMap((task, index) =>
            stored[index].finished ? [] : [this.noteOf(level, { _tag: "Task", index, task })]
          )
          for (const result of results) this.log.note(result)
          const at = this.log.now
          this.log.note({
            path: level.address,
            left: { source: "step", at, took: at - since || undefined, ran: ranOf(tasks) }
          })
        }),
      record: (progress) => {
        const queue = () => {
          level.ensureStored()
          const note = this.noteOf(level, progress)
          if (timingOf(progress) === "with-next") this.log.hold(note as JournalNote)
          else this.log.note(note)
          if (progress._tag === "Entry" && progress.consumes !== undefined) this.writer.consume([progress.consumes])
        }
        const pauses = progress._tag === "Task" && progress.task.waits !== undefined && !progress.task.failed
        return this.store(progress, queue, pauses && isTop && this.log.stored?.frame.tasks.length === 1)
      },
      nested: (index, key, definition, frame) =>
        this.seamOf(this.childOf(level, state, childAddress(level.address, index, key), definition, frame), frame)
    }
  }

  private childOf(parent: Level, parentState: Values, address: Address, definition: Definition, first: Frame): Level {
    const place = { definition, parent: parent.definition }
    let base = first.tasks[0]?.injected ? undefined : first.state

    /** A child's first frame starts from the values that it has in common with its parent. */
    const encodeFirst = (frame: Frame): FrameData => {
      const { state: json } = frameAt(this.log.stored!, parent.address)!
      const values = Record.filter(
        parentState,
        (value, key) =>
          value !== undefined &&
          Object.hasOwn(json, key) &&
          definition.channels.get(key)?.schema === parent.definition.channels.get(key)!.schema
      )
      const inherited = { values, json: Record.map(values, (_, key) => json[key]) }
      return { ...encodeNextFrame(place, frame, inherited, 0), inherit: Object.keys(values) }
    }
    const put = (frame: Frame, step?: StepData, previous?: Frame): void => {
      parent.ensureStored()
      const { frame: data, results } =
        base === undefined
          ? { frame: encodeFirst(frame), results: undefined }
          : this.encodeStep(place, address, frame, base, previous)
      this.log.note({ path: address, frame: data, step: step && { ...step, results } })
      base = frame.state
    }
    return {
      ...place,
      address,
      // The parent's first frame holds this one as it began. Queued later, it would undo the notes in between.
      ensureStored: () => (base === undefined ? put(first) : parent.ensureStored()),
      commit: (next, previous, step) => put(next, step, previous)
    }
  }

  /** A frame as changes to the stored one at `address`, with the results that led from that one to it. */
  private encodeStep(place: Place, address: Address, next: Frame, values: Values, previous: Frame | undefined) {
    const stored = frameAt(this.log.stored!, address)!
    const json: JsonValues = stored.state
    const data = encodeNextFrame(place, next, { values, json }, stored.parentUpdates.length, (key, _, kept) => {
      if (kept < 0.5 && Object.hasOwn(json, key)) this.log.shrank((1 - kept) * JSON.stringify(json[key]).length)
    })
    const ranNodes = previous !== undefined && !previous.tasks[0].injected
    return {
      frame: data,
      results: ranNodes ? encodeLastResults(place, previous.tasks, stored, next.state, data.changes) : undefined
    }
  }

  private noteOf(level: Level, progress: Progress): NoteData {
    if (progress._tag === "Slot") return { slot: progress.name, value: progress.value }
    const path = [...level.address, progress.index]
    return progress._tag === "Entry"
      ? {
          path,
          key: progress.key,
          value: progress.value,
          answered: progress.answers === undefined ? undefined : { at: this.log.now, context: this.hooks.answeredBy }
        }
      : { path, result: encodeProgress(level, progress.task, frameAt(this.log.stored!, level.address)!.state) }
  }

  /**
   * Queues at once with `queue`, which may throw `InvalidUpdateError`, and then stores. What ends the run is left for the
   * closing write.
   */
  private store(what: Recorded, queue: () => void, endsRun = false): Erased<void> {
    try {
      queue()
    } catch (error) {
      return Effect.fail(error)
    }
    if (endsRun && this.hooks.closesAtOnce && this.writer.phase._tag === "Open") return Effect.void
    const timing = timingOf(what)
    if (timing === "with-next") return Effect.void
    return timing === "with-siblings" ? Effect.flatMap(Effect.yieldNow, () => this.flush(what)) : this.flush(what)
  }

  private flush(what: Recorded): Erased<void> {
    const opening = this.opened ? undefined : this.hooks.opening()
    this.opened = true
    return Effect.map(this.writer.flush(opening), () => this.hooks.onStored(what))
  }
}
