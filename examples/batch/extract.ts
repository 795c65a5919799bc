/**
 * Extracts a typed record from each document. The thread's state is only a cursor and the failures, and each superstep
 * takes one page of documents, so memory does not grow with their number.
 */
import { Context, Effect, Schedule, Schema } from "effect"
import { END, Send, START, State, StateGraph, Task, Thread } from "effect-stategraph"
import { AiError, LanguageModel } from "effect/ai"

export const Invoice = Schema.Struct({ number: Schema.Int, cents: Schema.Int })

/** Where documents come from and records go. `save` must be safe to repeat. */
export class Documents extends Context.Service<
  Documents,
  {
    readonly read: (index: number) => Effect.Effect<string>
    readonly save: (index: number, invoice: typeof Invoice.Type) => Effect.Effect<void>
  }
>()("batch/Documents") {}

const PAGE = 200

const Batch = State.make({
  total: Schema.Int,
  next: State.last(Schema.Int, { initial: 0 }),
  failures: State.append(Schema.Struct({ index: Schema.Int, reason: Schema.String }))
})

const extract = Effect.fnUntraced(function* (index: number) {
  const documents = yield* Documents
  const prompt = `Extract the invoice's number and its total in cents.\n\n${yield* documents.read(index)}`
  // The reply is recorded before it is saved, so a saved document is never sent to the model again.
  const ask = () => Effect.map(LanguageModel.generateObject({ prompt, schema: Invoice }), ({ value }) => value)
  yield* documents.save(index, yield* Task.once("extract", Invoice, ask, { repeatable: true }))
})

const graph = StateGraph.make(Batch)
  .addNode("extract", extract, {
    input: Schema.Int,
    timeout: "2 minutes",
    // The model's Layer holds every caller back after a 429, so trying again needs no long wait here.
    retry: Schedule.spaced("10 millis").pipe(
      Schedule.while(
        ({ attempt, input }) => attempt <= (AiError.isAiError(input) && input.reason._tag === "RateLimitError" ? 50 : 2)
      )
    ),
    recover: (error, index) => Effect.succeed({ failures: [{ index, reason: error.message }] })
  })
  .addNode("page", ({ next, total }) => Effect.succeed({ next: Math.min(next + PAGE, total) }))
  .addNode("plan", () => Effect.void)
  .addEdge(START, "plan")
  .addConditionalEdges(
    "plan",
    ({ next, total }) =>
      Array.from({ length: Math.min(PAGE, total - next) }, (_, offset) => Send.make("extract", next + offset)),
    ["extract"]
  )
  .addEdge("extract", "page")
  .addConditionalEdges("page", ({ next, total }) => (next < total ? "plan" : END), ["plan", END])
  .compile({ name: "batch", recursionLimit: 1_000_000 })

export const Batches = Thread.define("batch", graph)
