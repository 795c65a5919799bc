// What the parts of one simulation share: its dice, its time, the seed's settings, and the facts that are checked.
import { Context, Layer } from "effect"
import { makeDice } from "./dice.ts"
import { Timeline } from "./timeline.ts"

export const LEASE = 1000

export const USERS = ["ada", "bob"]

/** What `provide` builds from a turn's context. */
export const User = Context.Service<string>("simulation/User")

/** Something that happened, as seen from outside the library. `kind` tells which other fields it has. */
export interface Fact {
  readonly kind: string
  readonly at: number
  readonly [field: string]: any
}

export type World = ReturnType<typeof makeWorld>

export const makeWorld = (seed: number) => {
  const dice = makeDice(seed)
  const timeline = new Timeline()
  const facts: Array<Fact> = []
  let names = 0
  const accountLimit = dice.pick([undefined, 12, 1_000_000])
  return {
    dice,
    timeline,
    facts,
    threadIds: dice.several(1, 2, (index) => `thread${index}`),
    /** The longest that a message takes to or from the store. */
    latency: dice.pick([0, 2, 20]),
    /** A fiber yields after this many operations. A small number makes fibers meet in more orders. */
    opsBeforeYield: dice.pick([20, 100, 2048, 2048]),
    /** Whether the processes run schedulers, which sleeps, signals and messages need. If not, they call `recover`. */
    scheduled: dice.chance(0.6),
    /** Whether clients keep schedules too. */
    hasSchedules: dice.chance(0.2),
    /** The tokens that each user may spend, if users have accounts. */
    accountLimit,
    /** Whether users also race for the threads of a graph with metadata and retention. */
    hasOwners: dice.chance(0.2),
    /** The user whose input began each job. An edit has none. */
    users: new Map<string, string>(),
    layerOptions: {
      provide: ({ context }) => Layer.succeed(User, context.user),
      account:
        accountLimit === undefined
          ? undefined
          : ({ context }) => ({ key: context.user, limits: { tokens: accountLimit } }),
      lease: LEASE,
      storeTimeout: 1.5 * LEASE,
      drain: dice.pick([undefined, LEASE / 5]),
      budget: { tokens: dice.pick([12, 1_000_000]) }
    },
    /** Some texts are padded to this length. The longer ones fill the log enough for snapshots, or become blobs. */
    textLength: dice.pick([0, 0, 3000, 9000]),
    /** Faults happen in a storm. In the calm every turn must end. In the repair someone sees each thread through. */
    phase: "storm" as "storm" | "calm" | "repair",
    /** How often each thread has been deleted. */
    deletions: new Map<string, number>(),
    record: (kind: string, fields: object = {}) => void facts.push({ at: timeline.now, kind, ...fields }),
    all: (kind: string) => facts.filter((fact) => fact.kind === kind),
    /** A name that nothing else in this simulation has. */
    unique: (prefix: string) => `${prefix}${++names}`
  }
}
