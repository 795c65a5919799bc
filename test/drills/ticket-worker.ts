// ticket-worker.ts DATABASE LEDGER MODE: a client and a scheduler of the tickets and the reminders. In the mode "finish" it
// begins nothing new, and ends when all that was begun has.
import { Effect, Layer, References } from "effect"
import { Thread } from "effect-stategraph"
import { writeSync } from "node:fs"
import { storeAt } from "./database.ts"
import { keepReminding, remindersOn, stopReminding, withRetention } from "./reminders.ts"
import { workOnTickets } from "./tickets/client.ts"
import { ticketOptions, ticketsOn } from "./tickets/graph.ts"

const [database, ledger, mode] = process.argv.slice(2)
const [Tickets, Reminders] = [ticketsOn(ledger), remindersOn(ledger)]
const lease = 250

const program = Effect.gen(function* () {
  const [tickets, reminders] = [yield* Tickets, yield* Reminders]
  writeSync(1, '["Ready"]\n')
  const reminding = mode === "finish" ? stopReminding(reminders, ledger) : keepReminding(reminders, ledger)
  yield* Effect.all([workOnTickets(tickets, ledger, 4, () => mode !== "finish"), reminding], { concurrency: 2 })
})

const Live = Layer.merge(
  Layer.provideMerge(Thread.layerScheduler(Tickets), Thread.layer(Tickets, { ...ticketOptions, lease })),
  withRetention(Reminders, Thread.layer(Reminders, { lease }))
)

await Effect.runPromise(
  program.pipe(
    Effect.provide(Layer.provide(Live, storeAt(database))),
    Effect.provideService(References.MinimumLogLevel, "Fatal")
  )
)
