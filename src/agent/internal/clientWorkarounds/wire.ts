/**
 * This folder holds every workaround for a fault in `@effect/ai-openai-compat` and `@effect/ai-openrouter` 4.2.1. It
 * depends on neither package. This file repairs Chat Completions replies before the clients read them:
 *
 * - The compat client skips an error sent within a stream, and reports the text so far as a finished reply.
 * - It tells streamed calls apart by `index` alone, which Gemini leaves out and Ollama can set to 0 for every call.
 * - Both lose a reply's signatures and usage when the arguments of one call are not JSON.
 */
import * as AiError from "effect/ai/AiError"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Formatter from "effect/Formatter"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Stream from "effect/Stream"
import { parseArguments } from "./parts.ts"
import { type WireUsage, withAllOutput } from "./usage.ts"

interface WireCall {
  readonly id?: string | null
  readonly index?: number
  readonly function?: { readonly name?: string | null; readonly arguments?: string | null }
}

interface WireMessage {
  readonly tool_calls?: ReadonlyArray<WireCall> | null
}

interface WireReply {
  readonly choices: ReadonlyArray<{ readonly message?: WireMessage; readonly delta?: WireMessage }>
  readonly usage?: WireUsage | null
}

/**
 * Set by the model node, which tells the model of a call whose arguments arrive as a string and never runs it. Any other
 * caller might run such a call, so it gets the client's own failure.
 */
export const QuoteBadArguments = Context.Reference<boolean>("effect-stategraph/ModelNode/QuoteBadArguments", {
  defaultValue: () => false
})

/** Text that is not JSON becomes a JSON string, which the client passes on with the rest of the reply. */
const quoted = (text: string): string =>
  text.trim() === "" ? "{}" : Option.isSome(parseArguments(text)) ? text : JSON.stringify(text)

const withArguments = (call: WireCall, text: string): WireCall => ({
  ...call,
  function: { ...call.function, arguments: text }
})

const isReply = (event: unknown): event is WireReply => Predicate.hasProperty(event, "choices")

const callsIn = (reply: WireReply, key: "message" | "delta"): ReadonlyArray<WireCall> =>
  reply.choices[0]?.[key]?.tool_calls ?? []

const withCalls = (reply: WireReply, key: "message" | "delta", calls: ReadonlyArray<WireCall>): WireReply => ({
  ...reply,
  choices: [{ ...reply.choices[0], [key]: { ...reply.choices[0]?.[key], tool_calls: calls } }]
})

const repairUsage = (event: unknown): unknown =>
  isReply(event) && event.usage ? { ...event, usage: withAllOutput(event.usage) } : event

export const repairReply = (given: unknown, quote: boolean): unknown => {
  const reply = repairUsage(given)
  if (!quote || !isReply(reply) || callsIn(reply, "message").length === 0) return reply
  const calls = callsIn(reply, "message").map((call) => withArguments(call, quoted(call.function?.arguments ?? "")))
  return withCalls(reply, "message", calls)
}

const failOnError = (event: unknown): Effect.Effect<void, AiError.AiError> => {
  const data =
    Predicate.isTagged(event, "UnknownChatCompletionEvent") && Predicate.hasProperty(event, "data")
      ? event.data
      : undefined
  if (!Predicate.hasProperty(data, "error") || !data.error) return Effect.void
  const reason = new AiError.InternalProviderError({
    description: `The stream carried an error: ${Formatter.format(data.error)}`
  })
  return Effect.fail(AiError.make({ module: "ModelNode", method: "layerStrictStreams", reason }))
}

interface StreamedCall {
  readonly id: WireCall["id"]
  readonly index: number
  heldArguments: string
}

/** Numbers the calls of one stream in the order in which they start. With `quote`, holds their arguments back. */
const makeNumbering = (quote: boolean) => {
  const calls: Array<StreamedCall> = []
  const byGivenIndex = new Map<number | undefined, StreamedCall>()
  const number = (fragment: WireCall): WireCall => {
    const { id, index } = fragment
    const named = Boolean(fragment.function?.name)
    let call =
      (index === undefined && !named && calls.find((other) => id && other.id === id)) || byGivenIndex.get(index)
    // Some servers repeat the name on every fragment, and some give each fragment a new id, so neither alone starts a call.
    if (call === undefined || (named && (id ? id !== call.id : index === undefined))) {
      call = { id, index: calls.length, heldArguments: "" }
      calls.push(call)
      byGivenIndex.set(index, call)
    }
    if (!quote) return { ...fragment, index: call.index }
    call.heldArguments += fragment.function?.arguments ?? ""
    return withArguments({ ...fragment, index: call.index }, "")
  }
  const release = (): ReadonlyArray<WireCall> =>
    calls.splice(0).map(({ heldArguments, index }) => withArguments({ index }, quoted(heldArguments)))
  return { number, release }
}

/** `isLast` finds the event at which the client parses the calls. */
export const repairStream = (
  events: Stream.Stream<unknown, AiError.AiError>,
  quote: boolean,
  isLast: (event: unknown) => boolean
): Stream.Stream<unknown, AiError.AiError> =>
  Stream.suspend(() => {
    const { number, release } = makeNumbering(quote)
    let latest: WireReply = { choices: [] }
    const repair = (given: unknown): ReadonlyArray<unknown> => {
      let event = given
      if (isReply(given)) {
        const fragments = callsIn(given, "delta")
        event = latest = fragments.length === 0 ? given : withCalls(given, "delta", fragments.map(number))
      }
      const held = quote && isLast(event) ? release() : []
      if (held.length === 0) return [event]
      return isReply(event)
        ? [withCalls(event, "delta", [...callsIn(event, "delta"), ...held])]
        : [withCalls({ ...latest, choices: [] }, "delta", held), event]
    }
    return Stream.flattenIterable(Stream.map(Stream.tap(events, failOnError), (event) => repair(repairUsage(event))))
  })
