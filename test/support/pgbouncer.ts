import { Effect, Schedule } from "effect"
import { spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import { chmodSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { delimiter, join } from "node:path"
import { freePort, postgresBin } from "../../scripts/postgres.ts"

export const pgbouncerPath = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"]
  .map((folder) => join(folder, "pgbouncer"))
  .find(existsSync)

/** Starts PgBouncer in transaction mode in front of a database, until the Scope closes, and gives its URL. */
export const behindPgBouncer = Effect.fnUntraced(function* (database: string) {
  const url = new URL(database)
  const port = yield* Effect.promise(freePort)
  const folder = mkdtempSync(join(tmpdir(), "stategraph-pgbouncer-"))
  yield* Effect.addFinalizer(() => Effect.sync(() => rmSync(folder, { recursive: true })))
  chmodSync(folder, 0o755)
  const settings = [
    "[databases]",
    `* = host=127.0.0.1 port=${url.port} user=postgres`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = any",
    "pool_mode = transaction",
    // Few sessions, used in turn, so that a client seldom gets the same one twice.
    "default_pool_size = 4",
    "server_round_robin = 1",
    // It refuses to run as root.
    ...(process.getuid?.() === 0 ? ["user = nobody"] : [])
  ]
  writeFileSync(join(folder, "pgbouncer.ini"), settings.join("\n"))
  yield* Effect.acquireRelease(
    Effect.sync(() => spawn(pgbouncerPath!, [join(folder, "pgbouncer.ini")], { stdio: "ignore" })),
    (child) => Effect.promise(async () => child.kill("SIGKILL") && once(child, "close"))
  )
  url.port = String(port)
  const answers = Effect.sync(() => spawnSync(join(postgresBin!, "psql"), [url.href, "-Xqc", "select"]).status === 0)
  yield* Effect.timeout(Effect.repeat(answers, { until: Boolean, schedule: Schedule.spaced(50) }), "20 seconds")
  return url.href
})
