/** A rule-based stand-in for a language model. Like a real one, it knows only what the prompt says. */
import { Schema } from "effect"
import { Messages } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import type { Prompt } from "effect/ai"
import { Question } from "./prompts.ts"

/** Reads the user message. */
export const questionIn = (prompt: Prompt.Prompt): Question =>
  Schema.decodeUnknownSync(Schema.fromJsonString(Question))(Messages.text(prompt.content[1]))

/** The answer that the system message asks for. */
export const answer = (question: Question): string => {
  const { evidence, issues } = question
  if (question.task === "revise") {
    return JSON.stringify({
      patches: Object.fromEntries(question.fields.map((field) => [field, evidence[field].value]))
    })
  }
  const repairable = question.task === "plan" ? issues.find((field) => field in evidence) : undefined
  if (repairable !== undefined) return JSON.stringify({ kind: "repair", field: repairable })
  const [field] = question.missing
  return JSON.stringify({ kind: "search", field, sourceId: question.candidates[field][0] })
}

/** The stand-in as a `LanguageModel`. */
export const layer = TestModel.layer((prompt) => answer(questionIn(prompt)))
