import { Effect, Schedule } from "effect"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { delimiter, join } from "node:path"
import { freePort } from "../../scripts/postgres.ts"

export const nginxPath = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"]
  .map((folder) => join(folder, "nginx"))
  .find(existsSync)

/** Starts nginx on loopback with this `location` block and no other settings, until the Scope closes, and gives its URL. */
export const behindNginx = Effect.fnUntraced(function* (location: string) {
  const port = yield* Effect.promise(freePort)
  const folder = mkdtempSync(join(tmpdir(), "stategraph-nginx-"))
  yield* Effect.addFinalizer(() => Effect.sync(() => rmSync(folder, { recursive: true })))
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${name};`)
  const settings = `daemon off; master_process off; pid nginx.pid; events {}
    http { access_log off; ${temporary.join(" ")} server { listen 127.0.0.1:${port}; ${location} } }`
  writeFileSync(join(folder, "nginx.conf"), settings)
  yield* Effect.acquireRelease(
    Effect.sync(() => spawn(nginxPath!, ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], { stdio: "ignore" })),
    (child) => Effect.promise(async () => child.kill("SIGKILL") && once(child, "close"))
  )
  const url = `http://127.0.0.1:${port}`
  const answers = Effect.tryPromise(() => fetch(url).then((response) => response.text()))
  yield* Effect.timeout(Effect.retry(answers, Schedule.spaced(20)), "20 seconds")
  return url
})
