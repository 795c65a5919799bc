/** Stand-ins for the model and the sources, so that the example runs anywhere. Their findings are made up. */
import { Console, Effect, Layer } from "effect"
import { Messages } from "effect-stategraph"
import type { TestModel } from "effect-stategraph/testing"
import { Sources } from "./agents.ts"

/** Calls the tools that its system prompt names, and then repeats what they gave. */
export const script: TestModel.Script = ({ content }) => {
  const [system, task] = content.map(Messages.text)
  const usage = { inputTokens: Math.ceil(JSON.stringify(content).length / 4), outputTokens: 40 }
  const last = content.at(-1)
  if (last?.role === "tool") {
    const results = last.content.flatMap((part) => (part.type === "tool-result" ? part.result : []))
    return { usage, text: results.join(" ") }
  }
  const tool = /Call (\w+)/.exec(system)?.[1]
  if (tool === undefined)
    return { usage, toolCalls: ["papers", "news", "market"].map((name) => ({ name, params: { task } })) }
  return { usage, toolCalls: [{ name: tool, params: { [tool === "buy_report" ? "topic" : "query"]: task } }] }
}

const SHELVES = {
  papers: ["A field study found that they work in cold weather.", "A review found little data on their lifetime."],
  news: ["A new subsidy starts in spring."]
}

export const SourcesStandIn = Layer.succeed(Sources, {
  search: (shelf) => Effect.as(Console.log(`Sources: searched the ${shelf}`), SHELVES[shelf]),
  buyReport: (topic) => Effect.as(Console.log(`Sources: bought a report on "${topic}"`), "Sales grew by a fifth.")
})
