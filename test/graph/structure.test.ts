import { expect, it } from "@effect/vitest"
import { Result, Schema } from "effect"
import { END, State, StateGraph } from "effect-stategraph"
import { counter, parallel, say, single } from "./fixtures.ts"

it("lists every problem of a wrong graph", () => {
  const builder = parallel({ a: say("") })
    .addNode("a", say(""))
    .addNode(END, say(""))
    .addNode("island", say(""))
    .addEdge("a", "gone")
  expect(Result.merge(builder.compileResult()).problems).toEqual(
    ["two nodes", "reserved", "gone", "island"].map((part) => expect.stringContaining(part))
  )
  expect(() => builder.compile()).toThrow(expect.objectContaining({ _tag: "InvalidGraphError" }))
  expect(() => parallel({ a: say("") }, StateGraph.make(State.make({ ["__proto__"]: Schema.Int }))).compile()).toThrow(
    "reserved"
  )
})

it("finds cycles, those with no way out, and the shortest run", () => {
  expect(StateGraph.analyze(counter(3).compile())).toMatchObject({
    cycles: [{ nodes: ["tick"] }],
    endless: [],
    minSupersteps: 1
  })
  const stuck = single(
    parallel({ b: say("") })
      .addEdge("b", "b")
      .compile()
  )
  expect(StateGraph.analyze(stuck)).toMatchObject({ endless: [{ path: ["a"], nodes: ["b"] }], minSupersteps: Infinity })
})

it("draws any name as text", () => {
  const name = 'x"] --> y\n%%{init}%% <script>`#35;|'
  const lines = StateGraph.toMermaid(
    parallel({ [name]: say("") })
      .addConditionalEdges(name, () => name, { [name]: END })
      .compile()
  )
    .trim()
    .split("\n")
  expect(lines).toHaveLength(6)
  const labels = lines.flatMap((line) => /"(x.*)"/.exec(line)?.[1] ?? [])
  expect(labels.join()).not.toMatch(/["<>`%|\]]/)
  expect(labels.map((label) => label.replace(/#(\d+);/g, (_, code) => String.fromCodePoint(code)))).toEqual([
    name,
    name
  ])
})
