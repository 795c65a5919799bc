import { assert, describe, it } from "@effect/vitest"
import { Context, Effect, Exit, Fiber, Layer, Scope } from "effect"
import { Checkpointer } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { proxyTo } from "../support/proxy.ts"
import { freshPostgres, hasPostgres } from "../support/stores.ts"

const key = { graph: "g", id: "t" }
const storeOf = (layer) => Effect.map(Layer.build(layer), Context.get(Checkpointer.Checkpointer))
const entry = (seq, kind, data) => ({ seq, kind, data })
const head = { status: "running", meta: "m" }

/** Each sends the text STALL. */
const operations = {
  "one entry": (store, lease) => store.write(lease, { entries: [entry(1, "full", "STALL")] }),
  "a write of many parts": (store, lease) =>
    store.write(lease, { head, entries: [entry(1, "full", "a"), entry(2, "note", "STALL")], dropNotesBefore: 1 }),
  "a read": (store) => store.findRequest(key, "STALL")
}

/** Leaves an operation hanging on the only connection of a pool. The lease has run out. */
const stalled = Effect.fnUntraced(function* (operation, lose) {
  const database = freshPostgres()
  const proxy = yield* proxyTo(database)
  const scope = yield* Scope.make()
  const store = yield* Scope.provide(storeOf(SqlCheckpointer.layerPostgres(proxy.url, { maxConnections: 1 })), scope)
  const { epoch } = yield* store.acquire(key, { owner: "first", millis: 0, create: true })
  const stall = proxy.stallAt("STALL", lose)
  const fiber = yield* Effect.forkDetach(operation(store, { ...key, epoch, owner: "first" }))
  yield* stall
  return { database, store, fiber, close: Scope.close(scope, Exit.void) }
})

// The driver takes five seconds to give up on a connection, so these wait side by side.
describe.skipIf(!hasPostgres).concurrent("a connection that stops passing bytes", () => {
  for (const [name, operation] of Object.entries(operations)) {
    for (const lose of ["request", "reply"]) {
      it.live(`holds no lock and is replaced, when it loses the ${lose} of ${name}`, () =>
        Effect.gen(function* () {
          const { close, database, fiber, store } = yield* stalled(operation, lose)
          const other = yield* storeOf(SqlCheckpointer.layerPostgres(database))
          assert.include(yield* other.acquire(key, { owner: "second", millis: 0, create: false }), { epoch: 2 })
          yield* Effect.forkDetach(Fiber.interrupt(fiber))
          assert.include(yield* store.acquire(key, { owner: "third", millis: 0, create: false }), { epoch: 3 })
          if (lose === "request") assert.isEmpty(yield* store.read(key))
          yield* close
        })
      )
    }
  }

  it.live("lets the Layer close", () =>
    Effect.gen(function* () {
      const { close, fiber } = yield* stalled(operations["a write of many parts"], "reply")
      yield* Effect.forkDetach(Fiber.interrupt(fiber))
      yield* close
      assert.isTrue(Exit.hasInterrupts(yield* Fiber.await(fiber)))
    })
  )

  for (const [moment, text, lose] of [
    ["connecting", "user", "request"],
    ["reading the version", "max(migration_id)", "reply"],
    ["beginning the migration", "begin isolation", "reply"],
    ["making a table", "create table stategraph_log", "reply"],
    ["committing the migration", "commit\0", "reply"]
  ]) {
    it.live(`fails the start while ${moment}, and the next start works`, () =>
      Effect.gen(function* () {
        const proxy = yield* proxyTo(freshPostgres())
        const stall = proxy.stallAt(text, lose)
        const error = yield* Effect.flip(
          Effect.scoped(storeOf(SqlCheckpointer.layerPostgres(proxy.url, { openTimeout: "10 seconds" })))
        )
        yield* stall
        assert.isTrue(error.isRetryable)
        assert.match(error.message, /did not open within 10s|timed out/)
        assert.isEmpty(yield* (yield* storeOf(SqlCheckpointer.layerPostgres(proxy.url))).read(key))
      })
    )
  }
})
