/** main.ts [DOCUMENTS] [FILE] [URL]: runs the batch, or finishes the one that FILE holds. */
import { OpenAiClient, OpenAiLanguageModel } from "@effect/ai-openai-compat"
import { NodeRuntime } from "@effect/platform-node"
import { Console, Effect, Layer, Stream } from "effect"
import { ModelNode, Thread } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { FetchHttpClient } from "effect/http"
import { RateLimiter } from "effect/persistence"
import { SqlClient } from "effect/sql"
import { Batches, Documents } from "./extract.ts"
import { document, serve } from "./server.ts"

const [total = "50000", file = "batch.db", url] = process.argv.slice(2)
const PER_SECOND = 600

const Records = Layer.effect(
  Documents,
  Effect.gen(function* () {
    const sql = yield* SqlClient.SqlClient
    yield* sql`create table if not exists invoices (document integer primary key, number integer, cents integer)`
    return Documents.of({
      read: (index) => Effect.succeed(document(index)),
      save: (index, { cents, number }) =>
        Effect.orDie(Effect.asVoid(sql`insert or replace into invoices values (${index}, ${number}, ${cents})`))
    })
  })
)

const Model = ModelNode.layerRateLimit({ requestsPerMinute: 60 * PER_SECOND }).pipe(
  Layer.provide([
    OpenAiLanguageModel.layer({ model: "stand-in" }),
    Layer.provide(RateLimiter.layer, RateLimiter.layerStoreMemory)
  ]),
  Layer.provide(
    Layer.unwrap(Effect.map(url ? Effect.succeed(url) : serve(PER_SECOND), (apiUrl) => OpenAiClient.layer({ apiUrl })))
  ),
  Layer.provide(FetchHttpClient.layer)
)

const program = Effect.gen(function* () {
  const threads = yield* Batches
  // After a kill, the same request id finishes the turn instead of starting another.
  yield* Stream.runForEach(
    threads.stream("invoices", { input: { total: Number(total) }, requestId: "all", concurrency: 16 }),
    (event) => {
      if (event._tag !== "Committed" || !event.ran.includes("page")) return Effect.void
      const { failures, next, total: of } = event.state
      const heap = Math.round(process.memoryUsage().heapUsed / 1e6)
      return Effect.sync(() =>
        process.stderr.write(`\r${next}/${of} documents, ${failures.length} failed, heap ${heap} MB `)
      )
    }
  )
  const { failures, next } = (yield* threads.state("invoices")).state
  yield* Console.log(
    `\n${next - failures.length} records are in the table "invoices" of ${file}. The model was a stand-in.`
  )
  for (const { index, reason } of failures)
    yield* Console.log(`Document ${index} failed: ${reason.replaceAll(/\s+/g, " ")}`)
})

program.pipe(
  Effect.provide(
    Thread.layer(Batches, { lease: "2 seconds" }).pipe(
      Layer.provide([Records, Model]),
      Layer.provide(SqlCheckpointer.layerSqlite(file, { synchronous: "NORMAL" }))
    )
  ),
  NodeRuntime.runMain
)
