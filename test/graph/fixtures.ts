import { Cause, Data, Effect, Exit, Option, Schema } from "effect"
import { Checkpoint, END, START, State, StateGraph } from "effect-stategraph"

export class Boom extends Data.TaggedError("Boom") {}

export const Log = State.make({
  log: State.append(Schema.String),
  n: State.reduce(Schema.Int, { initial: 0, combine: (total, more) => total + more })
})

export const make = () => StateGraph.make(Log)

export const say = (text) => () => Effect.succeed({ log: [text] })

/** A builder whose nodes all start in the first superstep. A node is a function, or `[function or graph, options]`. */
export const parallel = (nodes, builder = make()) =>
  Object.entries(nodes).reduce((next, [name, node]) => {
    const [body, options] = [node].flat()
    const added = typeof body === "function" ? next.addNode(name, body, options) : next.addSubgraph(name, body, options)
    return added.addEdge(START, name)
  }, builder)

export const single = (node, options = {}) => parallel({ a: [node, options] }).compile()

/** A builder that needs exactly `steps` supersteps. */
export const counter = (steps, tick = () => Effect.succeed({ n: 1 })) =>
  parallel({ tick }).addConditionalEdges("tick", ({ n }) => (n < steps ? "tick" : END))

/** A node that fails its first `times` calls. */
export const flaky = (times, update) => () => (times-- > 0 ? Effect.fail(new Boom()) : Effect.succeed(update))

/** How a run failed, and where it stood. */
export const failure = (run) =>
  Effect.map(Effect.exit(run), (exit) => {
    if (Exit.isSuccess(exit)) throw new Error("Expected a failure")
    const { cause } = exit
    return { cause, error: Cause.squash(cause), checkpoint: Option.getOrUndefined(Checkpoint.fromCause(cause)) }
  })

export const answer = ({ questions }, value) => ({
  answers: Object.fromEntries(questions.map(({ id }) => [id, value]))
})
