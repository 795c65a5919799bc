// Simulated time: one queue of events, run in order without ever waiting. `TestClock` is one clock for all fibers, and
// here each process needs its own Clock and Scheduler, so that it can be skewed, frozen, or killed with no finalizer run.
import { Clock, Context, Duration, Effect, Scheduler } from "effect"

/** Something that runs fibers. Its events are dropped once it is dead, and put off while it is frozen. */
export interface Actor {
  dead: boolean
  frozenUntil: number
  /** How far its wall clock is ahead, in milliseconds. */
  skew: number
}

interface Event {
  readonly time: number
  readonly actor: Actor | undefined
  run: (() => void) | undefined
}

const FIRST_DAY = Date.UTC(2030, 0, 1)

/** More events than this in one millisecond are a loop that never sleeps. */
const SPINNING = 200_000

export const makeActor = (): Actor => ({ dead: false, frozenUntil: 0, skew: 0 })

export class Timeline {
  now = 0
  /** The latest first, so that `pop` gives the next. */
  private readonly events: Array<Event> = []

  /** Runs `run` in `delay` milliseconds, after all that is already due then. Gives the way to call it off. */
  after(delay: number, run: () => void, actor?: Actor): () => void {
    const event: Event = { time: this.now + delay, actor, run }
    this.insert(event)
    return () => (event.run = undefined)
  }

  /** Runs events until `done`, and says whether that came within `millis`. */
  runUntil(done: () => boolean, millis: number): boolean {
    const deadline = this.now + millis
    for (let atOnce = 0; !done(); atOnce++) {
      const event = this.events.at(-1)
      if (event === undefined || event.time > deadline || atOnce > SPINNING) return false
      this.events.pop()
      if (event.run === undefined || event.actor?.dead) continue
      if (event.time > this.now) [this.now, atOnce] = [event.time, 0]
      const { actor, run } = event
      if (actor === undefined || actor.frozenUntil <= this.now) run()
      else this.insert(Object.assign(event, { time: actor.frozenUntil }))
    }
    return true
  }

  /** The services that put an actor's fibers on this timeline. */
  servicesOf(actor: Actor): Context.Context<never> {
    const scheduler = new Scheduler.MixedScheduler("async", (run) => this.after(0, run, actor))
    return Context.make(Clock.Clock, this.clockOf(actor)).pipe(Context.add(Scheduler.Scheduler, scheduler))
  }

  clockOf(actor: Actor): Clock.Clock {
    const millis = () => FIRST_DAY + this.now + actor.skew
    const nanos = () => BigInt(millis()) * 1_000_000n
    const monotonic = () => BigInt(this.now) * 1_000_000n
    return {
      currentTimeMillisUnsafe: millis,
      currentTimeMillis: Effect.sync(millis),
      currentTimeNanosUnsafe: nanos,
      currentTimeNanos: Effect.sync(nanos),
      monotonicTimeNanosUnsafe: monotonic,
      monotonicTimeNanos: Effect.sync(monotonic),
      sleep: (duration) =>
        Effect.callback((resume) =>
          Effect.sync(this.after(Math.ceil(Duration.toMillis(duration)), () => resume(Effect.void), actor))
        )
    }
  }

  private insert(event: Event): void {
    this.events.splice(this.events.findLastIndex(({ time }) => time > event.time) + 1, 0, event)
  }
}
