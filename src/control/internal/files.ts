/**
 * The guarded FileSystem.
 */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as PlatformError from "effect/PlatformError"
import * as Sink from "effect/Sink"
import * as Stream from "effect/Stream"
import type { PermissionDeniedError } from "../Denial.ts"
import { current, denied, findDenial, type Grants } from "./grants.ts"
import { contains, directoryOf, isAbsolute, locate, parentOf, Probing } from "./paths.ts"

type Access = "read" | "write"
type Check<A = void> = Effect.Effect<A, PlatformError.PlatformError>

const refuse = (method: string, cause: PermissionDeniedError): Check<never> =>
  Effect.fail(
    PlatformError.systemError({
      _tag: "PermissionDenied",
      module: "FileSystem",
      method,
      description: cause.message,
      cause
    })
  )

const passes = (check: Check): Check<boolean> =>
  Effect.catchIf(
    Effect.as(check, true),
    (error) => findDenial(error) !== undefined,
    () => Effect.succeed(false)
  )

const accessOf = (flag: FileSystem.OpenFlag): ReadonlyArray<Access> =>
  flag === "r" ? ["read"] : /^[wa]x?$/.test(flag) ? ["write"] : ["write", "read"]

export const guardFileSystem = (fs: FileSystem.FileSystem, own?: Grants): FileSystem.FileSystem => {
  const check = Effect.fnUntraced(function* (
    method: string,
    path: string,
    accesses: ReadonlyArray<Access>,
    follow: boolean = true
  ) {
    if (yield* Probing) return
    const all = yield* current(own)
    for (const { real, sound } of yield* locate(fs, path, follow)) {
      for (const access of accesses) {
        const inside = all.every(({ [access]: roots }) => roots?.some((root) => contains(root, real)) ?? true)
        if (inside && sound) continue
        const why = inside ? `".." follows a directory that does not exist` : undefined
        return yield* refuse(method, denied(access, path, why))
      }
    }
  })

  /** A new directory is durable only once its parent is flushed. A directory's handle gives `stat` and `sync` alone. */
  const isParentOfWritable = Effect.fnUntraced(
    function* (path: string) {
      const all = yield* current(own)
      const holds = (real: string) =>
        all.every(({ write }) => write?.some((root) => parentOf(root) === real || contains(root, real)) ?? true)
      const places = yield* locate(fs, path, true)
      return places.every(({ real }) => holds(real)) && (yield* fs.stat(path)).type === "Directory"
    },
    Effect.provideService(Probing, true)
  )

  const overlapsReadable = Effect.fnUntraced(function* (path: string) {
    const all = yield* current(own)
    return (yield* locate(fs, path, false)).some(({ real }) =>
      all.every(({ read }) => read?.some((root) => contains(root, real) || contains(real, root)) ?? true)
    )
  })

  const one =
    <Args extends ReadonlyArray<unknown>, A, R>(
      method: string,
      access: Access,
      run: (path: string, ...args: Args) => Effect.Effect<A, PlatformError.PlatformError, R>,
      follow = true
    ) =>
    (path: string, ...args: Args) =>
      Effect.flatMap(check(method, path, [access], follow), () => run(path, ...args))

  const temporary =
    <R>(method: string, run: (options?: Temporary) => Effect.Effect<string, PlatformError.PlatformError, R>) =>
    (options?: Temporary) =>
      Effect.suspend(() => {
        if (options?.directory === undefined) {
          return refuse(method, denied("write", "the system's temporary directory", "name a granted `directory`"))
        }
        const { directory, prefix = "", suffix = "" } = options
        if (/[\\/]/.test(prefix + suffix) || prefix === "." || prefix === "..") {
          return refuse(method, denied("write", `${directory}/${prefix}*${suffix}`, "a prefix or suffix is a path"))
        }
        return Effect.flatMap(check(method, directory, ["write"]), () => run(options))
      })

  /** The entries beneath a directory. Node's own recursive listing would follow links out of it. */
  const tree = Effect.fnUntraced(function* (path: string) {
    const names: Array<string> = []
    const directories = [""]
    for (const directory of directories) {
      for (const { name, type } of yield* fs.readDirectoryEntries(`${path}/${directory}`)) {
        names.push(directory + name)
        if (type === "Directory") directories.push(`${directory}${name}/`)
      }
    }
    return names
  })

  // Nothing of `fs` is spread in: a method that a later Effect adds is a compile error here, and absent until guarded.
  const guarded: Omit<FileSystem.FileSystem, "glob" | `~${string}`> = {
    access: one("access", "read", fs.access),
    exists: one("exists", "read", fs.exists),
    stat: one("stat", "read", fs.stat),
    lstat: one("lstat", "read", fs.lstat, false),
    readLink: one("readLink", "read", fs.readLink, false),
    realPath: one("realPath", "read", fs.realPath),
    readFile: one("readFile", "read", fs.readFile),
    readFileString: one("readFileString", "read", fs.readFileString),
    readDirectoryEntries: one("readDirectoryEntries", "read", fs.readDirectoryEntries),
    readDirectory: one("readDirectory", "read", (path, options?: { readonly recursive?: boolean | undefined }) =>
      options?.recursive && path !== "" ? tree(path) : fs.readDirectory(path)
    ),
    chmod: one("chmod", "write", fs.chmod),
    chown: one("chown", "write", fs.chown),
    utimes: one("utimes", "write", fs.utimes),
    truncate: one("truncate", "write", fs.truncate),
    writeFile: one("writeFile", "write", fs.writeFile),
    writeFileString: one("writeFileString", "write", fs.writeFileString),
    makeDirectory: one("makeDirectory", "write", fs.makeDirectory),
    remove: one("remove", "write", fs.remove, false),
    makeTempDirectory: temporary("makeTempDirectory", fs.makeTempDirectory),
    makeTempDirectoryScoped: temporary("makeTempDirectoryScoped", fs.makeTempDirectoryScoped),
    makeTempFile: temporary("makeTempFile", fs.makeTempFile),
    makeTempFileScoped: temporary("makeTempFileScoped", fs.makeTempFileScoped),
    open: Effect.fnUntraced(function* (path, options) {
      const flag = options?.flag ?? "r"
      const allowed = check("open", path, accessOf(flag))
      yield* Effect.catch(allowed, (error) =>
        flag === "r"
          ? Effect.flatMap(isParentOfWritable(path), (is) => (is ? Effect.void : Effect.fail(error)))
          : Effect.fail(error)
      )
      return yield* fs.open(path, options)
    }),
    stream: (path, options) =>
      Stream.unwrap(Effect.map(check("stream", path, ["read"]), () => fs.stream(path, options))),
    sink: (path, options) => Sink.unwrap(Effect.map(check("sink", path, ["write"]), () => fs.sink(path, options))),
    watch: (path, options) =>
      Stream.unwrap(Effect.map(check("watch", path, ["read"]), () => fs.watch(path, options))).pipe(
        // A recursive watcher may follow a link out.
        Stream.filterEffect((event) => passes(check("watch", `${path}/${event.path}`, ["read"], false)))
      ),
    copyFile: Effect.fnUntraced(function* (from, to) {
      yield* check("copyFile", from, ["read"])
      yield* check("copyFile", to, ["write"])
      yield* fs.copyFile(from, to)
    }),
    copy: Effect.fnUntraced(function* (from, to, options) {
      yield* check("copy", from, ["read"])
      yield* check("copy", from, ["read"], false)
      yield* check("copy", to, ["write"])
      yield* check("copy", to, ["write"], false)
      // The destination may already hold links.
      if ((yield* fs.lstat(from)).type === "Directory") {
        for (const name of yield* tree(from)) yield* check("copy", `${to}/${name}`, ["write"])
      }
      yield* fs.copy(from, to, options)
    }),
    rename: Effect.fnUntraced(function* (from, to) {
      yield* check("rename", from, ["write"], false)
      yield* check("rename", to, ["write"], false)
      // Moving a file must not make it readable.
      if (yield* overlapsReadable(to)) yield* check("rename", from, ["read"], false)
      yield* fs.rename(from, to)
    }),
    link: Effect.fnUntraced(function* (from, to) {
      // The new name gives full access to the same file. Systems differ on whether a link in `from` is followed.
      yield* check("link", from, ["read", "write"])
      yield* check("link", from, ["read", "write"], false)
      yield* check("link", to, ["write"], false)
      yield* fs.link(from, to)
    }),
    symlink: Effect.fnUntraced(function* (target, path) {
      yield* check("symlink", path, ["write"], false)
      yield* check("symlink", isAbsolute(target) ? target : directoryOf(path) + target, ["read"])
      yield* fs.symlink(target, path)
    })
  }
  // `make` builds `glob` on the guarded operations. The other derived ones stay those of `fs`, which may be its own.
  return { ...FileSystem.make(guarded), ...guarded }
}

interface Temporary {
  readonly directory?: string | undefined
  readonly prefix?: string | undefined
  readonly suffix?: string | undefined
}
