/** What `npm start` runs: three agents on a fresh SQLite file, then a release brief. `--local` needs a clone. */
import { Console, Effect } from "effect"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { mkdtempSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import * as Refund from "./tour/refund.ts"
import * as Runaway from "./tour/runaway.ts"
import * as Weather from "./tour/weather.ts"

const local = process.argv.includes("--local")
// Found at run time, so that a copy of this folder compiles without the clone's scripts.
const server = local ? await (await import(import.meta.resolve("../scripts/llama/command.ts"))).serve() : undefined

const store = join(mkdtempSync(join(tmpdir(), "stategraph-")), "runs.db")

await Effect.gen(function* () {
  yield* Console.log("== An agent calls a tool and answers ==")
  yield* Effect.provide(Weather.demo, Weather.layer)
  yield* Console.log("\n== Two runaway loops are caught, and one is continued ==")
  yield* Effect.provide(Runaway.demo, Runaway.layer)
  yield* Console.log("\n== A refund waits for a person ==")
  yield* Effect.provide(Refund.demo, Refund.layer)
}).pipe(
  Effect.provide(SqlCheckpointer.layerSqlite(store)),
  Effect.catch((error) => {
    process.exitCode = 1
    return Console.error(`${error._tag}: ${error.message}`)
  }),
  Effect.runPromise
)

if (!process.exitCode) {
  console.log("\n== A loop plans, searches and repairs until a checker is satisfied ==")
  await import("./release-brief/demo.ts")
  console.log("\n== See the agents' runs, answer the refund and continue the stopped loop ==")
  const inspect = `npm run -s cli -- inspect "${store}" --module examples/tour/threads.ts`
  console.log(local ? `npm run -s local -- ${inspect}` : inspect)
}

await server?.stop()
