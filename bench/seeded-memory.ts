/** Databases of Memory in which every user has the same 1,000 items, so that the other users' items match a search too. */
import { EmbeddingModel } from "effect/ai"
import { SqlClient } from "effect/sql"
import assert from "node:assert/strict"
import { hash } from "node:crypto"
import { SqlCheckpointer, SqlMemory } from "../dist/sql/index.js"
import { Effect, Layer, Memory, Schema } from "./ours.ts"

export const PER_USER = 1000

export const Notes = Memory.define("notes", Schema.String)

/** A word of its own, and seven of 2,000 whose frequencies follow Zipf's law. */
export const textOf = (index: number): string => {
  const words = Array.from(hash("sha256", `${index}`, "buffer").subarray(0, 7), (byte) => 2000 ** (byte / 256))
  return [`n${index}`, ...words.map((rank) => `w${Math.floor(rank)}`)].join(" ")
}

/** A stand-in, whose eight dimensions are a hash of the text. */
const StandIn = Layer.effect(
  EmbeddingModel.EmbeddingModel,
  EmbeddingModel.make({
    embedMany: ({ inputs }) =>
      Effect.succeed({
        results: inputs.map((text) => Array.from(hash("sha256", text, "buffer").subarray(0, 8), (byte) => byte - 128)),
        usage: { inputTokens: undefined }
      })
  })
)

const isPostgres = (database: string) => database.startsWith("postgres:")

/** Memory and its client, at a URL or in a file. */
export const layerAt = (database: string) =>
  SqlMemory.layer({ embeddings: true }).pipe(
    Layer.provide(StandIn),
    Layer.provideMerge(
      isPostgres(database)
        ? SqlCheckpointer.layerPostgres(database)
        : SqlCheckpointer.layerSqlite(database, { synchronous: "NORMAL" })
    )
  )

/** Memory writes each user's first item and one set of the others, which SQL copies for the users in turn. */
export const seed = (database: string, count: number): Promise<void> =>
  Effect.gen(function* () {
    const put = (user: string, index: number) =>
      Effect.flatMap(Memory.open(Notes, user), (notes) => notes.put(`${index}`, textOf(index)))
    for (let user = 0; user < count / PER_USER; user++) yield* put(`u${user}`, 0)
    for (let index = 1; index < PER_USER; index++) yield* put("original", index)

    const sql = yield* SqlClient.SqlClient
    const copied = "collection key version created updated length model fields terms json text embedding".split(" ")
    const kept = isPostgres(database) ? ["namespace"] : ["namespace", "prefix"]
    // In this order a user's rows lie all over the table, as they do when many users write for a long time.
    yield* sql.unsafe(`insert into stategraph_memory (${[...kept, ...copied].join()})
      select ${[...kept.map((name) => `owner.${name}`), ...copied.map((name) => `item.${name}`)].join()}
      from stategraph_memory item, stategraph_memory owner
      where item.namespace = 'original' and owner.key = '0' order by item.key`)
    yield* Memory.Memory.use((memory) => memory.deleteNamespace("original"))
    // What autovacuum would do in time.
    if (isPostgres(database)) yield* sql`vacuum analyze stategraph_memory`
    const [{ rows }] = yield* sql<{ rows: number }>`select cast(count(*) as integer) as rows from stategraph_memory`
    assert.equal(rows, count)
  }).pipe(Effect.provide(layerAt(database)), Effect.runPromise)
