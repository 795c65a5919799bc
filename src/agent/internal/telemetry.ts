/**
 * The span of a tool call.
 */
import type * as Prompt from "effect/ai/Prompt"
import type * as Tool from "effect/ai/Tool"
import * as Toolkit from "effect/ai/Toolkit"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Predicate from "effect/Predicate"
import { failSpan, genAiSpan, markStopped } from "../../graph/internal.ts"
import * as Unsafe from "../../unsafe.ts"
import { RecordContent } from "../RecordContent.ts"
import type { CallResult } from "./call.ts"
import { recordContent } from "./spanContent.ts"

type Work = Effect.Effect<CallResult, unknown, unknown>

const errorTypeOf = ({ invalid, result }: CallResult): string => {
  if (invalid) return "invalid_tool_call"
  return Predicate.hasProperty(result, "_tag") && typeof result._tag === "string" ? result._tag : "tool_error"
}

/** What the model is told of a failure can quote the arguments, so the span's error does not repeat it. */
const markResult = (outcome: CallResult): Effect.Effect<void> =>
  Effect.andThen(
    recordContent(outcome.isFailure ? "stategraph.tool.failure" : "gen_ai.tool.call.result", () => outcome.result),
    outcome.isFailure
      ? failSpan(new Error("The tool call failed, and the model was told why"), errorTypeOf(outcome))
      : Effect.void
  )

/** If the handler runs, its Toolkit records the arguments again, as a reviewer or a middleware left them. */
const withArguments = (work: Work, params: unknown): Work =>
  Effect.andThen(
    recordContent("gen_ai.tool.call.arguments", () => params),
    Effect.provideService(work, Toolkit.RecordToolArguments, true)
  )

export const toolSpan = (work: Work, { id, name, params }: Prompt.ToolCallPart, tool: Tool.Any | undefined): Work =>
  Unsafe.withFiber((fiber) => {
    if (!Unsafe.isTraced(fiber)) return work
    const marked = Effect.onExit(
      Context.get(fiber.context, RecordContent) ? withArguments(work, params) : work,
      (exit) => (Exit.isSuccess(exit) ? markResult(exit.value) : markStopped(exit.cause))
    )
    return genAiSpan(marked, "execute_tool", name, {
      "gen_ai.tool.name": name,
      "gen_ai.tool.call.id": id,
      "gen_ai.tool.type": "function",
      ...(tool?.description && { "gen_ai.tool.description": tool.description })
    })
  })
