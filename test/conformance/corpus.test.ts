import { assert, it } from "@effect/vitest"
import { Effect } from "effect"
import { readCases } from "./cases.ts"
import { needsThread, replay } from "./replayer.ts"

for (const { calls, expect, graph, id } of readCases(new URL("cases.jsonl", import.meta.url))) {
  if (needsThread({ calls })) continue
  it.live(id, () => Effect.map(replay({ graph, calls }), (observed) => assert.deepStrictEqual(observed, expect)))
}
