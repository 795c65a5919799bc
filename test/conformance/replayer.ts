// Replays one case on checkpoints alone. Calls that need a thread's history are reported as such.
import { Cause, Effect, Exit, Option, Result, Stream } from "effect"
import { Checkpoint } from "effect-stategraph"
import { makeClock } from "./clock.ts"
import { build } from "./graphs.ts"

export const needsThread = ({ calls }) =>
  calls.some(({ from, op }) => op === "update" || op === "history" || from !== undefined)

const OUTCOMES = {
  Done: "done",
  Paused: "interrupted",
  NodeFailed: "NodeFailed",
  GraphRecursionError: "RecursionLimit",
  InvalidUpdateError: "InvalidUpdate",
  UnknownMessage: "InvalidUpdate",
  InvalidRouteError: "InvalidRoute"
}

const answersOf = (call, { questions }) =>
  Object.fromEntries(
    questions.flatMap(({ id, question }) =>
      call.answers === undefined ? [[id, call.value]] : question in call.answers ? [[id, call.answers[question]]] : []
    )
  )

const sorted = (texts: ReadonlyArray<string>) => texts.toSorted()

export const replay = Effect.fnUntraced(function* (testCase) {
  const clock = makeClock()
  const world = { call: 0, sleep: clock.sleep }
  const built = build(testCase.graph, world)
  if (Result.isFailure(built)) return [{ outcome: "InvalidGraph" }]
  if (needsThread(testCase)) return [{ outcome: "NeedsThread" }]
  const graph = built.success
  yield* Effect.forkScoped(clock.ticking)

  const heads = new Map()
  const observed = []
  for (const [index, call] of testCase.calls.entries()) {
    world.call = index
    const thread = call.thread ?? "main"
    const head = heads.get(thread)
    const recursionLimit = call.limit ?? 25
    const events =
      call.op === "invoke"
        ? graph.stream(call.input, { recursionLimit, after: head })
        : graph.stream(head, { recursionLimit, answers: call.op === "resume" ? answersOf(call, head) : undefined })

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
    const exit = yield* events.pipe(
      Stream.tap((event) => Effect.sync(() => note(event))),
      Stream.runLast,
      Effect.exit
    )
    const last = Exit.isSuccess(exit) ? Option.getOrThrow(exit.value) : Cause.squash(exit.cause)
    const outcome = OUTCOMES[last._tag]
    if (outcome === undefined) return yield* exit
    const checkpoint = Exit.isSuccess(exit) ? last.checkpoint : Option.getOrThrow(Checkpoint.fromCause(exit.cause))
    heads.set(thread, checkpoint)
    const result = { outcome, steps: steps.map(sorted) }
    const { next, questions, state } = checkpoint
    const interrupts = sorted(questions.map(({ question }) => question))
    observed.push(outcome.startsWith("Invalid") ? result : { ...result, state, inner, next: sorted(next), interrupts })
  }
  return observed
}, Effect.scoped)
