// Opens a store, and hangs once the upgrade has made its changes but not committed them: upgrade-worker.ts PLACE
import { Effect } from "effect"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { Statement } from "effect/sql"

const [place] = process.argv.slice(2)
let hasBegun = false

const hangAfterTheFirstChange = (statement) =>
  Effect.suspend(() => {
    if (hasBegun)
      return Effect.andThen(
        Effect.sync(() => console.log("halfway")),
        Effect.sleep("1 minute")
      )
    hasBegun = statement.compile()[0].startsWith("create table stategraph_blobs")
    return Effect.void
  }).pipe(Effect.as(statement))

await Effect.void.pipe(
  Effect.provide(
    place.startsWith("postgres:") ? SqlCheckpointer.layerPostgres(place) : SqlCheckpointer.layerSqlite(place)
  ),
  Effect.provideService(Statement.CurrentTransformer, hangAfterTheFirstChange),
  Effect.runPromise
)
