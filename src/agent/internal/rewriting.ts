/**
 * Passes the text of one attempt at a reply through the middleware's `rewrite` functions.
 */
import * as Response from "effect/ai/Response"
import * as Effect from "effect/Effect"
import type { Rewrite } from "../Middleware.ts"

type Kind = "text" | "reasoning"

/** What the model node's middleware wants of the text of a reply. */
export interface TextWatcher {
  /** The innermost middleware's comes first. */
  readonly rewrites: ReadonlyArray<Rewrite>
  readonly onAttempt: () => void
  readonly onText: (text: string) => void
  readonly onReasoningChanged: () => void
}

interface OpenPart {
  readonly kind: Kind
  /** What each rewrite holds back. */
  readonly held: Array<string>
  received: string
  released: string
}

const open = (kind: Kind): OpenPart => ({ kind, held: [], received: "", released: "" })

const pass = Effect.fnUntraced(function* (watcher: TextWatcher, part: OpenPart, chunk: string, last: boolean) {
  let text = chunk
  for (const [index, rewrite] of watcher.rewrites.entries()) {
    if (text === "" && !last) break
    const returned = rewrite((part.held[index] ?? "") + text, { last, kind: part.kind })
    const { hold = "", release } = Effect.isEffect(returned) ? yield* returned : returned
    part.held[index] = hold
    text = release
  }
  part.received += chunk
  part.released += text
  if (last && part.kind === "reasoning" && part.received !== part.released) watcher.onReasoningChanged()
  return text
})

/** Gives a function from each part of a response, streamed or whole, to the parts that take its place. */
export const makeRewriter = (
  watcher: TextWatcher
): ((part: Response.AnyPart) => Effect.Effect<ReadonlyArray<Response.AnyPart>>) => {
  const streaming = new Map<string, OpenPart>()
  const close = (kind: Kind, id: string): Effect.Effect<Array<Response.AnyPart>> => {
    const part = streaming.get(`${kind} ${id}`)
    if (part === undefined) return Effect.succeed([])
    streaming.delete(`${kind} ${id}`)
    return Effect.map(pass(watcher, part, "", true), (delta) => [Response.makePart(`${kind}-delta`, { id, delta })])
  }
  return (part) => {
    switch (part.type) {
      case "text":
      case "reasoning":
        return Effect.map(pass(watcher, open(part.type), part.text, true), (text) => [
          Object.assign({}, part, { text })
        ])
      case "text-delta":
      case "reasoning-delta": {
        const kind = part.type === "text-delta" ? "text" : "reasoning"
        const key = `${kind} ${part.id}`
        if (!streaming.has(key)) streaming.set(key, open(kind))
        return Effect.map(pass(watcher, streaming.get(key)!, part.delta, false), (delta) => [
          Object.assign({}, part, { delta })
        ])
      }
      case "text-end":
      case "reasoning-end":
        return Effect.map(close(part.type === "text-end" ? "text" : "reasoning", part.id), (rest) => [...rest, part])
      default:
        return Effect.succeed([part])
    }
  }
}
