// Adds to a counter once it is told to on its input: counter.ts PLACE TIMES
import { Effect, Option, Schema } from "effect"
import { Memory } from "effect-stategraph"
import { SqlMemory } from "effect-stategraph/sql"
import { once } from "node:events"

const [place, times] = process.argv.slice(2)

const program = Effect.gen(function* () {
  const counters = yield* Memory.open(Memory.define("counters", Schema.Int), "shared")
  // The pause leaves room for the other process between the read and the write.
  const add = counters.update("n", (n) => Effect.as(Effect.sleep(1), Option.getOrElse(n, () => 0) + 1))
  yield* Effect.replicateEffect(add, Number(times), { concurrency: 4 })
})

console.log("ready")
await once(process.stdin.resume(), "end")
await Effect.runPromise(
  Effect.provide(program, place.startsWith("postgres:") ? SqlMemory.layerPostgres(place) : SqlMemory.layerSqlite(place))
)
