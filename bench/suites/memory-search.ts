import assert from "node:assert/strict"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { installPgvector, startPgvector } from "../../scripts/pgvector.ts"
import { type Suite, timed } from "../suite.ts"

const STORES = ["PostgreSQL", "SQLite"] as const
const WAYS = ["words", "meaning", "both"] as const
const [FEW, MANY] = [10_000, 1_000_000]

const nameOf = (store: string, by: string, count: number) => `${store}, by ${by}, among ${count.toLocaleString("en")}`

const share = async () => {
  const { seed } = await import("../seeded-memory.ts")
  await installPgvector()
  const postgres = await startPgvector({ fsync: "off" })
  const folder = mkdtempSync(join(tmpdir(), "stategraph-bench-"))
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }))
  const databases: Record<string, string> = {}
  for (const store of STORES) {
    for (const count of [FEW, MANY]) {
      console.error(`memory-search: seeding ${store} with ${count} items`)
      const database = store === "SQLite" ? join(folder, `${count}.db`) : postgres.createDatabase()
      await seed(database, count)
      databases[`${store} ${count}`] = database
    }
  }
  return { value: JSON.stringify(databases), stop: postgres.stop }
}

const subject = (store: string, by: (typeof WAYS)[number], count: number) => async () => {
  const { Effect, ManagedRuntime, Memory } = await import("../ours.ts")
  const { layerAt, Notes, PER_USER, textOf } = await import("../seeded-memory.ts")
  const runtime = ManagedRuntime.make(layerAt(JSON.parse(process.env.BENCH_SHARED!)[`${store} ${count}`]))
  // Another user each time, so that the same few pages are not all that is read.
  let calls = 0
  const search = Effect.gen(function* () {
    const wanted = calls++ % PER_USER
    const notes = yield* Memory.open(Notes, `u${(calls * 7919) % (count / PER_USER)}`)
    return { wanted, found: yield* notes.search(textOf(wanted), { by }) }
  })
  return timed({
    per: 1000,
    run: () => runtime.runPromise(search),
    check: ({ found, wanted }) => assert.equal(found[0].key, `${wanted}`)
  })
}

const cases = STORES.flatMap((store) => WAYS.map((by) => ({ store, by })))

export default {
  title: "A search of one user's 1,000 items",
  unit: "ms",
  share,
  subjects: Object.fromEntries(
    cases.flatMap(({ by, store }) => [MANY, FEW].map((count) => [nameOf(store, by, count), subject(store, by, count)]))
  ),
  ratios: cases.map(({ by, store }) => ({ of: nameOf(store, by, MANY), to: nameOf(store, by, FEW), atMost: 2 }))
} satisfies Suite
