/**
 * The chunks of the AI SDK's UI message stream that take a client's reply from one list of parts to another.
 *
 * The protocol can only append, update in place, and drop the parts of the current step. So a reply is a single step,
 * which lets any part that was shown and not stored be taken back.
 */
import * as Equal from "effect/Equal"
import { isText, isTool, type Part, type TextPart, type ToolPart } from "./uiMessages.ts"

export interface Chunk {
  readonly type: string
  readonly [field: string]: unknown
}

type Out = Generator<Chunk>

const canBecome = (sent: Part, wanted: Part | undefined): boolean => {
  if (sent === wanted) return true
  if (sent.type !== wanted?.type) return false
  if (isText(sent) && isText(wanted) && sent.state === "streaming") return wanted.text.startsWith(sent.text)
  if (isTool(sent) && isTool(wanted) && sent.state === "input-available")
    return sent.toolCallId === wanted.toolCallId && Equal.equals(sent.input, wanted.input)
  return "data" in sent && "data" in wanted ? sent.id === wanted.id : Equal.equals(sent, wanted)
}

function* textChunks(sent: TextPart | undefined, { state, text, type }: TextPart, id: string): Out {
  if (sent?.state === "done") return
  if (sent === undefined) yield { type: `${type}-start`, id }
  const delta = text.slice(sent?.text.length)
  if (delta !== "") yield { type: `${type}-delta`, id, delta }
  if (state === "done") yield { type: `${type}-end`, id }
}

function* toolChunks(sent: ToolPart | undefined, wanted: ToolPart): Out {
  const { approval, input, providerExecuted, state, toolCallId, type } = wanted
  if (sent === undefined)
    yield { type: "tool-input-available", toolCallId, toolName: type.slice("tool-".length), input, providerExecuted }
  if (sent?.state === state) return
  if (approval) {
    const { approved, descriptor: approvalDescriptor, id: approvalId, isAutomatic, reason } = approval
    yield { type: "tool-approval-request", toolCallId, approvalId, approvalDescriptor, isAutomatic }
    if (approved !== undefined) yield { type: "tool-approval-response", approvalId, approved, reason }
  }
  if (state === "output-available") yield { type: "tool-output-available", toolCallId, output: wanted.output }
  if (state === "output-error") yield { type: "tool-output-error", toolCallId, errorText: wanted.errorText }
  if (state === "output-denied") yield { type: "tool-output-denied", toolCallId }
}

export function* chunksBetween(sent: ReadonlyArray<Part>, wanted: ReadonlyArray<Part>): Out {
  const kept = sent.every((part, at) => canBecome(part, wanted[at])) ? sent : []
  if (kept !== sent) yield { type: "reset-step" }
  for (const [at, part] of wanted.entries()) {
    const before: Part | undefined = kept[at]
    if (before === part) continue
    if (isText(part)) yield* textChunks(before as TextPart | undefined, part, String(at))
    else if (isTool(part)) yield* toolChunks(before as ToolPart | undefined, part)
    else if (before === undefined || "data" in part) yield { ...part }
  }
}
