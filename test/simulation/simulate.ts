// One simulation: a storm of requests and faults, a calm in which every turn must end, a repair, and then the checks.
import { Cause, Effect, Exit, Schema } from "effect"
import { Thread } from "effect-stategraph"
import { makeArchive } from "./archive.ts"
import { makeCaller } from "./caller.ts"
import { makeDice } from "./dice.ts"
import { chooseFaults } from "./faults.ts"
import { chooseGraph } from "./graphs.ts"
import { invariants } from "./invariants.ts"
import { actAsOwner, ownerInvariants, watchDeletes } from "./owners.ts"
import { startProcesses } from "./processes.ts"
import { chooseRequests, repair } from "./requests.ts"
import { keepSchedule, scheduleInvariants, watchSchedules } from "./schedules.ts"
import { makeActor } from "./timeline.ts"
import { waitingInvariants } from "./waitingInvariants.ts"
import { LEASE, makeWorld, type World } from "./world.ts"

const STORM = 10 * LEASE

/** Far longer than any healthy ending, which can include a takeover for each death of a poisoned thread. */
const PATIENCE = 300 * LEASE

const play = (world: World) => {
  const { dice, record, timeline } = world
  const plan = chooseGraph(world)
  const definition = Thread.define("simulated", plan.graph, { context: Schema.Struct({ user: Schema.String }) })
  const archive = makeArchive(world, definition)
  const schedules = watchSchedules(world, archive.store)
  const processes = startProcesses(world, definition, watchDeletes(world, schedules.store), chooseFaults(world))
  const request = chooseRequests(world, plan)

  let clients = 0
  const addClient = (thread: string, work: (caller) => Effect.Effect<unknown>) => {
    clients++
    const client = Effect.runForkWith(timeline.servicesOf(makeActor()))(work(makeCaller(world, processes, thread)))
    client.addObserver((exit) => {
      clients--
      if (Exit.isFailure(exit)) record("defect", { cause: Cause.pretty(exit.cause) })
    })
  }
  const settle = (): boolean => {
    const closing = () =>
      world.all("shutdown").filter(({ process }) => [...processes.alive].some(({ name }) => name === process))
    const open = () => [
      ...(clients > 0 ? [`${clients} clients are still at work`] : [...archive.unrest(), ...schedules.unrest()]),
      ...closing().map(({ process }) => `${process} has not shut down`)
    ]
    for (const deadline = timeline.now + PATIENCE; open().length > 0 && timeline.now < deadline;) {
      let due = false
      timeline.after(LEASE / 4, () => (due = true))
      if (!timeline.runUntil(() => due, LEASE)) break
    }
    for (const what of open()) record("stuck", { what: `${what} in the ${world.phase}` })
    return open().length === 0
  }

  if (world.hasOwners) dice.several(2, 4, () => addClient("no thread", (caller) => actAsOwner(caller, world)))
  for (const thread of world.threadIds)
    dice.several(1, 3, () =>
      addClient(
        thread,
        Effect.fnUntraced(function* (caller) {
          for (let left = dice.between(1, 5); left > 0; left--) {
            yield* Effect.sleep(dice.pick([0, 0, 20, 100, 400]))
            yield* request(caller)
          }
        })
      )
    )
  if (world.hasSchedules) dice.several(1, 2, () => addClient("no thread", (caller) => keepSchedule(caller, world)))
  timeline.runUntil(() => clients === 0, STORM)

  record("phase", { phase: (world.phase = "calm") })
  for (const process of processes.alive) process.skew = 0
  if (settle()) {
    record("phase", { phase: (world.phase = "repair") })
    for (const thread of world.threadIds) addClient(thread, (caller) => repair(caller, world))
    settle()
  }

  archive.takeStock()
  schedules.takeStock()
  const lives = archive.lives()
  return Object.entries({ ...invariants, ...waitingInvariants, ...ownerInvariants, ...scheduleInvariants }).flatMap(
    ([invariant, check]) => [...check(world, lives, plan)].map((breach) => ({ invariant, breach }))
  )
}

/** Runs a seed to its end, synchronously. Gives all that happened, and the breaches of invariants. */
export const simulate = (seed: number) => {
  const world = makeWorld(seed)
  // The library's ids are its one source of chance. Nothing else can run until the real function is back.
  const { getRandomValues } = crypto
  // Dice of their own, so that an id that the library adds or drops does not change the seed's other choices.
  const ids = makeDice(-seed)
  // The library keeps the bytes that it has not used. It gets those of one id, so that none pass from seed to seed.
  crypto.getRandomValues = (): any => Uint8Array.from({ length: 16 }, () => ids.between(0, 255))
  try {
    return { breaches: play(world), facts: world.facts }
  } finally {
    crypto.getRandomValues = getRandomValues
  }
}

/** Says what a seed broke, and how to see it again. */
export const describeFailure = (seed: number, [{ breach, invariant }]: ReturnType<typeof simulate>["breaches"]) =>
  `Seed ${seed} broke "${invariant}": ${breach}. Replay it with: npm run simulate -- --seed ${seed}`
