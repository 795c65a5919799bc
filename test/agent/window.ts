import { Effect, Layer } from "effect"
import { Messages } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { Prompt, Tokenizer } from "effect/ai"

const partText = (part) =>
  part.text ??
  (part.type === "tool-call"
    ? JSON.stringify(part.params)
    : typeof part.result === "string"
      ? part.result
      : (JSON.stringify(part.result) ?? ""))

/** All that a model reads of some messages. */
export const textOf = (messages) =>
  messages.map(({ content }) => (typeof content === "string" ? content : content.map(partText).join("\n"))).join("\n")

export const isSummaryRequest = ({ content }) =>
  content[0].role === "system" && /You summarise/.test(content[0].content)

export const sent = Effect.map(TestModel.prompts, (prompts) => ({
  all: prompts,
  replies: prompts.filter((prompt) => !isSummaryRequest(prompt)),
  summaries: prompts.filter(isSummaryRequest)
}))

/** A script that answers each request for a summary with its number, and any other by `reply`. */
export const summarising = (reply = () => "Noted.") => {
  let summaries = 0
  let replies = 0
  return (prompt) => (isSummaryRequest(prompt) ? `Summary ${++summaries}.` : reply(prompt, replies++))
}

/** A label and filler of about this many tokens. */
export const words = (label, tokens) => `${label} ${"the ".repeat(tokens)}`

export const assistant = (text) => Prompt.makeMessage("assistant", { content: [Prompt.textPart({ text })] })

/** Questions and answers of about 100 tokens a turn. */
export const chat = (turns) =>
  Array.from({ length: turns }, (_, turn) => [
    Messages.user(words(`Q${turn}.`, 40)),
    assistant(words(`A${turn}.`, 40))
  ]).flat()

export const tokenizer = (charactersPerToken) =>
  Layer.succeed(
    Tokenizer.Tokenizer,
    Tokenizer.make({
      tokenize: ({ content }) => Effect.succeed(Array(Math.ceil(textOf(content).length / charactersPerToken)))
    })
  )
