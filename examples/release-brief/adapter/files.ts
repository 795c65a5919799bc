/** Reading with a size limit, and writing so that a file appears whole or not at all. */
import { Effect, FileSystem, Option, Path, type PlatformError, type Schema } from "effect"
import { Sandbox } from "effect-stategraph"
import { randomUUID } from "node:crypto"
import { FileError } from "../errors.ts"
import { decode } from "../shapes.ts"

const MAX_BYTES = 1_048_576

/** The class of the error that a bad file causes. */
export type Failure<E> = new (fields: { readonly message: string }) => E

/** A missing grant is reported as that, and any other failure as a `FileError`. */
export const fileError = (
  error: PlatformError.PlatformError
): Effect.Effect<never, FileError | Sandbox.PermissionDeniedError> =>
  Effect.fail(Option.getOrElse(Sandbox.denial(error), () => new FileError({ message: error.message })))

/** Gives `undefined` where there is no such file. */
export const orAbsent = <A, R>(operation: Effect.Effect<A, PlatformError.PlatformError, R>) =>
  Effect.catchIf(
    operation,
    ({ reason }) => reason._tag === "NotFound",
    () => Effect.undefined
  )

/** Whether anything has that name, be it a dangling link. */
export const isTaken = (path: string) =>
  FileSystem.FileSystem.use((fs) => Effect.map(orAbsent(fs.lstat(path)), (info) => info !== undefined))

const tooLarge = (name: string) => ({ message: `${name} is larger than ${MAX_BYTES} bytes` })

/** A file's bytes, or `undefined`. Its kind and size are checked before it is opened. */
export const readBytes = Effect.fnUntraced(function* <E>(file: string, Invalid: Failure<E>) {
  const fs = yield* FileSystem.FileSystem
  const info = yield* orAbsent(fs.stat(file))
  if (info === undefined) return undefined
  if (info.type !== "File") return yield* Effect.fail(new Invalid({ message: `${file} is not a regular file` }))
  if (info.size > MAX_BYTES) return yield* Effect.fail(new Invalid(tooLarge(file)))
  return yield* orAbsent(fs.readFile(file))
})

/** Parses UTF-8 JSON, with or without a byte-order mark. */
export const parseJson = <E>(bytes: Uint8Array, name: string, Invalid: Failure<E>): Effect.Effect<unknown, E> =>
  bytes.length > MAX_BYTES
    ? Effect.fail(new Invalid(tooLarge(name)))
    : Effect.try({
        try: (): unknown => JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes)),
        catch: (error) => new Invalid({ message: `${name} is not UTF-8 JSON: ${String(error)}` })
      })

/** Reads a JSON file that must exist and fit `schema`. */
export const readJson = Effect.fnUntraced(function* <A, E>(
  file: string,
  schema: Schema.Decoder<A>,
  Invalid: Failure<E>
) {
  const bytes = yield* readBytes(file, Invalid)
  if (bytes === undefined) return yield* Effect.fail(new Invalid({ message: `${file} does not exist` }))
  return yield* decode(schema, yield* parseJson(bytes, file, Invalid), file, Invalid)
})

/** The text of a JSON file. */
export const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`

/** Makes the names in a directory durable. */
export const flushDirectory = (directory: string) =>
  FileSystem.FileSystem.use((fs) => Effect.scoped(Effect.flatMap(fs.open(directory), (handle) => handle.sync)))

/** Whether `write` left this behind when its process was killed. */
export const isTemporary = (name: string): boolean => /^\.[0-9a-f-]{36}\.tmp$/.test(name)

/**
 * Writes `name` under `root` and flushes it. With `once`, an existing file fails with `AlreadyExists`. The temporary
 * file lies in `root`, so `rounds/` and `revisions/` never hold anything but whole files.
 */
export const write = Effect.fnUntraced(
  function* (root: string, name: string, text: string, options?: { readonly once: boolean }) {
    const fs = yield* FileSystem.FileSystem
    const path = yield* Path.Path
    const target = path.join(root, name)
    const temporary = path.join(root, `.${randomUUID()}.tmp`)
    yield* Effect.gen(function* () {
      const file = yield* fs.open(temporary, { flag: "wx" })
      yield* file.writeAll(new TextEncoder().encode(text))
      yield* file.sync
    }).pipe(
      Effect.scoped,
      Effect.andThen(
        options?.once ? Effect.andThen(fs.link(temporary, target), fs.remove(temporary)) : fs.rename(temporary, target)
      ),
      Effect.onError(() => Effect.ignore(fs.remove(temporary)))
    )
    yield* flushDirectory(path.dirname(target))
  },
  // An interrupted system call would go on in the background, after the run has given up its lock.
  Effect.uninterruptible
)
