// The chat example as a real process, and its page as a user sees it.
import { spawn } from "node:child_process"
import { once } from "node:events"
import { expect, vi } from "vitest"

export const PATIENCE = 60_000

/** `start` takes a free port. After `kill`, it brings the server back on the same port and file. */
export const makeServer = (settings) => {
  let child
  let closed
  const server = {
    url: "",
    printed: "",
    kill: () => (child.kill("SIGKILL"), closed),
    start: async () => {
      const PORT = server.url ? new URL(server.url).port : "0"
      const env = { ...process.env, MODEL_URL: "", MODEL_NAME: "", MODEL_API_KEY: "", PORT, ...settings }
      const earlier = server.printed.length
      child = spawn(process.execPath, ["examples/chat/main.ts"], { env, stdio: ["ignore", "pipe", "inherit"] })
      closed = once(child, "close")
      child.stdout.on("data", (text) => (server.printed += text))
      await vi.waitFor(() => expect(server.printed.slice(earlier)).toContain("is a demo"), PATIENCE)
      server.url = /http:\S+/.exec(server.printed)[0]
    },
    request: (user, method, path, body?) =>
      fetch(`${server.url}/api${path}`, {
        method,
        headers: { "x-demo-user": user, "content-type": "application/json" },
        ...(body && { body: JSON.stringify(body) })
      })
  }
  return server
}

/** Signs a user in, in a tab of their own. Any error in the page, or request to elsewhere, fails the test. */
export const visit = async (browser, { url }, name, { onTestFinished }) => {
  const page = await browser.newPage({
    viewport: { width: 1200, height: 720 },
    locale: "en-GB",
    reducedMotion: "reduce"
  })
  page.setDefaultTimeout(PATIENCE)
  const trouble = []
  page.on("pageerror", (error) => trouble.push(error.message))
  page.on("request", (request) => request.url().startsWith(url) || trouble.push(request.url()))
  onTestFinished(async ({ task }) => {
    if (task.result.state === "fail") await shoot(`failed-${task.id}-${name}`)
    await page.close()
    expect(trouble).toEqual([])
  })
  const shoot = (file) => page.screenshot({ path: `.tmp/screenshots/chat-${file}.png` })
  const texts = (selector) => expect.poll(() => page.locator(selector).allTextContents(), { timeout: PATIENCE })
  const sees = (selector, text) => page.locator(selector).filter({ hasText: text }).first().waitFor()
  const idle = () => page.locator("[role=log][aria-busy=false]").waitFor()
  const say = async (text) => {
    await page.getByLabel("Write a message").fill(text)
    await page.keyboard.press("Enter")
  }

  await page.goto(url)
  await sees("p", "This sign-in is a demo")
  await page.getByRole("button", { name }).click()
  return {
    page,
    shoot,
    texts,
    sees,
    idle,
    say,
    press: (button) => page.getByRole("button", { name: button, exact: true }).last().click(),
    /** Sends a message, and waits until the reply with this text has ended. */
    ask: async (text, reply) => {
      await say(text)
      await sees(".assistant:last-of-type p", reply)
      await idle()
    },
    /** Waits until this is the whole of the last reply so far, and more is to come. */
    seesUnfinished: (text) => texts("[aria-busy=true] .assistant:last-of-type > p").toEqual([text]),
    /** The words of the conversation, without those that are queued. */
    transcript: () => texts("article > p"),
    threadId: () => new URL(page.url()).hash.slice(1)
  }
}
