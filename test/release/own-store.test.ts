import { assert, describe, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Checkpointer, Thread } from "effect-stategraph"
import { TestCheckpointer } from "effect-stategraph/testing"
import { answering, Orders } from "./graphs.ts"
import { day, Diaries, order } from "./histories.ts"
import { makeOwnStore, OwnStore } from "./own-store.ts"

for (const [form, make] of Object.entries({ "an object": makeOwnStore, "a class": () => new OwnStore() }))
  describe(`a store written against 0.1.0, as ${form}`, () => {
    const store = Layer.sync(Checkpointer.Checkpointer, make)
    const opened = (threads) => Effect.provide(Layer.provide(Thread.layer(threads), store))

    for (const { check, name } of TestCheckpointer.contract) it.live(name, () => Effect.provide(check, store))

    it.live("goes on from a pause in a subgraph, and forks back into it", () =>
      Effect.gen(function* () {
        const threads = yield* Orders
        yield* threads.start("t", order)
        assert.deepEqual((yield* answering(threads, "t", "A")).output.log, ["packed", "read", "signed by A", "receipt"])
        const read = (yield* threads.history("t", { inner: true })).find(({ ran }) => ran[0] === "read")
        yield* threads.fork("t", read.checkpointId)
        yield* threads.continue("t")
        assert.deepEqual((yield* answering(threads, "t", "B")).output.log, ["packed", "read", "signed by B", "receipt"])
      }).pipe(opened(Orders))
    )

    it.live("keeps large values through snapshots, a fork and a prune, without blobs", () =>
      Effect.gen(function* () {
        const threads = yield* Diaries
        const texts = Array.from({ length: 10 }, (_, number) => `${number}`.repeat(20_000))
        for (const text of texts) yield* threads.start("t", { text })
        yield* threads.fork("t", (yield* threads.history("t"))[2].checkpointId)
        yield* threads.prune("t", { keep: 3 })
        assert.equal((yield* threads.state("t")).state.text, texts[8])
        assert.lengthOf((yield* threads.start("t", day(1))).output.pages, 10)
      }).pipe(opened(Diaries))
    )
  })
