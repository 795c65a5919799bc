/**
 * Estimates a prompt's tokens before it is sent.
 */
import * as Prompt from "effect/ai/Prompt"

/** The usual figure for English text. */
const CHARACTERS_PER_TOKEN = 4

const sizes = new WeakMap<Prompt.Message, number>()

const partSize = (part: Prompt.Part): number => {
  if ("text" in part) return part.text.length
  // The model is sent `modelOutput` in place of the result, which may hold the same files as long base64 text.
  if (part.type === "tool-result" && part.modelOutput)
    return part.modelOutput.reduce((size, item) => size + partSize(item), 0)
  const value = part.type === "tool-call" ? part.params : part.type === "tool-result" ? part.result : undefined
  return JSON.stringify(value)?.length ?? 0
}

const sizeOf = (message: Prompt.Message): number => {
  let size = sizes.get(message)
  if (size !== undefined) return size
  size = 0
  if (message.role === "system") size = message.content.length
  else for (const part of message.content) size += partSize(part)
  sizes.set(message, size)
  return size
}

/** A guess at a prompt's tokens, from its text, arguments and results. Files and tool definitions are not counted. */
export const estimateInput = (prompt: Prompt.RawInput): number => {
  let characters = 0
  for (const message of Prompt.make(prompt).content) characters += sizeOf(message)
  return Math.max(1, Math.ceil(characters / CHARACTERS_PER_TOKEN))
}
