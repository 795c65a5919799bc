import { assert, it } from "@effect/vitest"
import { Effect } from "effect"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { DatabaseSync } from "node:sqlite"
import { text } from "node:stream/consumers"
import { serve } from "../../examples/batch/server.ts"
import { freshFile } from "../support/stores.ts"

it.live("finishes a killed batch, lists its failure, and sends no saved document twice", () =>
  Effect.gen(function* () {
    const file = yield* freshFile
    const asked = []
    let child
    const url = yield* serve(150, (invoice) => asked.push(invoice) === 300 && child.kill("SIGKILL"))
    const run = Effect.promise(() => {
      child = spawn(process.execPath, [
        "--conditions=effect-stategraph-source",
        "examples/batch/main.ts",
        "500",
        file,
        url
      ])
      return Promise.all([text(child.stdout), text(child.stderr), once(child, "close")])
    })
    const saved = () => {
      const database = new DatabaseSync(file)
      const rows = database.prepare("select number from invoices").all()
      database.close()
      return rows.map(({ number }) => number)
    }

    assert.deepEqual((yield* run)[2], [null, "SIGKILL"])
    const before = saved()
    assert.isAbove(before.length, 250)
    const [stdout, stderr] = yield* run
    assert.deepEqual(
      asked.slice(300).filter((invoice) => before.includes(invoice)),
      []
    )
    assert.lengthOf(saved(), 499)
    assert.match(stdout, /499 records.*Document 123 failed/s)
    assert.include(stderr, "500/500 documents, 1 failed")
  })
)
