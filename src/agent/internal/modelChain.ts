/**
 * Takes a request for a reply through the model middleware, and keeps the streamed text in step with what it gives.
 */
import * as AiError from "effect/ai/AiError"
import * as Prompt from "effect/ai/Prompt"
import * as Effect from "effect/Effect"
import { BudgetExceededError } from "../../control/Budget.ts"
import { IncompleteReplyError, ModelTimeoutError } from "../AgentError.ts"
import * as Messages from "../Messages.ts"
import type { Middleware, ModelRequest, NextModel, Rewrite } from "../Middleware.ts"
import type { Ask } from "./attempts.ts"
import { unwrapErrors, wrapErrors } from "./chain.ts"
import { emit, type Reply } from "./reply.ts"
import { makeRequest, type ToolUse } from "./request.ts"
import type { TextWatcher } from "./rewriting.ts"
import { callsOf } from "./rounds.ts"
import { withPrefix } from "./signedReasoning.ts"

type AnyEffect<A> = Effect.Effect<A, unknown, unknown>

type Link = NonNullable<Middleware<unknown, unknown, Messages.WithHistory>["model"]>

export interface ChainedReply extends Reply {
  /** The tools that the model was offered. */
  readonly tools: ToolUse["tools"]
}

const isModelError = (error: unknown): boolean =>
  AiError.isAiError(error) ||
  error instanceof IncompleteReplyError ||
  error instanceof ModelTimeoutError ||
  error instanceof BudgetExceededError

const asMessage = (reply: Prompt.AssistantMessage | string): Prompt.AssistantMessage =>
  typeof reply === "string" ? Prompt.makeMessage("assistant", { content: [Prompt.textPart({ text: reply })] }) : reply

/** What readers get: the text as it comes, only word of a restart, or nothing. */
type Delivery = "streamed" | "whole" | "silent"

export const makeModelChain = (links: ReadonlyArray<Link>, ask: Ask, delivery: Delivery, shortened: boolean) =>
  Effect.fnUntraced(function* (
    first: ModelRequest<Messages.WithHistory>
  ): Effect.fn.Return<ChainedReply, unknown, unknown> {
    let { tools } = first
    let paused = false
    let parts: Reply["parts"]
    let asked = false
    let shown = ""

    const send = Effect.fnUntraced(function* (wanted: ModelRequest<unknown>, rewrites: ReadonlyArray<Rewrite>) {
      if (asked && delivery !== "silent") yield* emit({ _tag: "ReplyRestart" })
      asked = true
      paused = false
      tools = wanted.tools
      let reasoningChanged = false
      const watcher: TextWatcher = {
        rewrites,
        onAttempt: () => void ((shown = ""), (reasoningChanged = false)),
        onText: (text) => void (shown += text),
        onReasoningChanged: () => void (reasoningChanged = true)
      }
      const request = makeRequest(wanted.messages, wanted, shortened || wanted.messages !== first.messages)
      const reply = yield* ask(request, watcher)
      paused = reply.paused
      parts = reply.parts
      // A signature does not cover rewritten reasoning. Without its prefix, that reasoning is never sent back.
      return reasoningChanged ? reply.message : withPrefix(reply.message, request.tools, request.messages)
    })

    const from = (
      index: number,
      request: ModelRequest<unknown>,
      rewrites: ReadonlyArray<Rewrite>
    ): AnyEffect<Prompt.AssistantMessage> => {
      if (index === links.length) return send(request, rewrites)
      const next: NextModel = (passed, options) =>
        wrapErrors(
          from(index + 1, passed, options?.rewrite ? [options.rewrite as Rewrite, ...rewrites] : rewrites),
          isModelError
        )
      return Effect.map(
        Effect.suspend(() =>
          links[index]({ ...request, state: first.state, ...(first.purpose && { purpose: first.purpose }) }, next)
        ),
        asMessage
      )
    }

    const message = yield* unwrapErrors(from(0, first, []))
    const text = Messages.text(message)
    if (delivery === "streamed" && text !== shown) {
      if (shown !== "") yield* emit({ _tag: "ReplyRestart" })
      if (text !== "") yield* emit({ _tag: "TextDelta", text })
    }
    return { message, tools, parts, paused: paused && callsOf(message).length === 0 }
  })
