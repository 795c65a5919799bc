import { assert, describe, it } from "@effect/vitest"
import { Context, Effect, Layer, Option, References, Schema } from "effect"
import { Checkpointer, Memory } from "effect-stategraph"
import { SqlCheckpointer, SqlMemory } from "effect-stategraph/sql"
import { TestMemory } from "effect-stategraph/testing"
import { SqlClient, Statement } from "effect/sql"
import { TestClock } from "effect/testing"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { globSync, readFileSync } from "node:fs"
import { DatabaseSync } from "node:sqlite"
import { setImmediate, setTimeout } from "node:timers/promises"
import { freshFile, freshPostgres, hasPostgres, psql, withIsolation } from "../support/stores.ts"
import { databases } from "./memories.ts"

const Notes = Memory.define("notes", Schema.String)

const query = (place, statement) => {
  if (place.startsWith("postgres:")) return psql(place, statement)
  const file = new DatabaseSync(place)
  const rows = file.prepare(statement).all()
  file.close()
  return rows.map((row) => Object.values(row).join("|")).join("\n")
}

const start = Effect.fnUntraced(function* (layer) {
  const memory = Context.get(yield* Layer.build(layer), Memory.Memory)
  return { memory, notes: yield* memory.open(Notes, "ada") }
})

/** Copies the one row under more keys or namespaces, which is far quicker than putting each. */
const multiply = (place, times, { key = "key", namespace = "namespace" }) => {
  const rest = `collection, version, created, updated, expires, length, fields, terms, json, text${place.startsWith("postgres:") ? "" : ", prefix"}`
  query(
    place,
    `with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < ${times})
    insert into stategraph_memory (namespace, key, ${rest}) select ${namespace}, ${key}, ${rest} from stategraph_memory, numbers`
  )
}

const recording = (statements) =>
  Effect.provideService(Statement.CurrentTransformer, (statement) =>
    Effect.sync(() => (statements.push(statement.compile()), statement))
  )

for (const { at, fresh, name, skip } of databases({ embeddings: false })) {
  const checkpointer = name === "SQLite" ? SqlCheckpointer.layerSqlite : SqlCheckpointer.layerPostgres

  describe.skipIf(skip)(name, () => {
    it.live("loses no update between processes that start together", () =>
      Effect.gen(function* () {
        const place = yield* fresh
        if (name === "PostgreSQL") withIsolation(place, "serializable")
        const workers = [1, 2].map(() =>
          spawn(process.execPath, [`${import.meta.dirname}/counter.ts`, place, "40"], {
            stdio: ["pipe", "pipe", "inherit"]
          })
        )
        const closed = workers.map((worker) => once(worker, "close"))
        yield* Effect.promise(() => Promise.all(workers.map((worker) => once(worker.stdout, "data"))))
        for (const worker of workers) worker.stdin.end()
        assert.deepEqual(
          (yield* Effect.promise(() => Promise.all(closed))).map(([status]) => status),
          [0, 0]
        )
        assert.equal(query(place, "select json from stategraph_memory"), "80")
      })
    )

    it.effect("removes expired rows by itself, and a large namespace in batches", () =>
      Effect.gen(function* () {
        const place = yield* fresh
        const { memory, notes } = yield* start(at(place))
        yield* notes.put("k", "word", { ttl: "1 minute" })
        multiply(place, 1100, { key: "'k' || n" })
        yield* notes.put("kept", "word")
        while (query(place, "select count(*) from stategraph_memory") !== "1") {
          yield* TestClock.adjust("1 hour")
          yield* Effect.promise(() => setTimeout(20))
        }
        multiply(place, 1100, { key: "'k' || n" })
        const statements = []
        assert.equal(yield* recording(statements)(memory.deleteNamespace("ada")), 1101)
        assert.lengthOf(
          statements.filter(([text]) => text.includes("delete from")),
          4
        )
        if (name === "SQLite") assert.equal(query(place, "select count(*) from stategraph_memory_postings"), "0")
      })
    )

    it.effect("starts and works beside a checkpointer, on its client or another", () =>
      Effect.gen(function* () {
        const work = Effect.gen(function* () {
          const store = yield* Checkpointer.Checkpointer
          const notes = yield* Memory.open(Notes, "ada")
          const ids = Array.from({ length: 200 }, (_, n) => `${n}`)
          const lease = (id) => store.acquire({ graph: "g", id }, { owner: "me", millis: 1, create: true })
          yield* Effect.all(
            [Effect.forEach(ids, lease, { concurrency: 200 }), Effect.forEach(ids, (id) => notes.put(id, id))],
            {
              concurrency: 2
            }
          )
          assert.lengthOf((yield* notes.list({ limit: 1000 })).items, 200)
        })
        const place = yield* fresh
        yield* Effect.provide(work, Layer.merge(at(place), checkpointer(place)))
        yield* Effect.provide(work, Layer.provideMerge(SqlMemory.layer(), checkpointer(yield* fresh)))
      })
    )

    it.effect("reports a garbled value, and refuses tables of a newer release", () =>
      Effect.gen(function* () {
        const place = yield* fresh
        const { notes } = yield* start(at(place))
        yield* notes.put("k", "word")
        query(place, "update stategraph_memory set json = '{'")
        assert.equal((yield* Effect.flip(notes.get("k"))).reason, "damaged")
        assert.isTrue(yield* notes.delete("k"))
        query(place, "insert into stategraph_memory_migrations (migration_id, name) values (99, 'later')")
        assert.equal((yield* Effect.flip(start(at(place)))).reason, "newer-format")
      })
    )

    it.effect("reads no other namespace's rows to search one", () =>
      Effect.gen(function* () {
        const place = yield* fresh
        const context = yield* Layer.build(Layer.provideMerge(SqlMemory.layer(), checkpointer(place)))
        const notes = yield* Context.get(context, Memory.Memory).open(Notes, "ada")
        yield* notes.put("k", "word")
        multiply(place, 2000, { namespace: "'user ' || n" })
        query(place, "analyze")
        const statements = []
        assert.lengthOf(yield* recording(statements)(notes.search("word")), 1)
        const reads = statements.filter(([text]) => text.includes("stategraph_memory"))
        assert.lengthOf(reads, 2)
        for (const [text, values] of reads) {
          const explain = name === "SQLite" ? "explain query plan" : "explain"
          const plan = JSON.stringify(
            yield* Context.get(context, SqlClient.SqlClient).unsafe(`${explain} ${text}`, values)
          )
          assert.match(plan, /INDEX \w+ \(namespace=|Index Cond: \(+namespace =/)
          assert.notMatch(plan, /SCAN stategraph_memory\b|Seq Scan/)
        }
      })
    )
  })
}

it.effect("waits for a locked SQLite file without blocking the lock's holder", () =>
  Effect.gen(function* () {
    const file = yield* freshFile
    const holder = new DatabaseSync(file)
    holder.exec("pragma journal_mode = wal")
    holder.exec("begin immediate")
    void setTimeout(100).then(() => holder.exec("commit"))
    const { notes } = yield* start(SqlMemory.layerSqlite(file))

    // A write that blocked would use up its time before the third attempt.
    holder.exec("begin immediate")
    let attempts = 0
    const unlock = (statement) => Effect.sync(() => (++attempts === 3 && holder.exec("commit"), statement))
    yield* Effect.provideService(notes.put("k", "word"), Statement.CurrentTransformer, unlock)
    assert.isTrue(Option.isSome(yield* notes.get("k")))
    holder.close()
  })
)

it.effect("holds no lock on a SQLite file while other code runs, even as it makes its tables", () =>
  Effect.gen(function* () {
    const file = yield* freshFile
    const others = []
    const lockSoon = (statement) =>
      Effect.sync(() => (others.push(setImmediate().then(() => query(file, "begin immediate"))), statement))
    yield* start(SqlMemory.layerSqlite(file)).pipe(
      Effect.flatMap(({ notes }) => notes.put("k", "word")),
      Effect.provideService(Statement.CurrentTransformer, lockSoon),
      Effect.provideService(References.MaxOpsBeforeYield, 16)
    )
    const outcomes = yield* Effect.promise(() => Promise.allSettled(others))
    assert.deepEqual([...new Set(outcomes.map(({ status }) => status))], ["fulfilled"])
  })
)

it.effect("ignores marks past the thirtieth on one letter", () =>
  Effect.gen(function* () {
    const { notes } = yield* start(SqlMemory.layerSqlite(":memory:"))
    yield* notes.put("k", `ж${"\u0301\u0316".repeat(15)}${"\u0317".repeat(60_000)}`)
    assert.lengthOf(yield* notes.search(`ж${"\u0301\u0316".repeat(15)}`), 1)
  })
)

// If this fails, items that are already stored can no longer be found, and the change needs a migration.
it.effect("indexes a text as version 1 of the tables does", () =>
  Effect.gen(function* () {
    const file = yield* freshFile
    const { notes } = yield* start(SqlMemory.layerSqlite(file))
    yield* notes.put("k", "Cafés, cafes: 東京 42")
    const terms = query(file, "select term from stategraph_memory_postings order by offset").split("\n")
    assert.deepEqual(
      terms,
      ["cafe", "cafe", "東京", "東", "京", "42"].map((term) => `baaead3e${term}`)
    )
  })
)

it.effect("stems English as FTS5 does", () =>
  Effect.gen(function* () {
    const file = yield* freshFile
    const { notes } = yield* start(SqlMemory.layerSqlite(file))
    const manual = globSync(`${import.meta.dirname}/../../docs/*.md`).map((page) => readFileSync(page, "utf8"))
    const text = [...new Set(manual.join(" ").match(/\b[a-z]{1,30}\b/g))].join(" ")
    yield* notes.put("k", text)
    query(file, "create virtual table porter using fts5 (text, tokenize = porter)")
    query(file, "create virtual table stems using fts5vocab (porter, instance)")
    query(file, "insert into porter select text from stategraph_memory")
    const ours = query(file, "select substr(term, 9) from stategraph_memory_postings order by 1")
    assert.isAbove(ours.length, 10_000)
    assert.equal(ours, query(file, "select term from stems order by 1"))
  })
)

it.effect.skipIf(!hasPostgres)("needs pgvector only for embeddings, and says so when it starts", () =>
  Effect.gen(function* () {
    // A role that may not create the extension lacks it on any server.
    const url = freshPostgres()
    const role = `role_${crypto.randomUUID().slice(0, 8)}`
    psql(url, `create role ${role} login; grant create on schema public to ${role}`)
    const asRole = url.replace("postgres@", `${role}@`)
    const layer = Layer.provide(SqlMemory.layerPostgres(asRole, { embeddings: true }), TestMemory.layerEmbeddings())
    const error = yield* Effect.flip(start(layer))
    assert.include(error.message, "needs pgvector")
    assert.isFalse(error.isRetryable)
    const { notes } = yield* start(SqlMemory.layerPostgres(asRole))
    yield* notes.put("k", "word")
    assert.lengthOf(yield* notes.search("word"), 1)
  })
)
