/** Where sources come from: the input directory, unless a Layer says otherwise. */
import { Context, Effect, FileSystem, Option, Path } from "effect"
import { Sandbox } from "effect-stategraph"
import { createHash } from "node:crypto"
import { type FileError, InvalidSourceError, SourceOutsideInputError } from "../errors.ts"
import { decode, SourceFile } from "../shapes.ts"
import { type Failure, orAbsent, parseJson, readBytes } from "./files.ts"
import { leadsSomewhere } from "./host.ts"

/** Provide this to replace the input directory's source files. The bytes are still validated and hashed. */
export class Sources extends Context.Service<
  Sources,
  {
    /** The bytes of a source, or `undefined` if it is absent. */
    readonly read: (id: string) => Effect.Effect<Uint8Array | undefined, InvalidSourceError | FileError>
  }
>()("release-brief/Sources") {}

/** The bytes of a file that really lies in the input directory, or `undefined` if there is none. */
export const readInput = Effect.fnUntraced(function* <E>(input: string, name: string, Invalid: Failure<E>) {
  const fs = yield* FileSystem.FileSystem
  const path = yield* Path.Path
  const root = yield* orAbsent(fs.realPath(input))
  if (root === undefined) return undefined
  if ((yield* fs.stat(root)).type !== "Directory") {
    return yield* Effect.fail(new Invalid({ message: `${input} is not a directory. Name the one that holds ${name}` }))
  }
  const file = path.join(root, name)
  const outside = () => new SourceOutsideInputError({ message: `${file} is a link that leaves the input directory` })
  // The directory itself may be read, so a denial here is about where the link leads.
  const real = yield* Effect.catchIf(
    orAbsent(fs.realPath(file)),
    (error) => Option.isSome(Sandbox.denial(error)),
    () => Effect.flatMap(leadsSomewhere(file), (does) => (does ? Effect.fail(outside()) : Effect.undefined))
  )
  if (real === undefined) return undefined
  if (path.relative(root, real).split(path.sep)[0] === "..") return yield* outside()
  return yield* readBytes(real, Invalid)
})

/** A source's facts and hash, or `undefined` if it is absent. */
export const readSource = Effect.fnUntraced(function* (input: string, id: string) {
  const replaced = Option.getOrUndefined(yield* Effect.serviceOption(Sources))
  const bytes = replaced ? yield* replaced.read(id) : yield* readInput(input, `${id}.json`, InvalidSourceError)
  if (bytes === undefined) return undefined
  const name = replaced ? `The source "${id}"` : (yield* Path.Path).join(input, `${id}.json`)
  const { facts } = yield* decode(
    SourceFile,
    yield* parseJson(bytes, name, InvalidSourceError),
    name,
    InvalidSourceError
  )
  return { facts, sha256: createHash("sha256").update(bytes).digest("hex") }
})
