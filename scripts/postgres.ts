// A throwaway PostgreSQL on loopback, for tests, drills and benchmarks.
import { execFileSync, spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs"
import { type AddressInfo, createServer } from "node:net"
import { tmpdir } from "node:os"
import { delimiter, join } from "node:path"
import { setTimeout } from "node:timers/promises"

const DEBIAN = "/usr/lib/postgresql"

/** The folder of the server's programs, if they are installed. */
export const postgresBin: string | undefined = [
  ...(process.env.PATH ?? "").split(delimiter),
  ...(existsSync(DEBIAN)
    ? readdirSync(DEBIAN)
        .sort((a, b) => Number(b) - Number(a))
        .map((version) => join(DEBIAN, version, "bin"))
    : [])
].find((folder) => ["initdb", "postgres", "psql"].every((program) => existsSync(join(folder, program))))

export const freePort = async (): Promise<number> => {
  const server = createServer().listen(0, "127.0.0.1")
  await once(server, "listening")
  const { port } = server.address() as AddressInfo
  await once(server.close(), "close")
  return port
}

export interface Postgres {
  /** The URL of its `postgres` database. */
  readonly url: string
  /** Makes an empty database and gives its URL. */
  readonly createDatabase: () => string
  /** Stops at once, as in a crash, and starts again on the same port and data. */
  readonly restart: () => Promise<void>
  /** Stops it and deletes its data. */
  readonly stop: () => Promise<void>
}

/** Makes an empty database on the server at `url`, and gives its URL. */
export const createDatabase = (url: string): string => {
  const name = `db_${crypto.randomUUID().replaceAll("-", "")}`
  execFileSync(join(postgresBin!, "psql"), [url, "-XqAtc", `create database ${name}`])
  return url.replace(/[^/]+$/, name)
}

/** `settings` are the server's own, such as `{ fsync: "off" }`. `prefix` names an installation other than the system's. */
export const startPostgres = async (
  settings: Readonly<Record<string, string>> = {},
  prefix?: string
): Promise<Postgres> => {
  if (postgresBin === undefined)
    throw new Error("PostgreSQL is not installed: its initdb, postgres and psql must be on the PATH")
  const data = mkdtempSync(join(tmpdir(), "stategraph-pg-"))
  // The server refuses to run as root.
  const id = (flag: string) => Number(execFileSync("id", [flag, "nobody"]))
  const user = process.getuid?.() === 0 ? { uid: id("-u"), gid: id("-g") } : undefined
  if (user) chownSync(data, user.uid, user.gid)
  const as = { ...user, cwd: data }
  const bin = prefix === undefined ? postgresBin : join(prefix, "bin")
  execFileSync(
    join(bin, "initdb"),
    ["-D", data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"],
    as
  )

  const port = await freePort()
  const url = `postgres://postgres@127.0.0.1:${port}/postgres`
  const all = { listen_addresses: "127.0.0.1", port, unix_socket_directories: "", max_connections: 200, ...settings }
  const start = async () => {
    const child = spawn(
      join(bin, "postgres"),
      ["-D", data, ...Object.entries(all).flatMap(([key, value]) => ["-c", `${key}=${value}`])],
      { ...as, stdio: "ignore" }
    )
    const closed = once(child, "close")
    while (spawnSync(join(postgresBin, "psql"), [url, "-Xqc", "select"]).status !== 0) {
      await setTimeout(50)
      if (child.exitCode !== null) throw new Error(`PostgreSQL did not start: it ended with status ${child.exitCode}`)
    }
    return { quit: () => child.kill("SIGQUIT"), closed }
  }
  let server = await start()
  const cleanUp = () => {
    server.quit()
    rmSync(data, { recursive: true, force: true, maxRetries: 5 })
  }
  process.on("exit", cleanUp)
  const halt = async () => {
    server.quit()
    await server.closed
  }

  return {
    url,
    createDatabase: () => createDatabase(url),
    restart: async () => {
      await halt()
      server = await start()
    },
    stop: async () => {
      process.off("exit", cleanUp)
      await halt()
      cleanUp()
    }
  }
}
