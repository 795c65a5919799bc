/** Embeddings by all-MiniLM-L6-v2, which is downloaded from Hugging Face. The model and its answers are kept in .tmp. */
import { mkdirSync } from "node:fs"
import { join } from "node:path"
import { DatabaseSync } from "node:sqlite"

const MODEL = "Xenova/all-MiniLM-L6-v2"

const folder = join(import.meta.dirname, "../.tmp/embeddings")

const load = async () => {
  const { pipeline } = await import("@huggingface/transformers")
  console.error(`Loading ${MODEL}`)
  const extract = await pipeline("feature-extraction", MODEL, {
    dtype: "fp32",
    cache_dir: folder,
    session_options: { intraOpNumThreads: 1 }
  })
  return async (text: string) => (await extract(text, { pooling: "mean", normalize: true })).data as Float32Array
}

/** Gives a function that embeds each text once, ever. The model is loaded only for a text that is new. */
export const openEmbeddings = (): ((text: string) => Promise<Array<number>>) => {
  mkdirSync(folder, { recursive: true })
  const cache = new DatabaseSync(join(folder, "all-MiniLM-L6-v2.db"))
  cache.exec("pragma journal_mode = wal; create table if not exists embeddings (text text primary key, vector blob)")
  const read = cache.prepare("select vector from embeddings where text = ?")
  const write = cache.prepare("insert or ignore into embeddings values (?, ?)")
  let model: ReturnType<typeof load> | undefined
  return async (text) => {
    const known = read.get(text)?.vector as Uint8Array | undefined
    if (known) return Array.from(new Float32Array(new Uint8Array(known).buffer))
    const vector = await (await (model ??= load()))(text)
    write.run(text, vector)
    return Array.from(vector)
  }
}
