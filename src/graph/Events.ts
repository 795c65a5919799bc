/**
 * How a run ends, and what it reports on the way. `StateGraph` exports these types.
 */
import type { Checkpoint } from "./Checkpoint.ts"
import type { Breakpoint, Question, Wait } from "./Pause.ts"

/** The run reached its end. */
export interface Done<out S = unknown, out Output = S> {
  readonly _tag: "Done"
  /** The final state, as `invoke` returns it. If the graph has an output Schema, it holds only that Schema's fields. */
  readonly output: Output
  readonly checkpoint: Checkpoint<S>
}

/** The run took its `maxSupersteps` and has more to do. */
export interface Suspended<out S = unknown> {
  readonly _tag: "Suspended"
  readonly state: S
  readonly next: ReadonlyArray<string>
  readonly checkpoint: Checkpoint<S>
}

/** The run waits for answers, times or signals, or has stopped at a breakpoint. */
export interface Paused<out S = unknown> {
  readonly _tag: "Paused"
  readonly state: S
  readonly next: ReadonlyArray<string>
  readonly questions: ReadonlyArray<Question>
  readonly breakpoints: ReadonlyArray<Breakpoint>
  readonly waits: ReadonlyArray<Wait>
  readonly checkpoint: Checkpoint<S>
}

interface InStep {
  /** The names of the subgraphs in which this happened, outermost first. It is empty for the top graph. */
  readonly path: ReadonlyArray<string>
  /** The superstep of the graph at `path`, from 1. */
  readonly step: number
}

interface InTask extends InStep {
  readonly node: string
  readonly taskId: string
}

/** What a stream reports before its last element, the outcome. */
export type Event<S = unknown, Update = unknown> =
  /** A superstep begins. `nodes` has one entry for each task. */
  | (InStep & { readonly _tag: "StepStart"; readonly nodes: ReadonlyArray<string> })
  /** A node begins an attempt. If it is a retry, discard what the task emitted in its earlier attempts. */
  | (InTask & { readonly _tag: "NodeStart"; readonly attempt: number })
  /** A node or router called `Task.emit`. */
  | (InTask & { readonly _tag: "Emitted"; readonly value: unknown })
  /** A node's write, before it is merged. */
  | (InTask & { readonly _tag: "Update"; readonly update: Update })
  | (InTask & { readonly _tag: "SubgraphUpdate"; readonly update: unknown })
  /** A node has ended. An interrupted node has no such event. */
  | (InTask & { readonly _tag: "NodeEnd"; readonly outcome: "done" | "paused" | "failed" })
  /** The state after the input, or a superstep's writes, have been merged. */
  | { readonly _tag: "State"; readonly step: number; readonly state: S; readonly checkpoint: Checkpoint<S> }
  | (InStep & { readonly _tag: "SubgraphState"; readonly state: unknown })
