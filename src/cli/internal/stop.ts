/**
 * Why a thread stopped, with the nodes that kept repeating.
 */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { isDeepStrictEqual } from "node:util"
import { findCycle, type Frame, label, LENGTH, TOGETHER } from "../../graph/internal.ts"
import type { Key, Service as Store } from "../../threads/Checkpointer.ts"
import { type Description, type ErrorData, history, OutOfSteps, type ReadError } from "../../threads/internal.ts"
import { runAt, runOfTask, runsIn } from "./runs.ts"
import type { Run, Stop } from "./views.ts"

/** These name tools or nothing, so their nodes are found in the history. */
const CIRCLING = new Set(["RepeatError", "TurnLimitError", "BadToolCallsError", "VisitLimitError"])

const latestCycle = (
  store: Store,
  key: Key,
  { prefix }: Run,
  due: Frame["tasks"]
): Effect.Effect<ReadonlyArray<string>, ReadError> =>
  Effect.map(
    history(store, key, { limit: LENGTH, inner: prefix !== "" }, ({ frame }, { address, ran, source }) => ({
      ran,
      source,
      run: runAt(frame, address).run
    })),
    (moments) => {
      const latest = moments.filter(
        ({ ran, run, source }) => run.prefix === prefix && (source !== "step" || ran.length > 0)
      )
      // No edge leads from the step before an input or an edit to the step after it.
      const written = latest.findIndex(({ source }) => source === "input" || source === "update")
      const turn = (written < 0 ? latest : latest.slice(0, written)).filter(({ source }) => source === "step")
      const cycle = findCycle(turn.map(({ ran }) => label(ran)).reverse(), 0, due)
      // Otherwise the circling was inside the node that is due, where the history does not reach.
      return cycle.includes(label(due)) ? cycle : []
    }
  )

const hasPath = Schema.is(Schema.Struct({ path: Schema.Array(Schema.String) }))

export const stopOf = Effect.fnUntraced(function* (
  store: Store,
  key: Key,
  description: Description,
  { cause, data, fields, message, tag, task }: ErrorData,
  top: Frame
): Effect.fn.Return<Stop, ReadError> {
  // A visit limit stops a graph between its tasks, so the task that failed is the one around that graph.
  const failed = runOfTask(top, task?.id)
  const { frame, run } =
    (hasPath(data) &&
      runsIn(top).find(({ run }) => run.prefix.startsWith(task?.id ?? "") && isDeepStrictEqual(run.path, data.path))) ||
    failed
  const { cycle, path } = Schema.is(OutOfSteps)(data)
    ? data
    : { path: run.path, cycle: CIRCLING.has(tag) ? yield* latestCycle(store, key, run, frame.tasks) : [] }
  const graph = path.reduce<Description | undefined>(
    (outer, node) => outer?.nodes.find(({ name }) => name === node)?.subgraph,
    description
  )
  const nodesOf = (step: string) => (graph?.nodes.some(({ name }) => name === step) ? [step] : step.split(TOGETHER))
  // An error class without a message says all in its fields.
  const said = message || (JSON.stringify(data ?? fields) ?? "")
  return { tag, message: said, wordless: message === "", task, fields, cause, path, cycle: cycle.map(nodesOf) }
})
