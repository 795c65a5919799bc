import { afterAll, beforeAll, describe, expect, it } from "@effect/vitest"
import { Effect, Layer, ManagedRuntime } from "effect"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { chromiumPath } from "../support/chromium.ts"
import { freshPostgres, hasPostgres } from "../support/stores.ts"
import { inChromium } from "./acting.ts"
import { inspect } from "./command.ts"
import {
  Costs,
  Hangs,
  Hires,
  Invoices,
  layer,
  Managers,
  populate,
  Ratings,
  Releases,
  resultsOf,
  Trips
} from "./desk.ts"

describe.skipIf(chromiumPath === undefined)("acting in the page", () => {
  const folder = mkdtempSync(join(tmpdir(), "acting-"))
  afterAll(() => rmSync(folder, { recursive: true }))
  const openTab = inChromium()

  /** Fills a store and serves it, for the tests of one `describe`. */
  const serving = (locate, layerOf) => {
    let runtime, inspector
    beforeAll(async () => {
      const store = locate()
      runtime = ManagedRuntime.make(Layer.provide(layer, layerOf(store)))
      await runtime.runPromise(populate)
      inspector = await inspect(store, "--module", "test/cli/desk.ts")
    })
    afterAll(() => Promise.all([inspector.stop(), runtime.dispose()]))
    const call = (Threads, name, ...args) => runtime.runPromise(Threads.use((threads) => threads[name](...args)))
    return {
      call,
      post: (route, body) => fetch(`${inspector.url}/api/${route}`, { method: "POST", body: JSON.stringify(body) }),
      run: (effect) => runtime.runPromise(effect),
      logOf: async (Threads, id) => (await call(Threads, "state", id)).state.log,
      open: (test, graph, thread) =>
        openTab(test, inspector.url, thread ? { graph, thread } : { view: "waiting", ...(graph && { of: graph }) }),
      /** Sends actions at the same moment, and gives how many were taken. */
      race: async (graph, id, actionsFor) => {
        const query = new URLSearchParams({ graph, id, after: 0, version: "" })
        const { standing } = await (await fetch(`${inspector.url}/api/thread?${query}`)).json()
        const send = (action) =>
          fetch(`${inspector.url}/api/act`, {
            method: "POST",
            body: JSON.stringify({ graph, id, action, confirmed: [] })
          })
        return (await Promise.all(actionsFor(standing).map(send))).filter(({ ok }) => ok).length
      }
    }
  }

  const onEveryStore = ({ call, logOf, open, race, run }) => {
    it("pays the amount that was typed, and loses neither a change nor a reason", async (test) => {
      const tab = await open(test, "payments", "lower")
      await tab.sees("tools wants to call pay")
      await tab.field("cents").fill("12,50")
      await tab.press("Approve with changes")
      await tab.refuses("Give a number", "cents")
      await tab.field("cents").fill("1250")
      await tab.press("Reject")
      await tab.refuses("A rejection would lose your changes")
      await tab.field("Reason").fill("Too much")
      await tab.press("Approve with changes")
      await tab.refuses("Only a rejection carries a reason", "Reason")
      await tab.shoot("approval")
      await tab.field("Reason").clear()
      await tab.press("Approve with changes")
      await tab.reaches("done")
      expect(await run(resultsOf("lower"))).toEqual(["paid 1250 to Ada"])
    })

    it("takes one of several actions that come at the same moment", async () => {
      const four = (actionFor) => (standing) => [1, 2, 3, 4].map((index) => actionFor(standing, index))
      await call(Releases, "start", "raced", {})
      const goOn = ({ position }) => ({ _tag: "Continue", position, recursionLimit: 9 })
      expect(await race("releases", "raced", four(goOn))).toBe(1)
      expect((await call(Releases, "wait", "raced")).breakpoints).toMatchObject([{ node: "ship" }])
      const fork = ({ checkpointId, position }) => ({ _tag: "Fork", position, checkpointId })
      expect(await race("releases", "raced", four(fork))).toBe(1)

      await call(Invoices, "start", "raced", {})
      const signal = ({ position }, cents) => ({ _tag: "Signal", position, name: "paid", value: { cents } })
      expect(await race("invoices", "raced", four(signal))).toBe(1)
      await expect.poll(() => logOf(Invoices, "raced"), { timeout: 60_000 }).toHaveLength(1)
      expect((await call(Invoices, "inbox", "raced")).items).toEqual([])
    })

    it("lists what waits across threads, and rejects a call there with a reason", async (test) => {
      const tab = await open(test)
      await tab.entry("cost").sees("The thread may spend 2 money, and needs 5")
      await tab.entry("refuse").field("Reason").fill("Not this month")
      await tab.shoot("waiting")
      await tab.entry("refuse").press("Reject")
      await tab.entry("refuse").sees("has moved on")
      await tab.press("refuse")
      await tab.reaches("done")
      expect(await run(resultsOf("refuse"))).toEqual([expect.stringContaining("Reason: Not this month")])
    })
  }

  describe.skipIf(!hasPostgres)("on PostgreSQL", () => {
    onEveryStore(serving(freshPostgres, SqlCheckpointer.layerPostgres))
  })

  describe("on SQLite", () => {
    const desk = serving(() => join(folder, "desk.db"), SqlCheckpointer.layerSqlite)
    const { call, logOf, open, post, run } = desk
    onEveryStore(desk)

    it("lifts one breakpoint when two tabs continue, and makes one fork of a double click", async (test) => {
      const [first, second] = await Promise.all([1, 2].map(() => open(test, "releases", "release")))
      await second.sees("before steps/build")
      const thaw = await second.freeze()
      await first.press("Continue")
      await first.sees("before steps/ship")
      await second.press("Continue")
      thaw()
      await second.sees("before steps/ship")
      await second.refuses("has moved on since you saw it")
      expect((await call(Releases, "state", "release")).breakpoints).toMatchObject([{ node: "ship" }])

      await first.button("Fork from here").dblclick()
      await first.sees("fork of #")
      await first.button("Fork from here").click({ trial: true })
      const history = await call(Releases, "history", "release", { branches: true })
      expect(history.filter(({ source }) => source === "fork")).toHaveLength(1)
    })

    it("raises a thread's budget, and then its account's", async (test) => {
      const tab = await open(test, "costs", "cost")
      await tab.field("New limit").fill("4")
      await tab.press("Raise and continue")
      await tab.refuses("Give at least 5", "New limit")
      await tab.shoot("budget")
      await tab.field("New limit").fill("6")
      await tab.press("Raise and continue")
      const account = tab.card('The account "ada" may spend 3 money')
      await account.field("New limit").fill("7.5")
      await account.press("Raise and continue")
      await tab.reaches("done")
      expect((await call(Costs, "account", "ada")).limits).toEqual({ money: 7.5 })
    })

    it("has controls for records, tuples, long choices and a Schema that contains itself", async (test) => {
      await call(Hires, "start", "cook", {})
      const tab = await open(test, "hires", "cook")
      await tab.field("name").fill("Ada")
      await tab.field("Give boss").check()
      await tab.field("name").last().fill("Bob")
      await tab.field("Give boss").last().check()
      await tab.field("name").last().fill("Nobody")
      await tab.field("Give boss").nth(1).uncheck()
      await tab.page.getByRole("combobox", { name: "day" }).selectOption("Sun")
      await tab.press("Add to rates")
      await tab.field("Name of rates 1").fill("night")
      await tab.field("rates 1").fill("lots")
      await tab.field("desk 1").fill("North")
      await tab.field("desk 2").fill("7")
      await tab.press("Send answer")
      await tab.refuses("Give a number", "rates 1")
      await tab.shoot("kinds")
      await tab.field("rates 1").fill("30")
      await tab.press("Send answer")
      await tab.reaches("done")
      const person = { name: "Ada", boss: { name: "Bob" } }
      expect(await logOf(Hires, "cook")).toEqual([
        { person, day: "Sun", rates: { night: 30 }, remote: null, desk: ["North", 7] }
      ])
    })

    it("keeps a form through a refusal, a sibling's answer and a look elsewhere", async (test) => {
      const tab = await open(test, "trips", "trip")
      const [plan, sign] = [tab.card("Where to?"), tab.card("Who signs?")]
      await plan.field("city").fill("Atlantis")
      await plan.field("nights").fill("2.5")
      await plan.press("Add to guests")
      await plan.field("guests 1").fill("Bob")
      await plan.field("Card").check()
      await plan.field("last4").fill("0042")
      await plan.press("Send answer")
      await plan.refuses("Choose one", "seat")
      await plan.field("window").check()
      await sign.field("Answer").fill("42")
      await plan.press("Send answer")
      await plan.refuses(/^Nothing flies there$/, "city")
      await tab.shoot("form")

      await sign.press("Send answer")
      await sign.root.waitFor({ state: "detached" })
      await tab.page.getByRole("button", { name: "Waiting for a person" }).click()
      await tab.entry("trip").field("city").fill("Oslo")
      await tab.press("trip")
      await tab.reaches("paused")
      await plan.press("Send answer")
      await tab.reaches("done")
      expect(await logOf(Trips, "trip")).toEqual([
        { city: "Oslo", nights: 2.5, seat: "window", guests: ["Bob"], paidBy: { _tag: "Card", last4: "0042" } },
        "42"
      ])
    })

    it("keeps what was typed for a question that somebody else has answered", async (test) => {
      const { questions } = await call(Trips, "start", "late", {})
      const tab = await open(test, "trips", "late")
      const sign = tab.card("Who signs?")
      await sign.field("Answer").fill("Ada")
      await call(Trips, "answer", "late", { [questions[1].id]: "Bob" })
      await sign.sees("Nothing from this card was taken")
      expect(await sign.field("Answer").inputValue()).toBe("Ada")
      await sign.press("Dismiss")
      await sign.root.waitFor({ state: "detached" })
    })

    it("tells apart the Sends of a subgraph, and asks before a fork drops their answers", async (test) => {
      await call(Ratings, "start", "books", {})
      const tab = await open(test, "ratings", "books")
      const [emma, ulysses] = [tab.card("Emma"), tab.card("Ulysses")]
      await emma.field("Answer").fill("6")
      await emma.press("Send answer")
      await emma.refuses(/^Give a value between 1 and 5$/, "Answer")
      expect(await emma.root.getByRole("button").allTextContents()).toEqual(["Send answer"])
      await emma.field("Answer").fill("4.5")
      await ulysses.field("Answer").fill("2")
      await tab.shoot("sends")
      await ulysses.press("Send answer")
      await ulysses.sees("Publish it?")
      await emma.press("Send answer")
      await emma.press("Yes")
      await emma.root.waitFor({ state: "detached" })
      // The second click of a double click lands on whatever has moved under the pointer.
      await ulysses.button("Yes").click({ trial: true })
      await ulysses.button("Yes").dispatchEvent("click", { detail: 2 })
      await ulysses.press("No")
      await tab.reaches("done")
      expect(await logOf(Ratings, "books")).toEqual([
        ["Emma", 4.5, true],
        ["Ulysses", 2, false]
      ])

      await tab.page.locator("#steps [role=option]").first().click()
      await tab.press("Fork from here")
      await tab.sees("This fork drops the answers that were given to rate")
      await tab.shoot("fork")
      await tab.press("Go back")
      await tab.press("Fork from here")
      expect((await call(Ratings, "state", "books")).status).toBe("done")
      await tab.press("Drop the answers")
      await tab.reaches("stopped")
    })

    it("names each call whose outcome is unknown, and takes a person's word that it happened", async (test) => {
      const tab = await open(test, "payments", "wires")
      const [ada, bob] = [tab.card(/wire.*Ada.*100/), tab.card(/wire.*Bob.*200/)]
      await ada.field("Result").fill("Receipt 7")
      await ada.press("Run it again")
      await ada.refuses("would lose this result", "Result")
      await tab.shoot("unknown")
      await ada.press("It happened")
      await ada.root.waitFor({ state: "detached" })
      await bob.press("It happened")
      await tab.reaches("done")
      expect(await run(resultsOf("wires"))).toEqual(["Receipt 7", expect.stringContaining("took effect")])
    })

    it("approves a sub-agent's call, and runs again one whose outcome is unknown", async (test) => {
      await call(Managers, "start", "asks", { messages: "delegate pay" })
      await run(Effect.exit(Managers.use((threads) => threads.start("doubts", { messages: "delegate wire" }))))
      await call(Managers, "continue", "doubts")
      const tab = await open(test, "managers")
      await tab.card("tools/clerk/tools wants to call pay").press("Approve")
      await tab.entry("asks").sees("has moved on")
      expect((await call(Managers, "wait", "asks"))._tag).toBe("Done")
      await tab.card(/tools\/clerk\/tools began wire.*Bob/).press("Run it again")
      await tab.entry("doubts").sees("failed since")
    })

    it("still serves the first release's routes", async () => {
      const key = { graph: "trips", id: "by-route" }
      const { questions } = await call(Trips, "start", key.id, {})
      await post("turn", { ...key, answers: { [questions[1].id]: "Ada" }, recursionLimit: 5 })
      await call(Trips, "wait", key.id)
      expect(await logOf(Trips, key.id)).toEqual(["Ada"])
      await post("fork", { ...key, checkpointId: 1 })
      expect(await logOf(Trips, key.id)).toEqual([])
      await call(Hangs, "submit", key.id, { input: {} })
      await post("cancel", { graph: "hangs", id: key.id })
      expect((await call(Hangs, "state", key.id)).status).toBe("stopped")
      await call(Hangs, "delete", key.id)
    })

    it("says that an action may have been taken when its response is lost", async (test) => {
      await call(Trips, "start", "lost", {})
      const tab = await open(test, "trips", "lost")
      await tab.loseResponse()
      await tab.card("Who signs?").field("Answer").fill("Ada")
      await tab.card("Who signs?").press("Send answer")
      await tab.card("Who signs?").sees("What you sent may have been taken")
      await expect.poll(() => logOf(Trips, "lost"), { timeout: 60_000 }).toEqual(["Ada"])
    })

    it("sends a signal that nothing waits for yet, and only once if the response is lost", async (test) => {
      await call(Releases, "start", "early", {})
      const tab = await open(test, "releases", "early")
      await tab.press("Inbox")
      await tab.page.getByText("Send a signal").click()
      await tab.loseResponse()
      await tab.field("cents").fill("7")
      await tab.press("Send signal")
      await tab.refuses("may or may not have been taken")
      await tab.press("Send signal")
      await expect.poll(() => tab.field("cents").inputValue(), { timeout: 60_000 }).toBe("")
      await tab.field("cents").fill("7")
      await tab.press("Send signal")
      await tab.sees("Inbox (2)")
      await expect.poll(() => tab.field("cents").inputValue(), { timeout: 60_000 }).toBe("")
      expect((await call(Releases, "inbox", "early")).items).toHaveLength(2)
    })

    it("turns the pages of what waits", async (test) => {
      for (let at = 10; at < 37; at++) await call(Hires, "start", `hire-${at}`, {})
      const tab = await open(test, "hires")
      await tab.press("Next page")
      await tab.entry("hire-36").root.waitFor()
      expect(await tab.page.locator(".waits h2").allTextContents()).not.toContain("hire-33")
      expect(await tab.button("Next page").count()).toBe(0)
      await tab.press("Previous page")
      await tab.entry("hire-10").root.waitFor()
    })

    it("sends a signal, and cancels a turn", async (test) => {
      const tab = await open(test, "invoices", "invoice")
      await tab.field("cents").fill("1.5")
      await tab.press("Send signal")
      await tab.refuses("Give a whole number", "cents")
      await tab.field("cents").fill("15")
      await tab.press("Send signal")
      await tab.reaches("done")
      expect(await logOf(Invoices, "invoice")).toEqual([{ cents: 15 }])

      await call(Hangs, "submit", "hang", { input: {} })
      await tab.page.locator("#search").fill("hang")
      await tab.page.locator("#threads").getByText("hangs").click()
      await tab.press("Cancel")
      await tab.reaches("stopped")
      await tab.field("Run at most supersteps").fill("0")
      await tab.press("Continue")
      await tab.refuses("needs a whole number")
    })
  })

  it("answers the first release's questions, once a person has agreed to the upgrade", async (test) => {
    const store = join(folder, "old.db")
    copyFileSync("test/release/0.1.0.db", store)
    const before = readFileSync(store)
    const { stop, url } = await inspect(store, "--module", "test/cli/released.ts")
    test.onTestFinished(stop)
    const tab = await openTab(test, url, { view: "waiting" })
    await tab.entry("paused").field("Answer").fill("Ada")
    await tab.entry("paused").press("Send answer")
    await tab.press("Go back")
    expect(readFileSync(store).equals(before)).toBe(true)
    await tab.entry("paused").press("Send answer")
    await tab.press("Upgrade the store")
    await tab.entry("paused").sees("has moved on")
    await tab.shoot("released")
    await tab.card("wants to call refund").press("Approve")
    await tab.press("approval")
    await tab.sees("Refunded.")

    await tab.page.goto(`${url}/#graph=orders&thread=cut-off`)
    await tab.press("Continue")
    const charge = tab.card('charge began "card"')
    await charge.field("Result").fill("found at the bank")
    await charge.press("It happened")
    await tab.reaches("done")
    await tab.sees("found at the bank")
  })
})
