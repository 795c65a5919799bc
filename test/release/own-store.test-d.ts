import type { Checkpointer } from "effect-stategraph"
import { expectTypeOf, it } from "vitest"
import type { OwnStore } from "./own-store.ts"

it("takes a store that was written against the first release", () => {
  expectTypeOf<OwnStore>().toExtend<Checkpointer.Service>()
})
