/** The PostgreSQL that a suite's subjects share, and what it says they wrote. */
import { execFileSync } from "node:child_process"
import { join } from "node:path"
import { createDatabase, postgresBin, startPostgres } from "../scripts/postgres.ts"
import type { Figures, Suite } from "./suite.ts"

/** A server with its default settings, so every commit waits for `fsync`. */
export const sharePostgres: NonNullable<Suite["share"]> = async () => {
  const { stop, url } = await startPostgres()
  return { value: url, stop }
}

/** The URL of a new database on the shared server. */
export const ownDatabase = (): string => createDatabase(process.env.BENCH_SHARED!)

/** Only a transaction that writes or locks is given an id. The counts are the whole server's. */
const written = () => {
  const query = "select pg_snapshot_xmax(pg_current_snapshot()), pg_current_wal_insert_lsn() - '0/0'"
  const row = execFileSync(join(postgresBin!, "psql"), [process.env.BENCH_SHARED!, "-XqAtc", query], {
    encoding: "utf8"
  })
  const [transactions, bytes] = row.split("|").map(Number)
  return { transactions, bytes }
}

export const TRANSACTIONS = "Writing transactions a step"

/** The microseconds a step of work that takes `steps` steps, and what the server wrote for them. */
export const perStep = async (steps: number, work: () => Promise<void>): Promise<Figures> => {
  const before = written()
  const start = performance.now()
  await work()
  const millis = performance.now() - start
  const after = written()
  return {
    figure: (millis * 1000) / steps,
    beside: {
      "Steps a second": (steps * 1000) / millis,
      [TRANSACTIONS]: (after.transactions - before.transactions) / steps,
      "Write-ahead log a step, bytes": (after.bytes - before.bytes) / steps
    }
  }
}
