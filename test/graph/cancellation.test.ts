import { expect, it } from "@effect/vitest"
import { Cause, Effect, Exit, Fiber, Stream } from "effect"
import { Task } from "effect-stategraph"
import { getEventListeners } from "node:events"
import { failure, flaky, parallel, say, single } from "./fixtures.ts"

const slowCleanup = (log) => Effect.onInterrupt(() => Effect.map(Effect.sleep(5), () => void log.push("cleaned")))

for (const [when, wait] of Object.entries({ "at once": Effect.void, later: Effect.sleep(1) })) {
  it.live(`an abort ${when} interrupts the node, awaits its cleanup and starts nothing`, () =>
    Effect.gen(function* () {
      for (const nested of [false, true]) {
        const log = []
        const controller = new AbortController()
        const slow = Effect.promise(
          (signal) =>
            new Promise((resolve) => {
              signal.addEventListener("abort", () => {
                log.push("signal")
                resolve({ n: 1 })
              })
              controller.abort("enough")
            })
        )
        const graph = parallel({
          a: () => Effect.andThen(wait, slow).pipe(slowCleanup(log)),
          b: () => Effect.sync(() => void log.push("b"))
        }).compile()
        const error = yield* Effect.flip(
          (nested ? single(graph) : graph).invoke({}, { signal: controller.signal, concurrency: 1 })
        )
        expect(log).toEqual(["signal", "cleaned"])
        expect(error).toMatchObject({ _tag: "RunAbortedError", reason: "enough", state: { n: 0 } })
      }
    })
  )

  it.live(`starts no sibling after a node aborts the run ${when} and succeeds`, () =>
    Effect.gen(function* () {
      const controller = new AbortController()
      const graph = parallel({ a: () => Effect.map(wait, () => controller.abort()), b: say("b") }).compile()
      const error = yield* Effect.flip(graph.invoke({}, { signal: controller.signal, concurrency: 1 }))
      expect(error).toMatchObject({ _tag: "RunAbortedError", state: { log: [] } })
    })
  )

  it.live(`cleans up siblings when a node function throws ${when}`, () =>
    Effect.gen(function* () {
      const log = []
      const graph = parallel({
        a: () => Effect.never.pipe(slowCleanup(log)),
        b: () => wait,
        c: () => {
          throw new Error("thrown")
        }
      }).compile()
      const { cause, checkpoint } = yield* failure(graph.invoke({}, { concurrency: 2 }))
      expect([Cause.hasDies(cause), log, checkpoint.next]).toEqual([true, ["cleaned"], ["a", "c"]])
    })
  )
}

it.live("holds the input in the state of a run that was aborted before it began", () =>
  Effect.gen(function* () {
    const graph = single(say("a"))
    const error = yield* Effect.flip(graph.invoke({ log: ["in"] }, { signal: AbortSignal.abort() }))
    expect(error.state.log).toEqual(["in"])
    expect((yield* graph.invoke(error.checkpoint)).log).toEqual(["in", "a"])
    expect((yield* graph.invoke({ log: ["new"] }, { after: error.checkpoint })).log).toEqual(["in", "new", "a"])
  })
)

it.live("1,000 runs leave no listener on a shared signal", () =>
  Effect.gen(function* () {
    const { signal } = new AbortController()
    const graphs = [say("a"), () => Effect.yieldNow, flaky(Infinity), () => Effect.never].map((node) => single(node))
    const runs = Array.from({ length: 1000 }, (_, index) =>
      Effect.exit(Effect.timeout(graphs[index % 4].invoke({}, { signal }), 1))
    )
    yield* Effect.all(runs, { concurrency: 8 })
    expect(getEventListeners(signal, "abort")).toEqual([])
  })
)

it.live("a reader that stops ends the run and releases its resources", () =>
  Effect.gen(function* () {
    const log = []
    const graph = single(() => Effect.andThen(Task.emit("first"), Effect.never).pipe(slowCleanup(log)))
    yield* graph.stream({}).pipe(
      Stream.filter(({ _tag }) => _tag === "Emitted"),
      Stream.runHead
    )
    expect(log).toEqual(["cleaned"])
  })
)

it.live("keeps an interruption an interruption, from outside or from a node", () =>
  Effect.gen(function* () {
    const log = []
    const fiber = yield* Effect.forkChild(single(single(() => Effect.never.pipe(slowCleanup(log)))).invoke({}), {
      startImmediately: true
    })
    yield* Fiber.interrupt(fiber)
    expect([Exit.hasInterrupts(yield* Fiber.await(fiber)), log]).toEqual([true, ["cleaned"]])
    const graph = parallel({ a: () => Effect.andThen(Effect.yieldNow, Effect.interrupt), b: say("b") }).compile()
    expect(Cause.hasInterruptsOnly((yield* failure(graph.run({}))).cause)).toBe(true)
  })
)
