import { assert, it } from "@effect/vitest"
import { Effect } from "effect"
import { execFile } from "node:child_process"
import { once } from "node:events"
import { createServer } from "node:http"
import { dirname, resolve } from "node:path"
import { json } from "node:stream/consumers"
import { promisify } from "node:util"
import { freshFile } from "../support/stores.ts"

const program = ["--conditions=effect-stategraph-source", resolve("examples/research/main.ts")]

/** Gives a function that runs a command as a process of its own, in a new folder. */
const commands = (model = {}) =>
  Effect.map(freshFile, (file) => (...args) => {
    const env = { ...process.env, MODEL_URL: "", MODEL_NAME: "", MODEL_API_KEY: "", ...model }
    const run = () => promisify(execFile)(process.execPath, [...program, ...args], { cwd: dirname(file), env })
    return Effect.map(Effect.promise(run), ({ stdout }) => stdout)
  })

const costs = (output) =>
  Object.fromEntries(
    [...output.matchAll(/^(\w+) +(\d+) +(\d+) +([\d.]+)$/gm)].map(([, name, ...row]) => [name, row.map(Number)])
  )

it.live("pauses for one of three sub-agents, and a second process buys the report without searching again", () =>
  Effect.gen(function* () {
    const run = yield* commands()
    const first = yield* run("ask", "job", "Heat pumps")
    assert.match(first, /stand-in.*market waits for a person.*"tool":"buy_report".*"topic":"Heat pumps"/s)
    assert.sameMembers(first.match(/^Sources: .*/gm), ["Sources: searched the papers", "Sources: searched the news"])

    const second = yield* run("approve", "job")
    assert.deepEqual(second.match(/^Sources: .*/gm), ['Sources: bought a report on "Heat pumps"'])
    assert.match(second, /Report: A field study.*subsidy.*Sales grew/)
    const [before, after] = [costs(first), costs(second)]
    assert.deepEqual([after.papers, after.news], [before.papers, before.news])
    assert.deepEqual([before.market[0], after.market[0], after.total[0]], [1, 2, 8])
  })
)

/** Calls every tool that it is offered, and then repeats the last result. */
const reply = ({ messages, tools }) =>
  messages.at(-1).role === "tool"
    ? { finish_reason: "stop", message: { role: "assistant", content: messages.at(-1).content } }
    : {
        finish_reason: "tool_calls",
        message: {
          role: "assistant",
          tool_calls: tools.map(({ function: { name, parameters } }, index) => ({
            id: `call_${index}`,
            type: "function",
            function: { name, arguments: JSON.stringify({ [parameters.required[0]]: "pumps" }) }
          }))
        }
      }

it.live("runs on the server that the MODEL_ variables name, and prices each agent's tokens", () =>
  Effect.gen(function* () {
    const usage = { prompt_tokens: 1000, completion_tokens: 100, total_tokens: 1100 }
    const server = createServer((request, response) => {
      void json(request).then((sent) => {
        const body = { id: "r", model: "m", created: 1, usage, choices: [{ index: 0, ...reply(sent) }] }
        response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body))
      })
    })
    yield* Effect.acquireRelease(
      Effect.promise(() => once(server.listen(0, "127.0.0.1"), "listening")),
      () => Effect.sync(() => server.close())
    )
    const run = yield* commands({ MODEL_URL: `http://127.0.0.1:${server.address().port}/v1`, MODEL_NAME: "m" })
    yield* run("ask", "job", "Heat pumps")
    const output = yield* run("reject", "job", "too dear")
    assert.match(output, /Model: m at .*Report: .*a reviewer rejected it. Reason: too dear/s)
    const each = [2, 2200, 0.009]
    assert.deepEqual(costs(output), {
      supervisor: each,
      market: each,
      news: each,
      papers: each,
      total: [8, 8800, 0.036]
    })
  })
)
