import { expect, it } from "@effect/vitest"
import { Effect, Option, Schedule, Schema } from "effect"
import { Task } from "effect-stategraph"
import { answer, counter, parallel, say, single } from "./fixtures.ts"

const logged = (effect) => () => Effect.map(effect, (value) => ({ log: [JSON.stringify(value)] }))

it.live("tells a node its place in the run", () =>
  Effect.gen(function* () {
    const graph = counter(
      2,
      logged(Task.Task.useSync(({ node, remaining, step }) => [node, step, remaining]))
    ).compile()
    expect((yield* Effect.flip(graph.invoke({}, { recursionLimit: 2 }))).state.log).toEqual([
      '["tick",1,1]',
      '["tick",2,0]'
    ])
  })
)

it.live("pauses through catch-alls and retries, and one checkpoint takes two answers", () =>
  Effect.gen(function* () {
    for (const wait of [Effect.void, Effect.sleep(1)]) {
      const guarded = Effect.andThen(wait, Task.ask("Go?", Schema.Boolean)).pipe(
        Effect.retry(Schedule.forever),
        Effect.catchCause(() => Effect.die("caught"))
      )
      const graph = single(single(logged(guarded), { retry: Schedule.forever, timeout: "1 hour" }))
      const paused = yield* Effect.flip(graph.invoke({}))
      expect(paused).toMatchObject({ _tag: "GraphPausedError", questions: [{ path: ["a"], question: "Go?" }] })
      for (const value of [true, false])
        expect((yield* graph.invoke(paused.checkpoint, answer(paused, value))).log).toEqual([`${value}`])
      expect((yield* Effect.flip(graph.run(paused.checkpoint, { answers: { other: true } })))._tag).toBe(
        "InvalidAnswerError"
      )
    }
  })
)

it.live("lets keyed children pause apart, while a recorded sibling runs once", () =>
  Effect.gen(function* () {
    let calls = 0
    const graph = single(
      logged(
        Task.all({
          ["__proto__"]: Task.ask("x", Schema.Int),
          y: Task.ask("y", Schema.Int),
          z: Task.once("z", Schema.Int, () => Effect.map(Effect.sleep(1), () => ++calls))
        })
      )
    )
    const first = yield* graph.run({})
    const second = yield* graph.run(first.checkpoint, { answers: { [first.questions[1].id]: 0 } })
    expect(second.questions).toEqual([first.questions[0]])
    expect((yield* graph.invoke(second.checkpoint, answer(second, 5))).log).toEqual(['{"__proto__":5,"y":0,"z":1}'])
  })
)

it.live("does not give one child's answer to a later child with the same key", () =>
  Effect.gen(function* () {
    const graph = single(
      logged(Effect.forEach(["small", "large"], (refund) => Task.all({ review: Task.ask(refund, Schema.Boolean) })))
    )
    const first = yield* graph.run({})
    expect(yield* graph.run(first.checkpoint, answer(first, true))).toMatchObject({
      _tag: "Paused",
      questions: [{ question: "large" }]
    })
  })
)

it.live("asks about a side effect that was cut short, unless it is repeatable", () =>
  Effect.gen(function* () {
    const keys = []
    const paying = (repeatable) =>
      single(
        logged(
          Task.once("pay", Schema.Int, (key) => (keys.push(key) === 1 ? Effect.never : Effect.succeed(2)), {
            repeatable
          })
        ),
        { timeout: 50, retry: Schedule.recurs(1) }
      )
    const graph = paying(false)
    const paused = yield* graph.run({})
    expect(paused.questions).toMatchObject([{ kind: "unknown-outcome" }])
    expect((yield* graph.invoke(paused.checkpoint, answer(paused, { result: 1 }))).log).toEqual(["1"])
    expect((yield* graph.invoke(paused.checkpoint, answer(paused, "rerun"))).log).toEqual(["2"])
    expect(keys).toEqual([keys[0], keys[0]])
    keys.length = 0
    expect((yield* paying(true).invoke({})).log).toEqual(["2"])
  })
)

it.live("closes abandoned work with onAbandon, once the new input is known to be valid", () =>
  Effect.gen(function* () {
    let closed = 0
    const work = Effect.andThen(
      Task.once("mail", Schema.String, () => Effect.succeed("sent")),
      Task.ask("More?", Schema.Null)
    )
    const onAbandon = logged(
      Effect.map(Task.recorded("mail", Schema.String), (found) => (closed++, Option.getOrNull(found)))
    )
    const graph = parallel({ a: [({ n }) => (n === 0 ? work : Effect.void), { onAbandon }], b: say("b") }).compile()
    const { checkpoint: after } = yield* graph.run({})
    expect((yield* Effect.flip(graph.invoke({ n: "1" }, { after })))._tag).toBe("InvalidInputError")
    expect(closed).toBe(0)
    expect((yield* graph.invoke({ n: 1 }, { after })).log).toEqual(['{"result":"sent"}', "b", "b"])
  })
)

it.live("stops before and after a node", () =>
  Effect.gen(function* () {
    const graph = single(parallel({ b: say("b") }).compile({ pauseBefore: ["b"], pauseAfter: ["b"] }))
    const before = yield* graph.run({})
    const after = yield* graph.run(before.checkpoint)
    expect([...before.breakpoints, ...after.breakpoints]).toEqual(
      ["before", "after"].map((when) => ({ when, path: ["a"], node: "b" }))
    )
    expect((yield* graph.invoke(after.checkpoint)).log).toEqual(["b"])
  })
)
