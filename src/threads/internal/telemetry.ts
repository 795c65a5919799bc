/**
 * Logs and counts what goes wrong around a turn.
 */
import * as Effect from "effect/Effect"
import * as Metric from "effect/Metric"
import type { Key } from "../Store.ts"

const counter = (name: string, description: string) => Metric.counter(name, { description, incremental: true })

const COUNTERS = {
  takeover: counter("stategraph_takeovers_total", "Turns taken over from an owner that died or left"),
  retry: counter("stategraph_turn_retries_total", "Turns tried again after a passing failure"),
  lostLease: counter("stategraph_leases_lost_total", "Leases lost to another owner"),
  failedRenewal: counter("stategraph_lease_renewals_failed_total", "Renewals of a lease that the store failed")
}

export const report = (incident: keyof typeof COUNTERS, { graph, id }: Key, message: string): Effect.Effect<void> =>
  Effect.andThen(
    Metric.update(Metric.withAttributes(COUNTERS[incident], { graph }), 1),
    Effect.annotateLogs(Effect.logWarning(message), { graph, thread: id })
  )

/** Logs a warning about work that no caller waits for. */
export const warn = (graph: string, message: string): Effect.Effect<void> =>
  Effect.annotateLogs(Effect.logWarning(message), { graph })
