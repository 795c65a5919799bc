// Reads threads in a real browser. It leaves its screenshots in .tmp/screenshots.
import { afterAll, beforeAll, describe, expect, it } from "@effect/vitest"
import { Effect, Layer, ManagedRuntime, Queue } from "effect"
import { Checkpointer, Thread } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { TestClock } from "effect/testing"
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"
import * as Runaway from "../../examples/tour/runaway.ts"
import { chromiumPath } from "../support/chromium.ts"
import { freshPostgres, hasPostgres } from "../support/stores.ts"
import { chain, mortal, open, says } from "../threads/fixtures.ts"
import { inChromium } from "./acting.ts"
import { inspect } from "./command.ts"
import { Counters, Drafts, ESCAPES, MARKUP, populate, threadsOn, Votes } from "./graphs.ts"
import { chainOf, LONG_ID, Orders, ordersOn, placeOrders, Races } from "./orders.ts"

const PATIENCE = 60_000

const run = (effect, layer) => Effect.runPromise(Effect.provide(effect, layer))
const onFile = (file) => SqlCheckpointer.layerSqlite(file, { synchronous: "NORMAL" })

/** Kills each process that takes the thread over, until one gives it up. */
const poison = Checkpointer.Checkpointer.use(
  Effect.fnUntraced(function* (store) {
    const started = yield* Queue.unbounded()
    const graph = chain({ a: says("a"), stuck: () => Effect.andThen(Queue.offer(started, 1), Effect.never) })
    for (const work of [(threads) => threads.start("poisoned", {}), (threads) => threads.recover()]) {
      const { kill, threads } = yield* mortal(graph, store, { maxTakeovers: 1 })
      yield* Effect.forkChild(Effect.exit(work(threads)))
      yield* Queue.take(started)
      yield* kill
      yield* TestClock.adjust("1 minute")
    }
    yield* Effect.exit((yield* open(graph, { maxTakeovers: 1 })).continue("poisoned"))
  })
).pipe(Effect.scoped, Effect.provide(TestClock.layer()))

describe.skipIf(chromiumPath === undefined)("the inspector's page", () => {
  const folder = mkdtempSync(join(tmpdir(), "page-"))
  afterAll(() => rmSync(folder, { recursive: true }))
  const openTab = inChromium()

  /** Serves the store that `make` gives, for the tests of one `describe`. */
  const served = (make, ...args) => {
    const server = {}
    beforeAll(async () => {
      Object.assign(server, await inspect(await make(), ...args))
      return () => server.stop()
    })
    return server
  }

  const visit = async (test, { url }, address) => {
    const { page, press } = await openTab(test, url, address)
    const eventually = (read) => expect.poll(read, { timeout: PATIENCE })
    return {
      page,
      eventually,
      show: (graph, thread) => page.goto(`${url}/#${new URLSearchParams({ graph, thread })}`),
      texts: (selector) => eventually(() => page.locator(selector).allTextContents()),
      sees: (selector, text) =>
        eventually(async () => (await page.locator(selector).allTextContents()).join("\n")).toMatch(text),
      choose: (text) => page.locator("#steps .name").getByText(text, { exact: true }).last().click(),
      press,
      shoot: (name) => page.screenshot({ path: `.tmp/screenshots/${name}.png` })
    }
  }

  const readsOrders = (server) => {
    it("goes into a subgraph, and shows each Send's payload, write, time and attempts", async (test) => {
      const { choose, press, sees, texts } = await visit(test, server, { graph: "orders", thread: LONG_ID })
      await texts("#steps .name").toEqual(["input", "price ×3", "pay", "check", "charge", "pay"])
      await press("Open pay")
      await texts(".trail").toEqual(["orders / pay"])
      await texts(".node.taken text").toEqual(["start", "check", "charge"])
      await sees("#step", /Step 2: charge.*Spent: money 5/)
      await texts(".changes .text").toEqual(['[ "charged" ]'])
      await press("orders")
      await sees("#step", /Step 2: pay.*Spent: money 5.*Go into pay/)
      await choose("price ×3")
      await texts(".task").toEqual([
        expect.stringMatching(/^price\[0\] .*s · 1 attemptpayloadteawrote log\[ "priced tea" \]$/),
        expect.stringMatching(/^price\[1\] .*s · 2 attemptspayloadpotwrote log\[ "priced pot" \]$/),
        expect.stringMatching(/^price\[2\] .*s · 1 attemptpayloadcupwrote log\[ "priced cup" \]$/)
      ])
    })

    it("finds a thread by any part of its id or by metadata, and keeps all that in the address", async (test) => {
      const { choose, page, press, sees, texts } = await visit(test, server, { graph: "orders", thread: "order-43" })
      await page.locator("#search").fill(" order-4 ")
      await texts("#threads .name").toEqual(["order-4", LONG_ID, "order-43"])
      await page.locator("#search").fill("ORDER-43")
      await texts("#threads .name").toEqual(["order-43"])
      await page.locator("#search").fill("order")
      await press("owner=ada")
      await texts("#threads .name").toEqual(["order-43"])
      await page.getByLabel("Filter by metadata").fill("owner=bob")
      await page.keyboard.press("Enter")
      await choose("price")
      await choose("input")
      await page.reload()
      await texts("#threads .name").toEqual([LONG_ID])
      await texts("#step h2").toEqual(["Step 0: input"])
      await page.goBack()
      await texts("#step h2").toEqual(["Step 1: price"])
      await page.getByLabel("Filter by metadata").fill("no key=1")
      await page.keyboard.press("Enter")
      await sees("nav [role=alert]", "a key is a letter")
    })

    it("says what a thread waits for and until when, and shows its inbox and its context", async (test) => {
      const { press, sees } = await visit(test, server, { graph: "orders", thread: "order-43" })
      await sees("#standing", /pay\/charge waits for the signal "paid"/)
      await sees("#standing", /pay\/charge waits until .+ \(in 24 h\)/)
      await press("Inbox (1)")
      await sees("#inbox", /Signal "noted".*Ring twice/)
      await press("Context")
      await sees("#context", '"user": "ada"')
    })
  }

  describe.skipIf(!hasPostgres)("on PostgreSQL", () => {
    readsOrders(
      served(async () => {
        const url = freshPostgres()
        await run(placeOrders, ordersOn(SqlCheckpointer.layerPostgres(url)))
        return url
      })
    )
  })

  describe("on SQLite", () => {
    const server = served(
      async () => {
        const file = join(folder, "threads.db")
        const store = onFile(file)
        await run(poison, store)
        for (const [length, id] of [
          [2, "short"],
          [25, "long"]
        ]) {
          const Chains = chainOf(length)
          await run(
            Chains.use((threads) => threads.start(id, {})),
            Layer.provide(Thread.layer(Chains), store)
          )
        }
        await run(
          Effect.andThen(
            populate,
            Drafts.use((threads) => Effect.flip(threads.start("draft", {})))
          ),
          threadsOn(store)
        )
        await run(placeOrders, ordersOn(store))
        await run(Runaway.demo, Layer.provide(Runaway.layer, store))
        return file
      },
      "--module",
      "examples/tour/threads.ts"
    )

    readsOrders(server)

    it("shows a stopped agent's path, cycle, calls and spend, in the light and in the dark", async (test) => {
      const { page, sees, shoot, texts } = await visit(test, server, { graph: "searches", thread: "thimble" })
      await sees("#standing", "Repeating cycle: model → tools → model")
      await texts(".edge title").toEqual([
        "__start__ → model: 1",
        "model → tools: 3",
        "model → __end__: 0",
        "tools → model: 3"
      ])
      await texts(".node.cycle text").toEqual(["model", "tools"])
      await sees("#step", /took .*Spent: toolCalls 1.*1 attempt/)
      await texts(".changes .call").toEqual(['calls search{ "page": 3 }gaveNothing on page 3'])
      await sees("#range", "of")
      await shoot("light")
      await page.locator("#steps").press("ArrowUp")
      await sees("#step", /Step 5: model.*Spent: modelCalls 1/)
      await texts(".edge title").toContain("tools → model: 2")

      const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor)
      const light = await background()
      await page.emulateMedia({ colorScheme: "dark" })
      expect(await background()).not.toBe(light)
    })

    it("reads sub-agents in the history, the drawing, the conversation and the timeline", async (test) => {
      const { choose, eventually, page, press, sees, shoot, texts } = await visit(test, server, {
        graph: "desks",
        thread: "drinks",
        tab: "conversation"
      })
      const turn = ["model", "tools", "model"]
      await texts("#steps .name").toEqual([
        "input",
        "model",
        "researcher[0]",
        ...turn,
        "researcher[1]",
        ...turn,
        "tools",
        "model"
      ])
      await texts(".reasoning .text").toEqual(["Two topics need two researchers."])
      await texts(".call").toEqual([
        'calls researcher{ "task": "tea" }gaveAll about tea',
        'calls researcher{ "task": "coffee" }gaveAll about coffee'
      ])
      await texts(".attachment").toEqual([
        "chart.png image/png, 70 bytes",
        "logo.png image/pnghttps://example.invalid/logo.png"
      ])
      await eventually(() => page.locator(".attachment img").evaluate((image) => image.naturalWidth)).toBe(1)
      await shoot("conversation")

      await choose("researcher[1]")
      await page.locator("#steps").press("ArrowDown")
      await page.locator("#steps").press("ArrowDown")
      await texts(".call").toEqual([
        "calls searchquerycoffee\npricesgaveFound coffee\nprices",
        'calls search{ "query": "coffee sales" }gaveFound coffee sales'
      ])
      await press("Step")
      await texts(".trail").toEqual(["desks / researcher[1]"])
      await texts(".edge title").toEqual([
        "__start__ → model: 1",
        "model → tools: 1",
        "tools → model: 1",
        "model → __end__: 0"
      ])

      await press("Timeline")
      const cells = (rows) => rows.map((row) => [0, 1, 3, 4].map((at) => row.cells[at].textContent).join())
      await eventually(() => page.locator("#timeline tr").evaluateAll(cells)).toEqual([
        "Path,Tasks,modelCalls,toolCalls",
        "desks,,6,6",
        "model,2,,",
        "tools,1,,",
        "researcher,,4,4",
        "model,4,,",
        "tools,2,,"
      ])
      await shoot("timeline")
      await page.locator(".track span").first().click()
      await sees("#step", /Step 1: model/)
    })

    it("names the task that failed, and shows the work that its step had finished", async (test) => {
      const { choose, page, sees, shoot, show, texts } = await visit(test, server, {
        graph: "orders",
        thread: "order-4"
      })
      await sees("#standing", /Error in pay\/charge.*DeclinedCaused by: Error: No funds/)
      await texts("#standing dd").toEqual(["Call\nthe bank"])
      await texts(".node.broken text").toEqual(["charge"])
      await shoot("failed")
      await choose("input")
      await texts("#step .text:dir(rtl)").toEqual(["שלום, world"])
      await texts(".node.broken text").toEqual([])

      await show("orders", "sold-out")
      await sees("#standing", /OutOfStock in price task 1:price:1.*"item": "unicorn"/)
      await texts(".task").toEqual([
        expect.stringMatching(/^price\[1\] failed · .*s · 2 attemptspayloadunicorn$/),
        expect.stringMatching(/^price\[0\].*priced tea/),
        "price[2] unfinishedpayloadcup"
      ])
      await page.setViewportSize({ width: 900, height: 650 })
      await shoot("failed-900")
    })

    it("says of every stop why, where and what to do next", async (test) => {
      const { sees, show, texts } = await visit(test, server, { graph: "orders", thread: "too-dear" })
      await sees("#standing", /BudgetExceededError in pay\/charge.*budget from 3 to at least 6 money/)
      await show("essays", "essay")
      await sees("#standing", /VisitLimitError in write\/draft.*write\/draft → write\/judge → write\/draft.*maxVisits/)
      await show("circles", "circles")
      await sees("#standing", /RepeatError in agent\/\w+.*agent\/model → agent\/tools → agent\/model.*Edit the state/)
      await texts(".node.cycle text").toEqual(["model", "tools"])
      await show("graph", "poisoned")
      await sees("#standing", /TooManyTakeovers at stuck.*why its processes died/)
      await show("drafts", "draft")
      await texts(".edge.chosen text").toEqual(["otherwise ×2"])
    })

    it("shows an answer, and a fork from an inner step that spent nothing", async (test) => {
      const { choose, page, sees, show, texts } = await visit(test, server, { graph: "orders", thread: "signed" })
      await choose("answer to charge")
      await sees("#step", /Who signs\?.*Ada.*"user": "boss"/)
      await show("orders", "forked")
      await texts("#steps .left").toEqual(["charge", "pay"])
      await page.locator("#steps .name", { hasText: "fork of" }).click()
      await sees("#step", /fork of.*No change/)
      expect(await page.locator("#step").textContent()).not.toContain("Spent")
      await choose("pay: charge")
      await texts(".node.taken text").toEqual(["start", "check", "charge"])
      await texts(".changes .text").toEqual(['[ "charged" ]'])
    })

    it("draws an old thread on its own graph, and keeps the chosen node of a long one readable", async (test) => {
      const { choose, eventually, page, press, shoot, show, texts } = await visit(test, server, {
        graph: "chains",
        thread: "short"
      })
      await texts(".node text").toEqual(["start", "stage1", "stage2"])
      await page.setViewportSize({ width: 900, height: 650 })
      await show("chains", "long")
      const inSight = () =>
        page.locator("#drawing").evaluate((box) => {
          const { bottom, top } = box.getBoundingClientRect()
          const isInside = (rect) => rect.top >= top && rect.bottom <= bottom
          return [...box.querySelectorAll(".node")]
            .filter((node) => isInside(node.getBoundingClientRect()))
            .map((node) => node.lastChild.textContent)
        })
      const textSize = () => page.locator(".node.now text").evaluate((text) => 13 * text.getScreenCTM().a)
      await eventually(inSight).toContain("stage25")
      expect(await textSize()).toBeGreaterThan(11)
      await choose("stage12")
      await eventually(inSight).toContain("stage12")
      await shoot("long-900")
      await press("Zoom in")
      await eventually(textSize).toBeGreaterThan(14)
      expect(await inSight()).toContain("stage12")
      await press("Fit")
      await eventually(inSight).toHaveLength(26)
    })

    it("keeps stored text as text", async (test) => {
      const { page, press, sees, show, texts } = await visit(test, server, {
        graph: "tangles",
        thread: MARKUP + ESCAPES
      })
      await texts("h1").toEqual([MARKUP + ESCAPES])
      await page.getByText("Whole state").click()
      for (const place of ["#standing .notice", "#steps", "#state", "#threads", "#drawing"]) await sees(place, MARKUP)
      await press("Timeline")
      await sees("#timeline", MARKUP)
      expect(await page.locator("body img, body script").count()).toBe(0)
      await show("stuck", "agent")
      await press("Conversation")
      await sees("#conversation .result", MARKUP)
      expect(await page.locator("body img, body script").count()).toBe(0)
    })

    it("shows nothing of one step or thread under another's heading, when a read fails or hangs", async (test) => {
      const { choose, page, sees, show, texts } = await visit(test, server, { graph: "counters", thread: "done" })
      await texts(".changes .text").toEqual(['[ "line 3" ]'])
      await page.route(/api\/changes/, (route) => route.abort())
      await choose("input")
      await sees("#step [role=alert]", "does not answer")
      expect(await page.locator("#step").textContent()).not.toContain("line 3")
      await page.unrouteAll()
      await sees(".changes", /added to to3/)
      await texts("[role=alert]").toEqual([])

      await page.clock.install()
      const held = Promise.withResolvers()
      await page.route(/api\/thread\?.*id=asking/, held.resolve, { times: 1 })
      await show("counters", "asking")
      const route = await held.promise
      await texts("article").toEqual([])
      await page.clock.fastForward(10_000)
      await sees("#problem", "does not answer")
      await route.continue()
      await texts("h1").toEqual(["asking"])
      await texts("[role=alert]").toEqual([])
    })
  })

  it("reads the first release's store without changing it, and draws only what ran", async (test) => {
    const file = join(folder, "released.db")
    copyFileSync("test/release/0.1.0-histories.db", file)
    // That release kept only the latest graph, so this is the store after a deployment with one more node.
    const database = new DatabaseSync(file)
    const graph = JSON.parse(
      database.prepare("select description from stategraph_graphs where graph = 'orders'").get().description
    )
    graph.nodes.push({ name: "ship" })
    graph.edges.splice(
      -1,
      1,
      { from: "charge", to: "ship", kind: "edge" },
      { from: "ship", to: "__end__", kind: "edge" }
    )
    database.prepare("update stategraph_graphs set description = ? where graph = 'orders'").run(JSON.stringify(graph))
    database.close()
    const before = readFileSync(file)
    const server = await inspect(file)
    test.onTestFinished(server.stop)

    const { page, press, sees, show, texts } = await visit(test, server, { graph: "orders", thread: "answered" })
    await texts(".node:not(.taken) text").toEqual(["ship", "end"])
    await texts(".edge:not(.taken) title").toEqual(["charge → ship: 0", "ship → __end__: 0"])
    await press("Open review")
    await texts(".node text").toEqual(["start", "read", "sign"])
    await press("Timeline")
    await sees("#timeline", /price.*review.*charge/)
    await press("Inbox")
    await sees("#inbox", "No signal")
    await show("orders", "failed")
    await sees("#standing", /OutOfStock at price.*unicorn/)
    for (const [graph, thread] of [
      ["orders", "paused"],
      ["orders", "cut-off"],
      ["orders", "pending"],
      ["diaries", "forked"],
      ["diaries", "long"]
    ]) {
      await show(graph, thread)
      await texts("h1").toEqual([thread])
      await sees(".changes", /change/i)
    }
    await show("diaries", "pruned")
    await texts("h1").toEqual(["pruned"])
    await page.locator("#steps").press("Home")
    await sees("#step", "was pruned")
    await texts("[role=alert]").toEqual([])
    const action = { _tag: "Cancel", turn: "" }
    const body = JSON.stringify({ graph: "orders", id: "cut-off", action, confirmed: ["upgrade"] })
    expect(await (await fetch(`${server.url}/api/act`, { method: "POST", body })).text()).toContain("give a --module")
    expect(readFileSync(file).equals(before)).toBe(true)
  })

  describe("beside a process that runs threads", () => {
    const file = join(folder, "live.db")
    const runtime = ManagedRuntime.make(Layer.merge(threadsOn(onFile(file)), ordersOn(onFile(file))))
    const server = served(async () => (await runtime.runPromise(Effect.void), file), "--module", "test/cli/graphs.ts")
    afterAll(() => runtime.dispose())

    it("follows a run, into a subgraph too, and holds still on a chosen step", async (test) => {
      const { page, sees, show, texts } = await visit(test, server, {})
      await sees("#range", "No threads")
      const threads = await runtime.runPromise(Counters)
      await runtime.runPromise(threads.start("live", { to: 99 }, { maxSupersteps: 2 }))
      await sees("#step", "line 2")
      await sees("#standing", "the supersteps that its turn was allowed. Continue to run count")
      await runtime.runPromise(threads.continue("live", { maxSupersteps: 2 }))
      await sees("#step", "line 4")
      await page.locator("#steps").press("ArrowUp")
      await runtime.runPromise(threads.continue("live"))
      await texts("#standing .status").toEqual(["done"])
      await sees("#step", "line 3")
      await runtime.runPromise(threads.prune("live", { keep: 1 }))
      await sees("[role=alert]", "It may have been pruned")
      await texts("#steps .number").toEqual(["99"])

      const orders = await runtime.runPromise(Orders)
      const asked = orders.start("order", { items: ["tea"], note: "ask" }, { context: { user: "ada" } })
      const [question] = (await runtime.runPromise(asked)).checkpoint.questions
      await show("orders", "order")
      await texts(".trail").toEqual(["orders / pay"])
      await runtime.runPromise(orders.answer("order", { [question.id]: "Ada" }))
      await texts("#steps .name").toEqual(["input", "price", "pay", "check", "answer to charge", "charge", "pay"])
    })

    it("takes many threads, steps and tasks, by keyboard too", async (test) => {
      const [threads, orders] = await runtime.runPromise(Effect.all([Counters, Orders]))
      await runtime.runPromise(threads.start("long", { to: 1200 }))
      const items = Array.from({ length: 60 }, (_, index) => `item ${index}`)
      await runtime.runPromise(
        orders.start("wide", { items, note: "" }, { context: { user: "ada" }, budget: { money: 99 } })
      )
      await runtime.runPromise(
        Effect.forEach(Array.from({ length: 249 }), (_, at) => threads.start(`short-${at}`, { to: 1 }))
      )

      const { choose, page, press, sees, show, texts } = await visit(test, server, { of: "counters", search: "o" })
      const keys = async (...names) => {
        for (const name of names) await page.keyboard.press(name)
      }
      await sees("#range", "1–200 of 250")
      await texts("h1").toEqual(["short-248"])
      await page.locator("#search").focus()
      await keys("Tab", "Tab", "ArrowDown")
      await texts("h1").toEqual(["short-247"])
      await keys("Tab", "Enter")
      await sees("#range", "201–250")
      await page.locator("#threads").press("End")
      await texts(".edge text").toEqual(["×1", "×1,199", "×1"])
      await page.locator("#steps").focus()
      await keys("Home", "ArrowDown", "ArrowDown")
      await sees("#step", "Step 2: count")
      await texts(".edge text").toEqual(["×1", "×2", ""])
      expect(await page.locator("[role=option]").count()).toBeLessThan(100)

      await show("orders", "wide")
      await choose("price ×60")
      await press("Later tasks")
      await sees(".tasks", /price\[50\].*item 59.*51–60 of 60/)
    })

    it("folds long children, and gives a step none of the spend of a run beside it", async (test) => {
      await runtime.runPromise(Races.use((threads) => threads.start("race", {})))
      const { page, press, sees, texts } = await visit(test, server, { graph: "races", thread: "race" })
      await texts("#steps .name").toEqual(["input", "runner[0]", "runner[1]", "runner ×2"])
      await sees("#step", /Spent: money 320.*runner\[0\].*What it wrote.*runner\[1\].*What it wrote/)
      await press("Go into runner[1]")
      for (let lap = 0; lap < 3; lap++) await page.locator("#steps").press("ArrowDown")
      await texts("#step h2").toEqual(["Step 3: lap"])
      await texts(".changes .text").toEqual(["[ 3 ]"])
      expect(await page.locator("#step").textContent()).not.toContain("Spent")
    })

    it("shows what an answer, a fork and a continued turn lead to", async (test) => {
      await runtime.runPromise(populate)
      const { page, press, sees, show, texts } = await visit(test, server, { graph: "counters", thread: "asking" })
      const log = async (id) => (await runtime.runPromise(Counters.use((threads) => threads.state(id)))).state.log
      await press("No")
      await texts("#standing .status").toEqual(["done"])
      expect(await log("asking")).toEqual(["line 1", "line 2", "line 3: false", "line 4"])

      await page.locator("#steps [role=option]").nth(2).click()
      await press("Fork from here")
      await press("Drop the answers")
      await texts("#steps .left").toEqual(["answer to count", "count", "count"])
      await press("Continue")
      await press("Yes")
      await texts("#standing .status").toEqual(["done"])
      expect(await log("asking")).toContain("line 3: true")
      await texts(".edge text").toEqual(["×1", "×3", "×1"])

      await show("counters", "runaway")
      await sees("#standing", "GraphRecursionError")
      await page.getByLabel("Run at most").fill("2")
      await press("Continue")
      await sees("#standing", "limit of 2")
      expect(await log("runaway")).toHaveLength(7)
    })

    it("takes a double click as one answer", async (test) => {
      await runtime.runPromise(Votes.use((threads) => threads.start("vote", {})))
      const { page, texts } = await visit(test, server, { graph: "votes", thread: "vote" })
      await texts("#actions strong").toEqual(["left asks", "right asks"])
      const yes = page.getByRole("button", { name: "Yes" }).first()
      await yes.click({ trial: true })
      const { x, y } = await yes.boundingBox()
      // A second click in the very moment that the next question has taken the place of the first.
      await page.evaluate(
        ([x, y]) =>
          new MutationObserver(() => document.elementFromPoint(x, y).click()).observe(
            document.querySelector(".cards"),
            {
              childList: true
            }
          ),
        [x + 5, y + 5]
      )
      await page.mouse.click(x + 5, y + 5)
      await texts("#actions strong").toEqual(["right asks"])
      await yes.click({ trial: true })
      expect((await runtime.runPromise(Votes.use((threads) => threads.state("vote")))).questions).toHaveLength(1)
    })

    it("says when its server is gone, and no longer once it is back", async (test) => {
      await runtime.runPromise(Counters.use((threads) => threads.start("kept", { to: 1 })))
      const { sees, texts } = await visit(test, server, { graph: "counters", thread: "kept" })
      await sees("#step", "line 1")
      await server.stop()
      await sees("#problem", /does not answer.*out of date/)
      Object.assign(server, await inspect(file, "--port", new URL(server.url).port))
      await texts("[role=alert]").toEqual([])
    })
  })
})
