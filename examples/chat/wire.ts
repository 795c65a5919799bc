/** The types of what the page and the server send each other. The page imports nothing else of the server. */
import type { State, Thread, ToolNode } from "effect-stategraph"
import type { ThreadApi } from "effect-stategraph/http"
import type * as Desk from "./desk.ts"
import type { Cart } from "./tools.ts"

export type { User } from "./users.ts"
export type Profile = typeof Desk.Profile.Type
export type Refund = typeof Desk.Refund.Type
export type Decision = ToolNode.Decision
export type ChatState = State.Value<typeof Cart.fields>
export type Inbox = ThreadApi.Inbox<{ readonly messages: string }>
export type Summary = Thread.Summary
