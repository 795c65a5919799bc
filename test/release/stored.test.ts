// Each release that changes the stored format adds a file here, written by graphs.ts. No file is ever rewritten.
import { assert, describe, it } from "@effect/vitest"
import { Effect } from "effect"
import { Messages } from "effect-stategraph"
import { copyFileSync } from "node:fs"
import { freshFile } from "../support/stores.ts"
import { answering, Chats, layerOn, Orders, OutOfStock, placed, world } from "./graphs.ts"

for (const release of ["0.1.0"])
  describe(`a SQLite file written by ${release}`, () => {
    const test = (title, body) =>
      it.live(title, () =>
        Effect.flatMap(freshFile, (file) => {
          copyFileSync(`${import.meta.dirname}/${release}.db`, file)
          world.effects.length = 0
          return Effect.provide(Effect.flatMap(Orders, Effect.fnUntraced(body)), layerOn(file))
        })
      )

    test("goes on from a pause in a subgraph, and repeats nothing", function* (threads) {
      const { output } = yield* answering(threads, "paused", "D")
      const prices = { tea: 10n ** 20n, pot: 10n ** 20n }
      assert.deepEqual(output, {
        items: ["tea", "pot"],
        placed,
        prices,
        log: ["packed", "read", "signed by D", "receipt"]
      })
      assert.deepEqual(world.effects, ["charge"])
    })

    test("knows how its turns ended, and their request ids", function* (threads) {
      assert.deepEqual(yield* Effect.flip(threads.wait("failed")), new OutOfStock({ item: "unicorn" }))
      const repeated = yield* Effect.flip(threads.start("stopped", { items: [], placed }, { requestId: "first" }))
      assert.deepEqual([repeated._tag, repeated.limit, repeated.next], ["GraphRecursionError", 1, ["pack", "review"]])
      assert.equal((yield* threads.continue("stopped"))._tag, "Paused")
    })

    test("keeps both branches of a fork", function* (threads) {
      const signatures = (steps) => [...new Set(steps.flatMap(({ state }) => state.log[2] ?? []))]
      assert.deepEqual(signatures(yield* threads.history("forked")), ["signed by B"])
      assert.deepEqual(signatures(yield* threads.history("forked", { branches: true })), ["signed by B", "signed by A"])
    })

    test("recovers a turn that was cut off in a side effect", function* (threads) {
      assert.deepEqual(yield* threads.recover(), ["cut-off"])
      const { output } = yield* answering(threads, "cut-off", { result: "found" })
      assert.deepEqual([output.log.at(-1), world.effects], ["found", []])
    })

    test("takes metadata and an edit that keeps its question, and is deleted by them", function* (threads) {
      const where = { user: "ada" }
      for (const id of ["paused", "forked"]) yield* threads.setMetadata(id, where)
      yield* threads.update("paused", "pack", { log: ["edited"] }, { keepPending: true })
      const { output } = yield* answering(threads, "paused", "D")
      assert.deepEqual(
        [output.log, world.effects],
        [["edited", "packed", "read", "signed by D", "receipt"], ["charge"]]
      )
      assert.deepEqual(yield* threads.deleteAll({ where }), ["forked", "paused"])
    })

    test("lets an agent's call be approved, within the budget that it has left", function* () {
      const chats = yield* Chats
      const { output } = yield* answering(chats, "approval", { decision: "approve" })
      assert.deepEqual([Messages.answer(output.messages), world.effects], ["Refunded.", ["refund"]])
      assert.equal((yield* Effect.flip(chats.start("approval", { messages: "Again." })))._tag, "BudgetExceededError")
    })
  })
