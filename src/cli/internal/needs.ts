/**
 * What a person needs to know in order to act on a thread, read without its graph's code.
 */
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { BudgetExceededError } from "../../control/Budget.ts"
import type { Breakpoint, Question } from "../../graph/Checkpoint.ts"
import { type Frame, unfinished } from "../../graph/internal.ts"
import { positionIn, type Replayed } from "../../threads/internal.ts"
import type { ToolCall } from "../form/approval.ts"

/** The limit that stopped a thread. */
export interface Shortfall {
  readonly unit: string
  readonly limit: number
  /** The least limit that covers the work which was refused. */
  readonly needed: number
  readonly account: string | undefined
}

export interface ActionFacts {
  /** Names the exact place where the thread stands. An action that gives it is refused once the thread has moved. */
  readonly position: string
  /** Names its latest turn. */
  readonly turn: string
  /** The tool calls whose outcome is unknown, by the id of their question. */
  readonly calls: Readonly<Record<string, ToolCall>>
  /** The payload of the nearest Send that a question comes from, by its id. Nothing else tells such questions apart. */
  readonly payloads: Readonly<Record<string, Schema.Json>>
  readonly shortfall: Shortfall | undefined
}

export interface Needs extends ActionFacts {
  readonly questions: ReadonlyArray<Question>
  readonly breakpoints: ReadonlyArray<Breakpoint>
}

const hasMessages = Schema.is(Schema.Struct({ messages: Schema.Array(Schema.Unknown) }))
const hasParts = Schema.is(Schema.Struct({ content: Schema.Array(Schema.Unknown) }))
const isEdit = Schema.is(Schema.Struct({ result: Schema.Json }))
const isCall = Schema.is(
  Schema.Struct({
    type: Schema.Literal("tool-call"),
    name: Schema.String,
    params: Schema.Json,
    providerExecuted: Schema.optional(Schema.Literal(false))
  })
)

/** A tool node keeps each call's records under the call's place in the last message. */
const CALL_RECORD = /^((?:.*\/)?call(\d+)\/)once=call[:/]/

const callsInDoubt = (frame: Frame): ReadonlyArray<readonly [string, ToolCall]> =>
  unfinished(frame).flatMap(({ children, journal, send, waits }) => [
    ...[...(waits ?? [])].flatMap(([key, wait]): ReadonlyArray<readonly [string, ToolCall]> => {
      const [, prefix, index] = CALL_RECORD.exec(key) ?? []
      if (wait.kind !== "unknown-outcome" || index === undefined) return []
      const input = send ? send.payload : frame.state
      const last = hasMessages(input) ? input.messages.at(-1) : undefined
      const call = hasParts(last) ? last.content.filter(isCall).at(Number(index)) : undefined
      const edit = journal?.get(`${prefix}once=edit`)
      return call ? [[wait.id, { tool: call.name, params: isEdit(edit) ? edit.result : call.params }]] : []
    }),
    ...[...(children?.values() ?? [])].flatMap((child) => callsInDoubt(child.frame))
  ])

const payloadsIn = (frame: Frame, outer?: unknown): ReadonlyArray<readonly [string, Schema.Json]> =>
  unfinished(frame).flatMap(({ children, send, waits }) => {
    const payload = send ? send.payload : outer
    const asked = payload === undefined ? [] : [...(waits?.values() ?? [])].filter((wait) => "answerSchema" in wait)
    return [
      ...asked.map(({ id }) => [id, payload as Schema.Json] as const),
      ...[...(children?.values() ?? [])].flatMap((child) => payloadsIn(child.frame, payload))
    ]
  })

const shortfallOf = (data: unknown): Shortfall | undefined =>
  Option.match(Schema.decodeUnknownOption(Schema.toCodecJson(BudgetExceededError))(data), {
    onNone: () => undefined,
    // The rounding takes off the error of adding decimal amounts as floats.
    onSome: ({ account, asked, limit, reserved, spent, unit }) => ({
      unit,
      limit,
      needed: Number((spent + reserved + asked).toPrecision(15)),
      account
    })
  })

export const actionFactsOf = ({ meta, stored }: Pick<Replayed, "meta" | "stored">): ActionFacts => ({
  position: positionIn(stored),
  turn: meta.turn ?? "",
  calls: Object.fromEntries(callsInDoubt(stored.frame)),
  payloads: Object.fromEntries(payloadsIn(stored.frame)),
  shortfall: meta.error && shortfallOf(meta.error.data)
})
