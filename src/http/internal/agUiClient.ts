/**
 * The tools and the context of an AG-UI run, and the results that it brings for calls to those tools.
 */
import type * as AgUiSchema from "effect/ai/AgUiSchema"
import type * as Prompt from "effect/ai/Prompt"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { callsOf, type FromClient, isToolName } from "../../agent/internal.ts"
import * as Messages from "../../agent/Messages.ts"
import { ClientCall } from "../../agent/ToolNode.ts"
import { InvalidInputError } from "../../graph/GraphError.ts"
import type { Values } from "../../graph/internal.ts"
import type { AgUiOptions } from "../Wire.ts"
import { jsonBytes } from "./pages.ts"
import type { Standing } from "./standing.ts"

/** These hold for the tools, and again for the context. Both are stored with the message and sent in each prompt. */
const MOST_ITEMS = 64
const MOST_BYTES = 32 * 1024

const NO_PARAMETERS = { type: "object", properties: {} }

export const isClientCall = Schema.is(ClientCall)

const sizeProblem = (items: ReadonlyArray<unknown>): string | undefined =>
  items.length > MOST_ITEMS || jsonBytes(items) > MOST_BYTES
    ? `at most ${MOST_ITEMS} items and ${MOST_BYTES} bytes of JSON are taken`
    : undefined

const toolProblem = (tools: FromClient["tools"]): string | undefined => {
  for (const [index, { name, parameters }] of tools.entries()) {
    if (!isToolName(name)) return `the name of tool ${index + 1} must be 1 to 64 letters, digits, "_" or "-"`
    if (tools.findIndex((other) => other.name === name) < index) return `two are named "${name}"`
    if (!Predicate.isObject(parameters) || parameters.type !== "object")
      return `the parameters of "${name}" must be a JSON Schema of the type "object"`
  }
  return undefined
}

/** Gives nothing if the run has nothing that the server takes. */
export const fromClientOf = Effect.fnUntraced(function* (
  options: AgUiOptions,
  run: AgUiSchema.RunAgentInput
): Effect.fn.Return<FromClient | undefined, InvalidInputError> {
  const context = options.context ? run.context : []
  const tools = (options.tools ? run.tools : []).map(({ description, name, parameters }) => ({
    name,
    description,
    parameters: (Predicate.isNullish(parameters) || JSON.stringify(parameters) === "{}"
      ? NO_PARAMETERS
      : parameters) as Schema.JsonObject
  }))
  const problems = { tools: sizeProblem(tools) ?? toolProblem(tools), context: sizeProblem(context) }
  for (const [field, problem] of Object.entries(problems))
    if (problem) return yield* new InvalidInputError({ field, message: `Invalid ${field}: ${problem}` })
  return tools.length + context.length > 0 ? { tools, context } : undefined
})

const outcomeOf = ({ content, error }: Extract<AgUiSchema.Message, { readonly role: "tool" }>) => ({
  isFailure: error !== undefined,
  result: error ?? content
})

/** The reply with a call of this id that has no result yet. */
export const waitingReplyOf = (messages: Messages.History, callId: string): Prompt.Message | undefined => {
  const latest = messages.findLast(
    (one) => one.role !== "system" && one.content.some((part) => "id" in part && part.id === callId)
  )
  return callsOf(latest).some(({ id }) => id === callId) ? latest : undefined
}

/** The run's results for the client's own calls, as answers. Any other tool message counts for nothing. */
export const clientResultsOf = ({ messages }: AgUiSchema.RunAgentInput, thread: Standing | undefined): Values =>
  Object.fromEntries(
    (thread?.questions ?? []).flatMap(({ id, question }) => {
      if (!isClientCall(question)) return []
      // Models repeat call ids, so a result counts only after the very reply that made the call.
      const reply = waitingReplyOf(thread!.messages, question.callId)
      const at = messages.findIndex((one) => one.id === (reply && Messages.idOf(reply)))
      const result = messages.find(
        (one, index) => at >= 0 && index > at && one.role === "tool" && one.toolCallId === question.callId
      )
      return result?.role === "tool" ? [[id, outcomeOf(result)]] : []
    })
  )
