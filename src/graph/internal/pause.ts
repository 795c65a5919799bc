/**
 * Pause scopes. User code runs in a fiber of its own, so that a pause can interrupt it from outside, where no error
 * handler or retry inside it has a say.
 */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import type * as Schema from "effect/Schema"
import * as Unsafe from "../../unsafe.ts"
import type { Info } from "../Task.ts"
import type { TaskWait } from "./frame.ts"
import { type LiveTask, recordEntry, stepLimit } from "./live.ts"
import type { EntryOptions } from "./seam.ts"

export const TaskKey = "effect-stategraph/Task"

/** The public `Task` service, seen from inside. */
const CurrentTask = Context.Service<never, Info>(TaskKey)

/** What user code in a scope gets as `Task`. */
class TaskInfo implements Info {
  readonly id: string
  readonly runId: string
  readonly node: string
  readonly path: ReadonlyArray<string>
  readonly step: number
  readonly limit: number
  readonly remaining: number
  readonly attempt: number
  /** The link to the engine. It is not a property, since loggers print even hidden ones, and so the state. */
  readonly #scope: PauseScope

  constructor(scope: PauseScope) {
    const { attempt, id, injected, level, node } = scope.task
    const taken = injected ? 0 : 1
    this.id = id
    this.runId = level.run.runId
    this.node = node
    this.path = level.path
    this.step = level.frame.step + taken
    this.limit = stepLimit(level)
    this.remaining = this.limit - level.steps - taken
    this.attempt = attempt
    this.#scope = scope
  }

  static scopeOf(info: Info): PauseScope | undefined {
    return #scope in info ? info.#scope : undefined
  }
}

const OUTSIDE_A_RUN = "This needs a running graph. To test a node alone, run it with TestGraph.runTask"

/** Uses the running pause scope. A test may have provided a `Task` that has none. */
export const withScope = <A, E, R>(
  use: (scope: PauseScope) => Effect.Effect<A, E, R>,
  otherwise: () => Effect.Effect<A> = () => Effect.die(new Error(OUTSIDE_A_RUN))
): Effect.Effect<A, E, R> =>
  CurrentTask.use((info) => {
    const scope = TaskInfo.scopeOf(info)
    return scope === undefined ? otherwise() : use(scope)
  })

/** Tells the cleanup of interrupted code whether a pause is the reason. */
export const isPausing: Effect.Effect<boolean> = withScope(({ waits }) => Effect.succeed(waits !== undefined))

/** What `supervise` gives for work that paused. */
export const PAUSED: unique symbol = Symbol("paused")

/** A node's attempt, a router's call, or a keyed child of one of them. */
export class PauseScope {
  readonly task: LiveTask
  readonly parent: PauseScope | undefined
  /** What the journal keys of this scope start with. */
  readonly prefix: string
  /** That of the nearest `Task.timeout` around it. */
  readonly deadline: number
  /** How many questions and waits without a key there have been, by prefix. Only the outermost scope counts. */
  private asked: Map<string, number> | undefined = undefined
  /** The keys that have given a result. Only the outermost scope keeps them. */
  private succeeded: Set<string> | undefined = undefined
  /** Set when it pauses. */
  waits: Map<string, TaskWait> | undefined = undefined
  failure: Cause.Cause<unknown> | undefined = undefined
  fiber: Fiber.Fiber<unknown, unknown> | undefined = undefined

  constructor(task: LiveTask, prefix: string, parent?: PauseScope, deadline = Infinity) {
    this.deadline = Math.min(deadline, parent?.deadline ?? task.level.deadline)
    this.task = task
    this.prefix = prefix
    this.parent = parent
  }

  /** Warns if `key` has given a result in this attempt before, since a loop that reuses a key does its work only once. */
  noteSuccess(key: string, operation: string, name: string): Effect.Effect<void> {
    if (this.parent !== undefined) return this.parent.noteSuccess(key, operation, name)
    return Effect.suspend(() => {
      const succeeded = (this.succeeded ??= new Set())
      if (succeeded.size < succeeded.add(key).size) return Effect.void
      return Effect.logWarning(
        `Node "${this.task.node}" used the key "${name}" of ${operation} again, and got the first result without running anything. ` +
          "In a loop, give each item its own key"
      )
    })
  }

  /** The id, unique across runs, of one of this task's journal keys. */
  idOf(key: string): string {
    return `${this.task.level.run.runId}/${this.task.id}/${key}`
  }

  /** Numbers a question or a wait that has no key. A child that reuses an earlier child's key counts on from it. */
  nextNumber(prefix: string = this.prefix): number {
    if (this.parent !== undefined) return this.parent.nextNumber(prefix)
    const number = this.asked?.get(prefix) ?? 0
    ;(this.asked ??= new Map()).set(prefix, number + 1)
    return number
  }

  /** Pauses this scope until these have come. Never returns. */
  pause(waits: Iterable<readonly [string, TaskWait]>): Effect.Effect<never> {
    this.waits = new Map([...(this.waits ?? []), ...waits])
    return this.park()
  }

  /** Fails the task from outside its error channel. Never returns. */
  fail(cause: Cause.Cause<unknown>): Effect.Effect<never> {
    if (this.parent !== undefined) return this.parent.fail(cause)
    this.failure ??= cause
    return this.park()
  }

  /** Writes to the task's journal, durably where the run has a store. */
  write(key: string, value: Schema.Json, options?: EntryOptions): Effect.Effect<void> {
    return Effect.catchEager(recordEntry(this.task, key, value, options), (error) => this.fail(Cause.fail(error)))
  }

  private park(): Effect.Effect<never> {
    if (this.fiber) Unsafe.interrupt(this.fiber)
    return Effect.interruptible(Effect.never)
  }
}

/** Runs work in a scope, and waits for its cleanup however it ends. */
export const supervise = <A, E, R>(
  scope: PauseScope,
  work: Effect.Effect<A, E, R>
): Effect.Effect<A | typeof PAUSED, E, R> =>
  // The fork is inside the callback, so that no interrupt can come between it and its cleanup.
  Effect.callback((resume) => {
    const parent = Unsafe.currentFiber()
    const context = Context.add(parent.context, CurrentTask, new TaskInfo(scope)) as Context.Context<R>
    const fiber = Effect.runForkWith(context)(work)
    const exit = Unsafe.poll(fiber)
    if (exit !== undefined) return resume(settle(scope, exit))
    scope.fiber = fiber
    Unsafe.whenEnded(fiber, (ended) => resume(settle(scope, ended)))
    if (scope.waits !== undefined || scope.failure !== undefined) Unsafe.interrupt(fiber, parent.id)
    return Fiber.interrupt(fiber)
  })

const settle = <A, E>(scope: PauseScope, exit: Exit.Exit<A, E>): Exit.Exit<A | typeof PAUSED, E> => {
  if (scope.failure !== undefined) return Exit.failCause(scope.failure as Cause.Cause<never>)
  // A finalizer that dies during a pause is still a defect.
  return scope.waits === undefined || Exit.hasDies(exit) ? exit : Exit.succeed(PAUSED)
}
