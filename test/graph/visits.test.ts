import { describe, expect, it } from "@effect/vitest"
import { Effect, Result, Schedule, Schema } from "effect"
import { Command, END, Send, START, StateGraph, Task } from "effect-stategraph"
import { answer, failure, flaky, make, parallel, say, single } from "./fixtures.ts"

/** Each node logs its name. `edges` is a text such as "a>b b>a", and the first node is the start. */
const wired = (nodes, edges = "") =>
  edges
    .split(" ")
    .filter(Boolean)
    .reduce(
      (builder, edge) => builder.addEdge(...edge.split(">")),
      Object.entries(nodes)
        .reduce((builder, [name, options]) => builder.addNode(name, options.run ?? say(name), options), make())
        .addEdge(START, Object.keys(nodes)[0])
    )

const logOf = (builder) => Effect.map(builder.compile().invoke({}), ({ log }) => log.join(" "))
const spin = (options, compile?) => wired({ a: options }, "a>a").compile(compile)

describe("one visit too many", () => {
  it.effect("goes to otherwise, along a chain, or to the end", () =>
    Effect.gen(function* () {
      const chain = { a: { maxVisits: 2, otherwise: "b" }, b: { maxVisits: 1, otherwise: "c" }, c: {} }
      expect(yield* logOf(wired(chain, "a>a b>a"))).toBe("a a b c")
      expect(yield* logOf(wired({ ["__proto__"]: { maxVisits: 2, otherwise: END } }, "__proto__>__proto__"))).toBe(
        "__proto__ __proto__"
      )
      const run = () => Effect.succeed(Command.make({ update: { log: ["a"] }, goto: "a" }))
      expect(yield* logOf(wired({ a: { run, ends: ["a"], maxVisits: 2, otherwise: "b" }, b: {} }))).toBe("a a b")
    })
  )

  it.effect("fails without otherwise, keeps the last step, and goes on only in a graph that allows more", () =>
    Effect.gen(function* () {
      const graph = spin({ maxVisits: 2 })
      const { checkpoint, error } = yield* failure(graph.invoke({}, { recursionLimit: 2 }))
      expect(error).toMatchObject({ _tag: "VisitLimitError", node: "a", limit: 2, path: [] })
      expect([checkpoint.state.log, checkpoint.next]).toEqual([["a", "a"], ["a"]])
      expect((yield* failure(graph.invoke(checkpoint))).checkpoint.step).toBe(2)
      expect((yield* spin({ maxVisits: 3, otherwise: END }).invoke(checkpoint)).log).toHaveLength(3)
      expect((yield* failure(graph.invoke({}, { after: checkpoint }))).checkpoint.state.log).toHaveLength(4)
    })
  )

  it.effect("replaces all its Sends by one task of otherwise, which reads the state", () =>
    Effect.gen(function* () {
      const work = { run: (n) => Effect.succeed({ log: [`w${n}`] }), input: Schema.Int, maxVisits: 2, otherwise: "sum" }
      const sum = { run: ({ log }) => Effect.succeed({ log: [`of ${log.length}`] }) }
      const builder = wired({ fan: { run: () => Effect.void }, work, sum }, "work>fan")
      const sends = () => [1, 2, 3].map((n) => Send.make("work", n))
      expect(yield* logOf(builder.addConditionalEdges("fan", sends, ["work"]))).toBe("w1 w2 w3 w1 w2 w3 of 6")
    })
  )

  it.effect("takes the place of a join's target, and is no arrival of a join's source", () =>
    Effect.gen(function* () {
      const target = wired({ a: {}, b: {}, c: {}, d: { maxVisits: 1, otherwise: "e" }, e: {} }, "a>b a>c d>a")
      expect(yield* logOf(target.addEdge(["b", "c"], "d"))).toBe("a b c d a b c e")
      const source = wired({ a: {}, b: { maxVisits: 1, otherwise: END }, c: {} }, "a>b a>c").addEdge(["b", "c"], "a")
      expect(yield* Effect.flip(logOf(source))).toMatchObject({ _tag: "IncompleteJoinError", waitingFor: ["b"] })
    })
  )

  it.effect("waits as long as a deferred node would, or a deferred otherwise", () =>
    Effect.gen(function* () {
      const nodes = (d, e) => ({ a: {}, b: {}, c: {}, d: { ...d, maxVisits: 1, otherwise: "e" }, e })
      expect(yield* logOf(wired(nodes({ defer: true }, {}), "a>b b>c a>d d>a"))).toBe("a b c d a b c e")
      expect(yield* logOf(wired(nodes({}, { defer: true }), "a>b b>c a>d d>a"))).toBe("a b d a c b c e")
      const usedUpWhileWaiting = wired(nodes({ defer: true }, {}), "a>b b>c a>d").addConditionalEdges("b", (state) =>
        Send.make("d", state)
      )
      expect(yield* logOf(usedUpWhileWaiting)).toBe("a b c d e")
    })
  )

  it.effect("stops at the breakpoint of the node that will run", () =>
    Effect.gen(function* () {
      const graph = wired({ a: { maxVisits: 2, otherwise: "b" }, b: {} }, "a>a").compile({ pauseBefore: ["a", "b"] })
      const stops = []
      for (let at = yield* graph.run({}); at._tag === "Paused"; at = yield* graph.run(at.checkpoint))
        stops.push(at.breakpoints.map(({ node }) => node).join())
      expect(stops).toEqual(["a", "a", "b"])
    })
  )
})

describe("the count", () => {
  it.effect("takes a superstep once, through retries, questions and suspensions", () =>
    Effect.gen(function* () {
      const work = flaky(2, { log: ["a"] })
      const run = () => Effect.andThen(Task.ask("?", Schema.Int), work)
      const graph = spin({ run, retry: Schedule.recurs(2), maxVisits: 3, otherwise: END })
      let at = yield* graph.run({})
      for (let calls = 0; at._tag !== "Done" && calls < 20; calls++)
        at = yield* graph.run(at.checkpoint, { maxSupersteps: 1, ...answer(at.checkpoint, 1) })
      expect(at.output.log).toEqual(["a", "a", "a"])
    })
  )

  it.effect("is a subgraph's own, starts afresh on each entry, and can bound the subgraph itself", () =>
    Effect.gen(function* () {
      const inner = spin({ maxVisits: 2, otherwise: END })
      const outer = parallel({ a: [inner, { maxVisits: 3, otherwise: END }] }).addEdge("a", "a")
      expect(yield* logOf(outer)).toBe("a a a a a a")
    })
  )

  it.effect("ends the run from a subgraph, and is the calling node's to handle from a called graph", () =>
    Effect.gen(function* () {
      const inner = spin({ maxVisits: 2 })
      const error = yield* Effect.flip(
        parallel({ sub: [inner, { recover: say("hidden") }] })
          .compile()
          .invoke({})
      )
      expect([error.path, error.message]).toEqual([
        ["sub"],
        expect.stringContaining('"sub/a" is due again after its 2')
      ])
      const caller = single(() => Task.call("key", inner, {}), {
        retry: Schedule.recurs(1),
        recover: ({ _tag, path }) => Effect.succeed({ log: [_tag, ...path] })
      })
      expect((yield* caller.invoke({})).log).toEqual(["VisitLimitError", "a", "key"])
    })
  )
})

it("refuses a bad limit, and an otherwise that is unknown, has no limit or leads back to itself", () => {
  const problems = (nodes) => Result.merge(wired(nodes).compileResult()).problems
  for (const maxVisits of [0, -1, 1.5, NaN, Infinity, "3", null])
    expect(problems({ a: { maxVisits } })).toEqual(['The maxVisits of "a" must be a positive integer'])
  expect(problems({ a: { maxVisits: 1, otherwise: "gone" } })).toEqual([expect.stringContaining('unknown node "gone"')])
  expect(problems({ a: { otherwise: END } })).toEqual([expect.stringContaining("needs maxVisits")])
  const to = (otherwise) => ({ maxVisits: 1, otherwise })
  expect(problems({ a: to("a") })).toEqual([expect.stringContaining("a -> a")])
  expect(problems({ a: to("c"), b: to("c"), c: to("b") })).toEqual([expect.stringContaining("circle, b -> c -> b,")])
})

describe("analysis", () => {
  const review = (edges) =>
    wired({ draft: {}, review: {}, revise: { maxVisits: 3, otherwise: "escalate" }, escalate: {} }, edges)
      .addConditionalEdges("review", () => "revise", ["revise", END])
      .compile()

  it.effect("gives the exact longest run of a review loop", () =>
    Effect.gen(function* () {
      const graph = review("draft>review revise>review")
      expect(StateGraph.analyze(graph)).toMatchObject({ unbounded: [], minSupersteps: 2, maxSupersteps: 9 })
      expect((yield* graph.run({})).checkpoint.step).toBe(9)
    })
  )

  it("names a cycle that an otherwise leads back into, and one in a subgraph", () => {
    const graph = review("draft>review revise>review escalate>review")
    const nodes = ["review", "revise", "escalate"]
    expect(StateGraph.analyze(graph)).toMatchObject({ unbounded: [{ path: [], nodes }], maxSupersteps: Infinity })
    expect(StateGraph.analyze(single(graph))).toMatchObject({
      unbounded: [{ path: ["a"], nodes }],
      maxSupersteps: Infinity
    })
  })

  it("counts otherwise as a way out, after the visits that come first", () => {
    expect(StateGraph.analyze(spin({ maxVisits: 4, otherwise: END }))).toMatchObject({
      endless: [],
      minSupersteps: 4,
      maxSupersteps: 4
    })
    expect(StateGraph.analyze(spin({ maxVisits: 4 }))).toMatchObject({ minSupersteps: Infinity, maxSupersteps: 4 })
    expect(StateGraph.analyze(spin({ maxVisits: 1e9, otherwise: END })).maxSupersteps).toBe(1e9)
  })

  it("draws the limit and the otherwise edge", () => {
    const drawing = StateGraph.toMermaid(review("draft>review revise>review"))
    expect(drawing).toContain('n3["revise, at most 3 visits"]')
    expect(drawing).toContain('n3 -.->|"otherwise"| n4')
  })
})
