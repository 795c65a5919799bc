import { assert, describe, layer } from "@effect/vitest"
import { Effect } from "effect"
import { stores } from "../support/stores.ts"
import { readCases } from "./cases.ts"
import { realMessages } from "./messages.ts"
import { replay } from "./replayer.ts"

const cases = readCases(new URL("cases.jsonl", import.meta.url))

for (const store of stores) {
  describe.skipIf(store.skip)(store.name, () => {
    layer(store.layer, { excludeTestServices: true })((it) => {
      for (const { calls, expect, graph, id } of cases) {
        it.effect(id, () =>
          Effect.map(replay({ id, graph, calls }), (observed) => assert.deepStrictEqual(observed, expect))
        )
        if (!JSON.stringify(graph).includes(':"messages"')) continue
        it.effect(`${id}, with Messages.field`, () =>
          Effect.map(replay({ id: `${id}+`, graph, calls }, realMessages), (observed) =>
            assert.deepStrictEqual(observed, expect)
          )
        )
      }
    })
  })
}
