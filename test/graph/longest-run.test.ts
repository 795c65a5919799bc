import { expect, it } from "@effect/vitest"
import { Effect, Result } from "effect"
import { Checkpoint, Command, END, Send, START, State, StateGraph } from "effect-stategraph"
import { makeDice } from "../simulation/dice.ts"

const SEEDS = Number(process.env.SEEDS ?? 3000)

/** A graph with every kind of edge. Its routers and Commands choose anew in each run, and mostly choose a lot. */
const generate = (dice, choosesOne) => {
  const names = dice.several(1, 6, (index) => `n${index}`)
  const places = [...names, END]
  const choose = (targets) =>
    choosesOne
      ? [dice.pick(targets)]
      : targets
          .filter(() => dice.chance(0.8))
          .flatMap((name) => (name !== END && dice.chance(0.2) ? Send.make(name, {}) : name))
  let builder = StateGraph.make(State.make({})).widen()
  for (const name of names) {
    const ends = dice.chance(0.2) ? dice.several(1, 2, () => dice.pick(places)) : []
    const run = () => Effect.succeed(Command.make({ goto: ends.length > 0 ? choose(ends) : [] }))
    const limit = { maxVisits: dice.between(1, 3), otherwise: dice.chance(0.85) ? dice.pick(places) : undefined }
    builder = builder.addNode(name, run, { ends, defer: dice.chance(0.25), ...(dice.chance(0.5) && limit) })
  }
  for (const [index, name] of names.entries())
    if (index === 0 || dice.chance(0.8))
      builder = builder.addEdge(dice.pick([START, ...names].slice(0, index + 1)), name)
  for (let more = dice.between(0, 4); more > 0; more--) {
    const [from, to] = [dice.pick(names), dice.pick(places)]
    const targets = [to, dice.pick(places)]
    builder = dice.pick([
      () => builder.addEdge(from, to),
      () => builder.addEdge([from, dice.pick(names)], to, { allowIncomplete: true }),
      () => builder.addConditionalEdges(from, () => choose(targets), targets)
    ])()
  }
  return Result.getOrUndefined(builder.compileResult())
}

/** Runs twice on one state, since a join can keep arrivals from the input before. */
const lengths = Effect.fnUntraced(function* (graph, limit) {
  const runs = []
  let after
  for (let turn = 0; turn < 2; turn++) {
    const { _tag, checkpoint } = yield* graph
      .run({}, { after, recursionLimit: limit })
      .pipe(
        Checkpoint.catchTag(graph, ["VisitLimitError", "GraphRecursionError"], ({ _tag }, checkpoint) =>
          Effect.succeed({ _tag, checkpoint })
        )
      )
    runs.push({ _tag, steps: checkpoint.step - (after?.step ?? 0) })
    after = checkpoint
  }
  return runs
})

it.effect("no run of a generated graph takes more than maxSupersteps, and many take just that", () =>
  Effect.gen(function* () {
    const seen = { cyclic: 0, reached: 0 }
    for (let seed = 1; seed <= SEEDS; seed++) {
      const graph = generate(makeDice(seed), false)
      const { cycles, maxSupersteps } = graph ? StateGraph.analyze(graph) : { maxSupersteps: Infinity }
      if (maxSupersteps === Infinity) continue
      const longest = Math.max(...(yield* lengths(graph, maxSupersteps + 1)).map(({ steps }) => steps))
      expect(longest, `seed ${seed}`).toBeLessThanOrEqual(maxSupersteps)
      if (cycles.length > 0) seen.cyclic++
      if (cycles.length > 0 && longest === maxSupersteps) seen.reached++
    }
    expect(seen.cyclic).toBeGreaterThan(SEEDS / 10)
    expect(seen.reached).toBeGreaterThan(seen.cyclic / 5)
  })
)

it.effect("no run of a generated graph with visit limits ends in fewer than minSupersteps", () =>
  Effect.gen(function* () {
    let reached = 0
    for (let seed = 1; seed <= SEEDS / 3; seed++) {
      const graph = generate(makeDice(seed), true)
      const analysis = graph && StateGraph.analyze(graph)
      if (!analysis?.nodes.some(({ maxVisits }) => maxVisits)) continue
      const [{ _tag, steps }] = yield* lengths(graph, 30)
      if (_tag === "Done") expect(steps, `seed ${seed}`).toBeGreaterThanOrEqual(analysis.minSupersteps)
      if (_tag === "Done" && steps === analysis.minSupersteps) reached++
    }
    expect(reached).toBeGreaterThan(SEEDS / 30)
  })
)
