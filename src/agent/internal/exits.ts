/**
 * The tools by which a model leaves its agent: a typed answer, and hand-overs. They have no handlers.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Tool from "effect/ai/Tool"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as Command from "../../graph/Command.ts"
import { END } from "../../graph/Endpoints.ts"
import type { Kit } from "../Kits.ts"
import type * as Messages from "../Messages.ts"
import { argumentsOf, invalid } from "./call.ts"
import type { Builtin } from "./toolStep.ts"
import { HANDED_OVER, HANDOFF_PREFIX } from "./resultNotes.ts"
import { callsOf, resultsOf } from "./rounds.ts"
import { isToolName, toToolName } from "./toolNames.ts"

export const ANSWER = "final_answer"

export interface Exits {
  readonly kit: Kit
  readonly answerTool: Tool.Any | undefined
  readonly settle: Builtin
  /** The tool node's result: its write, with the answer or as a hand-over if the round was one. */
  readonly leave: (before: Messages.History, written: Messages.WithHistory) => Effect.Effect<unknown, unknown, unknown>
  /** Where the tool node leads. */
  readonly route: (state: Messages.WithHistory) => "model" | typeof END
}

/** The node that each hand-over tool leads to. A node whose name needs no change has the first claim to it. */
const handoffTargets = (nodes: ReadonlyArray<string>): ReadonlyMap<string, string> => {
  const exact = new Set(nodes.map((node) => HANDOFF_PREFIX + node).filter(isToolName))
  const targets = new Map<string, string>()
  for (const node of nodes) {
    const wanted = HANDOFF_PREFIX + node
    targets.set(exact.has(wanted) ? wanted : toToolName(wanted, (name) => exact.has(name) || targets.has(name)), node)
  }
  return targets
}

export const makeExits = (
  answer: Schema.Codec<unknown, unknown> | undefined,
  handoffs: Readonly<Record<string, string>>,
  /** What a hand-over writes to the parent beside the history. */
  handedOver: (to: string, written: Messages.WithHistory) => Effect.Effect<object, unknown, unknown>
): Exits => {
  // Providers want an object for parameters, whatever the answer is.
  const answerTool =
    answer &&
    Tool.make(ANSWER, {
      description: "Gives your final answer. Call it alone, when you are done.",
      parameters: Schema.Struct({ answer })
    })
  const targets = handoffTargets(Object.keys(handoffs))
  const tools = new Map<string, Tool.Any>(
    [...targets].map(([name, node]) => [name, Tool.make(name, { description: handoffs[node] })])
  )
  if (answerTool) tools.set(ANSWER, answerTool)

  const taken = (message: Prompt.Message | undefined): string | undefined =>
    resultsOf(message).find(({ isFailure, name }) => !isFailure && tools.has(name))?.name

  return {
    kit: { tools: Object.fromEntries(tools) },
    answerTool,
    settle: (call, calls) => {
      const tool = tools.get(call.name)
      if (tool === undefined) return undefined
      if (calls.length > 1 && (tool === answerTool || calls.find(({ name }) => tools.has(name)) !== call)) {
        return Effect.succeed(
          invalid(`"${call.name}" was not carried out: call it alone, once you have the other results`)
        )
      }
      const result = tool === answerTool ? "Accepted" : HANDED_OVER + targets.get(call.name)
      return Effect.map(
        argumentsOf(tool, call),
        Result.match({ onFailure: (problem) => problem, onSuccess: () => ({ isFailure: false, result }) })
      )
    },
    leave: (before, written) => {
      const name = tools.size === 0 ? undefined : taken(written.messages.at(-1))
      if (name === undefined) return Effect.succeed(written)
      // The parent gets only the Command's write. It has the older messages already, and their ids keep them in place.
      const goto = targets.get(name)
      if (goto !== undefined)
        return Effect.map(handedOver(goto, written), (update) =>
          Command.parent({ goto, update: { ...update, messages: [...before, ...written.messages] } })
        )
      return Effect.map(argumentsOf(answerTool!, callsOf(before.at(-1))[0]), (params) => ({
        ...written,
        ...(Result.getOrThrow(params) as object)
      }))
    },
    route: ({ messages }) => (taken(messages.at(-1)) === ANSWER ? END : "model")
  }
}
