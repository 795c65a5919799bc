// What a node does. Each action tells the world what really happened, which the invariants hold the store to.
import { Data, Effect, Option, Schema } from "effect"
import { Budget, START, State, StateGraph, Task, Thread } from "effect-stategraph"
import { CurrentProcess } from "./processes.ts"
import { LEASE, User, type World } from "./world.ts"

export class Flaky extends Data.TaggedError("Flaky") {}

/** Where an action runs. `place` names it within the thread, and `run` tells it from its copy after a fork. */
export interface Site {
  readonly thread: string
  readonly place: string
  readonly run: string
}

export type Action = (site: Site) => Effect.Effect<unknown, unknown, any>

const takeTime = ({ dice }: World) => Effect.suspend(() => Effect.sleep(dice.pick([0, 5, 40, 150])))

const sometimesFail = (world: World) =>
  Effect.suspend(() => (world.phase === "storm" && world.dice.chance(0.1) ? Effect.fail(new Flaky()) : Effect.void))

const sideEffect =
  (repeatable: boolean) =>
  (world: World): Action =>
  (site) => {
    const perform = Effect.fnUntraced(function* (key: string) {
      yield* takeTime(world)
      yield* sometimesFail(world)
      const result = world.unique("receipt")
      world.record("effect", { ...site, key, repeatable, result })
      yield* takeTime(world)
      return result.padEnd(world.textLength)
    })
    return Effect.map(Task.once(site.place, Schema.String, perform, { repeatable }), (result) =>
      world.record("result", { ...site, result: result.trimEnd() })
    )
  }

const Called = State.make({ thread: Schema.String, place: Schema.String, ran: State.append(Schema.String) })

/** Each entry makes an action of its kind. `another` makes one of any of the seed's kinds. */
const actions: Record<string, (world: World, another: () => Action) => Action> = {
  work: (world) => () => Effect.andThen(takeTime(world), sometimesFail(world)),
  once: sideEffect(false),
  repeatable: sideEffect(true),
  ask: (world) => (site) => {
    const question = `${site.run} ${site.place}`
    return Effect.map(Task.ask(question, Schema.String), (answer) => world.record("heard", { question, answer }))
  },
  spend: (world) => {
    const [reserved, tokens] = [world.dice.between(3, 5), world.dice.between(1, 3)]
    const inChildBudget = world.dice.chance(0.3)
    return ({ thread }) => {
      // Read before the reservation, because a frozen process may do the work after the thread has been deleted.
      const life = world.deletions.get(thread) ?? 0
      const work = User.useSync((user) => world.record("spend", { thread, life, tokens, user }))
      const spend = Budget.spend({ tokens: reserved }, Effect.andThen(work, takeTime(world)), () => ({ tokens }))
      return inChildBudget ? Effect.provideServiceEffect(spend, Budget.Budget, Budget.make({})) : spend
    }
  },
  all: (_, another) => {
    const [left, right] = [another(), another()]
    return (site) =>
      Task.all({
        left: Effect.suspend(() => left({ ...site, place: `${site.place}<` })),
        right: Effect.suspend(() => right({ ...site, place: `${site.place}>` }))
      })
  },
  call: (world, another) => {
    const step = (name: string) => {
      const action = another()
      return Effect.fnUntraced(function* ({ place, thread }) {
        yield* action({ thread, place: `${place}/${name}`, run: (yield* Task.Task).runId })
        return { ran: [name.padEnd(world.textLength)] }
      })
    }
    const child = StateGraph.make(Called)
      .addNode("first", step("first"))
      .addNode("second", step("second"))
      .addEdge(START, "first")
      .addEdge(world.dice.pick([START, "first"]), "second")
      .compile()
    return ({ place, thread }) =>
      Effect.map(Task.call(place, child, { thread, place }), ({ ran }) =>
        world.record("called", { place, ran: ran.map((name) => name.trimEnd()).join() })
      )
  }
}

export const SIGNALS = [Task.signal("red", Schema.String), Task.signal("blue", Schema.String)]

const someTime = ({ dice }: World) => dice.pick([10, 60, 300, 2 * LEASE])

const receive = (world: World): Action => {
  const signal = world.dice.pick(SIGNALS)
  return (site) => Effect.map(Task.receive(signal), (sent) => world.record("received", { ...site, sent }))
}

const underDeadline =
  (make: (world: World) => Action) =>
  (world: World): Action => {
    const [action, millis] = [make(world), someTime(world)]
    return (site) =>
      Effect.map(Task.timeout(action(site), millis), (result) => {
        if (Option.isNone(result)) world.record("expired", { ...site, question: `${site.run} ${site.place}` })
      })
  }

/** The actions that need a scheduler. */
const waits: typeof actions = {
  sleep: (world) => {
    const millis = someTime(world)
    return Effect.fnUntraced(function* (site) {
      world.record("lay down", site)
      yield* Task.sleep(millis)
      world.record("woke", { ...site, millis })
    })
  },
  receive,
  receiveInTime: underDeadline(receive),
  askInTime: underDeadline((world) => actions.ask(world, undefined!))
}

/** Notes whose services and whose context an action runs with. */
const noteUser = Effect.fnUntraced(function* (world: World, { place }: Site) {
  const { context } = yield* Thread.Current
  world.record("acted", { place, job: place.split("/")[0], provided: yield* User, current: (context as any).user })
})

/** Kills every process that runs it, until the repair. */
const poison =
  (world: World): Action =>
  ({ thread }) =>
    CurrentProcess.use((process) => {
      if (world.phase === "repair") return Effect.void
      world.record("poison", { thread, process: process.name })
      world.timeline.after(0, process.kill)
      return Effect.never
    })

/** Chooses the seed's kinds of action, and gives what makes one. */
export const chooseActions = (world: World): (() => Action) => {
  const { dice } = world
  const kinds = [...dice.some(Object.values(actions)), ...(world.scheduled ? dice.some(Object.values(waits)) : [])]
  const leaves = [actions.once, actions.ask, ...kinds.filter((kind) => Object.values(waits).includes(kind))]
  const poisonous = dice.chance(0.05)
  const make = (depth: number): Action => {
    if (poisonous && dice.chance(0.2)) return poison(world)
    const action = dice.pick(depth > 1 ? leaves : kinds)(world, () => make(depth + 1))
    return (site) => Effect.andThen(noteUser(world, site), action(site))
  }
  return () => make(0)
}
