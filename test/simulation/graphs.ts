// The seed's graph: a chain of stages that may loop. A stage is a gate, and then parallel branches. Each task adds one
// line to `log`, under the name of the request that began the work, so the state says what ran and how often.
import { Effect, Schedule, Schema } from "effect"
import { END, Send, START, State, StateGraph, Task } from "effect-stategraph"
import { chooseActions } from "./actions.ts"
import { USERS, type World } from "./world.ts"

const fields = { thread: Schema.String, job: Schema.String, lap: Schema.Int }
const state = State.make({ ...fields, brief: Schema.String, log: State.append(Schema.String) })
const Item = Schema.Struct({ ...fields, item: Schema.String })

interface Branch {
  readonly add: (builder) => any
  readonly targets: (state) => ReadonlyArray<unknown>
  /** The name under which each of its tasks writes to the log. */
  readonly tasks: ReadonlyArray<string>
}

const lineOf = (job: string, lap: number, task: string) => `${job}/${lap}/${task}`

export type Plan = ReturnType<typeof chooseGraph>

export const chooseGraph = (world: World) => {
  const { dice } = world
  const makeAction = chooseActions(world)

  const addWorker = (name: string, options?: object) => {
    const actions = dice.several(1, 2, makeAction)
    const retry = dice.chance(0.3) ? Schedule.recurs(1) : undefined
    const work = Effect.fnUntraced(function* ({ item = "", job, lap, thread }) {
      const line = lineOf(job, lap, name + item)
      const { runId } = yield* Task.Task
      for (const [index, action] of actions.entries()) yield* action({ thread, place: `${line}#${index}`, run: runId })
      return { log: [line] }
    })
    return (builder) => builder.addNode(name, work, { ...options, retry })
  }

  /** A worker whose router acts too. */
  const addRouted = (name: string) => {
    const [add, action] = [addWorker(name), makeAction()]
    const route = Effect.fnUntraced(function* ({ job, lap, thread }) {
      yield* action({ thread, place: `${lineOf(job, lap, name)}#router`, run: (yield* Task.Task).runId })
      return END
    })
    return (builder) => add(builder).addConditionalEdges(name, route, [END])
  }

  const branches: Record<string, (name: string, depth: number) => Branch> = {
    node: (name) => ({
      add: dice.chance(0.2) ? addRouted(name) : addWorker(name),
      targets: () => [name],
      tasks: [name]
    }),
    sends: (name) => {
      const items = dice.several(1, 3, (index) => `[${index}]`)
      return {
        add: addWorker(name, { input: Item }),
        targets: ({ job, lap, thread }) => items.map((item) => Send.make(name, { thread, job, lap, item })),
        tasks: items.map((item) => name + item)
      }
    },
    subgraph: (name, depth) => {
      const { builder, last, stages } = chain(depth + 1)
      const graph = builder.addEdge(last, END).compile()
      return {
        add: (parent) => parent.addSubgraph(name, graph),
        targets: () => [name],
        tasks: stages.flatMap(({ tasks }) => tasks)
      }
    }
  }
  const kinds = dice.some(Object.keys(branches))

  const chain = (depth: number) => {
    const gates = dice.several(2, depth === 0 ? 3 : dice.pick([2, 2, 3]), () => world.unique("gate"))
    let builder: any = StateGraph.make(state)
    for (const gate of gates) builder = builder.addNode(gate, () => Effect.void)
    const stages = gates.slice(0, -1).map((gate, index) => {
      const names = dice.several(1, 2, () => world.unique("node"))
      const made = names.map((name) =>
        branches[depth > 0 && dice.chance(depth * 0.5) ? "node" : dice.pick(kinds)](name, depth)
      )
      for (const [at, { add }] of made.entries()) builder = add(builder).addEdge(names[at], gates[index + 1])
      builder = builder.addConditionalEdges(gate, (now) => made.flatMap(({ targets }) => targets(now)), names)
      return { gate, tasks: made.flatMap(({ tasks }) => tasks) }
    })
    return { builder: builder.addEdge(START, gates[0]), last: gates.at(-1)!, stages }
  }

  const { builder, last, stages } = chain(0)
  const laps = dice.pick([1, 1, 1, 2])
  const graph = builder
    .addNode("again", ({ lap }) => Effect.succeed({ lap: lap + 1 }))
    .addConditionalEdges(last, ({ lap }) => (lap < laps ? "again" : END), ["again", END])
    .addEdge("again", stages[0].gate)
    .compile({
      ...(dice.chance(0.15) && { [dice.pick(["pauseBefore", "pauseAfter"])]: [dice.pick(stages).gate] }),
      ...(world.scheduled && { steerBefore: dice.some(stages).map(({ gate }) => gate) })
    })

  return {
    graph,
    gates: stages.map(({ gate }) => gate),
    /** What a request writes to begin a job. */
    valuesOf: (thread: string, job: string) => ({
      thread,
      job,
      lap: 1,
      brief: job.padEnd(world.textLength),
      log: [job]
    }),
    /** The context of a new job. */
    contextOf: (job: string) => {
      const user = dice.pick(USERS)
      world.users.set(job, user)
      return { user }
    },
    /** The lines of a finished job that began at this gate, in any order. */
    linesOf: (job: string, gate = stages[0].gate): Array<string> => {
      const from = stages.findIndex((stage) => stage.gate === gate)
      return Array.from({ length: laps }, (_, lap) =>
        stages.slice(lap === 0 ? from : 0).flatMap(({ tasks }) => tasks.map((task) => lineOf(job, lap + 1, task)))
      ).flat()
    }
  }
}
