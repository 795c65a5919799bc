import { expectTypeOf, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Sandbox } from "effect-stategraph"
import { type AiError, Tool, Toolkit } from "effect/ai"

class Boom extends Schema.TaggedError<Boom>()("Boom", {}) {}

const kit = Toolkit.make(
  Tool.make("year", { parameters: Schema.Struct({ at: Schema.Date }), success: Schema.Int, failure: Boom }),
  Tool.make("name", { success: Schema.String })
)

it("types a call by its tool", () => {
  const year = Sandbox.call(kit, "year", { at: new Date() })
  expectTypeOf<Effect.Success<typeof year>>().toEqualTypeOf<number>()
  expectTypeOf<Effect.Error<typeof year>>().toEqualTypeOf<Boom | AiError.AiError | Sandbox.CallError>()
  expectTypeOf<Effect.Services<typeof year>>().toEqualTypeOf<Sandbox.Sandbox | Tool.HandlersFor<typeof kit.tools>>()

  const name = Sandbox.call(kit, "name", {})
  expectTypeOf<Effect.Error<typeof name>>().toEqualTypeOf<AiError.AiError | Sandbox.CallError>()

  // @ts-expect-error There is no such tool.
  Sandbox.call(kit, "yaer", { at: new Date() })
  // @ts-expect-error The argument is a Date.
  Sandbox.call(kit, "year", { at: "today" })
  // @ts-expect-error Without a sandbox there is nothing to narrow.
  Effect.runSync(Sandbox.narrow(Effect.void, { read: [] }))
})
