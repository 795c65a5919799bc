/**
 * Where a path really leads. `realPath` cannot say: it fails on what does not exist yet, and Node's drops `link/..`
 * as text, where the kernel follows the link first.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { FileSystem } from "effect/FileSystem"
import * as PlatformError from "effect/PlatformError"

/** Set while the guard itself looks at the disk, so that a guard beneath it lets it see the ancestors of a grant. */
export const Probing = Context.Reference<boolean>("effect-stategraph/Sandbox/Probing", { defaultValue: () => false })

/** Linux's own limit. */
const maxLinks = 40

export const isAbsolute = (path: string): boolean => /^([A-Za-z]:)?[\\/]/.test(path)

/** The path up to and including its last separator. */
export const directoryOf = (path: string): string => /^.*[\\/]/s.exec(path)?.[0] ?? ""

/** For real paths, in which the root is the empty string. */
export const parentOf = (real: string): string => real.slice(0, Math.max(0, real.lastIndexOf("/")))

export const contains = (directory: string, real: string): boolean =>
  real === directory || real.startsWith(`${directory}/`)

const tooManyLinks = (path: string) =>
  PlatformError.systemError({
    _tag: "BadResource",
    module: "FileSystem",
    method: "realPath",
    pathOrDescriptor: path,
    description: "Too many symbolic links"
  })

const withoutDots = (parts: ReadonlyArray<string>): Array<string> => {
  const kept: Array<string> = []
  for (const part of parts) {
    if (part === "..") kept.splice(Math.max(1, kept.length - 1))
    else if (kept.length === 0 || (part !== "" && part !== ".")) kept.push(part)
  }
  return kept
}

/** A real path. It is not `sound` if the way there leaves a directory that does not exist, which `mkdir -p` creates. */
export interface Place {
  readonly real: string
  readonly sound: boolean
}

/**
 * Every place that an operation on `path` may touch: the kernel's reading first, then that of code that tidies the
 * text beforehand. Without `follow`, a link at the end stands for itself.
 */
export const locate = Effect.fnUntraced(
  function* (fs: FileSystem, path: string, follow: boolean) {
    const cwd = path.startsWith("/") ? "/" : yield* fs.realPath(".")
    const windows = !cwd.startsWith("/")
    const split = (text: string) => text.split(windows ? /[\\/]/ : "/")
    const rooted = (text: string) => (windows ? isAbsolute(text) : text.startsWith("/"))

    const walk = Effect.fnUntraced(function* (parts: ReadonlyArray<string>) {
      const todo = parts.toReversed()
      let real = todo.pop()!
      let exists = true
      let sound = true
      let links = 0
      for (let part = todo.pop(); part !== undefined; part = todo.pop()) {
        if (part === "" || part === ".") continue
        if (part === "..") {
          sound &&= exists
          real = parentOf(real)
          continue
        }
        const next = `${real}/${part}`
        if (exists && (follow || todo.length > 0)) {
          // Any other failure, such as a path too long to look at, could hide a link.
          const info = yield* Effect.catchIf(
            fs.lstat(next),
            ({ reason }) => reason._tag === "NotFound" || reason._tag === "BadResource",
            () => Effect.undefined
          )
          if (info?.type === "SymbolicLink") {
            if (++links > maxLinks) return yield* tooManyLinks(path)
            const target = yield* fs.readLink(next)
            todo.push(...split(target).toReversed())
            if (rooted(target)) real = todo.pop()!
            continue
          }
          exists = info !== undefined
        }
        real = next
      }
      return { real, sound }
    })

    const parts = split(rooted(path) ? path : `${cwd}/${path}`)
    const places: Array<Place> = [yield* walk(parts)]
    const last = parts.at(-1)
    if (parts.includes("..") || last === "" || last === ".") places.push(yield* walk(withoutDots(parts)))
    return places
  },
  Effect.provideService(Probing, true)
)
