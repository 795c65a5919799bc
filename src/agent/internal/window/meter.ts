/**
 * Counts the tokens of texts, messages and tool definitions, and shortens a text to a number of them.
 */
import type * as AiError from "effect/ai/AiError"
import type * as Prompt from "effect/ai/Prompt"
import * as Tokenizer from "effect/ai/Tokenizer"
import * as Tool from "effect/ai/Tool"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"

export type Counted<A> = Effect.Effect<A, AiError.AiError>

/** What a chat template puts around a message, a part or a tool. */
const FRAME_TOKENS = 4

/** A file's cost depends on its pixels, pages or seconds, which only the provider knows. These are rough guesses. */
const FILE_TOKENS = 1600
const BYTES_PER_TOKEN = { text: 3, other: 50 }

/** A text with more characters than this for each token allowed is taken to be too long, without counting it. */
const LONGEST_TOKEN = 16

/** Prose has about four characters a token. Digits and punctuation have fewer, and other scripts about one. */
const estimate = (text: string): number => {
  let quarters = 0
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at)
    const lower = code | 32
    quarters += code > 127 ? 4 : code === 32 || (lower >= 97 && lower <= 122) ? 1 : 2
  }
  return Math.ceil(quarters / 4)
}

const fileTokens = ({ data, mediaType }: Prompt.FilePart): number => {
  if (mediaType.startsWith("image/") || data instanceof URL) return FILE_TOKENS
  if (typeof data === "string" && /^https?:/.test(data)) return FILE_TOKENS
  return mediaType.startsWith("text/")
    ? Math.ceil(data.length / BYTES_PER_TOKEN.text)
    : Math.max(FILE_TOKENS, Math.ceil(data.length / BYTES_PER_TOKEN.other))
}

export const filesOf = (part: Prompt.Part): ReadonlyArray<Prompt.FilePart> =>
  part.type === "file" ? [part] : part.type === "tool-result" ? (part.modelOutput?.flatMap(filesOf) ?? []) : []

/** What the model reads of a part, without its files. */
export const textOf = (part: Prompt.Part): string => {
  if ("text" in part) return part.text
  if (part.type === "tool-call") return `${part.name} ${JSON.stringify(part.params)}`
  if (part.type !== "tool-result") return ""
  if (part.modelOutput) return part.modelOutput.map(textOf).join("\n")
  return typeof part.result === "string" ? part.result : (JSON.stringify(part.result) ?? "")
}

/** Moves a position back if it lies within a surrogate pair. Providers refuse half of one. */
export const boundary = (text: string, at: number): number => ((text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at)

export class Meter {
  readonly count: (text: string) => Counted<number>
  private readonly sizes = new WeakMap<object, number>()

  constructor(count: Meter["count"]) {
    this.count = count
  }

  part(part: Prompt.Part): Counted<number> {
    const files = filesOf(part).reduce((sum, file) => sum + fileTokens(file), FRAME_TOKENS)
    const text = "id" in part ? `${part.id} ${textOf(part)}` : textOf(part)
    return this.once(part, () => Effect.map(this.count(text), (tokens) => tokens + files))
  }

  message(message: Prompt.Message): Counted<number> {
    return this.once(message, () =>
      message.role === "system"
        ? Effect.map(this.count(message.content), (tokens) => tokens + FRAME_TOKENS)
        : sum<Prompt.Part>(message.content, (part) => this.part(part), FRAME_TOKENS)
    )
  }

  messages(messages: ReadonlyArray<Prompt.Message>): Counted<number> {
    return sum(messages, (message) => this.message(message))
  }

  tools(tools: Readonly<Record<string, Tool.Any>>): Counted<number> {
    const sizeOf = (tool: Tool.Any) => {
      const parameters: unknown = Tool.isProviderDefined(tool) ? tool.args : Tool.getJsonSchema(tool)
      return this.count(JSON.stringify({ name: tool.name, description: Tool.getDescription(tool), parameters }))
    }
    const all = Object.values(tools)
    return this.once(tools, () => sum(all, (tool) => this.once(tool, () => sizeOf(tool)), FRAME_TOKENS * all.length))
  }

  fits(part: Prompt.Part, tokens: number): Counted<boolean> {
    return textOf(part).length > tokens * LONGEST_TOKEN
      ? Effect.succeed(false)
      : Effect.map(this.part(part), (size) => size <= tokens)
  }

  /** Gives `build` of about the most characters, up to `most`, for which it has no more than `tokens`. */
  longest(most: number, tokens: number, build: (characters: number) => string): Counted<string> {
    const attempt = (characters: number): Counted<string> => {
      const text = build(characters)
      return Effect.flatMap(this.count(text), (size) =>
        size <= tokens || characters <= 0
          ? Effect.succeed(text)
          : attempt(Math.floor((0.95 * characters * tokens) / size))
      )
    }
    return attempt(Math.max(0, Math.min(most, Math.floor(tokens * LONGEST_TOKEN))))
  }

  /** The text if it fits, or else its start and its end with a note between them. */
  clip(text: string, tokens: number, note: (from: number, to: number) => string = () => " […] "): Counted<string> {
    return this.longest(text.length, tokens, (characters) => {
      if (characters === text.length) return text
      const from = boundary(text, Math.ceil(characters / 2))
      const to = boundary(text, text.length - Math.floor(characters / 2))
      return text.slice(0, from) + note(from, to) + text.slice(to)
    })
  }

  private once(key: object, measure: () => Counted<number>): Counted<number> {
    const known = this.sizes.get(key)
    return known === undefined
      ? Effect.map(measure(), (size) => (this.sizes.set(key, size), size))
      : Effect.succeed(known)
  }
}

const sum = <A>(items: ReadonlyArray<A>, sizeOf: (item: A) => Counted<number>, start = 0): Counted<number> =>
  Effect.map(Effect.forEach(items, sizeOf), (sizes) => sizes.reduce((total, size) => total + size, start))

const estimating = new Meter((text) => Effect.succeed(estimate(text)))
const tokenizing = new WeakMap<Tokenizer.Service, Meter>()

/** The meter of the `Tokenizer` that is provided, or one that estimates. */
export const currentMeter: Effect.Effect<Meter> = Effect.map(Effect.serviceOption(Tokenizer.Tokenizer), (provided) => {
  if (Option.isNone(provided)) return estimating
  const tokenizer = provided.value
  if (!tokenizing.has(tokenizer))
    tokenizing.set(tokenizer, new Meter((text) => Effect.map(tokenizer.tokenize(text), ({ length }) => length)))
  return tokenizing.get(tokenizer)!
})
