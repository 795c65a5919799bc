import assert from "node:assert/strict"
import { readFileSync } from "node:fs"
import { gunzipSync } from "node:zlib"
import { installPgvector, startPgvector } from "../../scripts/pgvector.ts"
import { openEmbeddings } from "../embeddings.ts"
import type { Survey } from "../suite.ts"

const LIMIT = 10
const STORES = ["Memory", "SQLite", "PostgreSQL"] as const
const WAYS = ["words", "meaning", "both"] as const
const PEER = "LangGraph.js, by meaning"

type Embed = ReturnType<typeof openEmbeddings>
type Conversations = Awaited<ReturnType<typeof read>>

const read = async (file: string) => {
  const { Schema } = await import("../ours.ts")
  const Conversation = Schema.Struct({
    messages: Schema.Array(Schema.Struct({ id: Schema.String, text: Schema.String })),
    questions: Schema.Array(Schema.Struct({ question: Schema.String, evidence: Schema.NonEmptyArray(Schema.String) }))
  })
  const bytes = readFileSync(file)
  const json = new TextDecoder().decode(file.endsWith(".gz") ? gunzipSync(bytes) : bytes)
  return Schema.decodeSync(Schema.fromJsonString(Schema.NonEmptyArray(Conversation)))(json)
}

/** The share of a question's evidence that is among the results, averaged over the questions. */
const recallOf = async (
  conversations: Conversations,
  search: (namespace: string, question: string) => Promise<ReadonlyArray<{ readonly key: string }>>
) => {
  const shares = []
  for (const [index, { questions }] of conversations.entries()) {
    for (const { evidence, question } of questions) {
      const found = new Set((await search(`c${index}`, question)).map(({ key }) => key))
      assert.ok(found.size <= LIMIT)
      shares.push(found.intersection(new Set(evidence)).size / new Set(evidence).size)
    }
  }
  return shares.reduce((sum, share) => sum + share) / shares.length
}

const ours = async (store: (typeof STORES)[number], url: string, conversations: Conversations, embed: Embed) => {
  const { Effect, Layer, ManagedRuntime, Memory, Schema } = await import("../ours.ts")
  const { SqlMemory } = await import("../../dist/sql/index.js")
  const { EmbeddingModel } = await import("effect/ai")
  const model = EmbeddingModel.make({
    embedMany: ({ inputs }) =>
      Effect.promise(async () => ({ results: await Promise.all(inputs.map(embed)), usage: { inputTokens: undefined } }))
  })
  const layer = {
    Memory: Memory.layerMemory({ embeddings: true }),
    SQLite: SqlMemory.layerSqlite(":memory:", { embeddings: true }),
    PostgreSQL: SqlMemory.layerPostgres(url, { embeddings: true })
  }[store]
  const runtime = ManagedRuntime.make(Layer.provide(layer, Layer.effect(EmbeddingModel.EmbeddingModel, model)))
  const Messages = Memory.define("messages", Schema.String)

  for (const [index, { messages }] of conversations.entries()) {
    const items = await runtime.runPromise(Memory.open(Messages, `c${index}`))
    await runtime.runPromise(Effect.forEach(messages, ({ id, text }) => items.put(id, text)))
  }
  const figures: Record<string, number> = {}
  for (const by of WAYS) {
    figures[`${store}, by ${by}`] = await recallOf(conversations, (namespace, question) =>
      runtime.runPromise(
        Effect.flatMap(Memory.open(Messages, namespace), (items) => items.search(question, { by, limit: LIMIT }))
      )
    )
  }
  await runtime.dispose()
  return figures
}

const peer = async (conversations: Conversations, embed: Embed) => {
  const { InMemoryStore } = await import("@langchain/langgraph")
  const { Embeddings } = await import("@langchain/core/embeddings")
  class Cached extends Embeddings {
    embedQuery = embed
    embedDocuments = (texts: Array<string>) => Promise.all(texts.map(embed))
  }
  // Without `fields` it would embed the item's JSON, and not the same text.
  const store = new InMemoryStore({ index: { dims: 384, embeddings: new Cached({}), fields: ["text"] } })
  // It searches by a prefix of the namespace's text, so without the last part "c1" would take in "c10".
  const path = (namespace: string) => [namespace, "messages"]
  for (const [index, { messages }] of conversations.entries())
    for (const { id, text } of messages) await store.put(path(`c${index}`), id, { text })
  return recallOf(conversations, (namespace, query) => store.search(path(namespace), { query, limit: LIMIT }))
}

export default {
  title: "Recall at 10 on long conversations",
  needs: "BENCH_CONVERSATIONS",
  measure: async () => {
    const conversations = await read(process.env.BENCH_CONVERSATIONS!)
    const embed = openEmbeddings()
    await installPgvector()
    const { stop, url } = await startPgvector({ fsync: "off" })
    const figures: Record<string, number> = {}
    try {
      for (const store of STORES) {
        console.error(`recall: ${store}`)
        Object.assign(figures, await ours(store, url, conversations, embed))
      }
    } finally {
      await stop()
    }
    return { ...figures, [PEER]: await peer(conversations, embed) }
  },
  targets: (figures) =>
    Object.fromEntries(
      STORES.flatMap((store) => {
        const [words, meaning, both] = WAYS.map((by) => figures[`${store}, by ${by}`])
        return [
          [`${store}, by words: at least 0.55`, words >= 0.55],
          [`${store}, by both: above each alone and the peer`, both > Math.max(words, meaning, figures[PEER])]
        ]
      })
    )
} satisfies Survey
