import { afterAll, beforeAll, describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { StateGraph } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { request } from "node:http"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"
import { freshPostgres, hasPostgres } from "../support/stores.ts"
import { cli, cliHere, inspect } from "./command.ts"
import { counter, ESCAPES, MARKUP, populate, threadsOn } from "./graphs.ts"

const folder = mkdtempSync(join(tmpdir(), "cli-"))
afterAll(() => rmSync(folder, { recursive: true }))

const graphs = "test/cli/graphs.ts"
const json = async (...args) => JSON.parse((await cliHere(...args, "--json")).stdout)
const refused = async (message, ...args) => {
  const { code, stderr, stdout } = await cliHere(...args, "--json")
  expect(code).toBe(1)
  expect(stderr).toContain(message)
  expect(JSON.parse(stdout)).toEqual({ error: expect.any(String), message: expect.stringContaining(message) })
}

describe("a module's graph", () => {
  it("is drawn, by its own name or that of its threads", async () => {
    expect((await cli("draw", graphs, "--export", "counter")).stdout).toBe(StateGraph.toMermaid(counter))
    expect(await json("draw", graphs, "--export", "Counters")).toEqual({ mermaid: StateGraph.toMermaid(counter) })
  })

  it("is analysed", async () => {
    expect((await cliHere("analyze", graphs, "--export", "Tangles")).stdout).toMatch(
      /no way out +inner\/ping, inner\/pong\nFewest supersteps +no run ends/
    )
    expect(await json("analyze", "examples/support/agent.ts")).toMatchObject({
      cycles: [{ nodes: ["model", "tools"] }],
      minSupersteps: 1
    })
  })

  it("fails a check if a cycle has no bound", async () => {
    await refused("(inner/ping, inner/pong)", "analyze", graphs, "--export", "Tangles", "--require-bounds")
    const { code, stdout } = await cliHere("analyze", graphs, "--export", "Drafts", "--require-bounds")
    expect([code, stdout]).toEqual([0, expect.stringMatching(/no bound +none\n.*Most supersteps +7\n/s)])
  })

  it("must be there, and be one", async () => {
    expect(await cli("draw", graphs)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("with --export: Counters, Drafts, Stuck, Tangles, Votes, counter")
    })
    await refused("exports no compiled graph", "draw", "test/cli/command.ts")
    await refused("missing.ts did not load", "analyze", "missing.ts")
  })
})

const databases = [
  { name: "SQLite", skip: false, make: () => join(folder, "runs.db"), layer: SqlCheckpointer.layerSqlite },
  { name: "PostgreSQL", skip: !hasPostgres, make: freshPostgres, layer: SqlCheckpointer.layerPostgres }
]

for (const { layer, make, name, skip } of databases)
  describe.skipIf(skip)(`a store on ${name}`, () => {
    let store
    beforeAll(() => Effect.runPromise(Effect.provide(populate, threadsOn(layer((store = make()))))))

    it("lists its threads, the latest first", async () => {
      const { counts, threads } = await json("threads", store, "--limit", "2")
      expect(counts).toEqual({ done: 1, failed: 1, paused: 1, stopped: 3 })
      expect(threads.map(({ id }) => id)).toEqual(["agent", MARKUP + ESCAPES])
      const { stdout } = await cliHere("threads", store, "--graph", "counters", "--status", "stopped")
      expect(stdout).toMatch(/^GRAPH .*\ncounters +runaway +stopped +\S+\n\n1 shown/)
    })

    it("shows a thread without its graph's code", async () => {
      const shown = await json("show", store, "asking")
      expect(shown).toMatchObject({ status: "paused", next: ["count"], questions: [{ question: "Go on?" }] })
      expect(shown.state.log).toEqual(["line 1", "line 2"])
      expect(shown.history.map(({ source }) => source)).toEqual(["input", "step", "step"])
    })

    it("names the cycle, also in a subgraph and for an agent that repeats a call", async () => {
      expect((await cliHere("show", store, "runaway", "--graph", "tangles")).stdout).toContain(
        "inner/ping → inner/pong → inner/ping"
      )
      const { error } = await json("show", store, "agent")
      expect(error).toMatchObject({ tag: "RepeatError", cycle: [["model"], ["tools"]] })
    })

    it("says where a thread failed and what to do next, and lists by metadata", async () => {
      expect((await cliHere("show", store, MARKUP + ESCAPES)).stdout).toMatch(
        /\nWhere +check\nWhat next +Mend the cause/
      )
      const { threads } = await json("threads", store, "--where", "owner=ada")
      expect(threads.map(({ id }) => id)).toEqual(["done"])
    })

    it("names what is missing or ambiguous", async () => {
      await refused("with --graph: counters, tangles", "show", store, "runaway")
      await refused('"nobody"', "show", store, "nobody")
      await refused('no graph "typo"', "threads", store, "--graph", "typo")
    })

    it("keeps stored text from steering the terminal", async () => {
      for (const { stdout } of [await cliHere("threads", store), await cliHere("show", store, MARKUP + ESCAPES)]) {
        expect(stdout).toContain("\\u001b[2J\\u009b31m\\u202e")
        expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u)
      }
    })

    it("is searched by a part of an id, taken as text", async ({ onTestFinished }) => {
      const { stop, url } = await inspect(store)
      onTestFinished(stop)
      const found = async (search) =>
        (await (await fetch(`${url}/api/threads?${new URLSearchParams({ search, offset: 0, limit: 9 })}`)).json())
          .threads
      expect([await found("away"), await found("%"), await found("'broken'")].map(({ length }) => length)).toEqual([
        2, 0, 1
      ])
    })
  })

describe("something that is not a store", () => {
  it("is refused, and neither made nor changed", async () => {
    const [missing, other, text] = ["missing.db", "other.db", "text.db"].map((name) => join(folder, name))
    const database = new DatabaseSync(other)
    database.exec("create table users (name text)")
    database.close()
    const before = readFileSync(other)
    writeFileSync(text, "not a database, but long enough to be read as one")

    await refused("There is no file", "threads", missing)
    await refused("not a store", "threads", other)
    expect((await cliHere("inspect", other, "--module", graphs)).stderr).toContain("not a store")
    await refused("not a database", "threads", text)
    expect(existsSync(missing)).toBe(false)
    expect(readFileSync(other).equals(before)).toBe(true)
  })

  it.skipIf(!hasPostgres)("never has its password printed", async () => {
    const url = freshPostgres().replace("postgres@", "postgres:hunter2@")
    for (const store of [url, `${url}_gone`, url.replace("postgres:", "mysql:")]) {
      const { code, stderr, stdout } = await cli("threads", store, "--json")
      expect(code).toBe(1)
      expect(stderr + stdout).not.toContain("hunter2")
    }
  })
})

it("explains a bad flag, and shows its help without one", async () => {
  const { code, stderr, stdout } = await cli("threads", "runs.db", "--status", "asleep", "--json")
  expect([code, JSON.parse(stdout).error]).toEqual([1, "UsageError"])
  expect(stderr).toContain("--status")
  expect(await cli()).toMatchObject({ code: 0, stdout: expect.stringContaining("inspect"), stderr: "" })
})

describe("the inspector's server", () => {
  const store = join(folder, "served.db")
  let inspector
  beforeAll(async () => {
    await Effect.runPromise(Effect.provide(populate, threadsOn(SqlCheckpointer.layerSqlite(store))))
    inspector = await inspect(store, "--module", graphs)
    return inspector.stop
  })

  const statusOf = (path, headers, body?) =>
    new Promise((resolve, reject) =>
      request(inspector.url + path, { method: body ? "POST" : "GET", headers }, (response) =>
        resolve(response.resume().statusCode)
      )
        .on("error", reject)
        .end(body)
    )
  const asJson = { "content-type": "application/json" }
  const turn = JSON.stringify({ graph: "counters", id: "runaway", recursionLimit: 50 })

  it("answers only its own page", async () => {
    const { hostname, port } = new URL(inspector.url)
    expect(hostname).toBe("127.0.0.1")
    expect(await statusOf("/", { host: `localhost:${port}` })).toBe(200)
    for (const foreign of [
      { host: `rebound.example:${port}` },
      { origin: "http://other.example" },
      { origin: "null" },
      { origin: `http://127.0.0.1:${Number(port) + 1}` },
      { "sec-fetch-site": "same-site" }
    ]) {
      for (const path of ["/", "/api/graphs", "/api/waiting", "/nowhere"])
        expect(await statusOf(path, foreign)).toBe(403)
      for (const path of ["/api/turn", "/api/act"])
        expect(await statusOf(path, { ...asJson, ...foreign }, turn)).toBe(403)
    }
    expect((await json("show", store, "runaway", "--graph", "counters")).status).toBe("stopped")
  })

  it.each(["/api/turn", "/api/act"])("refuses a body for %s that is too large, too deep or not JSON", async (path) => {
    expect(await statusOf(path, { ...asJson, "content-length": 2 ** 21 }, "{")).toBe(413)
    expect(await statusOf(path, asJson, "[".repeat(1000))).toBe(400)
    expect(await statusOf(path, asJson, "turn")).toBe(400)
  })

  it("refuses a module whose threads are in another store", async () => {
    expect((await cliHere("inspect", store, "--module", "test/cli/elsewhere.ts")).stderr).toContain(
      "a store of its own"
    )
  })

  it("says when its port is taken, or its module has no threads", async () => {
    expect((await cliHere("inspect", store, "--port", new URL(inspector.url).port)).stderr).toContain("EADDRINUSE")
    expect((await cliHere("inspect", store, "--module", "test/cli/command.ts")).stderr).toContain("Thread.define")
  })
})
