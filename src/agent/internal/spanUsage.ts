/**
 * Adds up the tokens and the cost of model calls on the spans around them.
 */
import * as BigDecimal from "effect/BigDecimal"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Tracer from "effect/Tracer"
import { RUN_ATTRIBUTE } from "../../graph/internal.ts"
import * as Unsafe from "../../unsafe.ts"
import type { BilledTokens } from "./usage.ts"

/** The attribute is a floating-point number, so the exact sum is kept beside it. */
const costs = new WeakMap<Tracer.Span, BigDecimal.BigDecimal>()

const addCost = (span: Tracer.Span, cost: BigDecimal.BigDecimal): void => {
  const known = costs.get(span)
  const total = known ? BigDecimal.sum(known, cost) : cost
  costs.set(span, total)
  span.attribute("stategraph.cost", Unsafe.toNumber(total))
}

const addTokens = (span: Tracer.Span, attribute: string, tokens: number): void =>
  span.attribute(attribute, Number(span.attributes.get(attribute) ?? 0) + tokens)

const addUpwards = (span: Tracer.AnySpan | undefined, tokens: BilledTokens, cost?: BigDecimal.BigDecimal): void => {
  for (; span?._tag === "Span"; span = Option.getOrUndefined(span.parent)) {
    if (span.status._tag === "Ended") continue
    const operation = span.attributes.get("gen_ai.operation.name")
    const isAgentOrTool = operation === "invoke_agent" || operation === "execute_tool"
    if (isAgentOrTool) {
      addTokens(span, "gen_ai.usage.input_tokens", tokens.input)
      addTokens(span, "gen_ai.usage.output_tokens", tokens.output)
    }
    if (cost && (isAgentOrTool || span.attributes.has(RUN_ATTRIBUTE))) addCost(span, cost)
  }
}

/** Counts one call on every agent and tool span that it lies in. The spans of runs get its cost alone. */
export const addToSpans = (tokens: BilledTokens, cost: BigDecimal.BigDecimal | undefined): Effect.Effect<void> =>
  Effect.ignore(Effect.map(Effect.currentSpan, (span) => addUpwards(span, tokens, cost)))
