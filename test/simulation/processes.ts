// The simulated processes. Each has its own `Thread.layer`, runs a scheduler or calls `recover` on a timer, and is
// replaced when it dies.
import { Cause, Context, Effect, Exit, Fiber, Layer, Logger, Scheduler } from "effect"
import { Checkpointer, Thread } from "effect-stategraph"
import { connect, type StoreCall } from "./network.ts"
import { layerOwned } from "./owners.ts"
import { layerTicks } from "./schedules.ts"
import { type Actor, makeActor } from "./timeline.ts"
import { LEASE, type World } from "./world.ts"

export interface Process extends Actor {
  readonly name: string
  /** Ends it as `kill -9` would. */
  readonly kill: () => void
  /** Closes its Layer, and then ends it. */
  readonly shutDown: () => void
}

/** The process that a node runs in. */
export const CurrentProcess = Context.Service<Process>("simulation/CurrentProcess")

export type Processes = ReturnType<typeof startProcesses>

export const startProcesses = (
  world: World,
  definition,
  store: Checkpointer.Service,
  disturb: (call: StoreCall) => void
) => {
  const { dice, record, timeline } = world
  const alive = new Set<Process>()
  const serving = new Map<Process, (use, reply: (exit) => void) => void>()

  const start = (): void => {
    const name = world.unique("process")
    const unanswered = new Set<(exit) => void>()
    const process: Process = {
      ...makeActor(),
      name,
      kill: () => {
        if (process.dead) return
        process.dead = true
        alive.delete(process)
        serving.delete(process)
        record("exit", { process: name })
        for (const reply of unanswered) reply(Exit.interrupt())
        timeline.after(dice.between(0, LEASE), start)
      },
      shutDown: () => {
        serving.delete(process)
        record("shutdown", { process: name })
        fork(Fiber.interrupt(main))
      }
    }
    const logger = Logger.make(({ message }) => record("log", { process: name, message: String(message) }))
    const fork = Effect.runForkWith(
      timeline
        .servicesOf(process)
        .pipe(
          Context.add(CurrentProcess, process),
          Context.add(Checkpointer.Checkpointer, connect(world, store, process, disturb)),
          Context.add(Scheduler.MaxOpsBeforeYield, world.opsBeforeYield),
          Context.add(Logger.CurrentLoggers, new Set([logger]))
        )
    )
    const serve = Effect.gen(function* () {
      const scheduler = world.scheduled
        ? Thread.layerScheduler(definition, { concurrency: dice.pick([1, 16]) })
        : Layer.empty
      const layer = Layer.provideMerge(scheduler, Thread.layer(definition, world.layerOptions))
      const built = yield* Layer.build(Layer.mergeAll(layer, layerTicks(world), layerOwned(world)))
      const threads = Context.get(built, definition) as any
      serving.set(process, (use, reply) => {
        unanswered.add(reply)
        const run = () =>
          fork(Effect.provideContext(use(threads), built)).addObserver(
            (exit) => unanswered.delete(reply) && reply(exit)
          )
        timeline.after(0, run, process)
      })
      if (world.scheduled) return yield* Effect.never
      for (;;) {
        yield* Effect.sleep(dice.between(LEASE / 2, 2 * LEASE))
        yield* Effect.catchTag(threads.recover(), "StoreError", () => Effect.void)
      }
    })
    alive.add(process)
    const main = fork(Effect.scoped(serve))
    main.addObserver((exit) => {
      if (Exit.hasDies(exit)) record("defect", { process: name, cause: Cause.pretty(exit.cause) })
      process.kill()
    })
  }
  dice.several(2, 3, start)

  /** Runs `use` on the threads of some process, and gives its Exit. That is an interruption if the process dies first. */
  const call = (use: (threads) => Effect.Effect<any, any>): Effect.Effect<Exit.Exit<any, any>> =>
    Effect.suspend(() =>
      serving.size === 0
        ? Effect.delay(call(use), LEASE / 10)
        : Effect.callback((resume) =>
            dice.pick([...serving.values()])(use, (exit) => timeline.after(0, () => resume(Effect.succeed(exit))))
          )
    )

  return { alive, call }
}
