/**
 * The stored form of a schedule.
 */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { randomId } from "../../../graph/internal.ts"
import { type ScheduleWrite, type StoredSchedule, StoreError } from "../../Store.ts"
import { decodeContext, upgradeMessage } from "./context.ts"
import { parser, printer } from "./envelope.ts"
import { MessageData } from "./items.ts"

const Metadata = Schema.Record(Schema.String, Schema.String)

const ScheduleData = Schema.Struct({
  cron: Schema.String,
  timeZone: Schema.String,
  thread: Schema.optional(Schema.String),
  overlap: Schema.Literals(["skip", "allow"]),
  maxDelay: Schema.optional(Schema.Finite),
  /** What each firing puts in an inbox. */
  message: MessageData,
  metadata: Schema.optional(Metadata),
  ifMetadata: Schema.optional(Metadata),
  next: Schema.Finite,
  last: Schema.optional(
    Schema.Struct({
      at: Schema.Finite,
      thread: Schema.String,
      refused: Schema.optional(
        Schema.Struct({
          reason: Schema.Literals(["overlap", "late", "inbox-full", "mismatch", "other-metadata"]),
          message: Schema.String
        })
      )
    })
  ),
  /** The thread of the latest firing that was not refused. */
  sentTo: Schema.optional(Schema.String)
})
export type ScheduleData = typeof ScheduleData.Type

const parse = parser(ScheduleData)
const print = printer(ScheduleData)

export const parseSchedule = ({ data, id }: StoredSchedule): Effect.Effect<ScheduleData, StoreError> =>
  Effect.try({
    try: () => parse(id, "its record", data),
    // The parser takes every record for a thread's.
    catch: (error) => {
      const { message, reason } = error as StoreError
      return new StoreError({ reason, message: message.replace(/^Thread/, "Schedule") })
    }
  })

export const writeOf = (id: string, replaces: string | undefined, data: ScheduleData): ScheduleWrite => ({
  id,
  replaces,
  revision: randomId(),
  due: data.next,
  data: print(data)
})

/** A schedule's input and context as they are today, or why they no longer fit the graph. */
export const contentOf = (
  spec: Parameters<typeof decodeContext>[1],
  thread: string,
  { message }: ScheduleData
): Result.Result<{ readonly input: unknown; readonly context: unknown }, string> =>
  Result.try({
    try: () => {
      const { context, input } = upgradeMessage(spec, message)
      return { input, context: decodeContext(thread, spec, context) }
    },
    catch: (error) => (error instanceof Error ? error.message : String(error))
  })
