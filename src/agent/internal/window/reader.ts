/**
 * The tool with which a model reads what the window left out of a result.
 *
 * The model node works out each answer and notes it on the call, and the tool node only passes it on. So the tool reads
 * what `trim` lets the model see and no more, and a tool node needs no option to serve it.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Tool from "effect/ai/Tool"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { annotate, annotationsOf } from "../annotations.ts"
import { argumentsOf, type CallResult, invalid } from "../call.ts"
import { callsOf } from "../rounds.ts"
import { boundary, type Counted, type Meter, textOf } from "./meter.ts"
import type { Source } from "./source.ts"

export const READER = "read_tool_result"

const Parameters = Schema.Struct({
  ref: Schema.String,
  offset: Schema.optionalKey(Schema.Int),
  search: Schema.optionalKey(Schema.String)
})

const tool = Tool.make(READER, {
  description:
    "Reads a tool result that was left out in part or whole, from a character offset. With search, finds that text in it.",
  parameters: Parameters
})

export const readerKit = { tools: { [READER]: tool } }

/** By position, because models repeat call ids. */
export const refOf = (position: number, part: number): string => `r${position}.${part}`

/** The characters shown on each side of a match. */
const AROUND = 80

const page = (text: string, offset: number) => (characters: number) => {
  const end = boundary(text, Math.min(text.length, offset + Math.max(2, characters)))
  const more = end < text.length ? `Go on at offset ${end}.` : "This is the end."
  return `[Characters ${offset} to ${end} of ${text.length}. ${more}]\n${text.slice(offset, end)}`
}

const matches = (text: string, offset: number, search: string) => (characters: number) => {
  const pattern = new RegExp(search.replaceAll(/[$()*+.?[\\\]^{|}]/g, "\\$&"), "gi")
  pattern.lastIndex = offset
  let found = ""
  for (let match = pattern.exec(text); match !== null; match = pattern.exec(text)) {
    const from = boundary(text, Math.max(0, match.index - AROUND))
    const line = `[At ${from}] ${text.slice(from, boundary(text, pattern.lastIndex + AROUND))}\n`
    if (found !== "" && found.length + line.length > characters)
      return `${found}[More matches from offset ${match.index}.]`
    found += line
    // The next line starts with the first match that this one does not show whole.
    pattern.lastIndex += Math.max(0, AROUND - search.length + 1)
  }
  return found === "" ? "[No match.]" : `${found}[No more matches.]`
}

/** A regular expression of many thousands of characters does not compile. */
const LONGEST_SEARCH = 200

const answer = Effect.fnUntraced(function* (call: Prompt.ToolCallPart, source: Source, meter: Meter, tokens: number) {
  const params = yield* argumentsOf(tool, call)
  if (Result.isFailure(params)) return params.failure
  const { offset = 0, ref, search } = params.success as typeof Parameters.Type
  const [, position, index] = /^r(-?\d+)\.(\d+)$/.exec(ref) ?? []
  const message = source.at(Number(position))
  const part = message?.role === "tool" ? message.content[Number(index)] : undefined
  if (part?.type !== "tool-result") return invalid("No result has that ref. Use the one in the note on the result")
  const text = textOf(part)
  if (offset < 0 || offset > text.length) return invalid(`The offset must be from 0 to ${text.length}`)
  if (search && search.length > LONGEST_SEARCH) return invalid(`Search for at most ${LONGEST_SEARCH} characters`)
  const from = boundary(text, offset)
  const result = yield* meter.longest(Infinity, tokens, search ? matches(text, from, search) : page(text, from))
  return { isFailure: false, result } satisfies CallResult
})

/** Notes on each call of the reader its answer, of at most `tokens`. */
export const withPages = (
  reply: Prompt.AssistantMessage,
  source: Source,
  meter: Meter,
  tokens: number
): Counted<Prompt.AssistantMessage> => {
  const reads = callsOf(reply).filter((call) => call.name === READER && !annotationsOf(call).offered)
  if (reads.length === 0) return Effect.succeed(reply)
  return Effect.map(
    Effect.forEach(reply.content, (part): Counted<Prompt.AssistantMessagePart> =>
      part.type === "tool-call" && reads.includes(part)
        ? Effect.map(answer(part, source, meter, tokens), (page) => annotate(part, { page }))
        : Effect.succeed(part)
    ),
    (content) => Object.assign({}, reply, { content })
  )
}
