/**
 * Asks a person about one call. `Toolkit.handle` ignores `needsApproval`, so it is enforced here.
 */
import type * as Prompt from "effect/ai/Prompt"
import type * as Tool from "effect/ai/Tool"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Task from "../../graph/Task.ts"

export type ApprovalRule =
  | boolean
  | ((params: unknown, context: Tool.NeedsApprovalContext) => boolean | Effect.Effect<boolean>)

type AnyEffect<A> = Effect.Effect<A, unknown, unknown>

/** Whether any of the rules asks for approval. A verdict is recorded, so that a rejected call cannot later pass unasked. */
export const needsApproval = (
  rules: ReadonlyArray<ApprovalRule | undefined>,
  params: unknown,
  context: Tool.NeedsApprovalContext
): AnyEffect<boolean> => {
  const functions = rules.filter((rule) => typeof rule === "function")
  if (rules.some((rule) => rule && typeof rule !== "function")) return Effect.succeed(true)
  if (functions.length === 0) return Effect.succeed(false)
  const verdicts = () =>
    Effect.forEach(functions, (rule) => {
      const verdict = rule(params, context)
      return Effect.isEffect(verdict) ? verdict : Effect.succeed(verdict)
    })
  return Task.once("needs-approval", Schema.Boolean, () => Effect.map(verdicts(), (all) => all.some(Boolean)), {
    repeatable: true
  })
}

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
