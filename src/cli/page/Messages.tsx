/**
 * Stored messages, with each tool's result under its call.
 */
import type { Json, JsonObject } from "effect/Schema"
import { useMemo, useState } from "preact/hooks"
import { isObject } from "../form/field.ts"
import { Attachment } from "./Attachment.tsx"
import { isConversation, type Message, partsOf, resultsOf } from "./calls.ts"
import { Literal } from "./Value.tsx"
import * as words from "./words.ts"

const MAX_MESSAGES = 50

const Call = ({ call, result }: { readonly call: JsonObject | undefined; readonly result: JsonObject | undefined }) => {
  const { name } = (call ?? result)!
  return (
    <div class="call">
      <div class="pair">
        <p>
          <span class="label">{call ? "calls" : "result of"}</span> <code>{typeof name === "string" && name}</code>
        </p>
        {call && <Literal value={call.params} />}
      </div>
      {result && (
        <div class="pair result">
          <p class={result.isFailure ? "label status failed" : "label"}>{result.isFailure ? "failed" : "gave"}</p>
          <Literal value={result.result} />
        </div>
      )}
    </div>
  )
}

interface Props {
  readonly messages: ReadonlyArray<Message>
  /** The reply before the first of these, whose calls their results may answer. */
  readonly calling?: Json | undefined
}

export const Messages = ({ calling, messages }: Props) => {
  const [count, setCount] = useState(MAX_MESSAGES)
  const { calls, listed, results } = useMemo(() => {
    const results = resultsOf(isObject(calling) ? [calling, ...messages] : messages)
    const calls = new Map([...results].map(([call, result]) => [result, call]))
    const own = new Set(messages.flatMap(partsOf))
    const standsUnderCall = (part: Json) => isObject(part) && own.has(calls.get(part)!)
    const listed = messages
      .map((message, index) => ({
        index,
        role: message.role,
        parts: partsOf(message).filter((part) => !standsUnderCall(part))
      }))
      .filter(({ parts, role }) => parts.length > 0 || role !== "tool")
    return { calls, listed, results }
  }, [calling, messages])

  const show = (part: Json) => {
    if (!isObject(part)) return <Literal value={part} />
    switch (part.type) {
      case "text":
        return <Literal value={part.text} />
      case "reasoning":
        return (
          <details class="reasoning" open>
            <summary class="label">Reasoning</summary>
            <Literal value={part.text || "The provider does not show it."} />
          </details>
        )
      case "file":
        return <Attachment part={part} />
      case "tool-call":
        return <Call call={part} result={results.get(part)} />
      case "tool-result":
        return <Call call={calls.get(part)} result={part} />
      default:
        return <Literal value={part} />
    }
  }

  return (
    <div class="messages">
      {listed.length > count && (
        <button onClick={() => setCount(count + MAX_MESSAGES)}>
          Show earlier messages ({words.number(listed.length - count)})
        </button>
      )}
      {listed.slice(-count).map(({ index, parts, role }) => (
        <div key={index} class={role === "user" ? "message user" : "message"}>
          <p class="label role">{role}</p>
          {parts.map(show)}
        </div>
      ))}
    </div>
  )
}

/** Any stored value, as messages if it is a conversation. */
export const Value = ({ calling, value }: { readonly value: Json; readonly calling?: Json | undefined }) =>
  isConversation(value) ? <Messages messages={value} calling={calling} /> : <Literal value={value} />
