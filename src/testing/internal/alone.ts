/**
 * Runs one Effect as the only node of a graph, so that it has a real task.
 */
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { Call } from "../../agent/Call.ts"
import { CurrentState } from "../../agent/ToolState.ts"
import type { Checkpoint, Question } from "../../graph/Checkpoint.ts"
import { START } from "../../graph/Endpoints.ts"
import { decodeWrite, encodeWrite, joinWrites } from "../../graph/internal.ts"
import { type Pause, Task } from "../../graph/Task.ts"
import * as State from "../../graph/State.ts"
import * as StateGraph from "../../graph/StateGraph.ts"

type AnyEffect<A> = Effect.Effect<A, unknown, unknown>

interface Options {
  readonly answers?: ReadonlyArray<unknown> | undefined
  readonly state?: State.State<State.Fields> | undefined
  readonly input?: unknown
}

/** Gives the work what a tool node gives a handler. Its writes are encoded and decoded, as a tool node records them. */
const asTool = Effect.fnUntraced(function* (work: AnyEffect<unknown>, state: object) {
  const { id, runId } = yield* Task
  const writes: Array<object> = []
  const write = (update: object) => Effect.sync(() => void writes.push(update))
  const value = yield* work.pipe(
    Effect.provideService(Call, { idempotencyKey: `${runId}/${id}` }),
    Effect.provideService(CurrentState, { value: state, write })
  )
  const recorded = yield* Effect.forEach(writes, (update) => Effect.flatMap(encodeWrite(update), decodeWrite))
  return { value, update: yield* joinWrites(recorded) }
})

export const runAlone = Effect.fnUntraced(function* (
  work: AnyEffect<unknown>,
  { answers = [], input = {}, state = State.make({}) }: Options = {}
): Effect.fn.Return<object, unknown, unknown> {
  // The result stays outside the state, where it would be frozen and would need a Schema.
  let value: unknown
  const node = (values: object) => Effect.map(asTool(work, values), (done) => ((value = done.value), done.update))
  const graph = StateGraph.make(state)
    .addNode("task", node as (values: object) => AnyEffect<void>)
    .addEdge(START, "task")
    .compile() as unknown as StateGraph.Compiled<StateGraph.Shape, "task", unknown, Pause>

  const emitted: Array<unknown> = []
  const questions: Array<Question> = []
  const pass = (from: unknown, given: Readonly<Record<string, unknown>>): AnyEffect<Checkpoint> =>
    graph.stream(from, { answers: given }).pipe(
      Stream.tap((event) => Effect.sync(() => event._tag === "Emitted" && emitted.push(event.value))),
      Stream.runLast,
      Effect.flatMap(Effect.fromOption),
      Effect.map((outcome) => (outcome as StateGraph.Done | StateGraph.Paused).checkpoint)
    )

  let checkpoint = yield* pass(input, {})
  while (checkpoint.next.length > 0) {
    const known = questions.length
    questions.push(...checkpoint.questions.filter(({ id }) => !questions.some((asked) => asked.id === id)))
    const given = questions.slice(known, answers.length).map(({ id }, at) => [id, answers[known + at]] as const)
    if (given.length === 0) return { _tag: "Paused", emitted, questions }
    checkpoint = yield* pass(checkpoint, Object.fromEntries(given))
  }
  return { _tag: "Done", value, state: checkpoint.state, emitted, questions }
})
