// The page in a real browser. It leaves its screenshots in .tmp/screenshots.
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "@effect/vitest"
import { Effect, Layer, ManagedRuntime } from "effect"
import { Thread } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { chromium } from "playwright-core"
import * as Refund from "../../examples/tour/refund.ts"
import * as Runaway from "../../examples/tour/runaway.ts"
import { chromiumPath } from "../support/chromium.ts"
import { inspect } from "./command.ts"
import { Counters, Drafts, ESCAPES, MARKUP, populate, threadsOn, Votes } from "./graphs.ts"
import { Orders } from "./orders.ts"

describe.skipIf(chromiumPath === undefined)("the inspector's page", () => {
  const folder = mkdtempSync(join(tmpdir(), "page-"))
  let browser

  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: chromiumPath })
  })
  afterAll(async () => {
    await browser.close()
    rmSync(folder, { recursive: true })
  })

  /** Fills a store, and opens the page on it. Any error in the page, or request to elsewhere, fails the test. */
  const visit = async (fill, { layer = threadsOn, args = [], hash = "" } = {}) => {
    const file = join(folder, `${crypto.randomUUID()}.db`)
    const runtime = ManagedRuntime.make(layer(SqlCheckpointer.layerSqlite(file, { synchronous: "NORMAL" })))
    await runtime.runPromise(fill)
    const { stop, url } = await inspect(file, ...args)
    const page = await browser.newPage({ viewport: { width: 1280, height: 640 }, locale: "en-GB" })
    const trouble = []
    page.on("pageerror", (error) => trouble.push(error.message))
    page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && trouble.push(line.text()))
    page.on("request", (request) => request.url().startsWith(url) || trouble.push(request.url()))
    onTestFinished(async () => {
      await page.close()
      await Promise.all([stop(), runtime.dispose()])
      expect(trouble).toEqual([])
    })
    await page.goto(`${url}/#${hash}`)

    const texts = (selector) => expect.poll(() => page.locator(selector).allTextContents(), { timeout: 60_000 })
    return {
      page,
      runtime,
      stop,
      texts,
      sees: (selector, text) => page.locator(selector).filter({ hasText: text }).first().waitFor({ timeout: 60_000 }),
      choose: (text) => page.locator("#threads [role=option]", { hasText: text }).click(),
      press: (name) => page.getByRole("button", { name, exact: true }).click(),
      shoot: (name) => page.screenshot({ path: `.tmp/screenshots/${name}.png` })
    }
  }

  it("shows a stopped agent's path, cycle, messages, calls and spend, and approves a refund", async () => {
    const { choose, page, press, sees, shoot, texts } = await visit(Effect.andThen(Runaway.demo, Refund.demo), {
      layer: (store) => Layer.provide(Layer.merge(Runaway.layer, Refund.layer), store),
      args: ["--module", "examples/tour/threads.ts"]
    })
    await choose("thimble")
    await sees("#standing", "Repeating cycle: model → tools → model")
    await texts(".edge title").toEqual([
      "__start__ → model: 1",
      "model → tools: 3",
      "model → __end__: 0",
      "tools → model: 3"
    ])
    await texts(".node.cycle text").toEqual(["model", "tools"])
    await sees("#step", /took .*Spent: toolCalls 1.*search gaveNothing on page 3/)
    await page.getByRole("listbox", { name: "History" }).press("ArrowUp")
    await sees("#step", /Step 5: model.*Spent: modelCalls 1.*Calls search\{\s+"page": 3/s)
    await texts(".edge title").toContain("tools → model: 2")
    await shoot("light")

    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor)
    const light = await background()
    await page.emulateMedia({ colorScheme: "dark" })
    expect(await background()).not.toBe(light)
    await choose("customer-7")
    expect(await page.getByLabel("cents").inputValue()).toBe("4900")
    await shoot("dark")
    await press("Approve")
    await sees("#step", "Order A-17 is refunded.")
    await texts("#standing .status").toEqual(["done"])
  })

  it("answers, continues and forks", async () => {
    const { choose, page, press, runtime, sees, shoot, texts } = await visit(populate, {
      args: ["--module", "test/cli/graphs.ts"],
      hash: "graph=counters&thread=asking"
    })
    const log = async (id) => (await runtime.runPromise(Counters.use((threads) => threads.state(id)))).state.log
    await press("No")
    await texts("#standing .status").toEqual(["done"])
    expect(await log("asking")).toEqual(["line 1", "line 2", "line 3: false", "line 4"])

    await page.locator("#steps [role=option]").nth(2).click()
    await press("Fork from here")
    await press("Drop the answers")
    await texts("#steps .left").toEqual(["count", "count"])
    await press("Continue")
    await press("Yes")
    await texts("#standing .status").toEqual(["done"])
    expect(await log("asking")).toContain("line 3: true")
    await texts(".edge text").toEqual(["×1", "×3", "×1"])
    await shoot("forked")

    await choose(/runaway counters/)
    await sees("#standing", "GraphRecursionError")
    await page.getByLabel("Run at most").fill("2")
    await press("Continue")
    await sees("#standing", "limit of 2")
    expect(await log("runaway")).toHaveLength(7)
  })

  it("takes a double click as one answer", async () => {
    const { page, runtime, texts } = await visit(
      Votes.use((threads) => threads.start("vote", {})),
      { args: ["--module", "test/cli/graphs.ts"] }
    )
    await texts("#actions strong").toEqual(["left asks", "right asks"])
    const yes = page.getByRole("button", { name: "Yes" }).first()
    await yes.click({ trial: true })
    const { x, y } = await yes.boundingBox()
    // A second click in the very moment that the next question has taken the place of the first.
    await page.evaluate(
      ([x, y]) =>
        new MutationObserver(() => document.elementFromPoint(x, y).click()).observe(document.querySelector(".cards"), {
          childList: true
        }),
      [x + 5, y + 5]
    )
    await page.mouse.click(x + 5, y + 5)
    await texts("#actions strong").toEqual(["right asks"])
    await yes.click({ trial: true })
    expect((await runtime.runPromise(Votes.use((threads) => threads.state("vote")))).questions).toHaveLength(1)
  })

  it("counts the otherwise edge of a node that had no visits left", async () => {
    const { sees, texts } = await visit(Drafts.use((threads) => Effect.flip(threads.start("draft", {}))))
    await sees("#standing", "VisitLimitError")
    await texts(".edge.chosen text").toEqual(["otherwise ×2"])
  })

  it("reads without the module, and keeps stored text as text", async () => {
    const { choose, page, sees, shoot, texts } = await visit(populate)
    await sees("#step", MARKUP)
    await texts(".node.cycle text").toEqual(["model", "tools"])
    await choose(/runaway tangles/)
    await sees("h1", "runaway")
    await texts(".node.cycle text").toEqual(["inner", "ping", "pong"])
    await shoot("subgraph")
    await page.getByLabel("Status").selectOption("failed")
    await texts("#threads .status").toEqual(["failed"])
    await choose("failed")
    await texts("h1").toEqual([MARKUP + ESCAPES])
    await page.getByText("Whole state").click()
    for (const place of ["#standing .notice", "#steps", "#step", "#state"]) await sees(place, MARKUP)
    await page.reload()
    await texts("h1").toEqual([MARKUP + ESCAPES])
    expect(await page.locator("body img, body script, main button:visible").count()).toBe(0)
    expect(await page.title()).not.toBe("broken")
  })

  it("finds an exact id first, names the task that failed, and says what a thread waits for", async () => {
    const fill = Orders.use((threads) =>
      Effect.andThen(
        Effect.flip(threads.start("order-4", { text: "שלום, world" })),
        threads.start("order-43", { text: "later" }, { metadata: { owner: "ada" } })
      )
    )
    const { choose, page, sees, shoot, texts } = await visit(fill, {
      layer: (store) => Layer.provide(Thread.layer(Orders), store)
    })
    await sees("#standing", /pay\/charge sleeps until .*"owner": "ada"/s)
    await page.locator("#search").fill(" order-4 ")
    await texts("#threads .name").toEqual(["order-4 orders", "order-43 orders"])
    await choose("failed")
    await sees("#standing", /Failed in pay\/charge.*Declined.*Caused by: .*No funds/s)
    await page.getByText("Fields").click()
    await texts("#standing details .text").toEqual(["Call\nthe bank"])
    await sees("#step .text:dir(rtl)", "שלום")
    await shoot("failed")
  })

  it("follows another process's run, holds still on a chosen step, and says when its server is gone", async () => {
    const { page, runtime, sees, stop, texts } = await visit(Effect.void)
    await sees("#range", "No threads")
    const threads = await runtime.runPromise(Counters)
    await runtime.runPromise(threads.start("live", { to: 99 }, { maxSupersteps: 2 }))
    await sees("#step", "line 2")
    await runtime.runPromise(threads.continue("live", { maxSupersteps: 2 }))
    await sees("#step", "line 4")
    await page.locator("#steps").press("ArrowUp")
    await runtime.runPromise(threads.continue("live"))
    await texts("#standing .status").toEqual(["done"])
    await sees("#step", "line 3")
    await page.locator("#steps").press("End")
    await sees("#step", "line 99")
    await runtime.runPromise(threads.prune("live", { keep: 1 }))
    await sees("#step", "was pruned")
    await texts("#steps .number").toEqual(["99"])
    await stop()
    await sees("#problem", "does not answer")
  })

  it("takes 450 threads and 3,000 steps, by keyboard alone", async () => {
    const fill = Counters.use((threads) =>
      Effect.andThen(
        threads.start("long", { to: 3000 }),
        Effect.forEach(Array.from({ length: 449 }), (_, index) => threads.start(`short-${index}`, { to: 1 }))
      )
    )
    const { page, sees, shoot, texts } = await visit(fill)
    const keys = async (...names) => {
      for (const name of names) await page.keyboard.press(name)
    }
    await sees("#range", "1–200 of 450")
    await texts("h1").toEqual(["short-448"])
    await keys("Tab", "Tab", "Tab", "Tab", "Tab", "ArrowDown")
    await texts("h1").toEqual(["short-447"])
    await keys("Tab", "Enter")
    await sees("#range", "201–400")
    await keys("Shift+Tab", "Shift+Tab", "Shift+Tab", ..."long".split(""))
    await sees("#range", "1–1 of 1")
    await keys("Tab", "Home")
    await sees("#step", "line 3000")
    await texts(".edge text").toEqual(["×1", "×2,999", "×1"])
    await shoot("long")
    await keys("Tab", "Tab", "Home", "ArrowDown", "ArrowDown")
    await sees("#step", "Step 2: count")
    await texts(".edge text").toEqual(["×1", "×2", ""])
    expect(await page.locator("[role=option]").count()).toBeLessThan(100)
  })
})
