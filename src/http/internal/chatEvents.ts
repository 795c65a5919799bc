/**
 * A turn's public events as those of a chat, which each protocol encodes in its own way. Live events show text and results
 * early, each commit adds what they left out, and `History` says what is stored.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import type { Event as AgentEvent } from "../../agent/Events.ts"
import * as Messages from "../../agent/Messages.ts"
import { ApprovalRequest } from "../../agent/ToolNode.ts"
import type { Breakpoint, Question } from "../../graph/Checkpoint.ts"
import type { Values } from "../../graph/internal.ts"
import { isAgentEvent } from "./audience.ts"
import { historyIn, isCalled } from "./conversation.ts"
import type { Exposed, PublicEvent } from "./exposure.ts"

interface InMessage {
  readonly messageId: string
  /** The run of a sub-agent, or of another with its own history, that this comes from. The conversation will not have it. */
  readonly subagent: { readonly id: string; readonly path: ReadonlyArray<string> } | undefined
}

interface InText extends InMessage {
  readonly kind: "text" | "reasoning"
}

interface InStep {
  readonly taskId: string
  readonly path: ReadonlyArray<string>
  readonly node: string
}

export type ChatEvent =
  /** A node runs. Each start has its end, whatever becomes of the turn. */
  | (InStep & { readonly _tag: "StepStart" | "StepEnd" })
  /** Each start has its end. A message may have several texts, one after another. */
  | (InText & { readonly _tag: "TextStart" | "TextEnd" })
  | (InText & { readonly _tag: "TextDelta"; readonly delta: string })
  | (InMessage & { readonly _tag: "ToolCall"; readonly id: string; readonly name: string; readonly params: unknown })
  | (InMessage & {
      readonly _tag: "ToolResult"
      readonly id: string
      readonly name: string
      readonly result: unknown
      readonly isFailure: boolean
    })
  /** The model is asked again, so what this message has shown is void. */
  | (InMessage & { readonly _tag: "Restart" })
  /** The stored conversation, after a commit. Whatever was shown and is not in it will not be stored. */
  | { readonly _tag: "History"; readonly messages: Messages.History }
  /** The public state without the conversation, as JSON, whenever it has changed. */
  | { readonly _tag: "State"; readonly state: unknown }
  /** A value of `Task.emit`, as JSON. */
  | { readonly _tag: "Emitted"; readonly value: unknown }
  /** The last event, unless that is `Failed`. */
  | {
      readonly _tag: "End"
      readonly outcome: "Done" | "Paused" | "Suspended"
      readonly questions: ReadonlyArray<Question>
      readonly breakpoints: ReadonlyArray<Breakpoint>
    }
  | { readonly _tag: "Failed"; readonly code: string; readonly message: string; readonly error: unknown }

type Out = Generator<ChatEvent>

export const isApproval = Schema.is(ApprovalRequest)

export const breakpointId = ({ node, path, when }: Breakpoint): string => `${when}:${[...path, node].join("/")}`

/** What a chat says of a turn that ends as `Suspended`. */
export const OUT_OF_STEPS = "The turn has used its supersteps"

/** Gives the JSON of a public state, without its conversation. */
export const makeStateEncoder = ({ showsMessages, state }: Exposed): ((state: Values) => unknown) => {
  const fields = Record.filter(state.fields, (_, key) => !showsMessages || key !== "messages")
  const encode = Schema.encodeUnknownSync(Schema.toCodecJson(Schema.Struct(fields)))
  return (values) => encode(Record.filter(values, (_, key) => Object.hasOwn(fields, key)))
}

/** The error must be a public one. */
export const failed = (error: unknown): Extract<ChatEvent, { readonly _tag: "Failed" }> => {
  const code = Predicate.hasProperty(error, "_tag") ? String(error._tag) : "Error"
  return { _tag: "Failed", code, message: (error instanceof Error && error.message) || code, error }
}

/** A reply that a task is streaming. */
interface Reply extends InMessage {
  open: InText["kind"] | undefined
  text: string
}

/** A task may write several messages. */
const isOf = ({ messageId }: AgentEvent, reply: Reply | undefined): boolean =>
  messageId === undefined || messageId === reply?.messageId

export interface ChatOptions {
  /** The conversation that the client already has. */
  readonly before: Messages.History
  /** Starts the ids of messages that have none of their own. */
  readonly idPrefix: string
}

const makeTranslator = (exposed: Exposed, { before, idPrefix }: ChatOptions) => {
  const { definition, showsMessages } = exposed
  const encodeState = makeStateEncoder(exposed)
  const encodeEmitted = Schema.encodeUnknownSync(Schema.toCodecJson(exposed.emitted))
  let shownState: string | undefined
  const seen = new Set(before.map(Messages.idOf))
  const steps = new Map<string, InStep>()
  const replies = new Map<string, Reply>()
  /** What went out live and awaits its commit: replies, and calls and results. */
  const streamed: Array<Reply> = []
  const early = new Set<string>()
  let made = 0
  const newId = () => `${idPrefix}/${++made}`

  function* endText(reply: Reply): Out {
    if (reply.open) yield { _tag: "TextEnd", kind: reply.open, messageId: reply.messageId, subagent: reply.subagent }
    reply.open = undefined
  }

  function* endReply(taskId: string, how: "kept" | "void"): Out {
    const reply = replies.get(taskId)
    if (reply === undefined) return
    replies.delete(taskId)
    yield* endText(reply)
    if (how === "void") yield { _tag: "Restart", messageId: reply.messageId, subagent: reply.subagent }
    else if (reply.subagent === undefined) streamed.push(reply)
  }

  function* endStep(taskId: string): Out {
    yield* endReply(taskId, "kept")
    const step = steps.get(taskId)
    if (step) yield { _tag: "StepEnd", ...step }
    steps.delete(taskId)
  }

  function* endAll(): Out {
    for (const taskId of [...replies.keys(), ...steps.keys()].toReversed()) yield* endStep(taskId)
  }

  function* live(event: AgentEvent, { path, taskId }: InStep): Out {
    const run = taskId.slice(0, taskId.lastIndexOf("/") + 1) || "/"
    const subagent = event.aside || isCalled(definition, path) ? { id: run, path } : undefined
    // Models repeat call ids, so those of a called graph start with what the ids of its tasks start with.
    const callPrefix = subagent?.id ?? ""
    if (event._tag === "ReplyRestart") {
      if (isOf(event, replies.get(taskId))) yield* endReply(taskId, "void")
    } else if (event._tag === "TextDelta" || event._tag === "ReasoningDelta") {
      if (event.text === "") return
      if (!isOf(event, replies.get(taskId))) yield* endReply(taskId, "kept")
      const kind = event._tag === "TextDelta" ? "text" : "reasoning"
      const reply = replies.get(taskId) ?? {
        messageId: event.messageId ?? newId(),
        subagent,
        open: undefined,
        text: ""
      }
      const where = { kind, messageId: reply.messageId, subagent } as const
      replies.set(taskId, reply)
      if (reply.open !== kind) {
        yield* endText(reply)
        yield { _tag: "TextStart", ...where }
      }
      reply.open = kind
      if (kind === "text") reply.text += event.text
      yield { _tag: "TextDelta", ...where, delta: event.text }
    } else if (event._tag === "ToolResult") {
      const { isFailure, name, result } = event
      const id = callPrefix + event.id
      const messageId = `${event.messageId ?? newId()}/${event.id}`
      early.add(`result ${id}`)
      yield { _tag: "ToolResult", messageId, subagent, id, name, result, isFailure }
    }
    // At the top, the commit follows at once, and has the call after its text.
    else if (path.length > 0 || subagent || !showsMessages) {
      const id = callPrefix + event.id
      const messageId = event.messageId ?? replies.get(taskId)?.messageId ?? newId()
      early.add(`call ${id}`)
      yield { _tag: "ToolCall", messageId, subagent, id, name: event.name, params: event.params }
    }
  }

  /** The id under which a stored message's words went out live, if they did. */
  const takeStreamed = (message: Prompt.Message): string | undefined => {
    const byId = streamed.findIndex(({ messageId }) => messageId === Messages.idOf(message))
    // A node of the application's own may emit text without an id.
    const at = byId >= 0 ? byId : streamed.findIndex(({ text }) => text !== "" && text === Messages.text(message))
    return at < 0 ? undefined : streamed.splice(at, 1)[0].messageId
  }

  function* stored(message: Prompt.AssistantMessage | Prompt.ToolMessage): Out {
    const id = Messages.idOf(message)!
    const streamedAs = message.role === "assistant" ? takeStreamed(message) : undefined
    const where = { messageId: streamedAs ?? id, subagent: undefined }
    for (const kind of streamedAs ? [] : (["reasoning", "text"] as const)) {
      const delta = message.content.map((part) => (part.type === kind ? part.text : "")).join("")
      if (delta === "") continue
      yield { _tag: "TextStart", kind, ...where }
      yield { _tag: "TextDelta", kind, ...where, delta }
      yield { _tag: "TextEnd", kind, ...where }
    }
    for (const part of message.content) {
      if (part.type === "tool-call" && !early.delete(`call ${part.id}`))
        yield { _tag: "ToolCall", ...where, id: part.id, name: part.name, params: part.params ?? {} }
      if (part.type !== "tool-result" || early.delete(`result ${part.id}`)) continue
      const { isFailure, name, result } = part
      yield { _tag: "ToolResult", ...where, messageId: `${id}/${part.id}`, id: part.id, name, result, isFailure }
    }
  }

  function* reach(values: Values): Out {
    const messages = showsMessages ? historyIn(values) : []
    for (const message of messages) {
      if (seen.has(Messages.idOf(message))) continue
      seen.add(Messages.idOf(message))
      if (message.role === "assistant" || message.role === "tool") yield* stored(message)
    }
    if (showsMessages) yield { _tag: "History", messages }
    const state = encodeState(values)
    const text = JSON.stringify(state)
    if (text !== shownState) yield { _tag: "State", state }
    shownState = text
  }

  function* translate(event: PublicEvent): Out {
    switch (event._tag) {
      case "NodeStart": {
        const { node, path, taskId } = event
        yield* endReply(taskId, "void")
        if (steps.has(taskId)) return
        steps.set(taskId, { taskId, path, node })
        return yield { _tag: "StepStart", taskId, path, node }
      }
      case "NodeEnd":
        return yield* endStep(event.taskId)
      case "Emitted":
        if (isAgentEvent(event.value)) return yield* live(event.value, event)
        return yield { _tag: "Emitted", value: encodeEmitted(event.value) }
      case "Committed":
        return yield* reach(event.state)
      default: {
        yield* endAll()
        yield* reach(event._tag === "Done" ? event.output : event.state)
        const { breakpoints, questions } = event._tag === "Paused" ? event : { breakpoints: [], questions: [] }
        yield { _tag: "End", outcome: event._tag, questions, breakpoints }
      }
    }
  }

  return { translate, endAll }
}

/** The errors of `events` must be public ones. */
export const toChatEvents = (
  exposed: Exposed,
  events: Stream.Stream<PublicEvent, unknown>,
  options: ChatOptions
): Stream.Stream<ChatEvent> =>
  Stream.suspend(() => {
    const { endAll, translate } = makeTranslator(exposed, options)
    return events.pipe(
      Stream.map((event) => [...translate(event)]),
      Stream.flattenIterable,
      Stream.catch((error) => Stream.fromIterable([...endAll(), failed(error)]))
    )
  })
