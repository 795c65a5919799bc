/**
 * A turn's public events as AG-UI's. Live events show text and results early, each commit adds what they left out, and a
 * snapshot at the end leaves the client with exactly the stored conversation.
 */
import type * as AgUiSchema from "effect/ai/AgUiSchema"
import * as Arr from "effect/Array"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { Event as AgentEvent } from "../../agent/Events.ts"
import { ApprovalRequest } from "../../agent/ToolNode.ts"
import type { Breakpoint, Question } from "../../graph/Checkpoint.ts"
import type { Definition, Values } from "../../graph/internal.ts"
import { resultText, toAgUi } from "./agUiMessages.ts"
import type { Exposed, PublicEvent } from "./exposure.ts"
import * as Messages from "../../agent/Messages.ts"

type Out = Generator<AgUiSchema.Event>

export const isApproval = Schema.is(ApprovalRequest)

export const breakpointId = ({ node, path, when }: Breakpoint): string => `${when}:${[...path, node].join("/")}`

/** Whether a path leads into a called graph, such as a sub-agent. Its history is not the thread's conversation. */
const isCalled = ({ nodes }: Definition, [first, ...rest]: ReadonlyArray<string>): boolean => {
  if (first === undefined) return false
  const subgraph = nodes.get(first)?.subgraph
  return subgraph === undefined || isCalled(subgraph, rest)
}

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

function* toolCall(toolCallId: string, toolCallName: string, delta: string, parentMessageId: string): Out {
  yield { type: "TOOL_CALL_START", toolCallId, toolCallName, parentMessageId }
  yield { type: "TOOL_CALL_ARGS", toolCallId, delta }
  yield { type: "TOOL_CALL_END", toolCallId }
}

const isAgentEvent = Schema.is(AgentEvent)

export const makeTranslator = (
  exposed: Exposed,
  { runId, threadId }: AgUiSchema.RunAgentInput,
  before: Messages.History
) => {
  const { definition, showsMessages } = exposed
  const fields = Record.filter(exposed.state.fields, (_, key) => !showsMessages || key !== "messages")
  const encodeState = Schema.encodeUnknownSync(Schema.toCodecJson(Schema.Struct(fields)))
  const encodeEmitted = Schema.encodeUnknownSync(Schema.toCodecJson(exposed.emitted))
  let history = before
  let shownState: string | undefined
  const seen = new Set(before.map(Messages.idOf))
  /** The text that each task is streaming. */
  const open = new Map<string, { readonly messageId: string; text: string }>()
  /** What went out live and awaits its commit: texts with their message's id, calls and results. */
  const early = new Map<string, string>()
  let made = 0
  const newId = () => `${runId}/${++made}`

  function* endText(taskId: string): Out {
    const streamed = open.get(taskId)
    if (streamed === undefined) return
    open.delete(taskId)
    early.set(`text ${streamed.text}`, streamed.messageId)
    yield { type: "TEXT_MESSAGE_END", messageId: streamed.messageId }
  }

  /** Ends what is open, and drops whatever is not stored from the client's conversation. */
  function* settle(): Out {
    for (const taskId of open.keys()) yield* endText(taskId)
    early.clear()
    if (showsMessages) yield { type: "MESSAGES_SNAPSHOT", messages: history.flatMap(toAgUi) }
  }

  function* live(event: AgentEvent, taskId: string, path: ReadonlyArray<string>): Out {
    const called = isCalled(definition, path)
    // Models repeat call ids, so those of a called graph start with what the ids of its tasks start with.
    const idPrefix = called ? taskId.slice(0, taskId.lastIndexOf("/") + 1) : ""
    if (event._tag === "TextDelta" && event.text !== "") {
      const streamed = open.get(taskId) ?? { messageId: newId(), text: "" }
      const { messageId } = streamed
      if (!open.has(taskId)) yield { type: "TEXT_MESSAGE_START", messageId, role: "assistant" }
      open.set(taskId, streamed)
      streamed.text += event.text
      yield { type: "TEXT_MESSAGE_CONTENT", messageId, delta: event.text }
    } else if (event._tag === "ReplyRestart" && open.has(taskId)) yield* settle()
    // At the top, the commit follows at once, and has the call after its text.
    else if (event._tag === "ToolCall" && (path.length > 0 || !showsMessages)) {
      const id = idPrefix + event.id
      early.set(`call ${id}`, id)
      yield* toolCall(id, event.name, JSON.stringify(event.params), open.get(taskId)?.messageId ?? newId())
    } else if (event._tag === "ToolResult") {
      const id = idPrefix + event.id
      // A snapshot since the call, as at a pause, has taken it out of the client's conversation.
      if (called && showsMessages && !early.has(`call ${id}`)) return
      early.set(`result ${id}`, id)
      yield { type: "TOOL_CALL_RESULT", messageId: newId(), toolCallId: id, content: resultText(event.result) }
    }
  }

  function* stored(message: AgUiSchema.Message): Out {
    if (message.role === "tool" && !early.delete(`result ${message.toolCallId}`))
      yield {
        type: "TOOL_CALL_RESULT",
        messageId: message.id,
        toolCallId: message.toolCallId,
        content: message.content
      }
    if (message.role !== "assistant") return
    const messageId = early.get(`text ${message.content}`) ?? message.id
    if (message.content && !early.delete(`text ${message.content}`)) {
      yield { type: "TEXT_MESSAGE_START", messageId, role: "assistant" }
      yield { type: "TEXT_MESSAGE_CONTENT", messageId, delta: message.content }
      yield { type: "TEXT_MESSAGE_END", messageId }
    }
    for (const { function: call, id } of message.toolCalls ?? [])
      if (!early.delete(`call ${id}`)) yield* toolCall(id, call.name, call.arguments, messageId)
  }

  function* reach(state: Values): Out {
    if (showsMessages) history = (state.messages ?? []) as Messages.History
    for (const message of history) {
      if (seen.has(Messages.idOf(message))) continue
      seen.add(Messages.idOf(message))
      for (const converted of toAgUi(message)) yield* stored(converted)
    }
    const snapshot = encodeState(Record.filter(state, (_, key) => Object.hasOwn(fields, key)))
    const text = JSON.stringify(snapshot)
    if (text !== shownState) yield { type: "STATE_SNAPSHOT", snapshot }
    shownState = text
  }

  function* translate(event: PublicEvent): Out {
    switch (event._tag) {
      case "NodeStart":
        return yield* open.has(event.taskId) ? settle() : []
      case "NodeEnd":
        return yield* endText(event.taskId)
      case "Emitted":
        if (isAgentEvent(event.value)) return yield* live(event.value, event.taskId, event.path)
        return yield { type: "CUSTOM", name: "emitted", value: encodeEmitted(event.value) }
      case "Committed":
        return yield* reach(event.state)
      default:
        return yield* finish(event)
    }
  }

  function* finish(event: Extract<PublicEvent, { readonly _tag: "Done" | "Paused" | "Suspended" }>): Out {
    yield* reach(event._tag === "Done" ? event.output : event.state)
    yield* settle()
    const interrupts: Array<AgUiSchema.Interrupt> =
      event._tag === "Paused"
        ? [
            ...event.questions.map((question) => interruptOf(definition, question)),
            ...event.breakpoints.map((at) => ({ id: breakpointId(at), reason: "breakpoint" }))
          ]
        : []
    if (event._tag === "Suspended")
      yield { type: "RUN_ERROR", code: "Suspended", message: "The turn has used its supersteps" }
    else if (Arr.isArrayNonEmpty(interrupts))
      yield { type: "RUN_FINISHED", threadId, runId, outcome: { type: "interrupt", interrupts } }
  }

  return { translate, failing: settle }
}
