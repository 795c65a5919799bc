import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Agent, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { freePort } from "../../scripts/postgres.ts"
import { approve } from "../agent/firm.ts"
import { call, calls, question, scenario, toolkit } from "../agent/fixtures.ts"
import { clusterAt } from "../support/cluster.ts"
import { exported, lineage, named } from "../support/otlp.ts"
import { freshPostgres, hasPostgres } from "../support/stores.ts"
import { answering } from "../threads/fixtures.ts"

it.live.skipIf(!hasPostgres)("a turn on a runner is part of its caller's trace", () =>
  Effect.gen(function* () {
    const Shop = Thread.define("shop", Agent.make({ name: "shop", toolkit, approval: { refund: true } }))
    const [database, port] = [freshPostgres(), yield* Effect.promise(freePort)]
    const runner = Layer.provide(ClusterThreads.layer(Shop, { drain: 1 }), clusterAt(database, port))
    const client = Layer.provide(ClusterThreads.layerClient(Shop), clusterAt(database))
    const script = [calls(call("refund", 1)), { text: "Done", usage: { inputTokens: 7, outputTokens: 2 } }]
    const turns = Effect.fnUntraced(function* (threads) {
      const paused = yield* Effect.withSpan(threads.start("t", question), "first")
      yield* Effect.withSpan(threads.answer("t", answering(paused, approve)), "second")
    })
    const spans = yield* exported(
      scenario(script, function* () {
        yield* Layer.build(Layer.fresh(runner))
        yield* Effect.provide(Shop.use(turns), Layer.fresh(client))
      })
    )
    const summary = (span) => [
      lineage(span)[0],
      span.attributes["gen_ai.conversation.id"],
      span.attributes["stategraph.paused"],
      span.error
    ]
    expect(named(spans, "execute_tool").map(summary)).toEqual([
      ["first", "t", true, undefined],
      ["second", "t", undefined, undefined]
    ])
    expect(named(spans, "invoke_agent")[1].attributes["gen_ai.usage.input_tokens"]).toBe(7)
    // Effect's cluster traces the setting up of its own tables.
    const statements = spans.filter(({ attributes }) => "db.query.text" in attributes)
    expect(statements.filter((span) => ["first", "second"].includes(lineage(span)[0]))).toEqual([])
    expect(statements.filter(({ attributes }) => attributes["db.query.text"].includes("stategraph_"))).toEqual([])
  })
)
