/**
 * The stored form of an inbox's items.
 */
import * as Schema from "effect/Schema"
import type { InboxItem } from "../../Inbox.ts"
import { parser, printer } from "./envelope.ts"
import { Json, LimitsData, Values } from "./format.ts"

export const MessageData = Schema.Struct({
  input: Values,
  whenBusy: Schema.Literals(["queue", "steer", "interrupt"]),
  context: Schema.optional(Json),
  limits: LimitsData,
  /** How many of the graph's migrations the input has been through. */
  version: Schema.Int,
  /** The id of the schedule that sent it, if one did. */
  schedule: Schema.optional(Schema.String)
})
export type MessageData = typeof MessageData.Type

const ItemData = Schema.Union([Schema.Struct({ signal: Schema.String, value: Json }), MessageData])

export type ItemData = typeof ItemData.Type
export type Item = Omit<InboxItem, "data"> & ItemData
export type Signal = Extract<Item, { readonly signal: string }>
export type Message = Exclude<Item, Signal>

export const isSignal = (item: Item): item is Signal => "signal" in item
export const isMessage = (item: Item): item is Message => !isSignal(item)

export const printItem: (item: ItemData) => string = printer(ItemData)

const parse = parser(ItemData)

/** Throws `StoreError` for a damaged item. */
export const parseItem = (thread: string, { at, data, id }: InboxItem): Item => ({
  id,
  at,
  ...parse(thread, `item ${id} of its inbox`, data)
})
