import { assert, it } from "@effect/vitest"
import { Effect } from "effect"
import { Agent, Checkpointer, Messages } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { Prompt } from "effect/ai"
import { open } from "../threads/fixtures.ts"

const call = (id) =>
  Messages.withId(
    Prompt.makeMessage("assistant", {
      content: [Prompt.makePart("tool-call", { id, name: "look", params: {}, providerExecuted: false })]
    }),
    id
  )

/** An agent whose `trim` hook notes the groups that it was last given, as text. */
const noting = () => {
  const seen = { groups: [] }
  const nameOf = (message) => Messages.text(message).trim() || message.role
  const trim = (groups) => ((seen.groups = groups.map((group) => group.map(nameOf).join("+"))), groups.slice(-1))
  return { seen, agent: Agent.make({ trim }) }
}

const services = Effect.provide([Checkpointer.layerMemory, TestModel.layer(() => "ok")])

it.effect("sees edits and removals deep in a thread's history that earlier turns have been through", () =>
  Effect.gen(function* () {
    const { agent, seen } = noting()
    const threads = yield* open(agent)
    const say = (...messages) => Effect.map(threads.start("t", { messages }), () => seen.groups)
    // The padding makes the thread long enough to be kept in memory.
    for (const text of ["a", "b", "c", "d"]) yield* say(Messages.withId(Messages.user(text.padEnd(20_000)), text))
    assert.deepEqual(seen.groups, ["a", "ok", "b", "ok", "c", "ok", "d"])

    const edited = yield* say(Messages.withId(Messages.user("B"), "b"), Messages.user("e"))
    assert.deepEqual(edited.slice(0, 4), ["a", "ok", "B", "ok"])
    assert.deepEqual((yield* say(Messages.remove("d"), Messages.user("f"))).slice(4), ["c", "ok", "ok", "e", "ok", "f"])
    assert.deepEqual((yield* say(call("c"), Messages.user("g"))).slice(3, 6), ["ok", "assistant+tool", "ok"])
  }).pipe(services)
)

it.effect("keeps apart the histories of threads that open with the same message", () =>
  Effect.gen(function* () {
    const { agent, seen } = noting()
    const threads = yield* open(agent)
    const opening = Messages.withId(Messages.user("hello".padEnd(40_000)), "opening")
    for (const id of ["x", "y"]) yield* threads.start(id, { messages: [opening] })
    for (const text of ["1", "2", "3"])
      for (const id of ["x", "y"])
        yield* threads.start(id, { messages: [Messages.withId(Messages.user(id + text), id + text)] })
    assert.deepEqual(seen.groups, ["hello", "ok", "y1", "ok", "y2", "ok", "y3"])
    assert.equal((yield* Effect.flip(threads.start("y", { messages: [Messages.remove("x1")] }))).id, "x1")
  }).pipe(services)
)
