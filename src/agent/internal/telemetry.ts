/**
 * The span of a tool call.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import { failSpan, genAiSpan } from "../../graph/internal.ts"
import * as Unsafe from "../../unsafe.ts"
import type { CallResult } from "./call.ts"

type Work = Effect.Effect<CallResult, unknown, unknown>

/** What the model is told can quote the arguments, so the span does not repeat it. */
const markFailed = Effect.andThen(Effect.annotateCurrentSpan("error.type", "tool_error"), () =>
  failSpan(Cause.fail(new Error("The tool call failed, and the model was told why")))
)

export const toolSpan = (work: Work, { id, name }: Prompt.ToolCallPart): Work =>
  Unsafe.withFiber((fiber) => {
    if (!Unsafe.isTraced(fiber)) return work
    const marked = Effect.tap(work, ({ isFailure }) => (isFailure ? markFailed : Effect.void))
    return genAiSpan(marked, "execute_tool", name, { "gen_ai.tool.name": name, "gen_ai.tool.call.id": id })
  })
