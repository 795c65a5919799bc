import { NodeFileSystem } from "@effect/platform-node"
import { Effect, FileSystem, Layer, Option } from "effect"
import { Sandbox } from "effect-stategraph"
import { FetchHttpClient } from "effect/http"
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs"

export const platform = Layer.merge(NodeFileSystem.layer, FetchHttpClient.layer)

export const sandbox = (policy, beneath = platform) => Layer.provide(Sandbox.layer(policy), beneath)

/** `box` is to be granted. `box-other` shares its prefix, and `out` is where the links in `box` lead. */
export const disk = Effect.gen(function* () {
  const root = yield* (yield* FileSystem.FileSystem).makeTempDirectoryScoped()
  for (const name of ["box", "box-other", "out"]) {
    mkdirSync(`${root}/${name}/dir`, { recursive: true })
    writeFileSync(`${root}/${name}/file`, name)
    symlinkSync("file", `${root}/${name}/alias`)
  }
  symlinkSync("../out", `${root}/box/exit`)
  symlinkSync(`${root}/out/dir`, `${root}/box/deep`)
  symlinkSync("../out/file", `${root}/box/leak`)
  symlinkSync("../out/new", `${root}/box/dangling`)
  return { root, box: `${root}/box`, out: `${root}/out` }
}).pipe(Effect.provide(NodeFileSystem.layer))

/** `"ok"`, the grant that was missing, or any other error's message. */
export const verdict = (effect) =>
  Effect.match(effect, {
    onSuccess: () => "ok",
    onFailure: (error) => Option.getOrUndefined(Sandbox.denial(error))?.grant ?? error.message
  })

export const reading = (path) => verdict(FileSystem.FileSystem.use((fs) => fs.readFileString(path)))
