// `write-features.ts NAME` writes the threads, schedules and memories of features.ts to NAME.db, NAME.sql and
// NAME-memory.sql, and what the release that runs it reads of them to NAME.json. It also writes NAME-checkpoint.json and
// NAME-recording.json. It needs `npm run install:pgvector`.
import { NodeFileSystem } from "@effect/platform-node"
import { Effect, Layer, Schedule, Schema } from "effect"
import { Memory, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { TestModel } from "effect-stategraph/testing"
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import { existsSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"
import { pgvectorBin, startPgvector } from "../../scripts/pgvector.ts"
import { postgresBin, startPostgres } from "../../scripts/postgres.ts"
import {
  boss,
  by,
  desk,
  Desks,
  Facts,
  Jobs,
  localAt,
  memoryAt,
  onDay,
  Paid,
  readAll,
  runnerAt,
  StoredDesk,
  Tools,
  values,
  world
} from "./features.ts"
import { answering } from "./graphs.ts"
import { shardingAt } from "./histories.ts"

const name = process.argv[2]
assert(name !== undefined && !existsSync(`${name}.db`), "Give a name that no release has used")

const StandIn = TestModel.layer([
  { toolCalls: [{ name: "buyer", params: { task: "Buy tea." } }] },
  { toolCalls: [{ name: "quote" }, { name: "pay", params: { cents: 450 } }] },
  "Bought.",
  "The tea is on its way."
])

const writeRecording = Effect.gen(function* () {
  const { checkpoint } = yield* boss.run({ messages: "We need tea." })
  yield* boss.invoke(checkpoint, { answers: { [checkpoint.questions[0].id]: { decision: "approve" } } })
}).pipe(
  Effect.provide([
    Tools,
    Layer.provide(TestModel.layerRecord(`${name}-recording.json`), [StandIn, NodeFileSystem.layer])
  ])
)

const writeCheckpoint = Effect.map(desk.run({ job: "call", ...values }), ({ checkpoint }) =>
  writeFileSync(`${name}-checkpoint.json`, `${Schema.encodeSync(StoredDesk)(checkpoint)}\n`)
)

/** Only a schedule that has fired has a `last`. */
const fireOnce = Effect.gen(function* () {
  const desks = yield* Desks
  yield* Effect.repeat(desks.list({ status: "done" }), {
    until: (done) => done.length > 0,
    schedule: Schedule.spaced(50)
  })
}).pipe(Effect.provide(Thread.layerScheduler(Desks)))

const writeLocally = Effect.gen(function* () {
  const desks = yield* Desks
  yield* desks.start("called", { job: "call", ...values }, { ...by("ada"), requestId: "first" })
  yield* desks.setMetadata("called", { title: "Lease" })

  yield* desks.start("forked", { job: "call" }, by("ada"))
  yield* answering(desks, "forked", "A")
  const steps = yield* desks.history("forked", { inner: true })
  yield* desks.fork("forked", steps.find(({ ran }) => ran.includes("read")).checkpointId)
  yield* desks.continue("forked")

  yield* desks.start("asleep", { job: "sleep" }, by("ada"))
  yield* desks.signal("asleep", Paid, 10n ** 20n, { requestId: "webhook" })
  yield* desks.send("asleep", { job: "greet" }, { context: { user: "cy" }, requestId: "message" })
  yield* desks.start("unpaid", { job: "collect" }, by("ada"))
  yield* desks.start("unconfirmed", { job: "confirm" }, by("ada"))

  world.inStock = false
  yield* Effect.flip(desks.start("failed", { job: "fetch" }, by("ada")))

  yield* desks.setAccountLimits("bo", { money: 3 })
  yield* desks.start("capped", { job: "greet" }, by("bo"))
  yield* Effect.flip(desks.start("capped", { job: "greet" }, by("bo")))

  yield* (yield* Jobs).start("delegated", { messages: "We need tea." })
})

const writeThreads = Effect.fnUntraced(function* (database: string) {
  const local = localAt(database, name)
  const daily = { cron: "0 9 * * *", timeZone: "Europe/Berlin", ...by("ada") }
  const schedule = Desks.use((desks) => desks.setSchedule("daily", { job: "greet" }, daily))
  yield* schedule.pipe(Effect.provide(local), Effect.provide(onDay(4)))
  yield* Effect.andThen(fireOnce, writeLocally).pipe(Effect.provide(local), Effect.provide(onDay(5)))

  const submit = (id: string) =>
    Desks.use((desks) => desks.submit(id, { input: { job: "greet" }, ...by("di"), requestId: "greeting" }))
  const served = Effect.andThen(
    submit("served"),
    Desks.use((desks) => desks.wait("served"))
  )
  yield* served.pipe(Effect.provide(runnerAt(database)), Effect.provide(onDay(5)))
  // No runner is there to take this message.
  const client = Layer.provide(ClusterThreads.layerClient(Desks), shardingAt(database))
  yield* Effect.timeoutOption(submit("unsent"), 5000).pipe(Effect.provide(client), Effect.provide(onDay(5)))
  return yield* readAll.pipe(Effect.provide(local), Effect.provide(onDay(6)))
})

const writeMemories = (database: string) =>
  Effect.gen(function* () {
    const facts = yield* Memory.open(Facts, "ada")
    yield* facts.put("pet", { text: "Adopted a kitten", since: 2024 })
    yield* facts.put("sport", { text: "Goes running in Łódź", since: 2019 })
    yield* facts.put("trip", { text: "Is away this week", since: 2026 }, { ttl: "3 days" })
    yield* (yield* Memory.open(Facts, "bo")).put("pet", { text: "Has a cat", since: 2020 })
  }).pipe(Effect.provide(memoryAt(database)), Effect.provide(onDay(5)))

const dump = (bin: string, url: string, file: string) =>
  execFileSync(join(bin, "pg_dump"), [url, "--no-owner", "--no-privileges", "--file", file])

const [postgres, pgvector] = [await startPostgres({ fsync: "off" }), await startPgvector({ fsync: "off" })]
await Effect.runPromise(Effect.all([writeRecording, writeCheckpoint]))
const read = await Effect.runPromise(
  Effect.all({ SQLite: writeThreads(`${name}.db`), PostgreSQL: writeThreads(postgres.url) })
)
await Effect.runPromise(Effect.forEach([`${name}.db`, pgvector.url], writeMemories))
writeFileSync(`${name}.json`, `${JSON.stringify(read)}\n`)
dump(postgresBin!, postgres.url, `${name}.sql`)
dump(pgvectorBin, pgvector.url, `${name}-memory.sql`)
await Promise.all([postgres.stop(), pgvector.stop()])

// Most of the tables hold a few rows, so small pages make a much smaller file.
const file = new DatabaseSync(`${name}.db`)
file.exec("pragma journal_mode = delete; pragma page_size = 1024; vacuum; pragma journal_mode = wal")
file.close()
