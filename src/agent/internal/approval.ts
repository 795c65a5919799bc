/**
 * Asks a person about one call. `Toolkit.handle` ignores `needsApproval`, so it is enforced here.
 */
import type * as Prompt from "effect/ai/Prompt"
import type * as Tool from "effect/ai/Tool"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { onceAtEnd } from "../../graph/internal.ts"
import * as Task from "../../graph/Task.ts"

type AnyEffect<A> = Effect.Effect<A, unknown, unknown>

type Context = Tool.NeedsApprovalContext & { readonly state: unknown }

export type ApprovalRule = boolean | ((params: unknown, context: Context) => boolean | AnyEffect<boolean>)

type Rules = ReadonlyArray<ApprovalRule | undefined>

const VERDICT_KEY = "needs-approval"
const REQUIRED_KEY = "approval-required"
const TIMEOUT_KEY = "approval-timeout"

/** Whether any of the rules asks for approval now. */
export const verdictOf = (rules: Rules, params: unknown, context: Context): AnyEffect<boolean> => {
  const verdicts = Effect.forEach(rules, (rule) => {
    const verdict = typeof rule === "function" ? rule(params, context) : rule
    return Effect.isEffect(verdict) ? verdict : Effect.succeed(verdict)
  })
  return Effect.map(verdicts, (all) => all.some(Boolean))
}

/**
 * Whether a call waits for approval. Once a person has been asked it does, whatever the rules say by then, so that a
 * rejected call cannot pass. A verdict is recorded, so that a call which started unasked is not asked about later.
 */
export const needsApproval = Effect.fnUntraced(function* (
  rules: Rules,
  params: unknown,
  context: Context
): Effect.fn.Return<boolean, unknown, unknown> {
  const always = rules.some((rule) => rule && typeof rule !== "function")
  if (always || Option.isSome(yield* Task.recorded(REQUIRED_KEY, Schema.Boolean)))
    return yield* onceAtEnd(REQUIRED_KEY, Schema.Boolean, () => Effect.succeed(true))
  if (!rules.some(Boolean) && Option.isNone(yield* Task.recorded(VERDICT_KEY, Schema.Boolean))) return false
  return yield* onceAtEnd(VERDICT_KEY, Schema.Boolean, () => verdictOf(rules, params, context))
})

/** The `approvalTimeout` option in milliseconds, or `NaN` if it is not a positive, finite duration. */
export const timeoutMillisOf = (input: Duration.Input): number => {
  const millis = Option.match(Duration.fromInput(input), { onNone: () => NaN, onSome: Duration.toMillis })
  return millis > 0 && millis < Infinity ? millis : NaN
}

/**
 * The milliseconds that this call's approval may take. A deadline is part of a question's id, so it is recorded before the
 * verdict is: an open question can then still be answered after the option has been added, changed or removed.
 */
export const timeoutFor = Effect.fnUntraced(function* (rules: Rules, option: number | undefined) {
  const known = Option.getOrUndefined(yield* Task.recorded(TIMEOUT_KEY, Schema.Finite))
  if (typeof known === "object") return known.result
  if (option === undefined || !rules.some(Boolean)) return undefined
  for (const key of [REQUIRED_KEY, VERDICT_KEY])
    if (typeof Option.getOrUndefined(yield* Task.recorded(key, Schema.Boolean)) === "object") return undefined
  return yield* onceAtEnd(TIMEOUT_KEY, Schema.Finite, () => Effect.succeed(option))
})

/** Pauses for a decision. Edited arguments must fit the tool, or the answer is refused. */
export const askForDecision = (call: Prompt.ToolCallPart, parameters: Schema.Codec<unknown, Schema.Json>) =>
  Task.ask(
    { _tag: "ApprovalRequest", tool: call.name, callId: call.id, params: call.params as Schema.Json },
    Schema.Union([
      // Arguments here would be dropped, and the call run with others than the reviewer meant.
      Schema.Struct({ decision: Schema.Literal("approve"), params: Schema.optionalKey(Schema.Never) }),
      Schema.Struct({ decision: Schema.Literal("edit"), params: parameters }),
      Schema.Struct({ decision: Schema.Literal("reject"), reason: Schema.optional(Schema.String) })
    ]),
    { key: "approval" }
  )

const REJECTED = "The call was not run: a reviewer rejected it"
const REJECTED_BECAUSE = `${REJECTED}. Reason: `

/** What the model is told of a rejected call. It is stored, and `rejectionOf` reads it back. */
export const rejectionText = (reason: string | undefined): string => (reason ? REJECTED_BECAUSE + reason : REJECTED)

/** The rejection that a failed call's result tells of, if it tells of one. */
export const rejectionOf = (result: unknown): { readonly reason?: string } | undefined => {
  if (result === REJECTED) return {}
  const hasReason = typeof result === "string" && result.startsWith(REJECTED_BECAUSE)
  return hasReason ? { reason: result.slice(REJECTED_BECAUSE.length) } : undefined
}
