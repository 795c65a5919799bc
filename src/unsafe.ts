/**
 * Every use of Effect's unsafe or internal API. An upgrade of Effect that changes one breaks here and nowhere else.
 * "Unsafe" is Effect's word for a function that acts at once instead of returning an Effect, or that may throw.
 */
import * as BigDecimal from "effect/BigDecimal"
import type { Clock } from "effect/Clock"
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
import { type Fiber, getCurrent } from "effect/Fiber"
import * as Latch from "effect/Latch"
import type * as Metric from "effect/Metric"
import * as Queue from "effect/Queue"
import type { Random } from "effect/Random"
import * as Semaphore from "effect/Semaphore"
import * as Tracer from "effect/Tracer"

export const withFiber: typeof Effect.withFiber = Effect.withFiber

/** The fiber that is running. Only a callback that Effect itself calls may ask. */
export const currentFiber = (): Fiber<unknown, unknown> => getCurrent()!

/** Like `Effect.onExit` for a callback that has no effects to run, without its cost. */
export const observeExit = <A, E, R>(
  self: Effect.Effect<A, E, R>,
  observe: (exit: Exit.Exit<A, E>) => void
): Effect.Effect<A, E, R> =>
  Effect.onExitPrimitive(self, (exit) => {
    observe(exit)
    return undefined
  })

export const poll = <A, E>(fiber: Fiber<A, E>): Exit.Exit<A, E> | undefined => fiber.pollUnsafe()

/** Interrupts a fiber without waiting for it to end. */
export const interrupt = (fiber: Fiber<unknown, unknown>, by?: number): void => fiber.interruptUnsafe(by)

export const whenEnded = <A, E>(fiber: Fiber<A, E>, observe: (exit: Exit.Exit<A, E>) => void): void =>
  void fiber.addObserver(observe)

/** Whether the fiber's spans go anywhere. The default tracer drops them. */
export const isTraced = ({ cache }: Fiber<unknown, unknown>): boolean =>
  cache.tracerEnabled && cache.tracer !== undefined && cache.tracer !== Tracer.nativeTracer

export const increment = (counter: Metric.Counter<number>, context: Context.Context<never>): void =>
  counter.updateUnsafe(1, context)

export const now = (clock: Clock): number => clock.currentTimeMillisUnsafe()

export const nextDouble = (random: Random): number => random.nextDoubleUnsafe()

export const makeSemaphore: typeof Semaphore.makeUnsafe = Semaphore.makeUnsafe

export const makeLatch: typeof Latch.makeUnsafe = Latch.makeUnsafe

export const open = (latch: Latch.Latch): boolean => latch.openUnsafe()

export const close = (latch: Latch.Latch): boolean => latch.closeUnsafe()

export const makeDeferred: typeof Deferred.makeUnsafe = Deferred.makeUnsafe

export const complete: typeof Deferred.doneUnsafe = Deferred.doneUnsafe

export const isComplete: typeof Deferred.isDoneUnsafe = Deferred.isDoneUnsafe

export const offer: typeof Queue.offerUnsafe = Queue.offerUnsafe

export const endQueue: typeof Queue.endUnsafe = Queue.endUnsafe

/** A Context's services by their keys. */
export const servicesOf = (context: Context.Context<never>): ReadonlyMap<string, unknown> => context.mapUnsafe

export const contextFrom: typeof Context.makeUnsafe = Context.makeUnsafe

/** Throws if the service is missing. */
export const getService: typeof Context.getUnsafe = Context.getUnsafe

export const toNumber: typeof BigDecimal.toNumberUnsafe = BigDecimal.toNumberUnsafe

/** Throws if the number is not finite. */
export const toDecimal: typeof BigDecimal.fromNumberUnsafe = BigDecimal.fromNumberUnsafe

/** Throws if the input is not a duration. */
export const toDuration: typeof Duration.fromInputUnsafe = Duration.fromInputUnsafe
