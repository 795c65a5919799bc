/**
 * A store's contents as the command prints them and the page gets them. Values are in their stored JSON form.
 */
import type * as Schema from "effect/Schema"
import type { Failure } from "../../threads/Service.ts"
import type * as Thread from "../../threads/Thread.ts"
import type { ActionFacts } from "./needs.ts"

export interface Stop extends Failure {
  /** The error has no message of its own, so `message` holds its fields as JSON. */
  readonly wordless: boolean
  /** The subgraphs that lead to the cycle. */
  readonly path: ReadonlyArray<string>
  /** The nodes of each superstep that kept repeating. */
  readonly cycle: ReadonlyArray<ReadonlyArray<string>>
}

export interface Place {
  readonly path: ReadonlyArray<string>
  readonly node: string
}

export interface Standing extends Omit<Thread.Snapshot, "state" | "error">, ActionFacts {
  readonly graph: string
  /** It is running, but nobody holds its lease. */
  readonly orphaned: boolean
  readonly error: Stop | undefined
  /** The innermost nodes that have work left, each with its path. */
  readonly pending: ReadonlyArray<Place>
}

export interface Step extends Pick<
  Thread.Step,
  "checkpointId" | "parentId" | "source" | "at" | "took" | "step" | "spent"
> {
  /** `to` is where the node's routers and Commands went. */
  readonly ran: ReadonlyArray<{ readonly node: string; readonly tasks: number; readonly to: ReadonlyArray<string> }>
  readonly next: ReadonlyArray<string>
}

/** The top graph's run, or one run of a subgraph or of a called graph. */
export interface Run {
  /** What the ids of its tasks start with. It is empty for the top graph, and a child's starts with its parent's. */
  readonly prefix: string
  readonly path: ReadonlyArray<string>
  /** It is, or lies in, a graph that `Task.call` ran. Such a graph's edges are not stored. */
  readonly called: boolean
}

/**
 * A row of the page's history: a checkpoint, a step of a child, an answer or a failure. `step`, `ran` and `next` are of
 * its run, and `spent` is of its run's path and those below.
 */
export interface Row extends Step {
  readonly run: Run
  /** A hash of the graph that stored it, unless the first release did. */
  readonly shape: string | undefined
  /** For each node that ran, the milliseconds of all its tasks and of the slowest. Absent if they were not stored. */
  readonly times?:
    | ReadonlyArray<{ readonly node: string; readonly total: number; readonly longest: number }>
    | undefined
  /** The node that got an answer. */
  readonly answered?: string | undefined
  readonly failed?: { readonly tag: string; readonly node: string | undefined } | undefined
}

export interface TaskView extends Place {
  readonly id: string
  readonly status: "finished" | "failed" | "stopped" | "waiting" | "unfinished"
  /** A Send's. It is wrapped, since it may be null. */
  readonly payload: readonly [Schema.Json] | undefined
  /** A field that it unset has no value. */
  readonly writes: ReadonlyArray<{ readonly field: string; readonly value: Schema.Json | undefined }>
  /** It is stored once the node has returned, and for the task that failed. */
  readonly timing: { readonly attempts: number; readonly took: number } | undefined
}

export interface TaskPage {
  readonly total: number
  readonly tasks: ReadonlyArray<TaskView>
}

/** What an answer's or a failure's row holds. */
export interface Incident {
  readonly failure?: Failure | undefined
  readonly answered?:
    | { readonly question: Schema.Json; readonly answer: Schema.Json; readonly context: Schema.Json | undefined }
    | undefined
}

export type InboxEntry = { readonly id: number; readonly at: number; readonly value: Schema.Json } & (
  | { readonly signal: string }
  | { readonly whenBusy: string; readonly schedule: string | undefined }
)

export interface Followed<A extends Step = Step> {
  /** Differs whenever the rest may. */
  readonly version: string
  /** Differs once the history has been pruned or replaced. */
  readonly origin: string
  readonly standing: Standing
  /** The checkpoints above the one that was asked for, forks' branches included, oldest first. */
  readonly steps: ReadonlyArray<A>
}

/** What a checkpoint took out of a field, and put in. Of a list or a record, only the items that differ. */
export interface Change {
  readonly field: string
  readonly before: Schema.Json | undefined
  readonly after: Schema.Json | undefined
  /** If `after` starts with tools' results: the message that made the calls. */
  readonly calling?: Schema.Json | undefined
}

export interface Point {
  readonly x: number
  readonly y: number
}

export interface Drawing {
  readonly width: number
  readonly height: number
  /** A node's point is its centre. */
  readonly nodes: ReadonlyArray<
    Point & {
      readonly name: string
      readonly text: string
      readonly width: number
      readonly height: number
      readonly subgraph: Drawing | undefined
    }
  >
  /** An edge's point is its label's centre. */
  readonly edges: ReadonlyArray<
    Point & {
      readonly from: string
      readonly to: string
      /** A `choice` is a router's or a Command's. */
      readonly kind: "edge" | "join" | "choice"
      /** It is also, or only, taken in place of a node that has no visits left. */
      readonly otherwise: boolean
      readonly text: string
      readonly points: ReadonlyArray<Point>
    }
  >
}

/** A signal that the inspector's module exports, with the JSON Schema of its value. */
export interface SignalView {
  readonly name: string
  readonly schema: Schema.Json
}

export interface Graph {
  readonly name: string
  /** The inspector has its module, and so can run its threads. */
  readonly runnable: boolean
}
