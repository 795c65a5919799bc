/** A loop that outruns its limit ends in a typed error, and can go on from where it stopped. */
import { Console, Effect, Layer, Schema } from "effect"
import { Agent, Messages, Thread } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { Tool, Toolkit } from "effect/ai"

const toolkit = Toolkit.make(
  Tool.make("search", { parameters: Schema.Struct({ page: Schema.Int }), success: Schema.String })
)

const Handlers = toolkit.toLayer({ search: ({ page }) => Effect.succeed(`Nothing on page ${page}`) })

const StandIn = TestModel.layer(({ content }) => {
  const pages = content.filter(({ role }) => role === "tool").length
  return pages < 8
    ? { toolCalls: [{ name: "search", params: { page: pages + 1 } }] }
    : `I gave up after ${pages} pages.`
})

export const Searches = Thread.define("searches", Agent.make({ toolkit }))

export const layer = Layer.provide(Thread.layer(Searches, { budget: { modelCalls: 20 } }), [StandIn, Handlers])

export const demo = Effect.gen(function* () {
  const threads = yield* Searches
  const search = (id: string) =>
    threads
      .start(id, { messages: `Find the ${id}.` }, { recursionLimit: 6 })
      .pipe(Effect.catchTag("GraphRecursionError", ({ _tag, message }) => Console.log(`${id}: ${_tag}: ${message}`)))

  yield* Console.log("Model: a scripted stand-in that keeps searching, under a limit of 6 supersteps.")
  yield* search("needle")
  yield* search("thimble")
  const { messages } = (yield* threads.continue("needle", { recursionLimit: 25 })).checkpoint.state
  yield* Console.log(`needle, continued: Done with ${messages.length} messages: ${Messages.answer(messages)}`)
})
