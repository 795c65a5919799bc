/**
 * A state field for a conversation, made of `effect/ai`'s own messages.
 */
import * as Prompt from "effect/ai/Prompt"
import * as Effect from "effect/Effect"
import * as Equal from "effect/Equal"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { reduceAll } from "../graph/internal.ts"
import type * as State from "../graph/State.ts"
import * as annotations from "./internal/annotations.ts"
import { fromClientIn } from "./internal/client.ts"
import * as history from "./internal/history.ts"
import { rebase } from "./internal/rebase.ts"
import { callsOf } from "./internal/rounds.ts"

/** A conversation, oldest message first. */
export type History = ReadonlyArray<Prompt.Message>

/** A write that removes a message from the history. */
export interface Removal {
  readonly remove: string
  /** Makes it no error if the message is already gone, as when two parallel subgraphs both remove it. */
  readonly ifPresent?: true
}

/** A write to the field: messages and removals, applied in order. A string is one user message. */
export type Update = string | ReadonlyArray<Prompt.Message | Removal>

/** The Schema of an `Update`, for a graph's input Schema. */
export const Update: Schema.Codec<Update, unknown> = Schema.Union([
  Schema.String,
  Schema.Array(
    Schema.Union([
      Prompt.Message,
      Schema.Struct({
        remove: Schema.String,
        ifPresent: Schema.optionalKey(Schema.Literal(true)),
        // With this no message can pass for a removal, so storing one needs no check that it reads back as a message.
        role: Schema.optionalKey(Schema.Never)
      })
    ])
  )
])

/** A state with a history, whatever else it holds. */
export interface WithHistory {
  readonly messages: History
}

/** A removal named a message that the history does not hold. */
export class MessageNotFoundError extends Schema.TaggedError<MessageNotFoundError>()("MessageNotFoundError", {
  id: Schema.String
}) {
  override get message(): string {
    return `Cannot remove the message "${this.id}": no message in the history has that id`
  }
}

/** Makes a user message with this text. */
export const user = (text: string): Prompt.UserMessage =>
  Prompt.makeMessage("user", { content: [Prompt.makePart("text", { text })] })

/**
 * Makes a write that removes the message with this id. The run fails with `MessageNotFoundError` if there is none.
 *
 * **Example** (Removing a message)
 *
 * ```ts
 * import { Effect } from "effect"
 * import { Messages, START, State, StateGraph } from "effect-stategraph"
 *
 * const graph = StateGraph.make(State.make({ messages: Messages.field }))
 *   .addNode("forget", () => Effect.succeed({ messages: [Messages.remove("pin")] }))
 *   .addEdge(START, "forget")
 *   .compile()
 *
 * const input = [Messages.user("Hello"), Messages.withId(Messages.user("My PIN is 1234"), "pin")]
 * const { messages } = await Effect.runPromise(graph.invoke({ messages: input }))
 * console.log(messages.map(Messages.text)) // => [ 'Hello' ]
 * ```
 */
export const remove = (id: string): Removal => ({ remove: id })

/** A message's id. Every message that was written to the field has one. */
export const idOf: (message: Prompt.Message) => string | undefined = annotations.idOf

/**
 * Copies a message and gives the copy this id. When it is written to the field, it replaces the message that has the
 * same id, or is appended if there is none.
 */
export const withId: <M extends Prompt.Message>(message: M, id: string) => M = history.withId

/** The text of a message, without its reasoning, files, calls and results. */
export const text = (message: Prompt.Message): string =>
  message.role === "system"
    ? message.content
    : message.content.map((part) => (part.type === "text" ? part.text : "")).join("")

/**
 * Whether this reply was stopped while it was being streamed. It then holds only the text that had been streamed by
 * then.
 */
export const isCutShort = (message: Prompt.Message): boolean => annotations.annotationsOf(message).cutShort === true

/**
 * Returns the text of the model's final reply. It returns `undefined` if the last message is not the model's, was cut
 * short, or calls a tool.
 */
export const answer = (messages: History): string | undefined => {
  const last = messages.at(-1)
  return last?.role === "assistant" &&
    !isCutShort(last) &&
    !last.content.some((part) => part.type === "tool-call" && !part.providerExecuted)
    ? text(last)
    : undefined
}

/** The context that an AG-UI client sent with the user's latest message. Trust it no more than that message. */
export const clientContext = (
  messages: History
): ReadonlyArray<{ readonly description: string; readonly value: string }> => fromClientIn(messages).context

/**
 * The state field that holds a conversation. A written message is appended, unless the history has one with the same
 * id, which it then replaces in place. A message without an id gets a unique one, which is the same on every run.
 *
 * **Example** (A graph that keeps a conversation)
 *
 * ```ts
 * import { Effect } from "effect"
 * import { Messages, START, State, StateGraph } from "effect-stategraph"
 *
 * const graph = StateGraph.make(State.make({ messages: Messages.field }))
 *   .addNode("remind", () => Effect.succeed({ messages: "Answer in French." }))
 *   .addEdge(START, "remind")
 *   .compile()
 *
 * const { messages } = await Effect.runPromise(graph.invoke({ messages: "Hello" }))
 * console.log(messages.map(Messages.text)) // => [ 'Hello', 'Answer in French.' ]
 * ```
 */
export const field: State.Field<History, Update, MessageNotFoundError> = reduceAll(Schema.Array(Prompt.Message), {
  initial: [],
  update: Update,
  combine: (before, updates) => {
    const removed = new Set<string>()
    let messages = before
    for (const update of updates) {
      const merged = history.merge(messages, changesOf(update), removed)
      if (Result.isFailure(merged)) return Effect.fail(new MessageNotFoundError({ id: merged.failure }))
      messages = merged.success
    }
    return Effect.succeed(messages)
  },
  fromSubgraph: ({ commands, sent = [], writes, ...values }) =>
    rebase({ ...values, sent: changesOf(sent), writes: writes.map(changesOf), commands: commands?.map(changesOf) }) ??
    commands ??
    writes,
  // The tool node runs the calls of the last message, and knows their approvals and results by position.
  checkEdit: (before, after) =>
    callsOf(before.at(-1)).length === 0 || Equal.equals(callsOf(before.at(-1)), callsOf(after.at(-1)))
      ? undefined
      : "the last message has tool calls under way, which must stay last and unchanged. " +
        'Send a new message with whenBusy: "steer", or change a call by answering its approval with "edit"',
  jsonOfWritten: history.jsonOfWritten
})

const changesOf = (update: Update): ReadonlyArray<history.Change> =>
  typeof update === "string" ? [frozenUser(update)] : update

/** The engine freezes what is written, and this message is made after that. */
const frozenUser = (content: string): Prompt.Message => {
  const message = user(content)
  for (const part of Object.freeze(message.content)) Object.freeze(Object.freeze(part).options)
  return message
}
