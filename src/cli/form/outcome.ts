/**
 * Turns what a person found out about a side effect into the answer to its unknown outcome.
 */
import type { Question } from "../../graph/Checkpoint.ts"
import { fieldNamed, type ToolCall } from "./approval.ts"
import { type Draft, isBlank, read, type Reading } from "./draft.ts"
import { type Field, fieldOf, isObject } from "./field.ts"

export interface Doubt {
  /** The field of the side effect's result. */
  readonly field: Field
  /** The side effect is a whole tool call, so its result is what the model is told. */
  readonly isCall: boolean
}

const TOLD: Field = { kind: "json", description: "What the model is told, if it happened", nullable: true }

const CONFIRMED = "A person confirmed that this call took effect. Its result is not known"

/** `call` is the tool call that the side effect is, or that it is a part of. */
export const doubtOf = ({ answerSchema, kind, question }: Question, call: ToolCall | undefined): Doubt | undefined => {
  const field = kind === "unknown-outcome" ? fieldNamed(fieldOf(answerSchema), "result") : undefined
  if (field === undefined) return undefined
  const isCall = call !== undefined && isObject(question) && question.key === "call" && !!fieldNamed(field, "isFailure")
  return { field: isCall ? TOLD : field, isCall }
}

/** A verdict that would lose something typed is refused. */
export const settle = ({ field, isCall }: Doubt, verdict: "happened" | "rerun", draft: Draft): Reading => {
  if (verdict === "rerun") {
    const message = "Running it again would lose this result. Clear it, or say that it happened"
    return isBlank(draft) ? { value: "rerun" } : { problems: [{ path: ["result"], message }] }
  }
  const result = isCall && isBlank(draft) ? { value: CONFIRMED } : read(field, draft, ["result"])
  if (!("value" in result)) return result
  return { value: { result: isCall ? { isFailure: false, result: result.value } : result.value } }
}
