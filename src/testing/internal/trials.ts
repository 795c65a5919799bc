/**
 * The disturbed runs of `TestGraph`'s drills. Each trial is a thread in a memory store, so its state is encoded too.
 */
import * as Cause from "effect/Cause"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Equal from "effect/Equal"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Random from "effect/Random"
import type { Question } from "../../graph/Checkpoint.ts"
import type { Any, Compiled, Shape } from "../../graph/Compiled.ts"
import { attach, type Erased, type Seam } from "../../graph/internal.ts"
import type { Pause } from "../../graph/Task.ts"
import { Checkpointer, type Service as Store, StoreError, type Write } from "../../threads/Checkpointer.ts"
import { makeMemory, nodesCommittedBy, onlyEndsTurn, recordsResult } from "../../threads/internal.ts"
import * as Unsafe from "../../unsafe.ts"
import type { Finding } from "../TestGraph.ts"
import * as Thread from "../../threads/Thread.ts"

interface Options {
  readonly layer: Layer.Layer<never, unknown>
  readonly sideEffects?: Effect.Effect<unknown, never, unknown> | undefined
  readonly answer?: ((question: Question) => unknown) | undefined
}

/** Trial 0 is undisturbed. Each gives how it ended, and the list may depend on what trial 0 found. */
export interface Trials {
  readonly run: (trial: number) => Erased<unknown>
  readonly labels: () => ReadonlyArray<string | undefined>
}

class Failure extends Data.Class<{ readonly error: string }> {}

const ID = "drill"

const CRASH = new StoreError({ reason: "unavailable", message: "The process died" })

/** Takes a thread to its end, answering questions and going on after the crash. */
const play = (graph: Any, input: unknown, store: Store, { answer }: Options, concurrency?: number): Erased<unknown> => {
  const Threads = Thread.define(ID, graph as Compiled<Shape, string, unknown, Pause>)
  const drive = Effect.gen(function* () {
    const threads: Thread.Service = yield* Threads
    let request: Thread.Request = { input }
    for (;;) {
      const attempt: Erased<Thread.Outcome> = Effect.andThen(
        threads.submit(ID, { ...request, concurrency }),
        threads.wait(ID)
      )
      const exit: Exit.Exit<Thread.Outcome, unknown> = yield* Effect.exit(attempt)
      if (Exit.isFailure(exit)) {
        const error = Cause.squash(exit.cause)
        if (!Equal.equals(error, CRASH)) return new Failure({ error: String(error) })
        request = (yield* Effect.isSuccess(threads.state(ID))) ? {} : { input }
        continue
      }
      const { questions, state } = exit.value.checkpoint
      if (exit.value._tag === "Done") return state
      if (!answer && questions.some(({ kind }) => kind === "ask"))
        return new Failure({ error: "The graph asks a question, and the drill has no `answer`" })
      const answers = questions.map((question) => [question.id, answer ? answer(question) : "rerun"])
      request = answers.length > 0 ? { answers: Object.fromEntries(answers) } : {}
    }
  })
  return Effect.provide(drive, Layer.provide(Thread.layer(Threads), Layer.succeed(Checkpointer, store)), {
    local: true
  })
}

const MOST_YIELDS = 24

export const orderTrials = (graph: Any, input: unknown, options: Options, seeds: number): Trials => ({
  labels: () => Array.from({ length: seeds }, (_, index) => `seed ${index + 1}`),
  run: (seed) => {
    if (seed === 0) return play(graph, input, makeMemory(), options)
    // The graph keeps its own source of random numbers.
    return Effect.flatMap(
      Random.withSeed(
        Random.Random.useSync((source) => source),
        seed
      ),
      (source) => {
        const dawdle = Effect.suspend(() =>
          Effect.replicateEffect(Effect.yieldNow, Math.floor(Unsafe.nextDouble(source) * MOST_YIELDS))
        )
        const seam: Seam = { wrap: (work) => Effect.tap(Effect.andThen(dawdle, work), dawdle), nested: () => seam }
        return play(
          attach(graph, () => Effect.succeed(seam)),
          input,
          makeMemory(),
          options
        )
      }
    )
  }
})

const describe = (write: Write): string => {
  const nodes = nodesCommittedBy(write)
  return nodes ? `before the writes of ${nodes.join(" + ")} were stored` : "within a superstep"
}

export const crashTrials = (graph: Any, input: unknown, options: Options): Trials => {
  const labels: Array<string> = []
  return {
    labels: () => labels,
    run: (trial) => {
      const store = makeMemory()
      let writes = 0
      const write: Store["write"] = (lease, change) => {
        // Losing the result of a `Task.once` is an unknown outcome, which no graph can avoid.
        if (!change.entries?.length || onlyEndsTurn(change) || recordsResult(change)) return store.write(lease, change)
        writes++
        if (trial === 0) labels.push(`crash at write ${writes}, ${describe(change)}`)
        return writes === trial ? Effect.fail(CRASH) : store.write(lease, change)
      }
      // One node at a time, so that each trial's writes come in the same order.
      return play(graph, input, { ...store, write }, options, 1)
    }
  }
}

export const compare = Effect.fnUntraced(function* (
  { labels, run }: Trials,
  { layer, sideEffects = Effect.void }: Options
) {
  const observe = (trial: number) =>
    Effect.provide(Effect.all({ result: Effect.suspend(() => run(trial)), "side effects": sideEffects }), layer, {
      local: true
    })
  const expected = yield* observe(0)
  const findings: Array<Finding> = []
  // Trials that all fail alike would prove nothing.
  if (expected.result instanceof Failure) {
    findings.push({
      trial: "undisturbed",
      what: "result",
      expected: "a final state",
      actual: expected.result.error
    })
    return { findings, trials: 0 }
  }
  for (const [index, trial = ""] of labels().entries()) {
    const actual = yield* observe(index + 1)
    for (const what of ["result", "side effects"] as const) {
      if (!Equal.equals(actual[what], expected[what]))
        findings.push({ trial, what, expected: expected[what], actual: actual[what] })
    }
  }
  return { findings, trials: labels().length }
})
