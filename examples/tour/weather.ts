/** An agent, step by step: a question, a tool call, its result and the answer. */
import { Console, Effect, Layer, Schema, Stream } from "effect"
import { Agent, Messages, Thread } from "effect-stategraph"
import { type Prompt, Tool, Toolkit } from "effect/ai"
import { modelOr } from "../model.ts"

export const toolkit = Toolkit.make(
  Tool.make("get_weather", {
    description: "Gives the current weather in a city",
    parameters: Schema.Struct({ city: Schema.String }),
    success: Schema.String
  }).annotate(Tool.Readonly, true)
)

// A fixed report, where a real handler would call a weather service.
const Handlers = toolkit.toLayer({ get_weather: ({ city }) => Effect.succeed(`18°C and sunny in ${city}`) })

const Model = modelOr(({ content }) => {
  const result = content
    .flatMap((message) => (message.role === "tool" ? message.content : []))
    .find((part) => part.type === "tool-result")
  return result
    ? `It is ${String(result.result)}.`
    : { toolCalls: [{ name: "get_weather", params: { city: "Paris" } }] }
})

export const system = "Use the tool, then answer in one sentence."

const agent = Agent.make({ name: "weather", toolkit, system })

export const Weather = Thread.define("weather", agent)

export const layer = Layer.provide(Thread.layer(Weather), [Model, Handlers])

const show = (message: Prompt.Message) => {
  const parts = message.role === "system" ? [] : [...message.content]
  const tools = parts.flatMap((part) => {
    if (part.type === "tool-call") return [`calls ${part.name}(${JSON.stringify(part.params)})`]
    return part.type === "tool-result" ? [JSON.stringify(part.result)] : []
  })
  return `${message.role.padEnd(9)}  ${[Messages.text(message), ...tools].join(" ").trim()}`
}

export const demo = Weather.use((threads) =>
  threads.stream("paris", { input: { messages: "What is the weather in Paris?" }, recursionLimit: 10 }).pipe(
    Stream.filter((event) => event._tag === "Committed"),
    Stream.runForEach(({ state, step }) =>
      Effect.forEach(state.messages.slice(-1), (message) => Console.log(`step ${step}  ${show(message)}`))
    )
  )
)
