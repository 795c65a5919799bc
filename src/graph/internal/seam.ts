/**
 * The one place where other modules attach to a run. A run without seams pays nothing for it.
 */
import type * as Schema from "effect/Schema"
import type { Definition } from "./definition.ts"
import type { Erased } from "./eager.ts"
import type { Frame, TaskState } from "./frame.ts"

/** When an entry is stored, if not at once. */
export type Timing =
  /** The task waits for it, but first lets the work beside it add to the same write. */
  | "with-siblings"
  /** The task goes on. Whatever is stored next, at the latest the task's or the run's end, takes it along. */
  | "with-next"

/** What a store should know of a write to a journal. */
export interface EntryOptions {
  /** The id of the question that it answers. */
  readonly answers?: string | undefined
  /** The item of the inbox that it uses up. */
  readonly consumes?: number | undefined
  readonly timing?: Timing | undefined
}

/** Something that happened within a superstep and must outlive a crash. `index` is the task's place in the frame. */
export type Progress =
  /** A write to a task's journal. */
  | ({
      readonly _tag: "Entry"
      readonly index: number
      readonly key: string
      readonly value: Schema.Json
    } & EntryOptions)
  /** A task has `updates` or new `waits`, and no commit is about to cover them. */
  | { readonly _tag: "Task"; readonly index: number; readonly task: TaskState }
  | { readonly _tag: "Slot"; readonly name: string; readonly value: Schema.Json }

/**
 * Hooks into one graph of one run. A failure of `record`, `commit` or `leave` ends the run with that error: no node, retry
 * or `recover` gets to see it.
 */
export interface Seam {
  /** Goes around a node, with all its attempts. Its routers run outside. */
  readonly wrap?: (<A>(work: Erased<A>, task: TaskState, index: number) => Erased<A>) | undefined
  /** Runs uninterruptibly, and the task waits for it. Parallel tasks call it concurrently. */
  readonly record?: ((progress: Progress) => Erased<void>) | undefined
  /** Runs uninterruptibly, before the run adopts `next`. `previous` holds the tasks that led to it, all finished, and `consumes` the messages that were steered into it. */
  readonly commit?: ((next: Frame, previous: Frame, consumes?: ReadonlyArray<number>) => Erased<void>) | undefined
  /** Takes the place of `commit` when a subgraph ends by `Command.parent`, since no frame follows those tasks. */
  readonly leave?: ((tasks: ReadonlyArray<TaskState>) => Erased<void>) | undefined
  /** Gives the seam of the child that task `index` runs under `key`. Without it, the hooks do not reach into children. */
  readonly nested?: ((index: number, key: string, child: Definition, first: Frame) => Seam) | undefined
}

/** Makes a seam each time its graph starts or goes on, as a run or as a subgraph, before any of its nodes. */
export type Attachment = (definition: Definition) => Erased<Seam>
