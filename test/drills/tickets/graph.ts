// The drills' second graph: a ticket that spends from a shared account, and waits in every way that a thread can.
import { Clock, Context, Effect, Layer, Option, Schema } from "effect"
import { Budget, START, State, StateGraph, Task, Thread } from "effect-stategraph"
import { note } from "../ledger.ts"

export const NAP_MILLIS = 150

/**
 * How long a ticket's question stays open, how long after that it is answered, and whether the state is
 * edited in between. Only the first is in time for certain.
 */
const RACES = [
  { deadline: 600_000, lateness: -600_000, edit: true },
  { deadline: 500, lateness: -40 },
  { deadline: 500, lateness: 0 },
  { deadline: 1500, lateness: -200, edit: true },
  { deadline: 500, lateness: -10 }
]

/** This many tickets in a row share an account, and together they ask for twice its credits. */
const TEAM = 4
const DRAWS = 5
export const CREDITS = 10

/** The keys of metadata that are set side by side, while the ticket runs. */
export const LABELS = ["red", "green"]

export const Part = Task.signal("part", Schema.Int)

const numberOf = (id: string) => Number(id.split("-")[1])
export const teamOf = (id: string) => `team-${Math.floor(numberOf(id) / TEAM)}`
export const raceOf = (id: string) => RACES[numberOf(id) % RACES.length]
export const ownerOf = (id: string) => `owner-of-${id}`

class User extends Context.Service<User, string>()("User") {}

const state = State.make({
  said: State.append(Schema.String),
  /** Each finished node, and the user whose services it had. */
  acts: State.append(Schema.String),
  times: State.append(Schema.Finite),
  parts: State.append(Schema.Int),
  edited: State.last(Schema.Boolean, { initial: false }),
  verdict: Schema.optional(Schema.String)
})

/** It takes a moment, so that a fault can find it running. */
const act = (name: string, work) =>
  Effect.gen(function* () {
    yield* Effect.sleep(10)
    return { ...(yield* work), acts: [`${name} as ${yield* User}`] }
  })

const time = Effect.map(Clock.currentTimeMillis, (now) => ({ times: [now] }))

export const ticketsOn = (ledger: string) => {
  const draw = Thread.Current.use(({ id }) =>
    note(ledger, "asked", teamOf(id)).pipe(
      Effect.andThen(
        Budget.spend({ credits: 1 }, Effect.andThen(note(ledger, "granted", teamOf(id)), Effect.sleep(5)))
      ),
      Effect.catchTag("BudgetExceededError", () => note(ledger, "refused", teamOf(id)))
    )
  )
  const collect = Effect.map(Effect.replicateEffect(Task.receive(Part), 3), (parts) => ({ parts }))
  const approve = Thread.Current.use(({ id }) =>
    Task.timeout(Task.ask("approve", Schema.String), raceOf(id).deadline)
  ).pipe(Effect.map((answer) => ({ verdict: Option.getOrElse(answer, () => "expired") })))
  // Only an interrupting message ends it: half the tickets are running then, and half are paused.
  const hold = Thread.Current.use(({ id }) => (numberOf(id) % 2 === 0 ? Effect.never : Task.ask("hold", Schema.Never)))

  const graph = StateGraph.make(state)
    .addNode("draw", () =>
      act("draw", Effect.andThen(Effect.replicateEffect(draw, DRAWS, { concurrency: "unbounded" }), time))
    )
    .addNode("nap", () => act("nap", Effect.andThen(Task.sleep(NAP_MILLIS), time)))
    .addNode("collect", () => act("collect", collect))
    .addNode("approve", () => act("approve", approve))
    .addNode("stamp", () => act("stamp", Budget.spend({ stamps: 1 }, Effect.void)))
    .addNode("hold", () => hold)
    .addNode("reply", ({ said }) => act(`reply to ${said.at(-1)}`, Effect.void))
    .addConditionalEdges(START, ({ said }) => (said.at(-1) === "open" ? "draw" : "reply"), ["draw", "reply"])
    .addEdge("draw", "nap")
    .addEdge("nap", "collect")
    .addEdge("collect", "approve")
    .addEdge("approve", "stamp")
    .addEdge("stamp", "hold")
    .compile({ steerBefore: ["approve", "stamp", "hold"] })
  return Thread.define("tickets", graph, { context: Schema.Struct({ user: Schema.String }) })
}

/** For the Layer that runs the tickets. An account allows no stamp until its limit is raised. */
export const ticketOptions = {
  provide: ({ context }) => Layer.succeed(User, context.user),
  account: ({ id }) => ({ key: teamOf(id), limits: { credits: CREDITS, stamps: 0 } }),
  // A ticket on hold makes no progress, however often it is taken over.
  maxTakeovers: 1000
}
