// What a budget is charged, through both of Effect's clients against a loopback server.
import { assert, describe, it } from "@effect/vitest"
import { Effect, Fiber, Layer, Schedule, Schema } from "effect"
import { Agent, Budget, ModelNode } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { LanguageModel, Tool, Toolkit } from "effect/ai"
import { RateLimiter } from "effect/persistence"
import { TestClock } from "effect/testing"
import { clients, serve } from "./billing-server.ts"
import { modelCalls, question } from "./fixtures.ts"

const prices = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 }

const usageOf = (prompt_tokens, completion_tokens, more) => ({
  prompt_tokens,
  completion_tokens,
  total_tokens: prompt_tokens + completion_tokens,
  ...more
})

const reasoning = (reasoning_tokens, total_tokens) => ({
  total_tokens,
  completion_tokens_details: { reasoning_tokens }
})

const cached = (cached_tokens, cache_write_tokens) => ({ prompt_tokens_details: { cached_tokens, cache_write_tokens } })

/** Runs work on a server's replies, however it ends, and gives the charges. The question is estimated at one token. */
const charges = Effect.fnUntraced(function* (client, work, replies, options = { prices }) {
  const { model } = yield* serve(client, ...replies)
  const [tokens, money, calls] = yield* Effect.ignore(work).pipe(
    Effect.andThen(Effect.forEach(["tokens", "money", "modelCalls"], Budget.usage)),
    Effect.provide([Layer.provide(ModelNode.layerBudget({ outputTokens: 1000, ...options }), model), Budget.layer({})])
  )
  return { tokens: tokens.spent, estimated: tokens.estimated, money: money.spent, calls: calls.spent }
})

const limiter = (options) =>
  Layer.provide(ModelNode.layerRateLimit(options), Layer.provide(RateLimiter.layer, RateLimiter.layerStoreMemory))

describe.each(clients.flatMap((client) => [false, true].map((stream) => [client, stream])))(
  "%s, stream: %s",
  (client, stream) => {
    const run = (retries = 0) => Agent.make({ stream, retry: Schedule.recurs(retries) }).invoke(question)
    const chargeOf = (usage, options) => charges(client, run(), [{ usage }], options)

    // xAI's total is the sum of all three counts: https://github.com/sonami-tech/omni-llm-provider/issues/49
    it.live("charges reasoning tokens once, whether they are counted beside the output or within it", () =>
      Effect.gen(function* () {
        const expected = { tokens: 5041, estimated: 0, money: 0.075231, calls: 1 }
        assert.deepEqual(yield* chargeOf(usageOf(32, 9, reasoning(5000, 5041))), expected)
        assert.deepEqual(yield* chargeOf(usageOf(32, 5009, reasoning(5000, 5041))), expected)
        assert.include(yield* chargeOf(usageOf(32, 5009, reasoning(5009, 5041))), { tokens: 5041 })
      })
    )

    it.live("finds reasoning that shows only in the total, and does not take cached input for it", () =>
      Effect.gen(function* () {
        assert.include(yield* chargeOf(usageOf(32, 500, reasoning(200, 732))), { tokens: 732 })
        assert.include(yield* chargeOf(usageOf(32, 500, { total_tokens: 732 })), { tokens: 732, money: 0.010596 })
        assert.include(yield* chargeOf(usageOf(10, 5, { ...cached(1000, 0), total_tokens: 1015 })), { tokens: 1015 })
      })
    )

    // Both cache counts are parts of prompt_tokens: https://openrouter.ai/docs/use-cases/usage-accounting
    it.live("prices cache reads and writes, at the input price unless they have their own", () =>
      Effect.gen(function* () {
        const usage = usageOf(100_000, 100, cached(90_000, 8000))
        // 2,000 at 3, 90,000 at 0.3, 8,000 at 3.75 and 100 at 15.
        assert.include(yield* chargeOf(usage), { tokens: 100_100, money: 0.0645 })
        assert.include(yield* chargeOf(usage, { prices: { input: 3, output: 15 } }), { money: 0.3015 })
      })
    )

    it.live("makes no negative charge of cache counts that do not add up", () =>
      Effect.gen(function* () {
        assert.include(yield* chargeOf(usageOf(10, 0, cached(1000, 0))), { tokens: 1010, money: 0.00033 })
        assert.include(yield* chargeOf(usageOf(1000, 0, cached(1000, 1000))), { tokens: 1000, money: 0.0003 })
      })
    )

    it.live("charges no tokens for a refused request", () =>
      Effect.gen(function* () {
        const replies = [{ status: 429 }, { status: 503 }, { status: 529 }, { usage: usageOf(10, 5) }]
        assert.deepEqual(yield* charges(client, run(3), replies), {
          tokens: 15,
          estimated: 0,
          money: 0.000105,
          calls: 4
        })
        for (const status of [400, 401, 402, 403, 404, 413])
          assert.deepEqual(yield* charges(client, run(), [{ status }]), { tokens: 0, estimated: 0, money: 0, calls: 1 })
      })
    )

    it.live("charges the reservation for a call that may have been billed", () =>
      Effect.gen(function* () {
        // One input token at the price of a cache write, and the reserved output.
        const reserved = { tokens: 1001, estimated: 1001, money: 0.01500375, calls: 1 }
        for (const reply of [{ status: 408 }, { status: 500 }, { status: 504 }, { usage: undefined }])
          assert.deepEqual(yield* charges(client, run(), [reply]), reserved)
      })
    )
  }
)

it.live("does not take the refusal of a tool's own model call for that of the call which ran the tool", () =>
  Effect.gen(function* () {
    const toolkit = Toolkit.make(
      Tool.make("sum", { success: Schema.String, dependencies: [LanguageModel.LanguageModel] })
    )
    const handlers = toolkit.toLayer({ sum: () => Effect.as(LanguageModel.generateText({ prompt: "q" }), "sum") })
    const work = Effect.provide(LanguageModel.generateText({ prompt: "q", toolkit }), handlers)
    const replies = [{ calls: ["sum"], usage: usageOf(10, 5) }, { status: 429 }]
    assert.include(yield* charges("openai-compat", work, replies), { tokens: 1001, calls: 2 })
  })
)

it.effect("refuses a bad cache price, and a maxRetryAfter that is no bound", () =>
  Effect.gen(function* () {
    const refused = (layer) => Effect.flip(Layer.build(Layer.provide(layer, TestModel.layer([]))))
    const price = yield* refused(ModelNode.layerBudget({ prices: { ...prices, cacheRead: -1 } }))
    assert.include(price, { _tag: "InvalidLimitError", option: "prices.cacheRead" })
    for (const maxRetryAfter of [Infinity, -1, "soon"])
      assert.include(yield* refused(limiter({ maxRetryAfter })), { _tag: "InvalidLimitError", option: "maxRetryAfter" })
  })
)

const ask = LanguageModel.generateText({ prompt: "q" })

it.live.each(clients)("holds nobody back for a Retry-After of a day, through %s", (client) =>
  Effect.gen(function* () {
    const { model } = yield* serve(client, { status: 429, headers: { "retry-after": "86400" } }, {})
    const [error, { text }] = yield* Effect.provide(
      Effect.all([Effect.flip(ask), ask]),
      Layer.provide(limiter({}), model)
    )
    assert.deepEqual([error.reason._tag, text], ["RateLimitError", "Done"])
  })
)

it.effect("waits for a Retry-After up to maxRetryAfter", () =>
  Effect.gen(function* () {
    yield* Effect.flip(ask)
    const next = yield* Effect.forkChild(ask)
    yield* TestClock.adjust("59 minutes")
    assert.equal(yield* modelCalls, 1)
    yield* TestClock.adjust("1 minute")
    assert.equal((yield* Fiber.join(next)).text, "hi")
  }).pipe(
    Effect.provide(
      Layer.provideMerge(limiter({ maxRetryAfter: "1 hour" }), TestModel.layer([TestModel.rateLimited("1 hour"), "hi"]))
    )
  )
)

const CAUSES_OF_WAITING = {
  "reasoning tokens that use up the minute's tokens": { usage: usageOf(1, 1, reasoning(5000, 5002)) },
  "a 429 that is marked RESOURCE_EXHAUSTED": { status: 429, error: { status: "RESOURCE_EXHAUSTED" } }
}

for (const [name, first] of Object.entries(CAUSES_OF_WAITING))
  it.effect(`holds the next caller back after ${name}`, () =>
    Effect.gen(function* () {
      const { model, requests } = yield* serve("openai-compat", first, {})
      yield* Effect.gen(function* () {
        yield* Effect.ignore(ask)
        const next = yield* Effect.forkChild(ask)
        yield* TestClock.withLive(Effect.sleep(100))
        assert.lengthOf(requests, 1)
        yield* TestClock.adjust("5 minutes")
        assert.equal((yield* Fiber.join(next)).text, "Done")
      }).pipe(Effect.provide(Layer.provide(limiter({ tokensPerMinute: 1000 }), model)))
    })
  )

it.effect("holds the next caller back for the wait that Gemini names in its error", () =>
  Effect.gen(function* () {
    const error = { status: "RESOURCE_EXHAUSTED", message: "Please retry in 40.5s." }
    const { model, requests } = yield* serve("openai-compat", { status: 429, error }, {})
    yield* Effect.gen(function* () {
      yield* Effect.flip(ask)
      const next = yield* Effect.forkChild(ask)
      yield* TestClock.adjust("40 seconds")
      yield* TestClock.withLive(Effect.sleep(100))
      assert.lengthOf(requests, 1)
      yield* TestClock.adjust("1 second")
      assert.equal((yield* Fiber.join(next)).text, "Done")
    }).pipe(Effect.provide(Layer.provide(limiter({}), model)))
  })
)
