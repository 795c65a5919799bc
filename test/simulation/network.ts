// A process's way to the shared store. A call is a message each way, so one that was sent arrives even if its sender
// has since died or stopped waiting.
import { Clock, Context, Effect, Predicate } from "effect"
import { Checkpointer } from "effect-stategraph"
import type { Process } from "./processes.ts"
import { makeActor } from "./timeline.ts"
import type { World } from "./world.ts"

/** One call to the store. A fault changes it before it is sent. */
export interface StoreCall {
  readonly process: Process
  readonly member: string
  /** The milliseconds to the store and back. Either can be infinite. */
  there: number
  back: number
  /** Which message is lost. The caller then gets an error. */
  lost?: "request" | "reply"
  /** Runs when the store has carried the call out. */
  onArrival?: () => void
}

const connectionLost = Effect.fail(
  new Checkpointer.StoreError({ reason: "unavailable", message: "The connection was lost" })
)

/**
 * Wraps every member that is or gives an Effect, whatever its name, and passes the others on as they are. Those of a part
 * of the store are named as in `inbox.add`.
 */
export const wrapStore = <Store extends object>(
  store: Store,
  wrap: (member: string, effect, args) => unknown,
  prefix = ""
): Store =>
  Object.fromEntries(
    Object.entries(store).map(([member, value]) => {
      if (Predicate.isObject(value) && !Effect.isEffect(value)) return [member, wrapStore(value, wrap, `${member}.`)]
      const wrapped = (result, args) => (Effect.isEffect(result) ? wrap(prefix + member, result, args) : result)
      const isMethod = typeof value === "function" && !Effect.isEffect(value)
      return [member, isMethod ? (...args) => wrapped(value.apply(store, args), args) : wrapped(value, [])]
    })
  ) as Store

export const connect = (
  { dice, latency, record, timeline }: World,
  store: Checkpointer.Service,
  process: Process,
  disturb: (call: StoreCall) => void
): Checkpointer.Service => {
  // The store runs whatever becomes of its caller, but reads the caller's clock, as the SQL store does.
  const runInStore = Effect.runForkWith(
    Context.add(timeline.servicesOf(makeActor()), Clock.Clock, timeline.clockOf(process))
  )
  const remote = wrapStore(store, (member, operation, [key]) =>
    Effect.callback((resume) => {
      if (process.dead) return
      const call: StoreCall = { process, member, there: dice.between(0, latency), back: dice.between(0, latency) }
      disturb(call)
      const reply = (result) => timeline.after(call.back, () => resume(result), process)
      timeline.after(call.there, () => {
        if (call.lost === "request") return reply(connectionLost)
        runInStore(operation).addObserver((exit) => {
          const result = exit._tag === "Success" && typeof exit.value === "string" ? exit.value : undefined
          record("store", { process: process.name, member, thread: key?.id, epoch: key?.epoch, result })
          call.onArrival?.()
          reply(call.lost === "reply" ? connectionLost : exit)
        })
      })
    })
  )
  // A watch is a subscription in the process's own Scope, and it is the notices that travel.
  const watched = <Part extends "inbox" | "schedules">(part: Part) => ({
    ...remote[part]!,
    watch: (graph: string, onChange: () => void) =>
      store[part]!.watch(graph, () => void timeline.after(dice.between(0, latency), onChange, process))
  })
  return { ...remote, inbox: watched("inbox"), schedules: watched("schedules") }
}
