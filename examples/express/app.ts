/** An agent behind Express routes. Effect stays inside the runtime: the routes see only Promises. */
import { Effect, Layer, ManagedRuntime, Predicate, Schema, Stream } from "effect"
import { Agent, Messages } from "effect-stategraph"
import { type LanguageModel, Tool, Toolkit } from "effect/ai"
import express, { type ErrorRequestHandler, type Response } from "express"
import { once } from "node:events"

/** Code that knows nothing of Effect. */
export type CountStock = (product: string, signal: AbortSignal) => Promise<number>

const toolkit = Toolkit.make(
  Tool.make("count_stock", {
    description: "Gives how many of a product are left",
    parameters: Schema.Struct({ product: Schema.String }),
    success: Schema.Int,
    failure: Schema.String,
    failureMode: "return"
  }).annotate(Tool.Readonly, true)
)

const agent = Agent.make({ toolkit, stream: true, maxTurns: 5 })

const STATUS = new Map([
  ["InvalidInputError", 400],
  ["TurnLimitError", 422],
  ["RepeatError", 422],
  ["AiError", 502],
  ["RunAbortedError", 503]
])

const tagOf = (error: unknown) => (Predicate.hasProperty(error, "_tag") ? String(error._tag) : "InternalError")

export const listen = async <E>(
  port: number,
  model: Layer.Layer<LanguageModel.LanguageModel, E>,
  countStock: CountStock
) => {
  const handlers = toolkit.toLayer({
    count_stock: ({ product }) => Effect.tryPromise({ try: (signal) => countStock(product, signal), catch: String })
  })
  const runtime = ManagedRuntime.make(Layer.merge(handlers, model))
  // Layers are built on first use. A bad setting should stop the start, and not the first request.
  await runtime.context()

  const closing = new AbortController()
  const signalOf = (response: Response) => {
    const gone = new AbortController()
    response.on("close", () => gone.abort("The client has gone"))
    return AbortSignal.any([gone.signal, closing.signal])
  }

  const app = express().use(express.text())

  // The run checks its input, and refuses the null that stands for a missing body.
  app.post("/ask", async (request, response) => {
    const run = agent.invoke({ messages: request.body ?? null }, { signal: signalOf(response) })
    const { messages } = await runtime.runPromise(run)
    response.json({ answer: Messages.answer(messages) })
  })

  app.post("/stream", async (request, response) => {
    const events = agent.stream({ messages: request.body ?? null }, { signal: signalOf(response) })
    response.type("application/x-ndjson")
    for await (const event of await runtime.runPromise(Stream.toAsyncIterableEffect(events)))
      if (event._tag === "Emitted") response.write(`${JSON.stringify(event.value)}\n`)
    response.end()
  })

  const onError: ErrorRequestHandler = (error, _request, response, _next) => {
    const tag = tagOf(error)
    if (!STATUS.has(tag)) console.error(error)
    if (!response.headersSent) response.status(STATUS.get(tag) ?? error.status ?? 500).type("json")
    response.end(`${JSON.stringify({ error: tag })}\n`)
  }

  const server = app.use(onError).listen(port, "127.0.0.1")
  await once(server, "listening")

  /** Runs get `graceMillis` to finish and are then aborted, so that each client still gets a reply. */
  const close = async (graceMillis: number) => {
    const abort = setTimeout(() => closing.abort("The server is closing"), graceMillis)
    const sweep = setInterval(() => server.closeIdleConnections(), 50)
    await once(server.close(), "close")
    clearTimeout(abort)
    clearInterval(sweep)
    await runtime.dispose()
  }
  return { server, close }
}
