/**
 * The tools on offer for one reply. A call to any other is marked in the reply itself, so the tool node refuses it
 * whenever and wherever it runs.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Record from "effect/Record"
import type { Kit } from "../Kits.ts"
import { annotate } from "./annotations.ts"
import { callsOf } from "./rounds.ts"

type Tools = Kit["tools"]

/** It keeps the order in which the tools were declared, since that is part of the prompt that a provider caches. */
export const onOffer = (all: Tools, names: ReadonlyArray<string>, always: Kit | undefined): Tools =>
  Record.filter(all, (_, name) => names.includes(name) || (always !== undefined && Object.hasOwn(always.tools, name)))

export const markUnoffered = (reply: Prompt.AssistantMessage, tools: Tools): Prompt.AssistantMessage => {
  const refused = new Set<unknown>(callsOf(reply).filter(({ name }) => !Object.hasOwn(tools, name)))
  if (refused.size === 0) return reply
  const offered = Object.keys(tools)
  return Object.assign({}, reply, {
    content: reply.content.map((part) => (refused.has(part) ? annotate(part, { offered }) : part))
  })
}
