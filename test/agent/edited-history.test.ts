import { assert, it } from "@effect/vitest"
import { Agent, Messages } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { scenario } from "./fixtures.ts"

it.effect("sends the model a message as it is now, after it has been sent and then replaced", () =>
  scenario(["one", "two"], function* () {
    const agent = Agent.make()
    const saying = (text) => Messages.withId(Messages.user(text), "m")
    const { checkpoint } = yield* agent.run({ messages: [Messages.user("first"), saying("old")] })
    yield* agent.invoke({ messages: [saying("new"), Messages.user("again")] }, { after: checkpoint })
    const sent = (yield* TestModel.prompts).map(({ content }) => content.map(Messages.text))
    assert.deepEqual(sent, [
      ["first", "old"],
      ["first", "new", "one", "again"]
    ])
  })
)
