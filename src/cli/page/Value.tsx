/**
 * Stored JSON for people: conversations as messages, and anything long in parts.
 */
import type { Json, JsonObject } from "effect/Schema"
import { useState } from "preact/hooks"
import * as words from "./words.ts"

const MAX_CHARACTERS = 4000
const MAX_MESSAGES = 50
const MAX_FIELDS = 50

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value)

const isMessage = (value: Json): value is JsonObject =>
  isObject(value) &&
  typeof value.role === "string" &&
  (typeof value.content === "string" || Array.isArray(value.content))

const isMultiLine = (value: Json): boolean => typeof value === "string" && value.includes("\n")

/** Any value, with its texts as they were written. */
export const Literal = ({ value }: { readonly value: Json | undefined }) => {
  const [isWhole, setWhole] = useState(false)
  const fields = isObject(value) ? Object.entries(value) : []
  // JSON would show the line breaks as escapes.
  if (fields.length <= MAX_FIELDS && fields.some(([, field]) => isMultiLine(field)))
    return (
      <div>
        {fields.map(([name, field]) => (
          <div key={name}>
            <p class="label">{name}</p>
            <Literal value={field} />
          </div>
        ))}
      </div>
    )
  const isText = typeof value === "string" && value !== ""
  const text = isText ? value : (JSON.stringify(value, null, 2) ?? "")
  const hidden = isWhole ? 0 : text.length - MAX_CHARACTERS
  const Tag = isText ? "p" : "pre"
  return (
    <Tag class="text" dir={isText ? "auto" : "ltr"}>
      {hidden > 0 ? text.slice(0, MAX_CHARACTERS) : text}
      {hidden > 0 && <button onClick={() => setWhole(true)}>Show {words.number(hidden)} more characters</button>}
    </Tag>
  )
}

const Part = ({ value }: { readonly value: Json }) => {
  if (!isObject(value)) return <Literal value={value} />
  const { isFailure, name, params, result, text, type } = value
  const tool = typeof name === "string" ? name : ""
  const titled = (title: string, body: Json) => (
    <div>
      <strong>{title}</strong>
      <Literal value={body} />
    </div>
  )
  if (type === "text") return <Literal value={text} />
  if (type === "reasoning") return titled("Reasoning", text)
  if (type === "tool-call") return titled(`Calls ${tool}`, params)
  return type === "tool-result" ? titled(`${tool} ${isFailure ? "failed" : "gave"}`, result) : <Literal value={value} />
}

export const Value = ({ value }: { readonly value: Json }) => {
  const [count, setCount] = useState(MAX_MESSAGES)
  if (!Array.isArray(value) || value.length === 0 || !value.every(isMessage)) return <Literal value={value} />
  return (
    <div>
      {value.length > count && (
        <button onClick={() => setCount(count + MAX_MESSAGES)}>
          Show earlier messages ({words.number(value.length - count)})
        </button>
      )}
      {value.slice(-count).map(({ content, role }) => (
        <div class="message">
          <p class="label">{role as string}</p>
          {[content].flat().map((part) => (
            <Part value={part} />
          ))}
        </div>
      ))}
    </div>
  )
}
