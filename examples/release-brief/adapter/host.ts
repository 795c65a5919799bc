/** The two questions that the sandboxed `FileSystem` cannot answer. Both only look; neither reads a user's file. */
import { Effect, Option, Predicate, Schema } from "effect"
import { existsSync, readFileSync } from "node:fs"
import { hostname } from "node:os"

/** Whether a link leads anywhere. The sandbox refuses a link that leaves it, dangling or not. */
export const leadsSomewhere = (link: string): Effect.Effect<boolean> => Effect.sync(() => existsSync(link))

/** Names a process. `started` tells it from a later one that was given the same id. */
export const Process = Schema.Struct({
  host: Schema.String,
  pid: Schema.Int.check(Schema.isGreaterThan(0)),
  started: Schema.NullOr(Schema.String)
})
export type Process = typeof Process.Type

/** Fields 3 and 22 of proc_pid_stat(5). They follow the command's name, which may hold spaces. */
const status = Option.liftThrowable((pid: number) => {
  const text = readFileSync(`/proc/${pid}/stat`, "utf8")
  const fields = text.slice(text.lastIndexOf(")") + 2).split(" ")
  return { state: fields[0], started: fields[19] }
})

/** This process. */
export const self: Effect.Effect<Process> = Effect.sync(() => ({
  host: hostname(),
  pid: process.pid,
  started: Option.getOrUndefined(status(process.pid))?.started ?? null
}))

/** False only if the process has certainly ended, which cannot be known of one on another host. */
export const mayBeAlive = ({ host, pid, started }: Process): Effect.Effect<boolean> =>
  Effect.suspend(() => {
    if (host !== hostname()) return Effect.succeed(true)
    const now = Option.getOrUndefined(status(pid))
    // A killed process stays a zombie, and answers signals, until its parent collects it.
    if (now) return Effect.succeed(now.state !== "Z" && (started === null || now.started === started))
    return Effect.try({
      try: () => process.kill(pid, 0),
      catch: (error) => Predicate.hasProperty(error, "code") && error.code === "EPERM"
    }).pipe(Effect.catch(Effect.succeed))
  })
