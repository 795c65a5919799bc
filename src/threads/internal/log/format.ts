/**
 * The stored format, version 1: the JSON in a log's entries and in a head's `meta`. docs/storage.md describes it. Data
 * written in this format must keep opening, so change it only by adding a version.
 */
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import type { Edge } from "../../../graph/Analysis.ts"
import { StoreError } from "../../Store.ts"
import { Changes } from "./change.ts"

export const FORMAT = 1

export const STATUSES = ["running", "paused", "stopped", "failed", "done"] as const

/** What `JSON.parse` gave needs no walk to show that it is JSON. */
const Json = Schema.Unknown as unknown as Schema.Codec<Schema.Json>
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
  answerSchema: Json
})

const TaskResult = Schema.Struct({
  updates: optional(Schema.Array(Values)),
  targets: optional(Schema.Array(Schema.Union([Text, Schema.Struct({ node: Text, payload: Json })]))),
  toParent: Flag,
  finished: Flag,
  questions: optional(Schema.Array(Schema.Tuple([Text, Question])))
})

const Plan = Schema.Struct({
  step: Int,
  joins: optional(Schema.Record(Text, Names)),
  deferred: optional(Names),
  holds: optional(Schema.Array(Schema.Struct({ when: Schema.Literals(["before", "after"]), node: Text }))),
  touched: optional(Names)
})

export type TaskResult = typeof TaskResult.Type
export type Plan = typeof Plan.Type
export type JsonValues = typeof Values.Type

export interface TaskData extends TaskResult {
  readonly node: string
  readonly send?: readonly [Schema.Json] | undefined
  readonly injected?: true | undefined
  readonly journal?: ReadonlyArray<readonly [string, Schema.Json]> | undefined
  readonly nested?: FrameData | undefined
}

export interface FrameData extends Plan {
  /** For a subgraph's first frame: it starts from these fields of its parent's state, not from an earlier frame. */
  readonly inherit?: ReadonlyArray<string> | undefined
  readonly changes: Changes
  /** The changes from the state to the view. */
  readonly view?: Changes | undefined
  /** What is added to the outbox. */
  readonly outbox?: ReadonlyArray<JsonValues> | undefined
  readonly tasks: ReadonlyArray<TaskData>
}

export const FrameJson: Schema.Codec<FrameData> = Schema.Struct({
  ...Plan.fields,
  inherit: optional(Names),
  changes: Changes,
  view: optional(Changes),
  outbox: optional(Schema.Array(Values)),
  tasks: Schema.Array(
    Schema.Struct({
      node: Text,
      send: optional(Schema.Tuple([Json])),
      injected: Flag,
      ...TaskResult.fields,
      journal: optional(Schema.Array(Schema.Tuple([Text, Json]))),
      nested: optional(Schema.suspend(() => FrameJson))
    })
  )
})

const v = Schema.Literal(FORMAT)

const CheckpointData = Schema.Struct({
  v,
  /** How many of the graph's migrations the data has been through. In a delta, absent means unchanged. */
  version: optional(Int),
  /** In a delta, absent means unchanged. */
  runId: optional(Text),
  parent: optional(Int),
  source: Schema.Literals(["input", "step", "update", "fork", "migration"]),
  at: Schema.Finite,
  took: optional(Schema.Finite),
  /** The nodes that led here: how many tasks each had if not one, and where its routers and Commands went. */
  ran: Schema.Array(Schema.Struct({ node: Text, tasks: optional(Int), to: optional(Names) })),
  slots: optional(Values),
  frame: FrameJson
})

/** `path` holds the index of a task at each level, from the top down. */
const path = Schema.Array(Int)

const NoteData = Schema.Union([
  Schema.Struct({ v, path, key: Text, value: Json }),
  Schema.Struct({ v, path, result: TaskResult }),
  Schema.Struct({ v, path, frame: FrameJson }),
  Schema.Struct({ v, slot: Text, value: Json }),
  Schema.Struct({ v, view: Changes }),
  Schema.Struct({ v, released: Schema.Literal(true) })
])

export const ErrorData = Schema.Struct({ tag: Text, message: Text, data: optional(Json), defect: Flag })

export const LimitsData = Schema.Struct({
  recursionLimit: optional(Int),
  maxSupersteps: optional(Int),
  concurrency: optional(Int),
  budget: optional(Schema.Record(Text, Schema.BigDecimalFromString))
})

const Fingerprint = Schema.Struct({
  id: Text,
  /** A hash of the input, or of each answer by its question's id. It is null for an answer that was not accepted. */
  parts: Schema.Record(Text, Schema.NullOr(Text))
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
  v,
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
export type NoteData = typeof NoteData.Type
export type ErrorData = typeof ErrorData.Type
export type Fingerprint = typeof Fingerprint.Type
export type TurnData = typeof TurnData.Type
export type MetaData = typeof MetaData.Type

export const damaged = (thread: string, problem: string): StoreError =>
  new StoreError({ reason: "damaged", message: `Thread "${thread}" is damaged: ${problem}` })

const newer = Schema.is(Schema.Struct({ v: Int.check(Schema.isGreaterThan(FORMAT)) }))

/** Parsers throw `StoreError`, so that a replay can be one plain function with one `try` around it. */
export const parser = <A>(schema: Schema.Codec<A, unknown>) => {
  const decode = Schema.decodeUnknownResult(schema)
  return (thread: string, what: string, text: string): A => {
    const json = Result.getOrThrowWith(
      Result.try((): unknown => JSON.parse(text)),
      () => damaged(thread, `${what} is not JSON`)
    )
    return Result.getOrThrowWith(decode(json), (error) =>
      newer(json)
        ? new StoreError({
            reason: "newer-format",
            message: `Thread "${thread}" is stored in format ${json.v}, and this release reads up to ${FORMAT}. Upgrade effect-stategraph`
          })
        : damaged(thread, `${what}: ${error.message}`)
    )
  }
}

export const parseCheckpoint = parser(CheckpointData)
export const parseNote = parser(NoteData)
export const parseMeta = parser(MetaData)
export const parseDescription = parser(Schema.Struct({ v, ...structure }))

export const printMeta: (meta: MetaData) => string = Schema.encodeSync(Schema.fromJsonString(MetaData))
