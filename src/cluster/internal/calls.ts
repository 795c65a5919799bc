/**
 * Makes a direct message and its stored copy one call with one reply. The request id alone would keep the copy from
 * repeating a turn, but not from being decided again after a refusal, a later turn or the thread's deletion.
 */
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Unsafe from "../../unsafe.ts"

/** A copy follows within moments, and a reply holds a whole checkpoint, so a thread keeps only its last few. */
const KEPT = 4

/** Gives a function that runs `answer` once for each `call`, or again if it was interrupted. */
export const makeCalls = () => {
  const replies = new Map<string, Deferred.Deferred<string | undefined>>()
  const ended: Array<string> = []

  const once = (call: string, answer: Effect.Effect<string>): Effect.Effect<string> =>
    Effect.uninterruptibleMask((restore) => {
      const earlier = replies.get(call)
      if (earlier)
        return restore(
          Effect.flatMap(Deferred.await(earlier), (text) =>
            text === undefined ? once(call, answer) : Effect.succeed(text)
          )
        )
      const reply = Unsafe.makeDeferred<string | undefined>()
      replies.set(call, reply)
      return Effect.onExit(restore(answer), (exit) => {
        if (Exit.isFailure(exit)) replies.delete(call)
        else if (ended.push(call) > KEPT) replies.delete(ended.shift()!)
        return Deferred.succeed(reply, Exit.isSuccess(exit) ? exit.value : undefined)
      })
    })
  return once
}
