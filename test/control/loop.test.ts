import { describe, expect, it } from "@effect/vitest"
import { Cause, Data, Effect, Option, Schema } from "effect"
import { Loop, Send, START, State, StateGraph, Task } from "effect-stategraph"
import { RuntimeSettings } from "../../src/control/internal/runtime.ts"

class Boom extends Data.TaggedError("Boom") {}

const empty = StateGraph.make(State.make({ n: Schema.Int }))
const graphOf = (node) => empty.addNode("a", node).addEdge(START, "a").compile()
const increment = graphOf(({ n }) => Effect.succeed({ n: n + 1 }))
const countTo = (goal, more = {}) =>
  Loop.make({ graph: increment, bind: (n) => ({ n }), update: (_, { n }) => n, done: (n) => n >= goal, ...more })

const failure = (loop, ...args) =>
  Effect.map(Effect.flip(Effect.sandbox(loop.run(...args))), (cause) => ({
    cause,
    error: Cause.squash(cause),
    ...Option.getOrThrow(Loop.fromCause(cause, loop))
  }))

/** A Loop to 2 that notes every callback and node. */
const noting = (calls, more = {}) => {
  const note = (call, result) => (calls.push(call), result)
  return Loop.make({
    graph: (n) =>
      note(
        `graph ${n}`,
        graphOf((state) => Effect.sync(() => note("node", { n: state.n + 1 })))
      ),
    bind: (n: number) => note(`bind ${n}`, { n }),
    update: (n, output) => note(`update ${n} ${output.n}`, output.n),
    done: (n, output) => note(`done ${n} ${output.n}`, n === 2),
    ...more
  })
}

describe("iterations", () => {
  it.effect("calls back in order, and shows done the new state", () =>
    Effect.gen(function* () {
      const calls = []
      const run = noting(calls).run(0)
      expect(calls).toEqual([])
      expect(yield* run).toBe(2)
      expect(calls.join()).toBe("graph 0,bind 0,node,update 0 1,done 1 1,graph 1,bind 1,node,update 1 2,done 2 2")
    })
  )

  it.effect("runs at least once", () => Effect.map(countTo(0).run(5), (n) => expect(n).toBe(6)))

  it.effect("chooses each graph from the state", () =>
    Effect.gen(function* () {
      const double = graphOf(({ n }) => Effect.succeed({ n: n * 2 }))
      expect(yield* countTo(10, { graph: (n) => (n < 3 ? increment : double) }).run(0)).toBe(12)
    })
  )

  it.effect("stores nothing between runs of one Effect", () =>
    Effect.gen(function* () {
      let nodes = 0
      const graph = graphOf(({ n }) => Effect.as(Effect.yieldNow, (nodes++, { n: n + 1 })))
      const run = countTo(3, { graph }).run(0)
      expect(yield* Effect.all([run, run], { concurrency: 2 })).toEqual([3, 3])
      expect([yield* run, nodes]).toEqual([3, 9])
    })
  )

  it.effect("is stack safe", () =>
    Effect.map(countTo(20_000, { maxIterations: 20_000 }).run(0), (n) => expect(n).toBe(20_000))
  )
})

describe("limits", () => {
  it.effect("takes maxIterations, else the configuration's, else 32", () =>
    Effect.gen(function* () {
      const configured = Effect.provideService(RuntimeSettings, { loopMaxIterations: 5 })
      const { error } = yield* failure(countTo(99), 0)
      expect(error).toMatchObject({ _tag: "IterationLimitError", limit: 32, state: 32 })
      expect(error.message).toBe("The loop was not done after 32 iterations")
      expect((yield* configured(failure(countTo(99), 0))).error.limit).toBe(5)
      const own = yield* configured(failure(countTo(99, { maxIterations: 7 }), 0))
      expect(own).toMatchObject({ error: { limit: 7 }, state: 7, checkpoint: undefined })
    })
  )

  it.effect("succeeds on the last permitted iteration", () =>
    Effect.map(countTo(3, { maxIterations: 3 }).run(0), (n) => expect(n).toBe(3))
  )

  it.effect.each([0, -1, 1.5, NaN, Infinity, 2 ** 53, "3"])("refuses %s before any work", (bad) =>
    Effect.gen(function* () {
      const calls = []
      for (const option of ["maxIterations", "concurrency", "recursionLimit"]) {
        const given = { [option]: bad }
        const { error } = yield* failure(noting(calls, given), 0, given)
        expect(error).toMatchObject({ _tag: "InvalidLimitError", option })
      }
      expect(calls).toEqual([])
    })
  )

  it.effect("gives recursionLimit to each graph, which otherwise keeps the ceiling", () =>
    Effect.gen(function* () {
      expect(yield* countTo(5).run(0, { recursionLimit: 1 })).toBe(5)
      const spin = empty
        .addNode("a", () => Effect.void)
        .addEdge(START, "a")
        .addEdge("a", "a")
        .compile()
      const loop = countTo(5, { graph: spin })
      expect((yield* failure(loop, 0, { recursionLimit: 3 })).error).toMatchObject({
        _tag: "GraphRecursionError",
        limit: 3
      })
      expect((yield* failure(loop, 0)).error._tag).toBe("SafetyCeilingError")
    })
  )

  it.effect("caps nodes by the option, else the configuration, and never overlaps iterations", () =>
    Effect.gen(function* () {
      const peakOf = Effect.fnUntraced(function* (options) {
        let [active, peak] = [0, 0]
        const graph = empty
          .addNode("a", () =>
            Effect.gen(function* () {
              peak = Math.max(peak, ++active)
              yield* Effect.yieldNow
              active--
            })
          )
          .addConditionalEdges(START, (state) => Array.from({ length: 6 }, () => Send.make("a", state)))
          .compile()
        yield* countTo(3, { graph, update: (n) => n + 1 }).run(0, options)
        return peak
      })
      const configured = Effect.provideService(RuntimeSettings, { graphConcurrency: 3 })
      expect(yield* peakOf({})).toBe(6)
      expect(yield* configured(peakOf({}))).toBe(3)
      expect(yield* configured(peakOf({ concurrency: 4 }))).toBe(4)
    })
  )
})

describe("failures", () => {
  const failingAt = (at, error) => graphOf(({ n }) => (n === at ? Effect.fail(error) : Effect.succeed({ n: n + 1 })))

  it.effect("ends with the node's own error, and the last state on its Cause", () =>
    Effect.gen(function* () {
      const boom = new Boom()
      const stop = yield* failure(countTo(5, { graph: failingAt(2, boom) }), 0)
      expect(stop.error).toBe(boom)
      expect([stop.state, stop.checkpoint.next]).toEqual([2, ["a"]])
      expect(Loop.fromCause(stop.cause, countTo(5))).toEqual(Option.none())
    })
  )

  it.effect("has no checkpoint when the graph refuses its input", () =>
    Effect.gen(function* () {
      const stop = yield* failure(countTo(5, { bind: (n) => ({ n: n === 2 ? "two" : n }) }), 0)
      expect(stop).toMatchObject({ error: { _tag: "InvalidInputError" }, state: 2, checkpoint: undefined })
    })
  )

  it.effect("keeps a finished graph's work when update throws", () =>
    Effect.gen(function* () {
      const broken = noting([], { update: () => JSON.parse("{") })
      const { cause, checkpoint, state } = yield* failure(broken, 1)
      expect(Cause.hasDies(cause)).toBe(true)
      const calls = []
      expect(yield* noting(calls).run(state, { checkpoint })).toBe(2)
      expect(calls).toEqual(["graph 1", "update 1 2", "done 2 2"])
    })
  )

  it.effect("tells nested Loops apart", () =>
    Effect.gen(function* () {
      const inner = countTo(99, { graph: failingAt(12, new Boom()) })
      const outer = countTo(5, { graph: graphOf(({ n }) => (n < 1 ? Effect.succeed({ n: 1 }) : inner.run(10))) })
      const { cause, checkpoint, state } = yield* failure(outer, 0)
      expect([state, checkpoint.state]).toEqual([1, { n: 1 }])
      expect(Option.getOrThrow(Loop.fromCause(cause, inner)).state).toBe(12)
    })
  )

  it.effect("hands the stop to catchTag, and lets other errors pass", () =>
    Effect.gen(function* () {
      const loop = countTo(5, { graph: failingAt(2, new Boom()) })
      const stateOf = (_, { state }) => Effect.succeed(`at ${state}`)
      expect(yield* loop.run(0).pipe(Loop.catchTag(loop, "Boom", stateOf))).toBe("at 2")
      expect(yield* Loop.catchTag(loop.run(0), loop, ["Other", "Boom"], stateOf)).toBe("at 2")
      expect((yield* Effect.flip(Loop.catchTag(loop.run(0), loop, "Other", stateOf)))._tag).toBe("Boom")
      const foreign = Loop.catchTag(Effect.fail(new Boom()), loop, "Boom", stateOf)
      expect(Cause.hasDies(yield* Effect.flip(Effect.sandbox(foreign)))).toBe(true)
    })
  )

  it.effect("goes on from a pause, with answers for that iteration only", () =>
    Effect.gen(function* () {
      const asking = graphOf(() => Effect.map(Task.ask("How many?", Schema.Int), (n) => ({ n })))
      const loop = countTo(9, { graph: (n) => (n === 1 ? asking : increment) })
      const { checkpoint, error, state } = yield* failure(loop, 0)
      expect([error._tag, state]).toEqual(["GraphPausedError", 1])
      const [{ id }] = checkpoint.questions
      const wrong = yield* failure(loop, state, { checkpoint, answers: { other: 7 } })
      expect([wrong.error._tag, wrong.checkpoint]).toEqual(["InvalidAnswerError", checkpoint])
      expect(yield* loop.run(state, { checkpoint, answers: { [id]: 7 } })).toBe(9)
    })
  )
})

describe("the signal", () => {
  it.effect("runs nothing if it fired beforehand", () =>
    Effect.gen(function* () {
      const calls = []
      const { error } = yield* failure(noting(calls), 7, { signal: AbortSignal.abort("enough") })
      expect(error).toMatchObject({ _tag: "LoopAbortedError", reason: "enough", state: 7 })
      expect(calls).toEqual([])
    })
  )

  it.effect("interrupts the running node, and the Loop can go on", () =>
    Effect.gen(function* () {
      const controller = new AbortController()
      const reason = new Error("enough")
      let interrupted = 0
      const hang = Effect.yieldNow.pipe(
        Effect.andThen(Effect.sync(() => controller.abort(reason))),
        Effect.andThen(Effect.never),
        Effect.onInterrupt(() => Effect.sync(() => interrupted++))
      )
      const graph = graphOf(({ n }) => (n === 2 && !interrupted ? hang : Effect.succeed({ n: n + 1 })))
      const loop = countTo(5, { graph })
      const { checkpoint, error, state } = yield* failure(loop, 0, { signal: controller.signal })
      expect(error).toMatchObject({
        _tag: "LoopAbortedError",
        reason,
        state: 2,
        message: "The loop was aborted: enough"
      })
      expect([interrupted, checkpoint.next]).toEqual([1, ["a"]])
      expect(yield* loop.run(state, { checkpoint })).toBe(5)
    })
  )

  it.effect("is checked before update, and the finished graph does not run again", () =>
    Effect.gen(function* () {
      const controller = new AbortController()
      let nodes = 0
      // Firing it without an event stands for the moment between the graph's end and `update`.
      const signal = Object.defineProperty(controller.signal, "aborted", { get: () => nodes > 0 })
      const loop = countTo(1, { graph: graphOf(() => Effect.succeed({ n: ++nodes })) })
      const { checkpoint, error, state } = yield* failure(loop, 0, { signal })
      expect([error._tag, state]).toEqual(["LoopAbortedError", 0])
      expect([yield* loop.run(state, { checkpoint }), nodes]).toEqual([1, 1])
    })
  )

  it.live("stops a Loop of instant nodes, as does interruption", () =>
    Effect.gen(function* () {
      const endless = countTo(Infinity, { maxIterations: Number.MAX_SAFE_INTEGER })
      const { error } = yield* failure(endless, 0, { signal: AbortSignal.timeout(10) })
      expect(error._tag).toBe("LoopAbortedError")
      expect(yield* Effect.timeoutOption(endless.run(0), 10)).toEqual(Option.none())
    })
  )
})
