import { Effect, Schema } from "effect"
import { State } from "effect-stategraph"
import { expectTypeOf, it } from "vitest"

it("the input may leave out a field that has a default, and nodes always find it", () => {
  const state = State.make({
    name: Schema.String,
    tries: Schema.Int.pipe(Schema.withDecodingDefault(Effect.succeed(3))),
    limit: Schema.Int.pipe(Schema.withConstructorDefault(Effect.succeed(1)))
  })
  expectTypeOf<State.Input<typeof state.fields>>().toEqualTypeOf<{
    readonly name: string
    readonly tries?: number | undefined
    readonly limit?: number | undefined
  }>()
  expectTypeOf<(typeof state.Value)["tries" | "limit"]>().toEqualTypeOf<number>()
})
