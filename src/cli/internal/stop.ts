/**
 * Why a thread stopped, with the nodes that kept repeating.
 */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { findCycle, label, LENGTH, TOGETHER } from "../../graph/internal.ts"
import type { Key, Service as Store } from "../../threads/Checkpointer.ts"
import { type Description, type ErrorData, history, OutOfSteps, type ReadError } from "../../threads/internal.ts"
import type { Stop } from "./views.ts"

/** These name tools or nothing, so their nodes are found in the history. */
const CIRCLING = new Set(["RepeatError", "TurnLimitError", "BadToolCallsError", "VisitLimitError"])

const isInChild = Schema.is(Schema.Struct({ path: Schema.NonEmptyArray(Schema.String) }))

const latestCycle = (store: Store, key: Key): Effect.Effect<ReadonlyArray<string>, ReadError> =>
  Effect.map(
    history(store, key, { limit: LENGTH }, ({ frame }, { ran, source }) => ({ ran, source, due: frame.tasks })),
    (latest) => {
      // No edge leads from the step before an input or an edit to the step after it.
      const written = latest.findIndex(({ source }) => source === "input" || source === "update")
      const turn = (written < 0 ? latest : latest.slice(0, written)).filter(({ source }) => source === "step")
      const { due } = latest[0]
      const cycle = findCycle(turn.map(({ ran }) => label(ran)).reverse(), 0, due)
      // Otherwise the circling was inside the node that is due, where the history does not reach.
      return cycle.includes(label(due)) ? cycle : []
    }
  )

export const stopOf = Effect.fnUntraced(function* (
  store: Store,
  key: Key,
  description: Description,
  { cause, data, fields, message, tag, task }: ErrorData
): Effect.fn.Return<Stop, ReadError> {
  const circled = CIRCLING.has(tag) && !isInChild(data)
  const { cycle, path } = Schema.is(OutOfSteps)(data)
    ? data
    : { path: [], cycle: circled ? yield* latestCycle(store, key) : [] }
  const graph = path.reduce<Description | undefined>(
    (outer, node) => outer?.nodes.find(({ name }) => name === node)?.subgraph,
    description
  )
  const nodesOf = (step: string) => (graph?.nodes.some(({ name }) => name === step) ? [step] : step.split(TOGETHER))
  // An error class without a message says all in its fields.
  const said = message || (JSON.stringify(data ?? fields) ?? "")
  return { tag, message: said, task, fields, cause, path, cycle: cycle.map(nodesOf) }
})
