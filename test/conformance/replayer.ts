// Replays one case on the threads of the Checkpointer in the context.
import { Cause, Effect, Exit, Layer, Option, Result, Stream } from "effect"
import { Checkpointer, Thread } from "effect-stategraph"
import { makeClock } from "./clock.ts"
import { build } from "./graphs.ts"
import { plainMessages } from "./messages.ts"

const OUTCOMES = {
  Done: "done",
  Paused: "interrupted",
  Updated: "updated",
  NodeFailed: "NodeFailed",
  GraphRecursionError: "RecursionLimit",
  InvalidUpdateError: "InvalidUpdate",
  UnknownMessage: "InvalidUpdate",
  MessageNotFoundError: "InvalidUpdate",
  InvalidRouteError: "InvalidRoute"
}

const sorted = (texts: ReadonlyArray<string>) => texts.toSorted()

const answersOf = (call, { questions }) =>
  Object.fromEntries(
    questions.flatMap(({ id, question }) =>
      call.answers === undefined ? [[id, call.value]] : question in call.answers ? [[id, call.answers[question]]] : []
    )
  )

/** Oldest first, in small pages so that paging is exercised too, and without the copies that forks make. */
const checkpoints = Effect.fnUntraced(function* (threads, id, branches) {
  const all = []
  for (;;) {
    const page = yield* threads.history(id, { branches, limit: 7, before: all.at(-1)?.checkpointId })
    if (page.length === 0) return all.filter(({ source }) => source !== "fork").reverse()
    all.push(...page)
  }
})

const perform = Effect.fnUntraced(function* (threads, id, call, note) {
  if (call.from !== undefined) yield* threads.fork(id, (yield* checkpoints(threads, id, false))[call.from].checkpointId)
  if (call.op === "update") return yield* Effect.as(threads.update(id, call.as, call.values), { _tag: "Updated" })
  const request = { recursionLimit: call.limit ?? 25 }
  if (call.op === "invoke") Object.assign(request, { input: call.input, abandon: true })
  if (call.op === "resume") Object.assign(request, { answers: answersOf(call, yield* threads.state(id)) })
  const events = Stream.tap(threads.stream(id, request), (event) => Effect.sync(() => note(event)))
  return Option.getOrThrow(yield* Stream.runLast(events))
})

const observe = Effect.fnUntraced(function* (threads, call, clock, { read, write }) {
  const id = call.thread ?? "main"
  if (call.op === "history") {
    const ancestry = (yield* checkpoints(threads, id, false)).map(({ next, state }) => ({
      state: read(state),
      next: sorted(next)
    }))
    return { outcome: "history", checkpoints: ancestry, total: (yield* checkpoints(threads, id, true)).length }
  }
  const steps = []
  const inner = {}
  const note = (event) => {
    clock.stir()
    if (event._tag === "StepStart" && event.path.length === 0) steps.push([])
    if (event._tag !== "NodeStart") return
    const path = [...event.path, event.node].join("/")
    if (event.path.length === 0) steps.at(-1).push(event.node)
    else inner[path] = (inner[path] ?? 0) + 1
  }
  const written = { ...call, input: write(call.input), values: write(call.values) }
  const exit = yield* Effect.exit(perform(threads, id, written, note))
  const outcome = OUTCOMES[(Exit.isSuccess(exit) ? exit.value : Cause.squash(exit.cause))._tag]
  if (outcome === undefined) return yield* exit
  const result = { outcome, steps: steps.map(sorted) }
  if (outcome.startsWith("Invalid")) return result
  const { next, questions, state } = yield* threads.state(id)
  return {
    ...result,
    state: read(state),
    inner,
    next: sorted(next),
    interrupts: sorted(questions.map(({ question }) => question))
  }
})

export const replay = Effect.fnUntraced(function* ({ calls, graph, id }, messages = plainMessages) {
  // Virtual time stands still while a write is under way, so that a slow store cannot change the order of the nodes.
  let writes = 0
  const clock = makeClock(() => writes > 0)
  const store = yield* Checkpointer.Checkpointer
  const write = (...args) =>
    Effect.acquireUseRelease(
      Effect.sync(() => writes++),
      () => store.write(...args),
      () => Effect.sync(() => (clock.stir(), writes--))
    )

  const world = { call: 0, sleep: clock.sleep, messages }
  const built = build(graph, world)
  if (Result.isFailure(built)) return [{ outcome: "InvalidGraph" }]
  yield* Effect.forkScoped(clock.ticking)
  const Threads = Thread.define(id, built.success)
  const layer = Layer.provide(Thread.layer(Threads), Layer.succeed(Checkpointer.Checkpointer, { ...store, write }))
  return yield* Effect.forEach(calls, (call, index) => {
    world.call = index
    // A Layer for each call, so that nothing but the store carries over.
    return Effect.provide(
      Threads.use((threads) => observe(threads, call, clock, messages)),
      layer
    )
  })
}, Effect.scoped)
