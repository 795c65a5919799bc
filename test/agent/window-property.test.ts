import { expect, it } from "@effect/vitest"
import { Effect, Random } from "effect"
import { Agent, Messages } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { Tool } from "effect/ai"
import { call, toolkit } from "./fixtures.ts"
import { isSummaryRequest, textOf, tokenizer } from "./window.ts"

const CHARACTERS_PER_TOKEN = 3
const tokensOf = (text) => Math.ceil(text.length / CHARACTERS_PER_TOKEN)

const upTo = (most) => Random.nextIntBetween(0, most)

/** Mostly short, and now and then up to `most` tokens. */
const text = Effect.fnUntraced(function* (most) {
  const tokens = Math.floor(most * (yield* Random.next) ** 4)
  return `x${["abc", "9,1", "é😀"][yield* upTo(2)].repeat(tokens)}`
})

const definitions = JSON.stringify(Object.values(toolkit.tools).map((tool) => [tool.name, Tool.getJsonSchema(tool)]))

it.effect.each(Array.from({ length: 16 }, (_, seed) => seed))(
  "no prompt exceeds the window, breaks a provider's rule or lacks the request (seed %i)",
  (seed) =>
    Effect.gen(function* () {
      const tokens = 1000 + (yield* upTo(3000))
      let request = ""
      let id = 0
      const reply = Effect.fnUntraced(function* (prompt) {
        const summary = isSummaryRequest(prompt)
        expect(tokensOf(textOf(prompt.content) + (summary ? "" : definitions))).toBeLessThanOrEqual(tokens)
        expect(textOf(prompt.content).isWellFormed()).toBe(true)
        if (summary) return yield* text(tokens)
        expect(prompt.content.map(Messages.text)).toContain(request)
        const count = [0, 0, 1, 1, 1, 1, 3, 12][yield* upTo(7)]
        const toolCalls = Array.from({ length: count }, () => ({ ...call("look", id), id: `c${id++}` }))
        return { text: yield* text(tokens), reasoning: yield* text(100), signed: seed % 2 === 0, toolCalls }
      })
      const agent = Agent.make({
        toolkit,
        system: yield* text(200),
        maxTurns: 6,
        onTurnLimit: "answer",
        stream: seed % 5 === 0,
        trim: seed % 3 === 0 ? (groups) => groups.slice(-15) : undefined,
        window: { tokens }
      })
      const conversation = Effect.gen(function* () {
        let messages = []
        for (let turn = 0; turn < 8; turn++) {
          request = `${turn} ${yield* text(tokens / 2.5)}`
          const before = messages
          const run = agent.invoke({ messages: [...before, Messages.user(request)] })
          ;({ messages } = yield* Effect.catchTag(run, "TurnLimitError", () => Effect.succeed({ messages })))
          expect(textOf(messages.slice(0, before.length))).toBe(textOf(before))
        }
      })
      const handlers = toolkit.toLayer({ look: () => text(10 * tokens), refund: () => Effect.succeed(0) })
      yield* Effect.provide(conversation, [
        TestModel.layer(reply, { strict: true }),
        handlers,
        tokenizer(CHARACTERS_PER_TOKEN)
      ])
    }).pipe(Random.withSeed(seed))
)
