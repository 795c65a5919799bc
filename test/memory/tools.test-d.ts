import { Context, type Effect, Schema } from "effect"
import { Agent, Memory, MemoryTools } from "effect-stategraph"
import type { LanguageModel } from "effect/ai"
import { expectTypeOf, it } from "vitest"

class User extends Context.Service<User, string>()("User") {}

const Facts = Memory.define("facts", Schema.String)

it("a run needs Memory and the namespace's services, and has Memory's errors", () => {
  const run = Agent.make({ toolkit: MemoryTools.make(Facts, { namespace: User }) }).invoke({ messages: "Hi" })
  expectTypeOf<Effect.Services<typeof run>>().toEqualTypeOf<LanguageModel.LanguageModel | Memory.Memory | User>()
  expectTypeOf<Memory.EmbeddingModelChangedError>().toExtend<Effect.Error<typeof run>>()
})

it("takes only a collection of texts", () => {
  // @ts-expect-error
  MemoryTools.make(Memory.define("ages", Schema.Int), { namespace: User })
})
