/**
 * What a graph that ran as a tool tells the calling model.
 */
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { schemasOf } from "../../graph/internal.ts"
import type * as StateGraph from "../../graph/StateGraph.ts"
import * as Messages from "../Messages.ts"

/** The `answer` field as JSON if it is set, and else the text of the last reply. */
export const answerOf = (
  graph: StateGraph.Any,
  { answer, messages }: Messages.WithHistory & { readonly answer?: unknown }
): unknown => {
  if (answer === undefined) return Messages.answer(messages)
  const codec = Schema.toCodecJson(schemasOf(graph).get("answer")!.value)
  // The Schema of an answer is there to decode it, and need not be able to encode.
  return Option.getOrElse(Schema.encodeOption(codec)(answer), () => answer)
}
