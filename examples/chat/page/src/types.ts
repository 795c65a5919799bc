/** A conversation as the routes of `useChat` send it. */
import type { UIMessage } from "ai"
import type { ChatState, Summary } from "../../wire.ts"

/** A sub-agent at work. */
export interface Progress {
  readonly text: string
  readonly calls: ReadonlyArray<{ readonly id: string; readonly name: string; readonly done: boolean }>
}

export type ChatMessage = UIMessage<{ readonly cutShort?: true }, { state: ChatState; subagent: Progress }>

/** The latest messages of a thread. With `before` there are earlier ones, and without `status` there is no thread. */
export interface ChatPage {
  readonly messages: Array<ChatMessage>
  readonly before?: string
  readonly status?: Summary["status"]
  readonly state?: ChatState
}
