/**
 * What a handler's error says about its side effect.
 */
import type { McpClientError, McpClientErrorReason } from "effect/ai/McpClientError"
import type * as McpSchema from "effect/ai/McpSchema"
import * as AiError from "effect/ai/AiError"
import * as Prompt from "effect/ai/Prompt"
import type * as Tool from "effect/ai/Tool"
import * as Cause from "effect/Cause"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"

/** Known by its tag, so that a program without MCP does not load the protocol's Schemas. */
export const isMcpError = (error: unknown): error is McpClientError => Predicate.isTagged(error, "McpClientError")

/** JSON-RPC 2.0's codes for a request that was not understood: not JSON, not a request, no such method, bad arguments. */
const NOT_UNDERSTOOD = new Set<number | undefined>([-32700, -32600, -32601, -32602])

const BAD_RESULTS = new Set<AiError.AiErrorReason["_tag"]>(["InvalidToolResultError", "ToolResultEncodingError"])

/** Whether the server turned the call down or reported its failure. After any other error it may have carried it out. */
const serverSaidNo = (reason: McpClientErrorReason): boolean => {
  switch (reason._tag) {
    case "ToolError":
      return true
    case "ProtocolError":
      return NOT_UNDERSTOOD.has(reason.code)
    case "HttpError":
      return reason.status >= 400 && reason.status < 500 && reason.status !== 408
    case "ClosedError":
      return reason.sessionExpired === true
    default:
      return false
  }
}

/**
 * Whether an error, or one that caused it, says only that no usable answer came back. `InvalidToolResultError` is how
 * a Toolkit reports a handler's `SchemaError`, such as that of a response which could not be read.
 */
export const isLostAnswer = (error: unknown): boolean => {
  const seen = new Set<unknown>()
  for (let link = error; Predicate.isObject(link) && !seen.has(link); link = link.cause) {
    if (isMcpError(link)) return !serverSaidNo(link.reason)
    if (AiError.isAiError(link)) return BAD_RESULTS.has(link.reason._tag)
    if (Cause.isTimeoutError(link)) return true
    seen.add(link)
  }
  return false
}

/**
 * A failure that the tool declares is its author's word that the call may be tried again. Any other error, such as a
 * result that does not fit its Schema or a model call that fails within the handler, can follow the side effect.
 */
export const mayHaveHappened = (tool: Tool.Any, error: unknown): boolean =>
  isLostAnswer(error) || !Schema.is(tool.failureSchema)(error)

/** An MCP result as a model reads it. Effect's client keeps its own conversion private, and skips it for errors. */
export const mcpContent = ({ content }: McpSchema.CallToolResult): Array<Prompt.ToolModelOutputPart> =>
  content.map((block) => {
    if (block.type === "text") return Prompt.textPart({ text: block.text })
    if (block.type === "resource_link") return Prompt.textPart({ text: `${block.name}: ${block.uri}` })
    if (block.type !== "resource") return Prompt.filePart({ mediaType: block.mimeType, data: block.data })
    const { resource } = block
    return "text" in resource
      ? Prompt.textPart({ text: resource.text })
      : Prompt.filePart({ mediaType: resource.mimeType ?? "application/octet-stream", data: resource.blob })
  })
