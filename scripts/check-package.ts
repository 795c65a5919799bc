/**
 * Tries the package as a user gets it, from `npm pack` and from the last commit's git URL, in empty folders outside the
 * checkout. The examples are copied there unchanged.
 */
import assert from "node:assert/strict"
import { spawn } from "node:child_process"
import { cpSync, globSync, readFileSync, writeFileSync } from "node:fs"
import { basename, join } from "node:path"
import { createInterface } from "node:readline"
import { pathToFileURL } from "node:url"
import { env, exits, install, pack, pinned, project, root, run } from "./outside.ts"

const evaluate = (cwd: string, code: string) => run(cwd, "node", "--input-type=module", "--eval", code)

const COMMAND = "node_modules/.bin/effect-stategraph"

const withEffectAlone = (app: string): void => {
  const loaded = evaluate(
    app,
    `import { registerHooks } from "node:module"
    registerHooks({ load: (url, context, next) => (console.log(url), next(url, context)) })
    await import("effect-stategraph")`
  )
  const packages = loaded
    .trim()
    .split("\n")
    .map((url) => /node_modules\/([^/]+)/.exec(url)?.[1] ?? url)
  assert.deepEqual(new Set(packages), new Set(["effect-stategraph", "effect"]))
  assert.match(run(app, "node", "examples/three-facts.ts"), /fact#3/)

  const advice = evaluate(
    app,
    `import { Effect, Layer } from "effect"
    import { SqlCheckpointer as Sql } from "effect-stategraph/sql"
    for (const layer of [Sql.layerSqlite("runs.db"), Sql.layerPostgres("postgres://")])
      console.log((await Effect.runPromise(Effect.flip(Layer.launch(layer)))).message)`
  )
  assert.match(advice, /npm install @effect\/sql-sqlite-node.*npm install @effect\/sql-pg/s)
  assert.match(exits(1, app, COMMAND, "--help"), /npm install @effect\/platform-node/)
}

const withThePeers = async (app: string): Promise<void> => {
  install(app, ...pinned("@effect/platform-node", "@effect/sql-sqlite-node", "@effect/ai-openai-compat"))
  const [, store] = /It is 18°C.*inspect "(.*)"/s.exec(run(app, "node", "examples/start.ts"))!
  assert.match(run(app, COMMAND, "draw", "examples/support/agent.ts"), /^flowchart/)
  assert.match(run(app, COMMAND, "show", store, "thimble"), /model → tools → model/)

  const inspector = spawn(COMMAND, ["inspect", store, "--module", "examples/tour/threads.ts"], { cwd: app, env })
  try {
    for await (const line of createInterface(inspector.stdout)) {
      const url = /http:\S+\d/.exec(line)?.[0]
      if (url === undefined) continue
      for (const path of ["/", "/style.css", "/main.js", "/api/drawing?graph=support"])
        assert.equal((await fetch(url + path)).status, 200, path)
      assert.match(await (await fetch(`${url}/main.js`)).text(), /includes Preact.*MIT License/s)
      return
    }
    assert.fail("The inspector gave no address")
  } finally {
    inspector.kill()
  }
}

/** With declarations, in which every type of ours must have a name outside `internal/`. */
const withBothCompilers = (app: string): void => {
  install(app, "typescript5@npm:typescript@5.9", ...pinned("typescript", "@types/node", "express", "@types/express"))
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    target: "es2024",
    types: ["node"],
    allowImportingTsExtensions: true,
    skipLibCheck: true,
    declaration: true,
    emitDeclarationOnly: true,
    rootDir: "examples",
    outDir: "types"
  }
  // These need the checkout's scripts, packages of their own, or vitest.
  const exclude = ["examples/cluster/demo.ts", "examples/chat/page", "**/*.test.ts"]
  writeFileSync(join(app, "tsconfig.json"), JSON.stringify({ compilerOptions, include: ["examples"], exclude }))
  cpSync(join(root, "test/release/consumer.ts"), join(app, "examples/consumer.ts"))
  for (const compiler of ["typescript", "typescript5"]) {
    run(app, "node", `node_modules/${compiler}/bin/tsc`)
    for (const file of globSync(join(app, "types/**/*.d.ts")))
      assert.equal(/effect-stategraph\/\S*internal[^"]*/.exec(readFileSync(file, "utf8"))?.[0], undefined, file)
  }
}

const withTheBriefsCases = (app: string): void => {
  const tests = "test/examples/release-brief"
  for (const name of ["brief-cases", "cases.ts", "replay.ts"])
    cpSync(join(root, tests, name), join(app, tests, name), { recursive: true })
  run(app, "node", `${tests}/replay.ts`)
}

const tryOut = async (name: string, source: string): Promise<string> => {
  const app = project(name)
  cpSync(join(root, "examples"), join(app, "examples"), {
    recursive: true,
    filter: (path) => basename(path) !== "node_modules"
  })
  install(app, source, ...pinned("effect"))
  withEffectAlone(app)
  await withThePeers(app)
  return app
}

const tarball = pack()
run(root, "publint", "run", "--strict", tarball)
run(root, "attw", tarball, "--profile", "esm-only")

const packed = await tryOut("packed", tarball)
withBothCompilers(packed)
withTheBriefsCases(packed)
await tryOut("cloned", `git+${pathToFileURL(root).href}`)
