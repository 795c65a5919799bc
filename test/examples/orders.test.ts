import { assert, it } from "@effect/vitest"
import { Effect, Schedule } from "effect"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { freshFile } from "../support/stores.ts"

const eventually = (effect, until) => Effect.repeat(effect, { until, schedule: Schedule.spaced(50) })

/** Starts the example's server, and adds what it prints to `output`. */
const serve = Effect.fnUntraced(function* (file, output) {
  const env = { ...process.env, PORT: "0", DAY: "3 seconds" }
  const args = ["--conditions=effect-stategraph-source", "examples/orders/main.ts", file]
  const child = spawn(process.execPath, args, { env, stdio: ["ignore", "pipe", "inherit"] })
  const closed = once(child, "close")
  const kill = Effect.promise(() => (child.kill("SIGKILL"), closed))
  yield* Effect.addFinalizer(() => kill)
  let printed = ""
  child.stdout.on("data", (text) => ((printed += text), output.push(String(text))))
  const [url] = yield* eventually(
    Effect.sync(() => printed.match(/http:\/\/127\.0\.0\.1:\d+/)),
    Boolean
  )
  const request = (method, path, body?) =>
    Effect.promise(async () => {
      const response = await fetch(`${url}/orders/${path}`, { method, body: body && JSON.stringify(body) })
      return { code: response.status, ...(await response.json()) }
    })
  const askedOf = (to) =>
    Effect.map(
      eventually(request("GET", "7"), ({ questions }) => questions[0]?.question.to === to),
      ({ questions }) => questions[0].id
    )
  return { kill, request, askedOf }
})

it.live(
  "reminds, takes a repeated webhook and escalates, though the server is killed at each wait",
  () =>
    Effect.gen(function* () {
      const [file, output] = [yield* freshFile, []]
      // An email that a kill cuts short is sent again under the same key, which its line ends with.
      const emails = () => [...new Set(output.join("").match(/^Email: .*$/gm))].map((line) => line.split(" (")[0])

      const first = yield* serve(file, output)
      assert.equal((yield* first.request("POST", "7/payment", { payment: "pay-1" })).code, 404)
      assert.equal((yield* first.request("PUT", "7", { item: 3 })).code, 400)
      assert.equal((yield* first.request("PUT", "7", { item: "lamp" })).status, "paused")
      yield* first.kill

      const second = yield* serve(file, output)
      yield* eventually(Effect.sync(emails), (sent) => sent.length > 0)
      assert.equal((yield* second.request("POST", "7/payment", { payment: "pay-1" })).code, 200)
      const clerks = yield* second.askedOf("clerk")
      yield* second.kill

      const third = yield* serve(file, output)
      assert.equal((yield* third.request("POST", "7/payment", { payment: "pay-1" })).code, 200)
      const managers = yield* third.askedOf("manager")
      assert.equal((yield* third.request("POST", "7/decision", { question: clerks, ship: false })).code, 409)
      const { status, story } = yield* third.request("POST", "7/decision", { question: managers, ship: true })
      assert.deepEqual([status, story], ["done", ["reminded", "paid", "escalated", "shipped"]])
      assert.deepEqual(emails(), ["Email: Please pay for your lamp", "Email: Nobody has approved the lamp"])
    }),
  120_000
)
