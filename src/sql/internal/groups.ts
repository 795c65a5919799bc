/**
 * Group commit: the changes that wait at one moment go to the database in one transaction.
 *
 * A few senders each take what is waiting, send it, and answer its callers. Whatever arrives meanwhile is the next
 * group, so groups grow with the load and nothing waits for a timer. Effect's `RequestResolver` does not fit, since it
 * neither limits the batches on their way nor interrupts one that all its callers have left.
 */
import { Clock } from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import type { SqlClient } from "effect/sql/SqlClient"
import { suspendEager } from "../../graph/internal.ts"
import type { StoreError } from "../../threads/Checkpointer.ts"
import { Queued, type Resume } from "../../threads/internal.ts"
import * as Unsafe from "../../unsafe.ts"
import { type Answer, type Answers, type Change, type Database, sizeOf } from "./changes.ts"
import { guarded } from "./errors.ts"

/** A group holds at most this many characters. A larger change goes alone. */
const MAX_SIZE = 2 ** 20

/** While a group is on its way, another is sent only if this many changes wait. Fewer are not worth a transaction. */
const MIN_SHARE = 16

/** A group that has taken this long may be on a stuck connection, so those behind it stop waiting for it. */
const PATIENCE = "250 millis"

interface Call {
  readonly change: Change
  readonly context: Context.Context<never>
  readonly resume: Resume<Answer>
  group: Group | undefined
}

interface Group {
  /** How many callers still wait for it. */
  callers: number
  fiber?: Fiber.Fiber<unknown, unknown>
}

/** Applies the change that `make` gives for the present time, and gives what `use` makes of the answer. */
export type Apply = <C extends Change, A = Answers[C["op"]]>(
  make: (now: number) => C,
  use?: (answer: Answers[C["op"]]) => A
) => Effect.Effect<A, StoreError>

export const makeGroups = (sql: SqlClient, database: Database): Apply => {
  const waiting: Array<Call> = []
  /** The groups on their way, oldest first, apart from those that have taken too long. */
  const sent = new Set<Group>()
  let latest: Pick<Change, "graph" | "id"> | undefined
  let isScheduled = false
  /** The next group is scheduled after the last answer, so that it also gets the callers that yield before they write. */
  let isAnswering = false
  let watch: { readonly group: Group; readonly timer: Fiber.Fiber<void> } | undefined

  const take = (): ReadonlyArray<Call> => {
    // With two groups on their way, this process works on one while the database works on the other.
    const share = Math.max(Math.ceil(waiting.length / (database.concurrency - sent.size)), MIN_SHARE)
    const most = Math.min(share, database.groupSize, waiting.length)
    let count = 1
    for (let size = sizeOf(waiting[0].change); count < most; count++) {
      size += sizeOf(waiting[count].change)
      if (size > MAX_SIZE) break
    }
    return waiting.splice(0, count)
  }

  const applyAlone = (change: Change) => guarded(database.applyOne(change))

  /** What each caller goes on with. One whose change was refused with the others sends it again by itself. */
  const apply = (
    changes: ReadonlyArray<Change>
  ): Effect.Effect<ReadonlyArray<Effect.Effect<Answer, StoreError>>, StoreError> =>
    changes.length === 1
      ? Effect.map(applyAlone(changes[0]), (answer) => [Effect.succeed(answer)])
      : database.applyAll(changes).pipe(
          Effect.catchIf(database.isRefusal, () => Effect.succeed(changes.map(() => null))),
          guarded,
          Effect.map((answers) =>
            answers.map((answer, index) => (answer === null ? applyAlone(changes[index]) : Effect.succeed(answer)))
          )
        )

  const send = (calls: ReadonlyArray<Call>): void => {
    const group: Group = { callers: calls.length }
    for (const call of calls) call.group = group
    sent.add(group)
    const fiber = Effect.runForkWith(calls[0].context)(Effect.suspend(() => apply(calls.map(({ change }) => change))))
    group.fiber = fiber
    Unsafe.whenEnded(fiber, (exit) => {
      isAnswering = true
      for (const [index, { resume }] of calls.entries())
        resume(Exit.isSuccess(exit) ? exit.value[index] : Exit.failCause(exit.cause))
      isAnswering = false
      stopWaitingFor(group)
    })
  }

  const stopWaitingFor = (group: Group): void => {
    sent.delete(group)
    if (watch?.group === group) {
      Unsafe.interrupt(watch.timer)
      watch = undefined
    }
    schedule()
  }

  const dispatch = (): void => {
    isScheduled = false
    while (sent.size < database.concurrency && waiting.length >= (sent.size === 0 ? 1 : MIN_SHARE)) send(take())
    if (waiting.length === 0 || watch) return
    const [group] = sent
    // Run outside any caller's context, because a connection is stuck in real time, also under `TestClock`.
    watch = { group, timer: Effect.runFork(Effect.map(Effect.sleep(PATIENCE), () => stopWaitingFor(group))) }
  }

  /** Sends once the fibers that can run now have had their turn, so that their changes are in the group. */
  const schedule = (): void => {
    if (isScheduled || isAnswering) return
    isScheduled = true
    Effect.runFork(Effect.map(Effect.yieldNow, dispatch))
  }

  /** A change that has been sent may still be stored. Interrupting a group makes the driver close a stuck connection. */
  const leave = (call: Call): void => {
    const { group } = call
    if (group === undefined) waiting.splice(waiting.indexOf(call), 1)
    else if (--group.callers === 0 && group.fiber) Unsafe.interrupt(group.fiber)
  }

  /** A thread that made the last change too, with nothing else under way, has nobody to share a group with. */
  const isAlone = (change: Change): boolean => {
    const before = latest
    latest = { graph: change.graph, id: change.id }
    const isIdle = waiting.length === 0 && sent.size === (isAnswering ? 1 : 0)
    return isIdle && before?.id === change.id && before.graph === change.graph
  }

  const submit = <A>(make: (now: number) => Change, use?: (answer: Answer) => A) =>
    new Queued<A>((context, resumeCaller) => {
      // A defect in `use` is this caller's, and must not keep the group's other callers from their answers.
      const resume: Resume<Answer> = (next) =>
        resumeCaller(use ? suspendEager(() => Effect.mapEager(next, use)) : (next as Effect.Effect<A, StoreError>))
      const change = make(Unsafe.now(Context.get(context, Clock)))
      // A group runs in its first caller's context, and no other thread's write may depend on that caller's transaction.
      if (database.goesAlone(change) || isAlone(change) || Context.getOrUndefined(context, sql.transactionService))
        return resume(applyAlone(change))
      const call: Call = { change, context, resume, group: undefined }
      waiting.push(call)
      schedule()
      return () => leave(call)
    })
  return submit as Apply
}
