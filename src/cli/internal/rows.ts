/**
 * A thread's history as the page lists it, with the steps of its children, its answers and its failures.
 */
import * as Effect from "effect/Effect"
import { type Frame, locate } from "../../graph/internal.ts"
import { Checkpointer, type Key } from "../../threads/Checkpointer.ts"
import { type Moment, reading, readLog, replay, spentIn, spentUnder, type Stored } from "../../threads/internal.ts"
import { type Found, runAt, runOfTask } from "./runs.ts"
import type { Row, Step } from "./views.ts"

export const distinct = (tasks: ReadonlyArray<{ readonly node: string }>) => [...new Set(tasks.map(({ node }) => node))]

const stepIn = (frame: Frame, moment: Moment, spent: Step["spent"]): Step => ({
  checkpointId: moment.id,
  parentId: moment.parent,
  source: moment.source,
  at: moment.at,
  took: moment.took ?? 0,
  ran: moment.ran.map(({ node, tasks = 1, to = [] }) => ({ node, tasks, to })),
  step: moment.isLast ? frame.step + 1 : frame.step,
  next: moment.isLast ? [] : distinct(frame.tasks),
  spent
})

export const stepOf = ({ frame, slots }: Stored, moment: Moment): Step => stepIn(frame, moment, spentIn(slots))

/** The run that took a step, got an answer or failed. */
export const runOf = ({ frame }: Stored, { address, answered, failure }: Moment): Found =>
  failure ? runOfTask(frame, failure.task?.id) : runAt(frame, answered ? answered.task.slice(0, -1) : address)

const timesOf = ({ tasks }: Frame): Row["times"] =>
  [...Map.groupBy(tasks, ({ node }) => node)].map(([node, group]) => ({
    node,
    total: group.reduce((sum, { took = 0 }) => sum + took, 0),
    longest: group.reduce((most, { took = 0 }) => Math.max(most, took), 0)
  }))

const rowOf = (stored: Stored, moment: Moment): Row => {
  const { answered, before, failure } = moment
  const { frame, run } = runOf(stored, moment)
  return {
    ...stepIn(frame, moment, spentUnder(stored.slots, run.path)),
    shape: stored.shape,
    run,
    // The first release, which stored no shapes, did not time its tasks.
    times: before && stored.shape !== undefined ? timesOf(before) : undefined,
    answered: answered && locate(stored.frame, answered.task)!.task.node,
    failed: failure && { tag: failure.tag, node: failure.task?.node }
  }
}

/** Renders each moment above `after` and up to `to`, oldest first. */
export const momentsBetween = Effect.fnUntraced(function* <A>(
  key: Key,
  after: number,
  to: number | undefined,
  render: (stored: Stored, moment: Moment) => A
) {
  const log = yield* readLog(yield* Checkpointer, key, { from: after + 1, to })
  return yield* reading(key.id, () => {
    const found: Array<A> = []
    replay(key.id, log, {
      notes: "all",
      visit: (stored, moment) => moment.id > after && found.push(render(stored, moment))
    })
    return found
  })
})

export const rowsBetween = (key: Key, after: number, to: number | undefined) => momentsBetween(key, after, to, rowOf)
