/**
 * Chat events as AG-UI's. A snapshot at the end leaves the client with exactly the stored conversation.
 */
import type * as AgUiSchema from "effect/ai/AgUiSchema"
import * as Arr from "effect/Array"
import * as Predicate from "effect/Predicate"
import { callsOf } from "../../agent/internal.ts"
import * as Messages from "../../agent/Messages.ts"
import type { Question } from "../../graph/Checkpoint.ts"
import type { Values } from "../../graph/internal.ts"
import type { AgUiOptions } from "../Wire.ts"
import { isClientCall, waitingReplyOf } from "./agUiClient.ts"
import { makeConversation, reasoningId, resultText } from "./agUiMessages.ts"
import { breakpointIdsOf } from "./agUiRun.ts"
import { makeSubagents, type Subagent } from "./agUiSubagents.ts"
import { type ChatEvent, isApproval, OUT_OF_STEPS } from "./chatEvents.ts"
import { isCalled } from "./conversation.ts"
import type { Exposed } from "./exposure.ts"

type Out = Generator<AgUiSchema.Event>

type Of<Tag> = ChatEvent & { readonly _tag: Tag }

const interruptOf = ({ answerSchema, id, kind, node, path, question }: Question): AgUiSchema.Interrupt => ({
  id,
  reason: "input_required",
  ...(typeof question === "string" && { message: question }),
  ...(isApproval(question) && { message: `Run ${question.tool}?` }),
  ...(Predicate.isObject(answerSchema) && { responseSchema: answerSchema as Values }),
  metadata: { kind, path, node, question }
})

export interface EncoderOptions extends AgUiOptions {
  /** The conversation as the run begins, with the client's new messages. */
  readonly before: Messages.History
  /** Where the thread stands, once it has paused. */
  readonly position: () => string
}

export const makeEncoder = (
  { definition, showsMessages }: Exposed,
  run: AgUiSchema.RunAgentInput,
  options: EncoderOptions
) => {
  const { runId, threadId } = run
  let history = options.before
  const conversation = makeConversation(run.messages, options.reasoning === true)
  const last = history.at(-1)
  const subagents = makeSubagents(callsOf(last).map(({ id, name }) => ({ id, name, messageId: Messages.idOf(last!)! })))
  /** The calls that the client has been sent since the last snapshot. */
  const calls = new Set<string>()
  /** How many tasks each step has running. The protocol knows a step only by its name. */
  const steps = new Map<string, number>()

  /** Drops whatever is not stored from the client's conversation. */
  function* snapshot(): Out {
    calls.clear()
    if (showsMessages) yield* conversation.replaceBy(history)
  }

  /** Announces a sub-agent when it first shows, and gives the field that marks an event as its own. */
  function* ownedBy(subagent: Subagent | undefined): Generator<AgUiSchema.Event, { readonly subagentRunId?: string }> {
    if (!subagent || !options.subagents) return {}
    yield* subagents.enter(subagent)
    return { subagentRunId: subagent.id }
  }

  function* step({ _tag, node, path, taskId }: Of<"StepStart" | "StepEnd">): Out {
    const id = taskId.slice(0, taskId.lastIndexOf("/") + 1)
    const owner = yield* ownedBy(isCalled(definition, path) ? { id, path } : undefined)
    const stepName = [...path, node].join("/")
    const key = JSON.stringify([owner.subagentRunId, stepName])
    const running = (steps.get(key) ?? 0) + (_tag === "StepStart" ? 1 : -1)
    steps.set(key, running)
    if (_tag === "StepStart" && running === 1) yield { type: "STEP_STARTED", stepName, ...owner }
    if (running === 0) yield { type: "STEP_FINISHED", stepName, ...owner }
  }

  function* text(event: Of<"TextStart" | "TextDelta" | "TextEnd">): Out {
    const where = { messageId: event.messageId, ...(yield* ownedBy(event.subagent)) }
    conversation.add(where.messageId)
    if (event._tag === "TextDelta") yield { type: "TEXT_MESSAGE_CONTENT", ...where, delta: event.delta }
    else if (event._tag === "TextStart") yield { type: "TEXT_MESSAGE_START", ...where, role: "assistant" }
    else yield { type: "TEXT_MESSAGE_END", ...where }
  }

  function* reasoning(event: Of<"TextStart" | "TextDelta" | "TextEnd">): Out {
    const where = { messageId: reasoningId(event.messageId), ...(yield* ownedBy(event.subagent)) }
    conversation.add(where.messageId)
    if (event._tag === "TextDelta") yield { type: "REASONING_MESSAGE_CONTENT", ...where, delta: event.delta }
    else if (event._tag === "TextStart") {
      yield { type: "REASONING_START", ...where }
      yield { type: "REASONING_MESSAGE_START", ...where, role: "reasoning" }
    } else {
      yield { type: "REASONING_MESSAGE_END", ...where }
      yield { type: "REASONING_END", ...where }
    }
  }

  function* toolCall({ id, messageId, name, params, subagent }: Of<"ToolCall">): Out {
    const where = { toolCallId: id, ...(yield* ownedBy(subagent)) }
    calls.add(id)
    conversation.add(messageId)
    subagents.noteCall(subagent?.id, { id, name, messageId })
    yield { type: "TOOL_CALL_START", ...where, toolCallName: name, parentMessageId: messageId }
    yield { type: "TOOL_CALL_ARGS", ...where, delta: JSON.stringify(params) }
    yield { type: "TOOL_CALL_END", ...where }
  }

  function* toolResult({ id, messageId, result, subagent }: Of<"ToolResult">): Out {
    yield* subagents.endCall(id)
    // A snapshot since the call, as at a pause, has taken it out of the client's conversation.
    if (subagent && showsMessages && !calls.has(id)) return
    const owner = yield* ownedBy(subagent)
    yield { type: "TOOL_CALL_RESULT", messageId, toolCallId: id, content: resultText(result), ...owner }
  }

  /** The call that a question is about, if the client has it. Another there may have the id of one that is not shown. */
  const shownCallOf = ({ path, question }: Question): string | undefined => {
    if ((!isApproval(question) && !isClientCall(question)) || isCalled(definition, path)) return undefined
    return !showsMessages || waitingReplyOf(history, question.callId) ? question.callId : undefined
  }

  function* finish({ breakpoints, outcome, questions }: Of<"End">): Out {
    yield* outcome === "Suspended" ? subagents.failAll() : subagents.endAll(questions)
    yield* snapshot()
    const interrupts: Array<AgUiSchema.Interrupt> = []
    const pendingToolCallIds: Array<string> = []
    for (const question of questions) {
      const toolCallId = shownCallOf(question)
      const subagentRunId = subagents.askerOf(question)
      if (toolCallId !== undefined && showsMessages && isClientCall(question.question))
        pendingToolCallIds.push(toolCallId)
      else
        interrupts.push({
          ...interruptOf(question),
          ...(toolCallId !== undefined && { reason: "tool_call", toolCallId }),
          ...(subagentRunId !== undefined && { subagentRunId })
        })
    }
    for (const id of breakpointIdsOf(breakpoints, options.position())) interrupts.push({ id, reason: "breakpoint" })
    if (outcome === "Suspended") yield { type: "RUN_ERROR", code: "Suspended", message: OUT_OF_STEPS }
    else if (Arr.isArrayNonEmpty(interrupts))
      yield { type: "RUN_FINISHED", threadId, runId, outcome: { type: "interrupt", interrupts } }
    else if (pendingToolCallIds.length > 0)
      yield { type: "RUN_FINISHED", threadId, runId, outcome: { type: "success", pendingToolCallIds } }
  }

  function* encode(event: ChatEvent): Out {
    switch (event._tag) {
      case "StepStart":
      case "StepEnd":
        return yield* options.steps ? step(event) : []
      case "TextStart":
      case "TextDelta":
      case "TextEnd":
        return yield* event.kind === "text" ? text(event) : options.reasoning ? reasoning(event) : []
      case "ToolCall":
        return yield* toolCall(event)
      case "ToolResult":
        return yield* toolResult(event)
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
        yield* subagents.failAll()
        yield* snapshot()
        return yield { type: "RUN_ERROR", code: event.code, message: event.message }
    }
  }

  /** A client may lack messages, or hold the start of a reply that is about to be sent again. */
  const opening = (): ReadonlyArray<AgUiSchema.Event> => (conversation.matches(history) ? [] : [...snapshot()])

  return { opening, encode }
}
