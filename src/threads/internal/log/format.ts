/**
 * The stored format: the JSON in a log's entries and in a head's `meta`. docs/storage.md describes it. The Schemas read
 * versions 1 and 2, since version 2 only adds to the first. Stored data must keep opening, so no key may be renamed.
 */
import * as Schema from "effect/Schema"
import type { Edge } from "../../../graph/Analysis.ts"
import { Change, Changes } from "./change.ts"
import { parser, printer, seal } from "./envelope.ts"

export const STATUSES = ["running", "paused", "stopped", "failed", "done"] as const

/** What `JSON.parse` gave needs no walk to show that it is JSON. */
export const Json = Schema.Unknown as unknown as Schema.Codec<Schema.Json>
const { Int, optional, String: Text } = Schema
const Names = Schema.Array(Text)
export const Values = Schema.Record(Text, Json)
const Flag = optional(Schema.Literal(true))

const Question = Schema.Struct({
  id: Text,
  kind: Schema.Literals(["ask", "unknown-outcome"]),
  path: Names,
  node: Text,
  question: Json,
  answerSchema: Json,
  expiresAt: optional(Schema.Finite)
})

const Wait = Schema.Union([
  Question,
  Schema.Struct({ kind: Schema.Literal("timer"), until: Schema.Finite }),
  Schema.Struct({ kind: Schema.Literal("signal"), name: Text }),
  Schema.Struct({ kind: Schema.Literal("child") })
])

/**
 * What a task wrote to one field, without repeating what the log holds: the field's new value, a change to its old
 * value, which may unset it, or a change to the items that the superstep added to it.
 */
const FieldWrite = Schema.Union([Schema.Literal("new"), Schema.Tuple([Schema.Literals(["old", "added"]), Change])])

const TaskResult = Schema.Struct({
  /** The task's updates, either whole or as `writes`. */
  updates: optional(Schema.Array(Values)),
  writes: optional(Schema.Array(Schema.Record(Text, FieldWrite))),
  targets: optional(Schema.Array(Schema.Union([Text, Schema.Struct({ node: Text, payload: Json })]))),
  toParent: Flag,
  finished: Flag,
  /** What it waits for. */
  questions: optional(Schema.Array(Schema.Tuple([Text, Wait]))),
  /** Absent for one attempt, and for less than a millisecond. */
  attempts: optional(Int),
  took: optional(Schema.Finite)
})

const Plan = Schema.Struct({
  step: Int,
  joins: optional(Schema.Record(Text, Names)),
  deferred: optional(Names),
  visits: optional(Schema.Array(Schema.Tuple([Text, Int]))),
  /** The breakpoints. */
  holds: optional(Schema.Array(Schema.Struct({ when: Schema.Literals(["before", "after"]), node: Text }))),
  /** The shared fields of which the parent gets the final value. */
  touched: optional(Names)
})

export type FieldWrite = typeof FieldWrite.Type
export type TaskResult = typeof TaskResult.Type
export type Plan = typeof Plan.Type
export type JsonValues = typeof Values.Type

export interface TaskData extends TaskResult {
  readonly node: string
  readonly send?: readonly [Schema.Json] | undefined
  /** Fields of the payload, as changes to the same fields of the state before this frame. */
  readonly shared?: Changes | undefined
  readonly injected?: true | undefined
  readonly journal?: ReadonlyArray<readonly [string, Schema.Json]> | undefined
  /** The subgraph, and the graphs that it has called by their keys. */
  readonly nested?: FrameData | undefined
  readonly calls?: ReadonlyArray<readonly [string, FrameData]> | undefined
}

export interface FrameData extends Plan {
  /** For a child's first frame: it starts from these fields of its parent's state, not from an earlier frame. */
  readonly inherit?: ReadonlyArray<string> | undefined
  readonly changes: Changes
  /** The changes from the state to the partial state. */
  readonly view?: Changes | undefined
  /** A subgraph's new updates for its parent. */
  readonly outbox?: ReadonlyArray<JsonValues> | undefined
  readonly tasks: ReadonlyArray<TaskData>
}

const FrameJson: Schema.Codec<FrameData> = Schema.Struct({
  ...Plan.fields,
  inherit: optional(Names),
  changes: Changes,
  view: optional(Changes),
  outbox: optional(Schema.Array(Values)),
  tasks: Schema.Array(
    Schema.Struct({
      node: Text,
      send: optional(Schema.Tuple([Json])),
      shared: optional(Changes),
      injected: Flag,
      ...TaskResult.fields,
      journal: optional(Schema.Array(Schema.Tuple([Text, Json]))),
      nested: optional(Schema.suspend(() => FrameJson)),
      calls: optional(Schema.Array(Schema.Tuple([Text, Schema.suspend(() => FrameJson)])))
    })
  )
})

export const ErrorData = Schema.Struct({
  tag: Text,
  message: Text,
  /** The error as its Schema encodes it, if it has one. */
  data: optional(Json),
  defect: Flag,
  /** The task that failed. */
  task: optional(Schema.Struct({ id: Text, node: Text, path: Names })),
  /** That task's attempts and milliseconds, which no result holds. */
  timing: optional(Schema.Struct({ attempts: Int, took: Schema.Finite })),
  /** The error's own fields and cause, for a person to read. */
  fields: optional(Values),
  cause: optional(Text)
})

/** How a frame came about. */
const StepData = Schema.Struct({
  source: Schema.Literals(["input", "step", "update", "fork", "migration"]),
  at: Schema.Finite,
  took: optional(Schema.Finite),
  /** The nodes that led here: how many tasks each had if not one, and where its routers and Commands went. */
  ran: Schema.Array(Schema.Struct({ node: Text, tasks: optional(Int), to: optional(Names) })),
  /** By their index in the frame before, the results of the tasks that no note holds. */
  results: optional(Schema.Array(Schema.Tuple([Int, TaskResult])))
})

/** The fields of a whole run. In a delta, an absent `version`, `runId`, `shape` or `context` is unchanged. */
const RunData = Schema.Struct({
  /** How many of the graph's migrations the data has been through. */
  version: optional(Int),
  runId: optional(Text),
  /** A hash of the graph's nodes and edges. */
  shape: optional(Text),
  /** That of the input which began the work. */
  context: optional(Json),
  slots: optional(Values),
  frame: FrameJson
})

/** A run that stands alone, outside a log. */
export const WholeRun = Schema.Struct({ version: Int, runId: Text, slots: Values, frame: FrameJson })

const CheckpointData = Schema.Struct({ ...RunData.fields, ...StepData.fields, parent: optional(Int) })

/** The checkpoint `restates` again, with all the progress since, so that loading can start here. It is not a step. */
const SnapshotData = Schema.Struct({ ...RunData.fields, restates: Int })

/** An `Address`: the index of a task at each level, and the key of each called child. */
const path = Schema.Array(Schema.Union([Int, Text]))

const NoteData = Schema.Union([
  Schema.Struct({
    path,
    key: Text,
    value: Json,
    answered: optional(Schema.Struct({ at: Schema.Finite, context: optional(Json) }))
  }),
  Schema.Struct({ path, result: TaskResult }),
  Schema.Struct({ path, frame: FrameJson, step: optional(StepData) }),
  Schema.Struct({ path, left: StepData }),
  Schema.Struct({ slot: Text, value: Json }),
  Schema.Struct({ view: Changes }),
  Schema.Struct({ released: Schema.Literal(true) }),
  Schema.Struct({ failure: ErrorData, at: Schema.Finite })
])

export const LimitsData = Schema.Struct({
  recursionLimit: optional(Int),
  maxSupersteps: optional(Int),
  concurrency: optional(Int),
  budget: optional(Schema.Record(Text, Schema.BigDecimalFromString))
})

const Fingerprint = Schema.Struct({
  id: Text,
  /** A hash of the input, or of each answer by its question's id. It is null for an answer that was not accepted. */
  parts: Schema.Record(Text, Schema.NullOr(Text)),
  /** The questions whose answers it brings again, after they were lost and other requests have run. */
  again: optional(Schema.Array(Text))
})

/** What the head says of the latest turn. */
const TurnData = Schema.Struct({
  /** Names the turn, through all its takeovers. */
  turn: optional(Text),
  /** For whoever takes the turn over. Its `budget` holds for later turns too. */
  limits: optional(LimitsData),
  /** It had a request id. */
  requested: Flag,
  request: optional(Fingerprint),
  /** How often it has been taken over since its work last moved on, and a hash of how far the work had come. */
  takeovers: optional(Schema.Struct({ count: Int, progress: Text }))
})

const MetaData = Schema.Struct({
  /** The log reaches at least this far. */
  last: Int,
  /** The lease that wrote this. */
  epoch: optional(Int),
  ...TurnData.fields,
  /** How often the next turn's input has been tried by a process that died before it stored anything. */
  attempts: optional(Schema.Struct({ requestId: Text, count: Int })),
  error: optional(ErrorData)
})

/** A graph's structure, for tools that lack its code. */
export interface Description {
  readonly nodes: ReadonlyArray<{ readonly name: string; readonly subgraph?: Description | undefined }>
  readonly edges: ReadonlyArray<Edge>
}

const structure = {
  nodes: Schema.Array(
    Schema.Struct({
      name: Text,
      subgraph: optional(Schema.suspend((): Schema.Codec<Description> => Schema.Struct(structure)))
    })
  ),
  edges: Schema.Array(
    Schema.Struct({
      from: Text,
      to: Text,
      kind: Schema.Literals(["edge", "join", "router", "goto"]),
      label: Schema.optionalKey(Text)
    })
  )
}

export type CheckpointData = typeof CheckpointData.Type
export type RunData = typeof RunData.Type
export type SnapshotData = typeof SnapshotData.Type
export type StepData = typeof StepData.Type
export type NoteData = typeof NoteData.Type
export type ErrorData = typeof ErrorData.Type
export type Fingerprint = typeof Fingerprint.Type
export type TurnData = typeof TurnData.Type
export type MetaData = typeof MetaData.Type

export const parseCheckpoint = parser(Schema.Union([SnapshotData, CheckpointData]), { plain: true })
export const parseNote = parser(NoteData, { plain: true })
export const parseMeta = parser(MetaData)
export const parseDescription = parser(
  Schema.Struct({ ...structure, earlier: optional(Schema.Record(Text, Schema.Struct(structure))) })
)

const printAnyMeta = printer(MetaData)

/** Every turn prints its head twice. Without a budget or an error it is plain JSON that needs no check. */
export const printMeta = (meta: MetaData): string =>
  meta.limits?.budget || meta.error ? printAnyMeta(meta) : seal(JSON.stringify(meta))
