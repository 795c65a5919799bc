/**
 * Stored JSON for people: conversations as messages, and anything long in parts.
 */
import type { Json, JsonObject } from "effect/Schema"
import { button, h } from "./dom.ts"
import * as words from "./words.ts"

const MAX_CHARACTERS = 4000
const MAX_MESSAGES = 50

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value)

const isMessage = (value: Json): value is JsonObject =>
  isObject(value) &&
  typeof value.role === "string" &&
  (typeof value.content === "string" || Array.isArray(value.content))

/** A button that gives way to what it hides, and hands the focus on. */
const more = (text: string, reveal: () => HTMLElement): HTMLElement => {
  const control = button(text, () => {
    const revealed = Object.assign(reveal(), { tabIndex: -1 })
    control.replaceWith(revealed)
    revealed.focus({ preventScroll: true })
  })
  return control
}

export const literal = (value: Json | undefined): HTMLElement => {
  const isText = typeof value === "string" && value !== ""
  const text = isText ? value : (JSON.stringify(value, null, 2) ?? "")
  const rest = text.slice(MAX_CHARACTERS)
  return h(
    isText ? "p" : "pre",
    { class: "text" },
    text.slice(0, MAX_CHARACTERS),
    rest && more(`Show ${words.number(rest.length)} more characters`, () => h("span", {}, rest))
  )
}

const part = (value: Json): HTMLElement => {
  if (!isObject(value)) return literal(value)
  const { isFailure, name, params, result, text, type } = value
  const tool = typeof name === "string" ? name : ""
  const titled = (title: string, body: Json) => h("div", {}, h("strong", {}, title), literal(body))
  if (type === "text") return literal(text)
  if (type === "reasoning") return titled("Reasoning", text)
  if (type === "tool-call") return titled(`Calls ${tool}`, params)
  return type === "tool-result" ? titled(`${tool} ${isFailure ? "failed" : "gave"}`, result) : literal(value)
}

const message = ({ content, role }: JsonObject): HTMLElement =>
  h("div", { class: "message" }, h("p", { class: "label" }, role as string), ...[content].flat().map(part))

const conversation = (messages: ReadonlyArray<JsonObject>): HTMLElement => {
  const earlier = messages.slice(0, -MAX_MESSAGES)
  return h(
    "div",
    {},
    earlier.length > 0 && more(`Show earlier messages (${words.number(earlier.length)})`, () => conversation(earlier)),
    ...messages.slice(-MAX_MESSAGES).map(message)
  )
}

export const value = (json: Json): HTMLElement =>
  Array.isArray(json) && json.length > 0 && json.every(isMessage) ? conversation(json) : literal(json)
