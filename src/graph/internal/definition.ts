/**
 * A compiled graph as plain data.
 */
import type * as Duration from "effect/Duration"
import type * as Schedule from "effect/Schedule"
import type * as Schema from "effect/Schema"
import type { Channels, Codec, Values } from "./channel.ts"
import { GraphTypeId } from "./ids.ts"
import type { Attachment } from "./seam.ts"

export type Struct = Schema.Struct<Readonly<Record<string, Codec>>>

export interface Router {
  readonly pick: (state: Values) => unknown
  /** Label to node. Without one, labels are node names. */
  readonly map: ReadonlyMap<string, string> | undefined
  /** Every node that it may lead to, and `END` if it may end the branch. */
  readonly targets: ReadonlySet<string>
}

export interface Join {
  /** Names the join in checkpoints, whatever the order in which it was declared. */
  readonly key: string
  readonly sources: ReadonlyArray<string>
  readonly target: string
  readonly allowIncomplete: boolean
}

export interface Node {
  readonly name: string
  /** The name as a segment of task ids. */
  readonly id: string
  readonly run: ((input: unknown) => unknown) | undefined
  readonly subgraph: Definition | undefined
  /** What a Send to this node carries: its `input` Schema, else a subgraph's input, else the state. */
  readonly payload: Codec
  readonly takesPayload: (payload: unknown) => boolean
  /** It declared an `input` Schema, so the state may not fit it. */
  readonly hasInput: boolean
  readonly ends: ReadonlySet<string>
  readonly defer: boolean
  readonly maxVisits: number | undefined
  /** The node, or `END`, that is triggered in its place once it has no visits left. */
  readonly otherwise: string | undefined
  readonly retry: Schedule.Schedule<unknown, unknown, unknown> | undefined
  readonly timeout: Duration.Duration | undefined
  readonly recover: ((error: unknown, input: unknown) => unknown) | undefined
  readonly onAbandon: ((input: unknown) => unknown) | undefined
  readonly pauseBefore: boolean
  readonly pauseAfter: boolean
  readonly edges: ReadonlyArray<string>
  readonly joins: ReadonlyArray<Join>
  readonly routers: ReadonlyArray<Router>
}

export interface Definition {
  /** Shared by the copies that attachments make, so that they know each other's checkpoints. */
  readonly identity: object
  readonly name: string | undefined
  readonly channels: Channels
  readonly initial: Values
  /** The fields that a caller may write, with their Schemas. */
  readonly input: Struct
  /** A default can differ each time, so it is left out of what tells one request from another. */
  readonly decodeInput: (input: unknown, options?: { readonly withoutDefaults: boolean }) => Values | string
  /** The write that every input makes too, which resets the fields that belong to one turn. */
  readonly eachInput?: Values | undefined
  /** The most visits to nodes that end the run by a limit of their own. Only the analysis reads it. */
  readonly ownVisitLimits?: ReadonlyMap<string, number> | undefined
  /** The fields that a caller gets back, where they are not the whole state. */
  readonly output: Struct | undefined
  /** `START` is a node too: its write is the input. */
  readonly nodes: ReadonlyMap<string, Node>
  readonly joins: ReadonlyArray<Join>
  readonly recursionLimit: number | undefined
  readonly steerBefore: ReadonlyArray<string>
  readonly hasBreakpoints: boolean
  readonly hasSubgraphs: boolean
  readonly hasVisitLimits: boolean
  readonly attachments: ReadonlyArray<Attachment>
}

export const definitionOf = (graph: { readonly [GraphTypeId]: unknown }): Definition => graph[GraphTypeId] as Definition
