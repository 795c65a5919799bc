import { Effect } from "effect"
import { build } from "esbuild"
import { dirname, join } from "node:path"
import { freshFile } from "../support/stores.ts"

/** Gives a program of this folder as one file. Loading it module by module would be most of a short process's life. */
export const bundle = Effect.fnUntraced(function* (program: string) {
  const outfile = join(dirname(yield* freshFile), "program.mjs")
  yield* Effect.promise(() =>
    build({
      entryPoints: [join(import.meta.dirname, program)],
      outfile,
      bundle: true,
      platform: "node",
      format: "esm",
      conditions: ["effect-stategraph-source"],
      // Some dependencies are CommonJS.
      banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url)' }
    })
  )
  return outfile
})
