// cluster-runner.ts DATABASE LEDGER PORT MILLIS: a runner of the drill's orders, tickets and reminders.
import { NodeRuntime } from "@effect/platform-node"
import { Layer, References } from "effect"
import { Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { clusterAt } from "../support/cluster.ts"
import { budget, ordersOn } from "./orders.ts"
import { remindersOn, withRetention } from "./reminders.ts"
import { ticketOptions, ticketsOn } from "./tickets/graph.ts"

const [database, ledger, port, millis] = process.argv.slice(2)
const [Tickets, Reminders] = [ticketsOn(ledger), remindersOn(ledger)]

Layer.mergeAll(
  ClusterThreads.layer(ordersOn(ledger, Number(millis)), { budget }),
  Layer.provide(Thread.layerScheduler(Tickets), ClusterThreads.layer(Tickets, ticketOptions)),
  withRetention(Reminders, ClusterThreads.layer(Reminders))
).pipe(
  Layer.provide(clusterAt(database, Number(port))),
  // The drill's faults fill the log with warnings.
  Layer.provide(Layer.succeed(References.MinimumLogLevel, "Fatal")),
  Layer.launch,
  NodeRuntime.runMain
)
