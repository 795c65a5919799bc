/**
 * Finds the answers that a fork would leave behind.
 */
import * as Effect from "effect/Effect"
import { type Frame, locate } from "../../graph/internal.ts"
import type { Key, Service as Store } from "../../threads/Checkpointer.ts"
import { history, type Moment, type Stored } from "../../threads/internal.ts"

/** The journal key of an answer to `Task.ask`, or to an unknown outcome. */
const ANSWER = /(?:^|\/)(?:ask[^/]*|once=[^/]*:\d+)$/

const answeredIn = ({ tasks }: Frame): ReadonlyArray<string> =>
  tasks.flatMap(({ children, journal, node }) => [
    ...([...(journal?.keys() ?? [])].some((key) => ANSWER.test(key)) ? [node] : []),
    ...[...(children?.values() ?? [])].flatMap(({ frame }) => answeredIn(frame))
  ])

/** The first release did not mark its answers in the log, so they are looked for in its tasks' journals. */
const nodesOf = ({ frame, shape }: Stored, { answered, before, id }: Moment) => ({
  id,
  nodes: answered ? [locate(frame, answered.task)!.task.node] : shape === undefined && before ? answeredIn(before) : []
})

/** The nodes whose answers lead to `newest`, and not to the checkpoint. */
export const droppedAnswers = Effect.fnUntraced(function* (
  store: Store,
  key: Key,
  newest: Stored,
  checkpointId: number
) {
  const whole = { inner: true, limit: Infinity }
  const kept = new Set(yield* history(store, key, { ...whole, before: checkpointId }, (_, { id }) => id))
  const dropped = (yield* history(store, key, whole, nodesOf)).filter(({ id }) => id !== checkpointId && !kept.has(id))
  const unmarked = newest.shape === undefined ? answeredIn(newest.frame) : []
  return [...new Set([...dropped.toReversed().flatMap(({ nodes }) => nodes), ...unmarked])]
})
