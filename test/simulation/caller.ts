// How a client calls a process. It records each call and how it ended, and repeats a request that has an id until it
// knows what became of it.
import { Cause, Effect, Exit, Option, Stream } from "effect"
import type { Processes } from "./processes.ts"
import { LEASE, type World } from "./world.ts"

/** The endings after which a caller cannot tell whether its request was stored. */
export const UNKNOWN = ["interrupted", "StoreError", "taken-over"]

/** `"ok"`, the reason of a conflict or of damage, or an error's tag. */
const endingOf = (exit: Exit.Exit<unknown, any>): string => {
  if (Exit.isSuccess(exit)) return "ok"
  if (Exit.hasDies(exit)) return "defect"
  if (Cause.hasInterruptsOnly(exit.cause)) return "interrupted"
  const error: any = Cause.squash(exit.cause)
  if (error._tag === "StoreError" && error.reason !== "unavailable") return error.reason
  return error._tag === "ThreadConflictError" ? error.reason : error._tag === "RunFailedError" ? error.tag : error._tag
}

export type Caller = ReturnType<typeof makeCaller>

export const makeCaller = (world: World, processes: Processes, thread: string) => {
  const { dice, record } = world

  /** Calls once. `about` is recorded with the call. */
  const call = Effect.fnUntraced(function* (operation: string, use: (threads) => Effect.Effect<any, any>, about = {}) {
    const fields = { call: world.unique("call"), thread, operation, ...about }
    record("call", fields)
    const exit = yield* processes.call((threads) => (record("begin", fields), use(threads)))
    const ending = endingOf(exit)
    const value = Exit.isSuccess(exit) ? exit.value : undefined
    record("return", { ...fields, ending, lastError: value?.error?.tag, withdrawn: value === true })
    if (ending === "defect" && Exit.isFailure(exit)) record("defect", { ...fields, cause: Cause.pretty(exit.cause) })
    const shown = value?.checkpoint ?? value
    if (shown?.state) record("shown", { ...fields, log: shown.state.log, open: shown.questions.map(({ id }) => id) })
    return { ending, value }
  })

  /** Reads a stream to its outcome, and records the checkpoints that it announces. */
  const read = (stream: Stream.Stream<any, any>, about = {}) => {
    const reader = world.unique("reader")
    const note = ({ _tag, checkpointId, state }) =>
      Effect.sync(() => {
        if (_tag === "Committed") record("committed", { thread, reader, checkpointId, log: state.log, ...about })
      })
    return Effect.map(Stream.runLast(Stream.tap(stream, note)), Option.getOrUndefined)
  }

  /** The ways to take a turn. */
  const ways = {
    direct: (threads, { answers, input, ...options }: any) => {
      if (input) return threads.start(thread, input, options)
      return answers ? threads.answer(thread, answers, options) : threads.continue(thread, options)
    },
    stream: (threads, request) => read(threads.stream(thread, request)),
    submit: (threads, request) => threads.submit(thread, request)
  }

  /** Makes a request. With a request id, it may ask two processes at once, and again later. */
  const request = Effect.fnUntraced(function* (make: (requestId: string | undefined) => ReturnType<typeof call>) {
    const requestId = dice.chance(0.8) ? world.unique("request") : undefined
    const attempt = Effect.suspend(() => make(requestId))
    if (requestId === undefined) return yield* attempt
    const insist = Effect.gen(function* () {
      for (let tries = 1; ; tries++) {
        const result = yield* attempt
        if (tries === 4 || ![...UNKNOWN, "busy"].includes(result.ending)) return result
        yield* Effect.sleep(dice.between(0, LEASE / 2))
      }
    })
    if (dice.chance(0.7)) return yield* insist
    const repeat = Effect.delay(insist, dice.pick([0, 0, 30, 300, LEASE]))
    return (yield* Effect.all([insist, repeat], { concurrency: 2 }))[0]
  })

  const turn = (operation: string, asked, about = {}) =>
    request((requestId) => {
      const way = dice.pick(Object.keys(ways))
      const use = (threads) => ways[way](threads, { ...asked, requestId })
      return call(operation, use, { ...about, way, requestId, budget: asked.budget })
    })

  return { thread, call, read, request, turn, state: call("state", (threads) => threads.state(thread)) }
}
