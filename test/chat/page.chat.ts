// The chat example in Chromium, on its own stand-in and on one behind MODEL_URL. It leaves its screenshots in .tmp/screenshots.
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { chromium } from "playwright-core"
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest"
import { chromiumPath } from "../support/chromium.ts"
import { makeServer, PATIENCE, visit } from "./app.ts"
import { serveModel } from "./model.ts"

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

describe("on the example's stand-in", () => {
  let server
  beforeAll(async () => void (server = await serverWith()))

  it("changes the cart, tracks an order, and takes the cart back with an edit", async (test) => {
    const ada = await visit(browser, server, "Ada", test)
    await ada.sees("[aria-label=Orders]", "A-18")
    await ada.shoot("welcome")
    await ada.ask("Add 2 sencha", UPDATED)
    await ada.texts(CART).toEqual(["2 × sencha €17.00", "Total €17.00"])
    await ada.texts(".threads a").toEqual(["Add 2 sencha"])

    await ada.ask("Where is order A-18?", "The parcel is at the depot in Ghent.")

    await ada.page.getByRole("button", { name: "Edit" }).first().click()
    await ada.page.getByLabel("Edit your message").fill("Add a <b>teapot</b>")
    await ada.page.keyboard.press("Enter")
    await ada.transcript().toEqual(["Add a <b>teapot</b>", UPDATED])
    await ada.page.reload()
    await ada.transcript().toEqual(["Add a <b>teapot</b>", UPDATED])
    await ada.texts(CART).toEqual(["1 × teapot €34.00", "Total €34.00"])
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
    await expect
      .poll(() => ada.page.getByAltText("lid.png").evaluate((image) => image.naturalWidth), { timeout: PATIENCE })
      .toBe(1200)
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
      ["POST", `/threads/${id}/regenerate`, {}],
      ["POST", `/threads/${id}/cancel`, {}],
      ["DELETE", `/threads/${id}/inbox/1`],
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

  it("keeps refunds that wait, memory and spend across a kill -9, and decides each refund by itself", async (test) => {
    const [ada, ben, sam] = await Promise.all(["Ada", "Ben", "Sam"].map((name) => visit(browser, server, name, test)))
    await ada.ask("Remember that I live in Ghent", "I will remember")
    await ada.page.getByText("New conversation").click()
    await ada.sees("h1", "How can we help?")
    await Promise.all([ada.say("Refund A-18"), ben.say("Refund B-22")])
    await Promise.all([ada.sees(".step.waiting", "Refund"), ben.sees(".step.waiting", "Refund")])
    const profile = async () => (await server.request("ada", "GET", "/profile")).json()
    const before = await profile()
    expect(before.facts).toContain("I live in Ghent")

    await server.kill()
    await server.start()
    expect(await profile()).toEqual(before)
    const card = (order) => sam.page.locator("li").filter({ hasText: order })
    await card("B-22").waitFor()
    await card("A-18").getByText("Reject").click()
    await ada.sees(".step.failed", "Refund: rejected")
    await ada.transcript().toEqual(["Refund A-18", "I am sorry, the refund was not approved."])
    await sam.texts("li strong").toEqual(["B-22, assam"])
    await sam.press("Approve")
    await ben.sees("article > p", "The refund is approved")
    expect(server.printed.match(/(?<=Shop: refunded )(A-18|B-22)/g)).toEqual(["B-22"])
  })
})

describe("on the model that MODEL_URL names", () => {
  let server
  let model
  beforeAll(async () => {
    model = await serveModel()
    server = await serverWith(model.settings)
  })
  afterEach(() => expect(model.asked.splice(0).map(({ body }) => body.messages.at(-1))).toEqual([]))
  afterAll(() => model.close())

  /** Has the model write the start of its next reply, and waits until the page shows it. */
  const begin = async (user, text) => {
    const reply = await model.next()
    reply.write(text)
    await user.seesUnfinished(text)
    return reply
  }
  const answer = async (text) => (await model.next()).end(text)
  const call = async (name, params) => (await model.next()).call(name, params)

  it("shows a sub-agent's progress, also after a reload", async (test) => {
    const ada = await visit(browser, server, "Ada", test)
    await ada.say("Where is order A-18?")
    const first = await model.next()
    expect([first.body.model, first.headers.authorization]).toEqual(["m", "Bearer key"])
    first.call("tracker", { task: "Track A-18" })
    await call("find_order", { order: "A-18" })
    await ada.texts(".subagent .step:not(.running)").toEqual(["Finding the order"])
    await call("ask_carrier", { parcel: "P-902" })
    const report = await model.next()
    expect(report.body.messages.at(-1).content).toContain("at the depot in Ghent")
    report.write("The parcel is")
    const progress = ["Finding the order", "Asking the carrier", "The parcel is"]
    await ada.texts(".subagent > *").toEqual(progress)
    await ada.shoot("working")
    await ada.page.reload()
    await ada.texts(".subagent > *").toEqual(progress)

    report.end(" in Ghent.")
    await answer("It is in Ghent.")
    await ada.transcript().toEqual(["Where is order A-18?", "It is in Ghent."])
    await ada.texts(".step").toEqual(["Asking the tracking agent"])
  })

  it("keeps the text of a stopped reply, and regenerates it across a reload", async (test) => {
    const ada = await visit(browser, server, "Ada", test)
    await ada.say("How do returns work?")
    const stopped = await begin(ada, "You can send")
    await ada.press("Stop")
    await stopped.closed
    await ada.sees("footer", "Stopped")
    await ada.page.reload()
    await ada.sees("footer", "Stopped")
    await ada.transcript().toEqual(["How do returns work?", "You can send"])

    await ada.press("Regenerate")
    const reply = await begin(ada, "Within 30")
    await ada.page.reload()
    await ada.seesUnfinished("Within 30")
    reply.end(" days.")
    await ada.transcript().toEqual(["How do returns work?", "Within 30 days."])
    await ada.texts("footer").toEqual(["Regenerate"])
  })

  it("answers a message sent during a reply once that has ended, and holds one behind a stop", async (test) => {
    const ada = await visit(browser, server, "Ada", test)
    await ada.say("One")
    const first = await begin(ada, "First")
    await ada.say("Two")
    await ada.sees(".queued", "Two")
    first.end(" reply")
    await begin(ada, "Second")
    await ada.texts(".queued").toEqual([])

    await ada.say("Three")
    await ada.sees(".queued", "Three")
    await ada.press("Stop")
    await ada.sees("[role=status]", "The queue waits")
    await ada.shoot("held")
    await ada.press("Regenerate")
    await answer("Second reply")
    await answer("Third reply")
    await ada.transcript().toEqual(["One", "First reply", "Two", "Second reply", "Three", "Third reply"])
    await ada.texts("[role=status]").toEqual([])
  })

  it("says that a turn failed without the provider's words, and tries again", async (test) => {
    const ada = await visit(browser, server, "Ada", test)
    await ada.say("Hello")
    ;(await model.next()).refuse("secret")
    await ada.sees("[role=alert]", "Try again")
    await ada.page.reload()
    await ada.sees("[role=alert]", "Try again")
    expect(await ada.page.content()).not.toContain("secret")
    await ada.press("Try again")
    await answer("Hello to you")
    await ada.transcript().toEqual(["Hello", "Hello to you"])
    await ada.texts("[role=alert]").toEqual([])
  })

  it("loads a long thread a page at a time", async (test) => {
    const words = []
    for (let turn = 1; turn <= 52; turn++) {
      words.push(`Question ${turn}`, `Answer ${turn}`)
      const input = { messages: words.at(-2) }
      await Promise.all([server.request("ben", "POST", "/threads/long/start", { input }), answer(words.at(-1))])
    }
    const ben = await visit(browser, server, "Ben", test)
    await ben.page.getByRole("link", { name: "Question 1" }).click()
    await ben.transcript().toEqual(words.slice(4))
    await ben.press("Show earlier messages")
    await ben.transcript().toEqual(words)
  })

  it("finishes a reply, and the message sent during it, after a kill -9", async (test) => {
    const ada = await visit(browser, server, "Ada", test)
    await ada.say("Add 3 assam")
    await call("set_quantity", { product: "assam", quantity: 3 })
    await begin(ada, "I have")
    await ada.say("Thank you")
    await ada.sees(".queued", "Thank you")
    await server.kill()
    await ada.sees("[role=alert]", "The server does not answer")
    await ada.transcript().toEqual(["Add 3 assam", "I have"])
    await ada.shoot("killed")

    await server.start()
    const reply = await begin(ada, "They are")
    expect(reply.body.messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "tool"])
    reply.end(" in your cart.")
    await answer("You are welcome.")
    await ada.transcript().toEqual(["Add 3 assam", "They are in your cart.", "Thank you", "You are welcome."])
    await ada.texts(CART).toEqual(["3 × assam €21.00", "Total €21.00"])
    await ada.texts("[role=alert]").toEqual([])
  })
})

it("lets a refund expire, and stops one customer at the daily cap but not the other", async (test) => {
  const server = await serverWith({ CHAT_REFUND_EXPIRY: "1 second", CHAT_DAILY_CALLS: "2" })
  const ada = await visit(browser, server, "Ada", test)
  await ada.ask("Refund A-17", "nobody approved the refund in time")
  expect(await (await server.request("sam", "GET", "/refunds")).json()).toEqual([])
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
