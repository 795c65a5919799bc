import { assert, it } from "@effect/vitest"
import { Effect } from "effect"
import { execFileSync } from "node:child_process"
import { dirname, resolve } from "node:path"
import { freshFile } from "../support/stores.ts"

it.live("pauses before a refund, exits, and is approved from a second process", () =>
  Effect.map(freshFile, (file) => {
    const env = { ...process.env, MODEL_URL: "", MODEL_NAME: "", MODEL_API_KEY: "" }
    const program = ["--conditions=effect-stategraph-source", resolve("examples/support/main.ts")]
    const run = (...args) =>
      execFileSync(process.execPath, [...program, ...args], { cwd: dirname(file), env, encoding: "utf8" })
    const first = run("say", "t", "Order A-17 arrived broken")
    assert.match(first, /stand-in.*Waiting for a person.*"cents":4900/s)
    assert.notInclude(first, "paid")
    assert.match(run("approve", "t"), /paid 4900 cents.*is refunded.*money: .*0\.0054/s)
  })
)
