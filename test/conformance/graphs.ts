// Builds the graphs of the conformance corpus through the public API. README.md beside this file has the format.
import { Data, Effect, Result, Schema } from "effect"
import { Command, Send, State, StateGraph, Task } from "effect-stategraph"

export class NodeFailed extends Data.TaggedError("NodeFailed") {}

const fields = {
  last: State.last(Schema.Json, { initial: null }),
  append: State.append(Schema.Json),
  sum: State.reduce(Schema.Finite, { initial: 0, combine: (a, b) => a + b }),
  max: State.reduce(Schema.Finite, { initial: 0, combine: (a, b) => Math.max(a, b) })
}

const operations = {
  $get: (scope, key) => scope.input[key] ?? null,
  $node: (scope) => scope.node,
  $call: (scope) => scope.call,
  $answer: (scope, index) => scope.answers[index],
  $add: (_, a, b) => a + b,
  $mod: (_, a, b) => a % b,
  $lt: (_, a, b) => a < b,
  $eq: (_, a, b) => a === b,
  $len: (_, a) => a.length,
  $if: (_, a, b, c) => (a ? b : c),
  $cat: (_, ...parts) => parts.map(String).join(""),
  $send: (_, node, payload) => Send.make(node, payload),
  $sendEach: (_, node, list) => list.map((item) => Send.make(node, { item }))
}

const evaluate = (expression, scope) => {
  if (Array.isArray(expression)) {
    const [head, ...rest] = expression.map((item) => evaluate(item, scope))
    const isOperation = typeof expression[0] === "string" && expression[0].startsWith("$")
    return isOperation ? operations[head](scope, ...rest) : expression.length === 0 ? [] : [head, ...rest]
  }
  if (typeof expression !== "object" || expression === null) return expression
  return Object.fromEntries(Object.entries(expression).map(([key, value]) => [key, evaluate(value, scope)]))
}

const targets = (expression, scope) => [evaluate(expression, scope)].flat(Infinity)

const runNode = (node, world) =>
  Effect.fnUntraced(function* (input) {
    const scope = { input: world.messages.read(input), node: node.name, call: world.call, answers: [] }
    // Every task of a superstep starts before any of them ends.
    yield* world.sleep(evaluate(node.delay ?? 0, scope))
    if (evaluate(node.fail, scope)) return yield* new NodeFailed()
    for (const question of node.ask ?? []) scope.answers.push(yield* Task.ask(evaluate(question, scope), Schema.Json))
    const update = world.messages.write(evaluate(node.write ?? {}, scope))
    if (node.goto === undefined && !node.parent) return update
    return (node.parent ? Command.parent : Command.make)({ update, goto: targets(node.goto ?? [], scope) })
  })

/** `world` has the index of the current `call`, a `sleep` on a virtual clock, and the `messages` field to use. */
export const build = (spec, world, name = "case") =>
  Result.gen(function* () {
    const state = State.make(
      Object.fromEntries(
        Object.entries(spec.channels).map(([key, kind]) => [
          key,
          kind === "messages" ? world.messages.field : fields[kind]
        ])
      )
    )
    let builder = StateGraph.make(state).widen()
    for (const node of spec.nodes) {
      const options = { defer: node.defer, ends: node.ends }
      builder = node.graph
        ? builder.addSubgraph(node.name, yield* build(node.graph, world, node.name), options)
        : builder.addNode(node.name, runNode(node, world), { ...options, input: Schema.Json })
    }
    for (const [from, to] of spec.edges) builder = builder.addEdge(from, to, { allowIncomplete: true })
    for (const { from, map, pick } of spec.routers ?? []) {
      builder = builder.addConditionalEdges(
        from,
        (input) => targets(pick, { input: world.messages.read(input), node: from, call: world.call }),
        map
      )
    }
    return yield* builder.compileResult({ name, pauseBefore: spec.interruptBefore, pauseAfter: spec.interruptAfter })
  })
