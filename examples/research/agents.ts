/** A supervisor that shares a question among three sub-agents. Buying a market report waits for a person. */
import { Context, Effect, Layer, Schema } from "effect"
import { Agent, ModelNode, Thread, ToolNode } from "effect-stategraph"
import { Tool, Toolkit } from "effect/ai"

/** Where the researchers look things up. */
export class Sources extends Context.Service<
  Sources,
  {
    readonly search: (shelf: "papers" | "news", query: string) => Effect.Effect<ReadonlyArray<string>>
    readonly buyReport: (topic: string, idempotencyKey: string) => Effect.Effect<string>
  }
>()("research/Sources") {}

const search = <const Name extends string>(name: Name, description: string) =>
  Tool.make(name, {
    description,
    parameters: Schema.Struct({ query: Schema.String }),
    success: Schema.Array(Schema.String)
  }).annotate(Tool.Readonly, true)

const searchPapers = search("search_papers", "Finds abstracts of scientific papers")
const searchNews = search("search_news", "Finds recent news")
const buyReport = Tool.make("buy_report", {
  description: "Buys a market report, and gives its summary",
  parameters: Schema.Struct({ topic: Schema.String }),
  success: Schema.String,
  needsApproval: true,
  dependencies: [ToolNode.Call]
})

const toolkit = Toolkit.make(searchPapers, searchNews, buyReport)

const Handlers = toolkit.toLayer(
  Effect.map(Sources, (sources) =>
    toolkit.of({
      search_papers: ({ query }) => sources.search("papers", query),
      search_news: ({ query }) => sources.search("news", query),
      buy_report: ({ topic }) => ToolNode.Call.use(({ idempotencyKey }) => sources.buyReport(topic, idempotencyKey))
    })
  )
)

const researcher = <T extends Tool.Any>(tool: T) =>
  Agent.make({
    system: `You are a researcher. Call ${tool.name} once, then answer in one sentence from what it gave.`,
    toolkit: Toolkit.make(tool),
    maxTurns: 4
  })

/** What each call of a sub-agent may spend on the model, in euros. */
const budget = { money: 0.05 }

export const supervisor = Agent.make({
  name: "research",
  system: "You lead a research team. Give the question to papers, news and market at once, then sum up their answers.",
  toolkit: [
    Agent.subagent(researcher(searchPapers), { name: "papers", description: "Reads scientific papers", budget }),
    Agent.subagent(researcher(searchNews), { name: "news", description: "Reads the news", budget }),
    Agent.subagent(researcher(buyReport), { name: "market", description: "Buys and reads market reports", budget })
  ],
  maxTurns: 5
})

export const Research = Thread.define("research", supervisor, { errors: Agent.Errors })

/** Needs Sources, a LanguageModel and a Checkpointer. The whole team may spend a quarter of a euro on one job. */
export const layer = Thread.layer(Research, { budget: { money: 0.25 } }).pipe(
  Layer.provide([Handlers, ModelNode.layerBudget({ prices: { input: 3, output: 15 }, outputTokens: 500 })])
)
