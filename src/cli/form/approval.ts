/**
 * Turns a reviewer's form into a decision on a tool call.
 */
import type { Json } from "effect/Schema"
import type { Question } from "../../graph/Checkpoint.ts"
import { type Draft, read, type Reading } from "./draft.ts"
import { type Field, fieldOf, isObject } from "./field.ts"

export interface ToolCall {
  readonly tool: string
  readonly params: Json
}

export interface Approval extends ToolCall {
  /** The field of the call's arguments. */
  readonly field: Field
}

/** The field of this name, in whichever option of the answer has it. */
export const fieldNamed = (answer: Field, wanted: string): Field | undefined =>
  (answer.kind === "choice" ? answer.options : [answer])
    .flatMap((option) => (option.kind === "struct" ? option.properties() : []))
    .find(({ name }) => name === wanted)?.field

export const approvalOf = ({ answerSchema, question }: Question): Approval | undefined => {
  if (!isObject(question) || question._tag !== "ApprovalRequest" || typeof question.tool !== "string") return undefined
  const field = fieldNamed(fieldOf(answerSchema), "params")
  return field && { tool: question.tool, params: question.params, field }
}

const refusal = (message: string, ...path: Array<string>): Reading => ({ problems: [{ path, message }] })

/** `changes` is absent while the arguments are untouched. A decision that would lose something typed is refused. */
export const decide = (
  { field }: Approval,
  verdict: "approve" | "reject",
  changes: Draft | undefined,
  reason: string
): Reading => {
  const hasReason = reason.trim() !== ""
  if (verdict === "reject") {
    if (changes) return refusal("A rejection would lose your changes. Undo them, or approve the changed call")
    return { value: { decision: "reject", ...(hasReason && { reason }) } }
  }
  if (hasReason) return refusal("Only a rejection carries a reason. Clear the reason, or reject the call", "reason")
  if (changes === undefined) return { value: { decision: "approve" } }
  const params = read(field, changes, ["params"])
  return "value" in params ? { value: { decision: "edit", params: params.value } } : params
}
