// The chat example in Chromium, on its stand-in. It leaves its screenshots in .tmp/screenshots.
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { chromium } from "playwright-core"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { chromiumPath } from "../support/chromium.ts"
import { makeServer, visit } from "./app.ts"

const RETURNS = /^You can send anything back (?!.*You can send).* That is all there is to it\.$/
const UPDATED = "I have updated your cart."
const CART = "[aria-label=Cart] .row"

const folder = mkdtempSync(join(tmpdir(), "chat-"))
const servers = []
let browser

const serverWith = async (settings = {}) => {
  const server = makeServer({ CHAT_DATABASE: join(folder, `${crypto.randomUUID()}.db`), ...settings })
  servers.push(server)
  await server.start()
  return server
}

beforeAll(async () => {
  if (chromiumPath === undefined) throw new Error("These tests need Chromium on the PATH")
  browser = await chromium.launch({ executablePath: chromiumPath })
})
afterAll(async () => {
  await Promise.all([browser?.close(), ...servers.map((server) => server.kill())])
  rmSync(folder, { recursive: true })
})

describe("a conversation", () => {
  let server
  beforeAll(async () => void (server = await serverWith()))

  it("changes the cart, shows a sub-agent's progress, and takes the cart back with an edit", async (test) => {
    const ada = await visit(browser, server, "Ada", test)
    await ada.sees("[aria-label=Orders]", "A-18")
    await ada.shoot("welcome")
    await ada.ask("Add 2 sencha", UPDATED)
    await ada.texts(CART).toEqual(["2 × sencha €17.00", "Total €17.00"])
    await ada.texts(".threads a").toEqual(["Add 2 sencha"])

    await ada.say("Where is order A-18?")
    await ada.texts(".subagent .step").toEqual(["Finding the order", "Asking the carrier"])
    await ada.shoot("working")
    await ada.sees("article > p", "The parcel is at the depot in Ghent.")
    await ada.idle()

    await ada.page.getByRole("button", { name: "Edit" }).first().click()
    await ada.page.getByLabel("Edit your message").fill("Add a <b>teapot</b>")
    await ada.page.keyboard.press("Enter")
    await ada.transcript().toEqual(["Add a <b>teapot</b>", UPDATED])
    await ada.page.reload()
    await ada.transcript().toEqual(["Add a <b>teapot</b>", UPDATED])
    await ada.texts(CART).toEqual(["1 × teapot €34.00", "Total €34.00"])
  })

  it("keeps the text of a stopped reply, and regenerates it across a reload", async (test) => {
    const ada = await visit(browser, server, "Ada", test)
    await ada.say("How do returns work?")
    await ada.sees("article > p", "You can send")
    await ada.press("Stop")
    await ada.sees("footer", "Stopped")
    const seen = await ada.page.locator("article > p").allTextContents()
    expect(seen[1]).not.toMatch(RETURNS)
    await ada.page.reload()
    await ada.sees("footer", "Stopped")
    await ada.transcript().toEqual(seen)

    await ada.press("Regenerate")
    await ada.sees("[aria-busy=true] article:not(:has(small)) > p", "You can send")
    await ada.page.reload()
    await ada.sees("[aria-busy=true] article > p", /^You can send(?!.*all there is)/)
    await ada.transcript().toEqual(["How do returns work?", expect.stringMatching(RETURNS)])
    await ada.texts("footer").toEqual(["Regenerate"])
  })

  it("shows an attachment, and says why it refuses a false one", async (test) => {
    const ada = await visit(browser, server, "Ada", test)
    const attach = async (name, buffer) => {
      await ada.page.locator("[type=file]").setInputFiles({ name, mimeType: "image/png", buffer })
      await ada.sees("button", `Remove ${name}`)
    }
    await ada.sees("h1", "How can we help?")
    await attach("lid.png", await ada.page.screenshot())
    await ada.ask("It came like this", "I have your file lid.png (image/png)")
    await ada.page.reload()
    await expect.poll(() => ada.page.getByAltText("lid.png").evaluate((image) => image.naturalWidth)).toBe(1200)
    await attach("notes.png", Buffer.from("plain text"))
    await ada.say("And this")
    await ada.sees("[role=alert]", "is not a file of the type image/png")
    await ada.sees("article > p", "And this")
    await ada.shoot("attachment")
  })

  it("keeps one customer's threads, memory and orders from the other", async (test) => {
    const ada = await visit(browser, server, "Ada", test)
    await ada.ask("Remember that I like green tea", "I will remember")
    const id = ada.threadId()
    const stored = await (await server.request("ada", "GET", `/chat/${id}`)).json()
    await ada.page.getByText("New conversation").click()
    await ada.sees("h1", "How can we help?")
    await ada.ask("What do you know about me?", "I like green tea")
    await ada.texts("[aria-label=Memory] p").toEqual(["I like green tea"])

    const ben = await visit(browser, server, "Ben", test)
    await ben.ask("What do you know about me?", "nothing yet")
    await ben.ask("Where is A-18?", "A-18 is not among this customer's orders")
    await ben.texts(".threads a").toEqual(["What do you know about me?"])
    await ben.page.goto(`${server.url}/#${id}`)
    await ben.sees("h1", "How can we help?")
    await ben.say("Let me in")
    await ben.sees("[role=alert]", "You are not allowed")
    await ben.transcript().toEqual(["Let me in"])

    const messageId = stored.messages[0].id
    const attempts = [
      ["GET", `/chat/${id}`],
      ["GET", `/chat/${id}/stream`],
      ["GET", `/threads/${id}`],
      ["GET", `/threads/${id}/history`],
      ["GET", `/threads/${id}/inbox`],
      ["POST", `/threads/${id}/send`, { input: { messages: "Hi" } }],
      ["POST", `/threads/${id}/edit`, { messageId, text: "Hi" }],
      ["POST", `/threads/${id}/cancel`, {}],
      ["GET", "/refunds"]
    ]
    for (const attempt of attempts) {
      expect((await server.request("ben", ...attempt)).status, attempt[1]).toBe(403)
      expect((await server.request("nobody", ...attempt)).status, attempt[1]).toBe(401)
    }
    const input = { messages: "Hi", cart: { product: "teapot", quantity: 1, cents: 1 } }
    expect((await server.request("ada", "POST", `/threads/${id}/start`, { input })).status).toBe(400)
    expect(await (await server.request("ada", "GET", `/chat/${id}`)).json()).toEqual(stored)
  })

  it("holds a refund for staff, with messages queued behind it, and pays it once", async (test) => {
    const [ben, sam] = await Promise.all(["Ben", "Sam"].map((name) => visit(browser, server, name, test)))
    await ben.say("Please refund B-21")
    await ben.sees(".step.waiting", /waiting for our staff until \d/)
    await sam.sees("li", "€12.00")
    await ben.say("Add a cup")
    await ben.sees(".queued", "Add a cup")
    await ben.say("Add 9 assam")
    await ben.sees(".queued", "Add 9 assam")
    await ben.press("Withdraw from the queue")
    await ben.texts(".queued p").toEqual(["Add a cup"])
    await ben.page.emulateMedia({ colorScheme: "dark" })
    await Promise.all([ben.shoot("waiting"), sam.shoot("staff")])

    const [{ question, thread }] = await (await server.request("sam", "GET", "/refunds")).json()
    const answers = { [question]: { decision: "approve" } }
    expect((await server.request("ben", "POST", `/threads/${thread}/answer`, { answers })).status).toBe(403)
    await sam.press("Approve")
    await ben.transcript().toEqual(["Please refund B-21", expect.stringContaining("approved,"), "Add a cup", UPDATED])
    await ben.idle()

    await sam.sees("p", "No refund is waiting")
    await ben.page.setViewportSize({ width: 400, height: 760 })
    await ben.say("Refund B-21 again")
    await sam.press("Approve")
    await ben.sees("article > p", "B-21 has been refunded already")
    await ben.shoot("phone")
    expect(server.printed.match(/Shop: refunded B-21/g)).toHaveLength(1)
  })
})

it("finishes a reply, and the message sent during it, after a kill -9", async (test) => {
  const server = await serverWith()
  const ada = await visit(browser, server, "Ada", test)
  await ada.say("How do returns work?")
  await ada.sees("article > p", "You can send")
  await ada.say("Add 3 assam")
  await ada.sees(".queued", "Add 3 assam")
  await server.kill()
  await ada.sees("[role=alert]", "The server does not answer")
  await ada.transcript().toEqual(["How do returns work?", expect.not.stringMatching(RETURNS)])
  await ada.shoot("killed")

  await server.start()
  await ada.transcript().toEqual(["How do returns work?", expect.stringMatching(RETURNS), "Add 3 assam", UPDATED])
  await ada.texts(CART).toEqual(["3 × assam €21.00", "Total €21.00"])
  await ada.texts("[role=alert]").toEqual([])
})

it("lets a refund expire, and stops one customer at the daily cap but not the other", async (test) => {
  const server = await serverWith({ CHAT_REFUND_EXPIRY: "1 second", CHAT_DAILY_CALLS: "2" })
  const ada = await visit(browser, server, "Ada", test)
  await ada.ask("Refund A-17", "the refund was not approved")
  expect(server.printed).not.toContain("Shop: refunded")
  await ada.say("Add a cup")
  await ada.sees("[role=alert]", "The account's budget is spent")
  await ada.page.reload()
  await ada.sees("[role=alert]", "The account's budget is spent")
  await ada.sees("[aria-label='Daily cap']", "2 of 2")
  await ada.shoot("cap")

  const ben = await visit(browser, server, "Ben", test)
  await ben.ask("Add a cup", UPDATED)
})
