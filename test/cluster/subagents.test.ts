import { assert, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Agent, Messages, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { TestRunner } from "effect/cluster"
import { approve, firm } from "../agent/firm.ts"
import { question, scenario } from "../agent/fixtures.ts"
import { answering } from "../threads/fixtures.ts"

it.live("a sub-agent's approval crosses the cluster, and another runner takes the answer", () =>
  scenario(firm.script, function* (ran) {
    const Threads = Thread.define("firm", firm.agent, { errors: Agent.Errors })
    const layer = Layer.provide(ClusterThreads.layer(Threads, { budget: {} }), TestRunner.layer)
    const onNewRunner = (work) => Effect.provide(Threads.use(work), Layer.fresh(layer))

    const paused = yield* onNewRunner((threads) => threads.start("t", question))
    const [{ path, question: asked }] = paused.checkpoint.questions
    assert.deepEqual([path.at(-1), asked.tool, asked.params, ran], ["clerk", "refund", { n: 2 }, ["look 1"]])

    const { output } = yield* onNewRunner((threads) => threads.answer("t", answering(paused, approve)))
    assert.deepEqual(
      [Messages.answer(output.messages), ran],
      ["boss: manager: lead: clerk: 1 2", ["look 1", "refund 2"]]
    )
    const { spentByPath } = yield* onNewRunner((threads) => threads.state("t"))
    assert.deepEqual([spentByPath.at(-1).path, spentByPath.at(-1).spent.toolCalls], [path, 2])
  })
)
