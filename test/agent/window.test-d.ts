import type { Effect } from "effect"
import { Agent, ModelNode } from "effect-stategraph"
import { expectTypeOf, test } from "vitest"

type Exceeded<Run> = Extract<Effect.Error<Run>, ModelNode.WindowExceededError>

test("only a window adds its error", () => {
  const window = { tokens: 8000 }
  const runs = {
    plain: Agent.make({ system: "Be brief." }).invoke({}),
    agent: Agent.make({ window }).invoke({}),
    plainNode: ModelNode.make()({ messages: [] }),
    node: ModelNode.make({ window })({ messages: [] })
  }
  expectTypeOf<Exceeded<typeof runs.plain | typeof runs.plainNode>>().toBeNever()
  expectTypeOf<Exceeded<typeof runs.agent>>().toEqualTypeOf<ModelNode.WindowExceededError>()
  expectTypeOf<Exceeded<typeof runs.node>>().toEqualTypeOf<ModelNode.WindowExceededError>()
})
