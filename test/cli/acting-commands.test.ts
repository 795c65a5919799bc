import { afterAll, beforeAll, describe, expect, it } from "@effect/vitest"
import { Effect, Layer, ManagedRuntime } from "effect"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { IfAt } from "../../src/threads/internal.ts"
import { cli, cliHere } from "./command.ts"
import { Costs, Hangs, Invoices, layer, Paid, populate, Releases, resultsOf, Trips } from "./desk.ts"

const folder = mkdtempSync(join(tmpdir(), "acting-"))
afterAll(() => rmSync(folder, { recursive: true }))

const parsed = ({ code, stdout }) => ({ code, ...JSON.parse(stdout) })
const json = async (...args) => parsed(await cliHere(...args, "--json"))
const refusal = (text) => ({ code: 1, message: expect.stringContaining(text) })

describe("the command line", () => {
  const store = join(folder, "desk.db")
  const runtime = ManagedRuntime.make(Layer.provide(layer, SqlCheckpointer.layerSqlite(store)))
  beforeAll(() => runtime.runPromise(populate))
  afterAll(() => runtime.dispose())

  const act = (command, ...args) => json(command, store, ...args, "--module", "test/cli/desk.ts")
  const actApart = async (command, ...args) =>
    parsed(await cli(command, store, ...args, "--module", "test/cli/desk.ts", "--json"))
  const logOf = async (Threads, id) => (await runtime.runPromise(Threads.use((all) => all.state(id)))).state.log

  it("lists what waits for a person, in pages", async () => {
    const ids = Array.from({ length: 22 }, (_, index) => `trip-${index}`)
    await runtime.runPromise(Trips.use((threads) => Effect.forEach(ids, (id) => threads.start(id, {}))))
    const { stdout } = await cliHere("waiting", store)
    expect(stdout).toContain("The thread may spend 2 money, and needs 5")
    expect(stdout).toContain(`{"tool":"wire","params":{"to":"Bob","cents":200}}`)
    const first = [...new Set(stdout.match(/(?<=^[a-z]+ +)\S+/gm))]
    const { next, threads } = await json("waiting", store, "--after", stdout.trim().split(" ").at(-1))
    expect([first.length, threads.length, next]).toEqual([25, 3, undefined])
    expect(new Set([...first, ...threads.map(({ id }) => id)])).toEqual(
      new Set(["cost", "lower", "refuse", "wires", "release", "trip", ...ids])
    )
  })

  it("answers, and drops no key", async () => {
    expect(await act("answer", "refuse", `{"decision":"reject","reasn":"No"}`)).toMatchObject(
      refusal("reasn: There is no such field")
    )
    expect(await act("answer", "refuse", "reject", "--reason", "Too much")).toMatchObject({ code: 0, status: "done" })
    expect(await runtime.runPromise(resultsOf("refuse"))).toEqual([expect.stringContaining("Reason: Too much")])
  })

  it("continues only from the position that it was given", async () => {
    const { position } = await act("continue", "release")
    await runtime.runPromise(Releases.use((threads) => threads.fork("release", 1)))
    expect(await act("continue", "release", "--at", position)).toMatchObject(refusal("Nothing was done"))
  })

  it("raises a budget and an account's limit, and exits with 2 while the turn still stops", async () => {
    expect(await actApart("continue", "cost", "--budget", "money=5")).toMatchObject({
      code: 2,
      shortfall: { account: "ada", limit: 3, needed: 5 }
    })
    expect(await act("continue", "cost", "--budget", "money=5", "--account", "ada")).toMatchObject({ code: 0 })
    expect(await logOf(Costs, "cost")).toEqual([{ user: "ada" }])
  })

  it("sends a signal", async () => {
    expect(await act("signal", "invoice", "paid", `{"cents":12}`)).toMatchObject({ code: 0, status: "done" })
    expect(await logOf(Invoices, "invoice")).toEqual([{ cents: 12 }])
  })

  it("stores no signal for a position that the thread left after the command's own look", async () => {
    const late = Effect.gen(function* () {
      const threads = yield* Invoices
      yield* threads.start("late", {})
      const error = yield* Effect.flip(threads.signal("late", Paid, { cents: 1 }, { [IfAt]: "0.gone" }))
      return [error.reason, (yield* threads.inbox("late")).items, (yield* threads.state("late")).status]
    })
    expect(await runtime.runPromise(late)).toEqual(["already-applied", [], "paused"])
  })

  it("cancels another process's turn", async () => {
    await runtime.runPromise(Hangs.use((threads) => threads.submit("hang", { input: {} })))
    expect(await actApart("cancel", "hang")).toMatchObject({ code: 0, status: "stopped" })
  })
})

it("upgrades a store of the first release only when told to", async () => {
  const store = join(folder, "old.db")
  copyFileSync("test/release/0.1.0.db", store)
  const before = readFileSync(store)
  const answer = ["answer", store, "paused", "42", "--module", "test/release/graphs.ts"]
  expect(await json(...answer)).toMatchObject(refusal("--upgrade"))
  expect(readFileSync(store).equals(before)).toBe(true)
  expect(await json(...answer, "--upgrade")).toMatchObject({ code: 0, status: "done" })
})
