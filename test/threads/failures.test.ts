import { assert, it } from "@effect/vitest"
import { Data, Effect, Schema } from "effect"
import { END, START, State, StateGraph } from "effect-stategraph"
import { chain, entries, open, withStore } from "./fixtures.ts"

class Refused extends Data.TaggedError("Refused") {}

/** The thread after a turn that failed with this error. */
const failWith = Effect.fnUntraced(function* (error) {
  const threads = yield* open(chain({ a: () => Effect.fail(error) }))
  assert.strictEqual(yield* Effect.flip(threads.start("t", {})), error)
  return yield* threads.state("t")
})

const odd = {
  "a list as its message": [new Refused({ message: ["too", "late"] }), '["too","late"]'],
  "undefined as its message": [Object.assign(new Refused(), { message: undefined }), ""],
  "a field that throws": [Object.defineProperty(new Error("no"), "body", { enumerable: true, get: assert.fail }), "no"]
}
for (const [name, [error, message]] of Object.entries(odd)) {
  it.effect(
    `ends the turn as failed for an error with ${name}`,
    withStore(function* () {
      const thread = yield* failWith(error)
      assert.deepEqual([thread.status, thread.error.message], ["failed", message])
    })
  )
}

it.effect(
  "stores no credentials from an error's fields or causes",
  withStore(function* (store) {
    const socket = { head: "Authorization: Bearer hunter2", self: {} }
    socket.self = socket
    const config = { url: "/pay", headers: new Map([["Authorization", "Bearer hunter2"]]), maxTokens: 5 }
    const { error } = yield* failWith(
      new Refused({ config, socket, apiKey: "hunter2", cause: { status: 401, access_token: "hunter2" } })
    )
    assert.deepEqual(error.fields.config, { url: "/pay", headers: { Authorization: "<redacted>" }, maxTokens: 5 })
    assert.include(error.cause, "401")
    assert.notInclude(JSON.stringify([error, yield* entries(store)]), "hunter2")
  })
)

it.effect(
  "describes an error that is held in a field",
  withStore(function* () {
    const { error } = yield* failWith(new Refused({ error: new TypeError("socket closed") }))
    assert.deepEqual(error.fields, { error: "TypeError: socket closed" })
  })
)

const boom = () => {
  throw new Error("boom")
}

for (const thrower of ["node", "router", "reducer"]) {
  it.effect(
    `names the task whose ${thrower} throws, also if the node needs no time`,
    withStore(function* () {
      const n = State.reduce(Schema.Int, { initial: 0, combine: thrower === "reducer" ? boom : (a, b) => a + b })
      const graph = StateGraph.make(State.make({ n }))
        .addNode("work", thrower === "node" ? boom : () => Effect.succeed({ n: 1 }))
        .addEdge(START, "work")
        .addConditionalEdges("work", thrower === "router" ? boom : () => END)
        .compile()
      const threads = yield* open(graph)
      yield* Effect.exit(threads.start("t", {}))
      assert.deepInclude((yield* threads.state("t")).error, {
        message: "boom",
        task: { id: "1:work", node: "work", path: [] }
      })
    })
  )
}
