// Drives the inspector's page as an operator would. Screenshots go to .tmp/screenshots.
import { afterAll, beforeAll, expect } from "@effect/vitest"
import { chromium } from "playwright-core"
import { chromiumPath } from "../support/chromium.ts"

/** Call it in a `describe`. It gives a function that opens a tab, in which any error, or request to elsewhere, fails the test. */
export const inChromium = () => {
  let browser
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: chromiumPath })
  })
  afterAll(() => browser.close())

  return async ({ onTestFinished }, url, address) => {
    const page = await browser.newPage({ viewport: { width: 1366, height: 650 }, locale: "en-GB" })
    page.setDefaultTimeout(90_000)
    const trouble = []
    page.on("pageerror", (error) => trouble.push(error.message))
    page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && trouble.push(line.text()))
    page.on("request", (request) => request.url().startsWith(url) || trouble.push(request.url()))
    onTestFinished(async () => {
      await page.close()
      expect(trouble).toEqual([])
    })
    await page.goto(`${url}/#${new URLSearchParams(address)}`)

    const within = (root) => {
      const button = (name) => root.getByRole("button", { name, exact: true })
      const field = (label) => root.getByLabel(label, { exact: true })
      return {
        root,
        button,
        field,
        press: (name) => button(name).click(),
        sees: (text) => root.getByText(text).first().waitFor(),
        /** Waits for a refusal, which must be in sight, and beside the field if one is named. */
        refuses: async (text, label) => {
          const place = label === undefined ? root : field(label).locator("..")
          const alert = place.getByRole("alert").filter({ hasText: text })
          const isUncovered = (element) => {
            const { height, x, y } = element.getBoundingClientRect()
            return element.contains(document.elementFromPoint(x + 5, y + height / 2))
          }
          await expect.poll(() => alert.evaluate(isUncovered), { timeout: 30_000 }).toBe(true)
        }
      }
    }
    return {
      ...within(page),
      page,
      card: (text) => within(page.locator(".card", { hasText: text })),
      entry: (id) => within(page.getByRole("region", { name: id, exact: true })),
      reaches: (status) => page.locator(`#standing .status.${status}`).waitFor(),
      /** Keeps the tab from hearing any news, until the result is called. */
      freeze: async () => {
        const { promise, resolve } = Promise.withResolvers()
        await page.route(/api\/thread\?/, (route) => promise.then(() => route.continue()).catch(() => {}))
        return resolve
      },
      /** Lets the next action reach the server, and drops the response. */
      loseResponse: () => page.route(/api\/act/, (route) => route.fetch().then(() => route.abort()), { times: 1 }),
      shoot: async (name) => {
        for (const width of [900, 1366]) {
          await page.setViewportSize({ width, height: 650 })
          await page.screenshot({ path: `.tmp/screenshots/acting-${name}-${width}.png`, fullPage: true })
        }
      }
    }
  }
}
