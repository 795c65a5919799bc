import { assert, describe, it } from "@effect/vitest"
import { Effect } from "effect"
import { build } from "esbuild"
import { execFileSync } from "node:child_process"
import { cpSync, mkdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { freshFile, freshPostgres, hasPostgres } from "../support/stores.ts"

const APP = `
import { Effect } from "effect"
import { SqlCheckpointer } from "effect-stategraph/sql"
const open = (store) => Effect.match(Effect.provide(Effect.void, store), { onSuccess: () => "opened", onFailure: (error) => error.message })
const stores = { "sql-sqlite-node": SqlCheckpointer.layerSqlite(":memory:"), "sql-pg": SqlCheckpointer.layerPostgres(process.argv[2]) }
console.log(JSON.stringify(await Effect.runPromise(Effect.all(Object.fromEntries(Object.entries(stores).map(([name, store]) => [name, open(store)]))))))
`

describe.skipIf(!hasPostgres)("a bundle", () => {
  for (const [installed, missing] of [
    ["sql-sqlite-node", "sql-pg"],
    ["sql-pg", "sql-sqlite-node"]
  ]) {
    it.live(`holds ${installed} and asks for ${missing}, when only the first is installed`, () =>
      Effect.gen(function* () {
        const app = dirname(yield* freshFile)
        const modules = join(app, "node_modules")
        mkdirSync(join(modules, "@effect"), { recursive: true })
        for (const name of ["effect", `@effect/${installed}`])
          symlinkSync(realpathSync(join("node_modules", name)), join(modules, name))
        // A copy, since from its own folder the library would find both drivers.
        for (const part of ["package.json", "src"])
          cpSync(part, join(modules, "effect-stategraph", part), { recursive: true })
        const outfile = join(app, "app.mjs")
        writeFileSync(join(app, "app.js"), APP)
        const { warnings } = yield* Effect.promise(() =>
          build({
            entryPoints: [join(app, "app.js")],
            outfile,
            bundle: true,
            platform: "node",
            format: "esm",
            conditions: ["effect-stategraph-source"],
            logLevel: "silent"
          })
        )
        assert.isEmpty(warnings)
        rmSync(modules, { recursive: true })
        const said = JSON.parse(
          execFileSync(process.execPath, [outfile, freshPostgres()], { encoding: "utf8", env: {} })
        )
        assert.equal(said[installed], "opened")
        assert.include(said[missing], `npm install @effect/${missing}`)
      })
    )
  }
})
