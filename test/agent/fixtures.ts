import { Effect, Layer, Schema } from "effect"
import { Agent, Checkpointer, Thread, ToolNode } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { Tool, Toolkit } from "effect/ai"

export class Boom extends Schema.TaggedError()("Boom", {}) {}

export const tool = (name, options) =>
  Tool.make(name, {
    parameters: Schema.Struct({ n: Schema.Int }),
    success: Schema.Json,
    failure: Boom,
    dependencies: [ToolNode.Call],
    ...options
  })
export const toolkit = Toolkit.make(tool("look"), tool("refund"))
export const call = (name, n) => ({ name, params: { n } })
export const calls = (...toolCalls) => ({ toolCalls })
export const question = { messages: "q" }
/** Looks somewhere new on every turn. */
export const restless = (_, index) => calls(call("look", index))
export const results = ({ messages }) =>
  messages.flatMap((message) => (message.role === "tool" ? message.content.map((part) => part.result) : []))
export const modelCalls = Effect.map(TestModel.prompts, (prompts) => prompts.length)

/** Runs a test body on a script. The body gets the log of the calls that handlers started. */
export const scenario = (script, body, handlers = {}) =>
  Effect.suspend(() => {
    const ran = []
    const logged = (name) => (params) =>
      Effect.suspend(() => (ran.push(`${name} ${params.n}`), handlers[name]?.(params, ran) ?? Effect.succeed(params.n)))
    const layers = [
      TestModel.layer(script, { strict: true }),
      toolkit.toLayer({ look: logged("look"), refund: logged("refund") }),
      Checkpointer.layerMemory
    ]
    return Effect.provide(
      Effect.gen(() => body(ran)),
      layers
    )
  })

/** The threads of an agent, on a Layer of their own, as a newly started process would have them. */
export const threadsOf = (agent, options) => {
  const Threads = Thread.define("agent", agent, { errors: Agent.Errors })
  return Effect.flatMap(Layer.build(Thread.layer(Threads, options)), (context) =>
    Effect.provideContext(Threads, context)
  )
}

const shown = (part) =>
  part.type === "tool-call"
    ? `${part.name}(${JSON.stringify(part.params)})`
    : (part.text ?? JSON.stringify(part.result))

/** One line for each message. */
export const transcript = ({ messages }) => messages.map(({ content }) => content.map(shown).join(" "))
