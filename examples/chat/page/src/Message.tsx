/** A customer's message, which can be edited, and the agent's reply to it. */
import { type DynamicToolUIPart, getToolName, isFileUIPart, isTextUIPart, isToolUIPart, type ToolUIPart } from "ai"
import { useState } from "react"
import { Composer, type Draft } from "./Composer.tsx"
import { time } from "./format.ts"
import type { ChatMessage, Progress } from "./types.ts"

const LABELS: Readonly<Record<string, string | undefined>> = {
  set_quantity: "Changing the cart",
  refund: "Refund",
  remember: "Making a note",
  recall: "Reading my notes",
  forget: "Deleting a note",
  tracker: "Asking the tracking agent",
  find_order: "Finding the order",
  ask_carrier: "Asking the carrier"
}

const labelOf = (tool: string) => LABELS[tool] ?? tool

const deadlineOf = (descriptor: unknown) =>
  descriptor instanceof Object && "expiresAt" in descriptor ? ` until ${time(Number(descriptor.expiresAt))}` : ""

const Call = ({ isLive, part }: { readonly part: ToolUIPart | DynamicToolUIPart; readonly isLive: boolean }) => {
  const label = labelOf(getToolName(part))
  switch (part.state) {
    case "output-available":
      return <div className="step">{label}</div>
    case "output-error":
      return <div className="step failed">{label}: not done</div>
    case "output-denied":
      return <div className="step failed">{label}: rejected</div>
    case "approval-requested":
      return (
        <div className="step waiting">
          {label}: waiting for our staff{deadlineOf(part.approval.descriptor)}
        </div>
      )
    default:
      return isLive ? <div className="step running">{label}</div> : <div className="step failed">{label}: stopped</div>
  }
}

const Subagent = ({ calls, text }: Progress) => (
  <div className="subagent">
    {calls.map(({ done, id, name }) => (
      <div key={id} className={done ? "step" : "step running"}>
        {labelOf(name)}
      </div>
    ))}
    <small>{text}</small>
  </div>
)

interface ReplyProps {
  readonly message: ChatMessage
  /** Whether this reply is being written. */
  readonly isLive: boolean
  readonly onRegenerate: (() => void) | undefined
}

export const Reply = ({ isLive, message, onRegenerate }: ReplyProps) => (
  <article className="message assistant stack">
    {message.parts.map((part, index) => {
      if (isToolUIPart(part)) return <Call key={index} part={part} isLive={isLive} />
      if (part.type === "data-subagent") return <Subagent key={index} {...part.data} />
      return (
        part.type === "text" && (
          <p key={index} dir="auto">
            {part.text}
          </p>
        )
      )
    })}
    <footer className="row">
      {message.metadata?.cutShort && <small>Stopped</small>}
      <button className="quiet" disabled={!onRegenerate} onClick={onRegenerate}>
        Regenerate
      </button>
    </footer>
  </article>
)

interface UserMessageProps {
  readonly message: ChatMessage
  readonly onEdit: ((draft: Draft) => void) | undefined
}

export const UserMessage = ({ message: { parts }, onEdit }: UserMessageProps) => {
  const [isEditing, setEditing] = useState(false)
  const files = parts.filter(isFileUIPart)
  const text = parts.find(isTextUIPart)?.text ?? ""

  if (isEditing && onEdit) {
    const save = async (draft: Draft) => {
      setEditing(false)
      onEdit(draft)
      return true
    }
    return (
      <Composer label="Edit your message" initial={{ text, files }} onSend={save}>
        <button onClick={() => setEditing(false)}>Cancel</button>
      </Composer>
    )
  }
  return (
    <article className="message user stack">
      {files.map(({ filename = "file", mediaType, url }, index) =>
        mediaType.startsWith("image/") ? (
          <img key={index} src={url} alt={filename} />
        ) : (
          <a key={index} className="button" href={url} download={filename}>
            {filename}
          </a>
        )
      )}
      <p dir="auto">{text}</p>
      <button className="quiet" disabled={!onEdit} onClick={() => setEditing(true)}>
        Edit
      </button>
    </article>
  )
}
