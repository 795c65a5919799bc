// A loop, a pause and a resume on the root entry point alone. check-runtimes.ts runs it on each runtime.
import { Effect, Layer, Schema } from "effect"
import { Checkpoint, Checkpointer, END, START, State, StateGraph, Task, Thread } from "effect-stategraph"

const Essay = State.make({ drafts: State.append(Schema.String), signed: Schema.optionalKey(Schema.String) })

let stamps = 0

const graph = StateGraph.make(Essay)
  .addNode("write", ({ drafts }) => Effect.as(Effect.sleep(1), { drafts: [`draft ${drafts.length + 1}`] }))
  .addNode("sign", () =>
    Effect.gen(function* () {
      const stamp = yield* Task.once("stamp", Schema.Int, () => Effect.sync(() => ++stamps))
      return { signed: `${yield* Task.ask("Who signs?", Schema.String)}, stamp ${stamp}` }
    })
  )
  .addEdge(START, "write")
  .addConditionalEdges("write", ({ drafts }) => (drafts.length < 3 ? "write" : "sign"), ["write", "sign"])
  .addEdge("sign", END)
  .compile()

const throughJson = Effect.gen(function* () {
  const Stored = Schema.fromJsonString(Checkpoint.schema(graph))
  const { _tag, checkpoint } = yield* graph.run({})
  const restored = yield* Schema.decodeEffect(Stored)(yield* Schema.encodeEffect(Stored)(checkpoint))
  const [{ id, question }] = restored.questions
  return { _tag, question, output: yield* graph.invoke(restored, { answers: { [id]: "Ada" } }) }
})

const Essays = Thread.define("essays", graph)

const onThread = Effect.gen(function* () {
  const threads = yield* Essays
  const { _tag, checkpoint } = yield* threads.start("essay", {}, { requestId: "first" })
  const [{ id, question }] = checkpoint.questions
  return { _tag, question, output: (yield* threads.answer("essay", { [id]: "Bo" })).checkpoint.state }
}).pipe(Effect.provide(Layer.provide(Thread.layer(Essays), Checkpointer.layerMemory)))

const pastLimit = Effect.map(Effect.flip(graph.invoke({}, { recursionLimit: 2 })), ({ _tag }) => _tag)

export const report = async () =>
  JSON.stringify({
    runtime: navigator.userAgent,
    ...(await Effect.runPromise(Effect.all({ throughJson, onThread, pastLimit })))
  })
