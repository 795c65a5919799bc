// The model knows nothing, so this proves the wire and the guards, not the quality of answers.
import { OpenAiClient, OpenAiLanguageModel } from "@effect/ai-openai-compat"
import { assert, it } from "@effect/vitest"
import { Cause, Effect, Exit, Layer, Option, Schedule, Schema } from "effect"
import { Agent, Budget, Checkpoint, ModelNode } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { LanguageModel, Prompt, Tool, Toolkit } from "effect/ai"
import { FetchHttpClient } from "effect/http"
import { existsSync, readdirSync, readFileSync } from "node:fs"
import * as App from "../../examples/release-brief/app.ts"
import { runAdaptive } from "../../examples/release-brief/runners.ts"
import { Platform, workspace } from "../examples/release-brief/support.ts"

const SEEDS = Array.from({ length: 30 }, (_, index) => index + 1)
const apiUrl = process.env.LLAMA_URL

const llama = (config) =>
  OpenAiLanguageModel.layer({ model: "tiny", config: { max_output_tokens: 2000, ...config } }).pipe(
    Layer.provide(ModelNode.layerStrictStreams(OpenAiClient.OpenAiClient)),
    Layer.provide(OpenAiClient.layer({ apiUrl }))
  )

/** How a run ended. A defect fails the test. */
const endingOf = (exit): string => {
  if (Exit.isSuccess(exit)) return exit.value.reason ?? "answered"
  assert.isTrue(exit.cause.reasons.every(Cause.isFailReason), Cause.pretty(exit.cause))
  return Cause.squash(exit.cause)._tag
}
const tally = (endings) =>
  Object.fromEntries([...Map.groupBy(endings, String)].map(([ending, all]) => [ending, all.length]))

it.live("agent runs end in a valid answer or a typed error, within budget, with a valid history", () =>
  Effect.gen(function* () {
    const toolkit = Toolkit.make(
      Tool.make("stock", {
        description: "Counts an item",
        parameters: Schema.Struct({ item: Schema.Literals(["mug", "cup"]) }),
        success: Schema.Int
      })
    )
    const answer = Schema.Struct({ inStock: Schema.Boolean })
    const handlers = toolkit.toLayer({ stock: () => Effect.succeed(3) })
    let roundTrips = 0
    const endings = yield* Effect.forEach(SEEDS, (seed) =>
      Effect.gen(function* () {
        const agent = Agent.make({
          toolkit,
          answer,
          forceAnswer: true,
          stream: seed % 2 === 0,
          maxTurns: 4,
          onTurnLimit: "answer",
          retry: Schedule.recurs(1)
        })
        const exit = yield* Effect.exit(
          Effect.provide(
            agent.run({ messages: "Is a mug in stock?" }),
            Layer.provide(llama({ seed }), FetchHttpClient.layer)
          )
        )
        if (Exit.isSuccess(exit)) assert.isTrue(Schema.is(answer)(exit.value.output.answer))
        for (const [unit, most] of Object.entries({ modelCalls: 6, toolCalls: 12 }))
          assert.isAtMost((yield* Budget.usage(unit)).spent, most)
        assert.isAbove((yield* Budget.usage("tokens")).spent, 0)

        const after = Exit.isSuccess(exit) ? exit.value.checkpoint : Option.getOrThrow(Checkpoint.fromCause(exit.cause))
        const { messages } = after.state
        if (
          messages
            .slice(0, -1)
            .some(({ content, role }) => role === "tool" && content.some(({ result }) => result === 3))
        )
          roundTrips++
        // The next turn's history goes to a stand-in that is as strict as a hosted model.
        const next = yield* Effect.flip(agent.invoke({ messages: "And now?" }, { after, signal: AbortSignal.abort() }))
        yield* Effect.provide(
          LanguageModel.generateText({ prompt: Prompt.fromMessages(next.state.messages) }),
          TestModel.layer(["ok"])
        )
        return endingOf(exit)
      }).pipe(Effect.provide([handlers, Budget.layer({ modelCalls: 6, toolCalls: 12, tokens: 60_000 })]))
    )
    console.log("Agent:", tally(endings), { roundTrips })
    assert.isAbove(roundTrips, SEEDS.length / 2)
  })
)

/** Random weights write JSON only under a grammar, so the request carries one for a plan. It allows invalid plans too. */
const text = (...values) => ({ type: "string", enum: values })
const PLAN = {
  type: "object",
  properties: {
    kind: text("search", "repair"),
    field: text("code", "owner"),
    sourceId: text("code-source", "owner-source")
  },
  required: ["kind", "field", "sourceId"],
  additionalProperties: false
}

it.live("release briefs end in a report or a typed error, within budget, and some make a valid plan", () =>
  Effect.gen(function* () {
    let plans = 0
    const endings = yield* Effect.forEach(SEEDS, (seed) => {
      const directories = workspace("adaptive-source-fallback")
      const layer = Layer.provideMerge(
        llama({ seed, json_schema: PLAN }),
        App.sandboxed(directories, { network: [new URL(apiUrl).origin] })
      )
      return Effect.map(
        Effect.exit(Effect.provide(runAdaptive({ modelCallBudget: 2 }), Layer.provideMerge(layer, Platform))),
        (exit) => {
          const folder = `${directories.outputDirectory}/rounds`
          const rounds = readdirSync(folder).map((name) => JSON.parse(readFileSync(`${folder}/${name}`, "utf8")))
          if (rounds.some(({ action }) => action === "plan")) plans++
          for (const { modelCalls } of rounds) assert.isAtMost(modelCalls, 2)
          assert.equal(existsSync(`${directories.outputDirectory}/result.json`), Exit.isSuccess(exit))
          return endingOf(exit)
        }
      )
    })
    console.log("Briefs:", tally(endings), { plans })
    assert.isAbove(plans, 0)
  })
)
