/** A loop that outruns its limit ends in a typed error, and goes on from the error's checkpoint. */
import { Console, Effect, Schema } from "effect"
import { Agent, Messages } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { Tool, Toolkit } from "effect/ai"

const toolkit = Toolkit.make(
  Tool.make("search", { parameters: Schema.Struct({ page: Schema.Int }), success: Schema.String })
)

const Handlers = toolkit.toLayer({ search: ({ page }) => Effect.succeed(`Nothing on page ${page}`) })

const StandIn = TestModel.layer((_prompt, call) =>
  call < 8 ? { toolCalls: [{ name: "search", params: { page: call + 1 } }] } : `I gave up after ${call} pages.`
)

const agent = Agent.make({ toolkit })

const program = Effect.gen(function* () {
  yield* Console.log("Model: a scripted stand-in that keeps searching, under a limit of 6 supersteps.")
  const { messages } = yield* agent.invoke({ messages: "Find the needle." }, { recursionLimit: 6 }).pipe(
    Effect.catchTag("GraphRecursionError", (error) =>
      Effect.gen(function* () {
        yield* Console.log(`Caught ${error._tag}: ${error.message}`)
        yield* Console.log(`Going on from its checkpoint, which holds ${error.state.messages.length} messages.`)
        return yield* agent.invoke(error.checkpoint, { recursionLimit: 25 })
      })
    )
  )
  yield* Console.log(`Done with ${messages.length} messages: ${Messages.answer(messages)}`)
})

await Effect.runPromise(Effect.provide(program, [StandIn, Handlers]))
