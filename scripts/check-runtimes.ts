/** Runs test/release/smoke.ts against the packed package on Bun and on workerd, both from their makers' packages. */
import assert from "node:assert/strict"
import { cpSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { install, pack, pinned, project, root, run } from "./outside.ts"

const BUN = "1.5.0"
const WORKERD = "1.20261211.1"

const app = project("runtimes")
install(app, pack(), ...pinned("effect"), `bun@${BUN}`, `workerd@${WORKERD}`)
cpSync(join(root, "test/release/smoke.ts"), join(app, "smoke.ts"))

const check = (runtime: string, printed: string): void => {
  const paused = { _tag: "Paused", question: "Who signs?" }
  const drafts = ["draft 1", "draft 2", "draft 3"]
  assert.deepEqual(JSON.parse(/^\{.*\}$/m.exec(printed)?.[0] ?? assert.fail(printed)), {
    runtime,
    throughJson: { ...paused, output: { drafts, signed: "Ada, stamp 1" } },
    onThread: { ...paused, output: { drafts, signed: "Bo, stamp 2" } },
    pastLimit: "GraphRecursionError"
  })
  console.log(`The root entry point runs on ${runtime}.`)
}

writeFileSync(join(app, "main.js"), `import { report } from "./smoke.ts"\nconsole.log(await report())`)
check(`Bun/${BUN}`, run(app, "node_modules/.bin/bun", "--no-install", "main.js"))

// A worker is one bundle, whose `test` handler runs as a request does. It gets none of Node's modules or globals.
writeFileSync(
  join(app, "worker.js"),
  `import { report } from "./smoke.ts"\nexport default { test: async () => console.log(await report()) }`
)
writeFileSync(
  join(app, "config.capnp"),
  `using Workerd = import "/workerd/workerd.capnp";
  const config :Workerd.Config = (services = [(name = "smoke", worker = (
    modules = [(name = "bundle.js", esModule = embed "bundle.js")],
    compatibilityDate = "2026-12-01",
    compatibilityFlags = ["no_nodejs_compat", "no_nodejs_compat_v2"]
  ))]);`
)
run(app, "esbuild", "worker.js", "--bundle", "--format=esm", "--outfile=bundle.js")
check("Cloudflare-Workers", run(app, "node_modules/.bin/workerd", "test", "config.capnp"))
