// What goes wrong. A fault strikes at a call to the store, so every write is a place where a process can die.
import type { StoreCall } from "./network.ts"
import { LEASE, type World } from "./world.ts"

const faults: Record<string, (call: StoreCall, world: World) => void> = {
  "death before the call": (call, { timeline }) => {
    call.there = Infinity
    timeline.after(0, call.process.kill)
  },
  "death after the call": (call) => (call.onArrival = call.process.kill),
  "death a little later": ({ process }, { dice, timeline }) => timeline.after(dice.between(0, 100), process.kill),
  shutdown: ({ process }, { dice, timeline }) => timeline.after(dice.between(0, 100), process.shutDown, process),
  freeze: ({ process }, { dice, timeline }) =>
    timeline.after(dice.pick([0, dice.between(0, 100)]), () => {
      process.frozenUntil = Math.max(process.frozenUntil, timeline.now + dice.between(LEASE / 2, 3 * LEASE))
    }),
  "lost request": (call) => (call.lost = "request"),
  "lost reply": (call) => (call.lost = "reply"),
  "stalled request": (call, { dice }) => (call.there = dice.pick([dice.between(LEASE / 2, 3 * LEASE), Infinity])),
  "stalled reply": (call, { dice }) => (call.back = dice.pick([dice.between(LEASE / 2, 3 * LEASE), Infinity])),
  "clock skew": ({ process }, { dice }) => (process.skew = dice.between(-2 * LEASE, 2 * LEASE))
}

const CHANGES = ["write", "inbox.add", "inbox.claim", "inbox.withdraw", "records.set", "schedules.set"]

/** Chooses the seed's kinds of fault and their number, and gives what lets them strike. */
export const chooseFaults = (world: World) => {
  const { dice } = world
  const kinds = dice.some(Object.keys(faults))
  const rate = dice.pick([0.03, 0.1, 0.3])
  let left = dice.between(0, 6)
  return (call: StoreCall): void => {
    // Polls would otherwise use up the faults.
    if (world.phase !== "storm" || left === 0 || !dice.chance(CHANGES.includes(call.member) ? rate : rate / 8)) return
    left--
    const fault = dice.pick(kinds)
    world.record("fault", { fault, process: call.process.name, member: call.member })
    faults[fault](call, world)
  }
}
