/**
 * Chat events as AG-UI's. A snapshot at the end leaves the client with exactly the stored conversation.
 */
import type * as AgUiSchema from "effect/ai/AgUiSchema"
import * as Arr from "effect/Array"
import * as Predicate from "effect/Predicate"
import type * as Messages from "../../agent/Messages.ts"
import type { Question } from "../../graph/Checkpoint.ts"
import type { Definition, Values } from "../../graph/internal.ts"
import { resultText, toAgUi } from "./agUiMessages.ts"
import { breakpointIdsOf } from "./agUiRun.ts"
import { type ChatEvent, isApproval, isCalled } from "./chatEvents.ts"
import type { Exposed } from "./exposure.ts"

type Out = Generator<AgUiSchema.Event>

const interruptOf = (
  definition: Definition,
  { answerSchema, id, kind, node, path, question }: Question
): AgUiSchema.Interrupt => ({
  id,
  reason: "input_required",
  ...(typeof question === "string" && { message: question }),
  ...(isApproval(question) && { message: `Run ${question.tool}?` }),
  // The client would look for a called graph's call in the conversation, where another may have its id.
  ...(isApproval(question) && !isCalled(definition, path) && { reason: "tool_call", toolCallId: question.callId }),
  ...(Predicate.isObject(answerSchema) && { responseSchema: answerSchema as Values }),
  metadata: { kind, path, node, question }
})

export const makeEncoder = (
  { definition, showsMessages }: Exposed,
  { runId, threadId }: AgUiSchema.RunAgentInput,
  before: Messages.History,
  position: () => string
): ((event: ChatEvent) => Out) => {
  let history = before
  /** The calls that the client has been sent since the last snapshot. */
  const calls = new Set<string>()

  /** Drops whatever is not stored from the client's conversation. */
  function* snapshot(): Out {
    calls.clear()
    if (showsMessages) yield { type: "MESSAGES_SNAPSHOT", messages: history.flatMap(toAgUi) }
  }

  function* finish({ breakpoints, outcome, questions }: Extract<ChatEvent, { readonly _tag: "End" }>): Out {
    yield* snapshot()
    const interrupts: Array<AgUiSchema.Interrupt> = [
      ...questions.map((question) => interruptOf(definition, question)),
      ...breakpointIdsOf(breakpoints, position()).map((id) => ({ id, reason: "breakpoint" }))
    ]
    if (outcome === "Suspended")
      yield { type: "RUN_ERROR", code: "Suspended", message: "The turn has used its supersteps" }
    else if (Arr.isArrayNonEmpty(interrupts))
      yield { type: "RUN_FINISHED", threadId, runId, outcome: { type: "interrupt", interrupts } }
  }

  return function* (event) {
    if ("kind" in event && event.kind === "reasoning") return
    switch (event._tag) {
      case "TextStart":
        return yield { type: "TEXT_MESSAGE_START", messageId: event.messageId, role: "assistant" }
      case "TextDelta":
        return yield { type: "TEXT_MESSAGE_CONTENT", messageId: event.messageId, delta: event.delta }
      case "TextEnd":
        return yield { type: "TEXT_MESSAGE_END", messageId: event.messageId }
      case "ToolCall": {
        const { id: toolCallId, messageId: parentMessageId } = event
        calls.add(toolCallId)
        yield { type: "TOOL_CALL_START", toolCallId, toolCallName: event.name, parentMessageId }
        yield { type: "TOOL_CALL_ARGS", toolCallId, delta: JSON.stringify(event.params) }
        return yield { type: "TOOL_CALL_END", toolCallId }
      }
      case "ToolResult": {
        const { id: toolCallId, messageId } = event
        // A snapshot since the call, as at a pause, has taken it out of the client's conversation.
        if (event.subagent && showsMessages && !calls.has(toolCallId)) return
        return yield { type: "TOOL_CALL_RESULT", messageId, toolCallId, content: resultText(event.result) }
      }
      case "Restart":
        return yield* snapshot()
      case "History":
        history = event.messages
        return
      case "State":
        return yield { type: "STATE_SNAPSHOT", snapshot: event.state }
      case "Emitted":
        return yield { type: "CUSTOM", name: "emitted", value: event.value }
      case "End":
        return yield* finish(event)
      case "Failed":
        yield* snapshot()
        return yield { type: "RUN_ERROR", code: event.code, message: event.message }
      case "StepStart":
      case "StepEnd":
    }
  }
}
