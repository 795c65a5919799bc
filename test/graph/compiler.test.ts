// What the compiler says of a builder, and how much work it takes, against the declarations that are published.
import { afterAll, beforeAll, expect, it } from "@effect/vitest"
import { spawnSync } from "node:child_process"
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"

const tsc = (...args) =>
  spawnSync(process.execPath, ["node_modules/typescript/bin/tsc", ...args], { encoding: "utf8" }).stdout

// Inside the project, where `effect` resolves.
mkdirSync(".tmp", { recursive: true })
const folder = mkdtempSync(".tmp/compiler-")

beforeAll(() => {
  tsc("-p", "tsconfig.build.json", "--noCheck", "--emitDeclarationOnly", "--outDir", join(folder, "types"))
  const paths = { "effect-stategraph": ["./types/index.d.ts"] }
  const compilerOptions = { module: "nodenext", strict: true, skipLibCheck: true, noEmit: true, types: [], paths }
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions, files: ["case.ts"] }))
})
afterAll(() => rmSync(folder, { recursive: true }))

const check = (code, ...flags) => {
  const head = `import { Data, Effect, Schema } from "effect"
    import { Agent, END, type Send, START, State, StateGraph } from "effect-stategraph"
    const builder = StateGraph.make(State.make({ n: Schema.Int }))\n`
  writeFileSync(join(folder, "case.ts"), head + code)
  return tsc("-p", folder, "--pretty", "false", ...flags)
}

it("says in one line that a compiled graph needs addSubgraph", () => {
  expect(check(`builder.addNode("agent", Agent.make({}))`).trim().split("\n")).toEqual([
    expect.stringMatching(/^.{0,200}addSubgraph.{0,20}$/)
  ])
})

it("writes a short declaration for a long function that is generic in the builder", () => {
  const nodes = Array.from({ length: 20 }, (_, at) => `.addNode("n${at}", () => Effect.void)`).join("")
  const part = `export const part = <D extends StateGraph.Shape, N extends string, P extends Send.Send, E, R, T>(
    builder: StateGraph.Builder<D, N, P, E, R, T>) => builder${nodes}.addEdge("n0", "n19")`
  const out = join(folder, "out")
  expect(check(part, "--noEmit", "false", "--declaration", "--emitDeclarationOnly", "--outDir", out)).toBe("")
  expect(readFileSync(join(out, "case.d.ts"), "utf8").length).toBeLessThan(1000)
})

/** Each node has an error class of its own and an edge, and every fifth a router and a limit. */
const instantiations = (nodes) => {
  const indexes = Array.from({ length: nodes }, (_, index) => index)
  const step = (at) => {
    const limit = at % 5 === 4 ? "{ maxVisits: 3, otherwise: END }" : "undefined"
    return `.addNode("n${at}", ({ n }) => (n > 9 ? Effect.fail(new E${at}()) : Effect.succeed({ n: n + 1 })), ${limit})
      .addEdge(${at === 0 ? "START" : `"n${at - 1}"`}, "n${at}")
      ${at % 5 === 4 ? `.addConditionalEdges("n${at}", ({ n }) => (n > 3 ? "n0" : END), ["n0", END])` : ""}`
  }
  const errors = indexes.map((at) => `class E${at} extends Data.TaggedError("E${at}") {}\n`)
  const code = `${errors.join("")}builder${indexes.map(step).join("")}.compile().invoke({ n: 1 })`
  const report = check(code, "--extendedDiagnostics", "--singleThreaded")
  expect(report).not.toContain("error TS")
  return Number(/Instantiations: +(\d+)/.exec(report)[1])
}

it("checks four times the nodes with about four times the instantiations", () => {
  const [none, fifty, twoHundred] = [0, 50, 200].map(instantiations)
  expect((twoHundred - none) / (fifty - none)).toBeLessThan(4.3)
})
