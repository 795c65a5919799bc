/**
 * Waiting for a time or a signal. Both pause a task as a question does, and are recorded in its journal once they have come.
 */
import * as Cause from "effect/Cause"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Unsafe from "../../unsafe.ts"
import { InvalidLimitError } from "../GraphError.ts"
import type { Codec } from "./channel.ts"
import { segment } from "./ids.ts"
import { decode } from "./journal.ts"
import { Fatal } from "./live.ts"
import { PAUSED, PauseScope, supervise } from "./pause.ts"

/** The next journal key of this kind in the scope. Like questions, waits are matched by their order. */
const nextKey = (scope: PauseScope, kind: string): string =>
  `${scope.prefix}${kind}:${scope.nextNumber(scope.prefix + kind)}`

const now = ({ task }: PauseScope): number => Unsafe.now(task.level.run.clock)

/** The deadline that was stored with the pause, or else one that starts now. */
const deadlineOf = (
  scope: PauseScope,
  key: string,
  operation: string,
  duration: Duration.Input
): Effect.Effect<number> => {
  const stored = scope.task.waits?.get(key)
  if (stored?.kind === "timer") return Effect.succeed(stored.until)
  const millis = Option.match(Duration.fromInput(duration), { onNone: () => NaN, onSome: Duration.toMillis })
  if (Number.isFinite(millis)) return Effect.succeed(Math.ceil(now(scope) + millis))
  const error = new InvalidLimitError({
    option: operation,
    message: `${operation} needs a finite duration, in node "${scope.task.node}"`
  })
  return scope.fail(Cause.fail(new Fatal(() => error)))
}

export const sleep = Effect.fnUntraced(function* (scope: PauseScope, duration: Duration.Input): Effect.fn.Return<void> {
  const key = nextKey(scope, "sleep")
  if (scope.task.journal?.has(key)) return
  const until = yield* deadlineOf(scope, key, "Task.sleep", duration)
  // A thread that is woken late must not let a sleep end which its timeout would have cut short.
  const isOver = until <= Math.min(now(scope), scope.deadline)
  yield* isOver ? scope.write(key, until) : scope.pause([[key, { kind: "timer", until }]])
})

export const receive = Effect.fnUntraced(function* (
  scope: PauseScope,
  name: string,
  schema: Codec
): Effect.fn.Return<unknown> {
  const key = nextKey(scope, `signal=${segment(name)}`)
  const { journal, level } = scope.task
  if (journal?.has(key)) return yield* decode(scope, name, schema, journal.get(key)!)
  const signal = yield* Effect.catch(level.run.inbox?.takeSignal(name, scope.deadline) ?? Effect.undefined, (error) =>
    scope.fail(Cause.fail(new Fatal(() => error, true)))
  )
  if (signal === undefined) return yield* scope.pause([[key, { kind: "signal", name }]])
  const value = yield* decode(scope, name, schema, signal.value)
  yield* scope.write(key, signal.value, { consumes: signal.id })
  return value
  // A signal that is taken and not recorded would let a later one overtake it.
}, Effect.uninterruptible)

export const timeout = Effect.fnUntraced(function* <A, E, R>(
  scope: PauseScope,
  work: Effect.Effect<A, E, R>,
  duration: Duration.Input
): Effect.fn.Return<Option.Option<A>, E, R> {
  const key = nextKey(scope, "timeout")
  if (scope.task.journal?.has(key)) return Option.none()
  const until = yield* deadlineOf(scope, key, "Task.timeout", duration)
  // Read first: what has not arrived by now is then certain to have missed the deadline.
  const isOver = until <= Math.min(now(scope), scope.deadline)

  // The work goes first, since what arrived in time wins however late the thread is woken.
  const inner = new PauseScope(scope.task, `${key}/`, scope, until)
  const result = yield* supervise(inner, work)
  if (result !== PAUSED) return Option.some(result)
  if (!isOver) return yield* scope.pause([...inner.waits!, [key, { kind: "timer", until }]])
  yield* scope.write(key, until)
  return Option.none()
})
