/**
 * A store's contents as the command prints them and the page gets them. Values are in their stored JSON form.
 */
import type * as Schema from "effect/Schema"
import type { Failure } from "../../threads/Service.ts"
import type * as Thread from "../../threads/Thread.ts"
import type { ActionFacts } from "./needs.ts"

export interface Stop extends Failure {
  /** The subgraphs that lead to the cycle. */
  readonly path: ReadonlyArray<string>
  /** The nodes of each superstep that kept repeating. */
  readonly cycle: ReadonlyArray<ReadonlyArray<string>>
}

export interface Standing extends Omit<Thread.Snapshot, "state" | "error">, ActionFacts {
  readonly graph: string
  /** It is running, but nobody holds its lease. */
  readonly orphaned: boolean
  readonly error: Stop | undefined
}

export interface Step extends Omit<Thread.Step, "state" | "ran" | "next"> {
  /** `to` is where the node's routers and Commands went. */
  readonly ran: ReadonlyArray<{ readonly node: string; readonly tasks: number; readonly to: ReadonlyArray<string> }>
  readonly next: ReadonlyArray<string>
}

export interface Followed {
  /** Differs whenever the rest may. */
  readonly version: string
  /** Differs once the history has been pruned or replaced. */
  readonly origin: string
  readonly standing: Standing
  /** The checkpoints above the one that was asked for, forks' branches included, oldest first. */
  readonly steps: ReadonlyArray<Step>
}

/** What a checkpoint took out of a field, and put in. Of a list or a record, only the items that differ. */
export interface Change {
  readonly field: string
  readonly before: Schema.Json | undefined
  readonly after: Schema.Json | undefined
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

export interface Graph {
  readonly name: string
  /** The inspector has its module, and so can run its threads. */
  readonly runnable: boolean
}
