// The released API may only grow. After a deliberate addition: npm test -- release/api --update
import { Agent, Thread } from "effect-stategraph"
import { ThreadApi } from "effect-stategraph/http"
import { HttpApi, OpenApi } from "effect/http-api"
import { execFileSync } from "node:child_process"
import { globSync, mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { cli } from "../cli/command.ts"

it("keeps its exports and their types", async () => {
  const folder = mkdtempSync(join(tmpdir(), "api-"))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const flags = ["--emitDeclarationOnly", "--removeComments", "--declarationMap", "false", "--outDir", folder]
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json", ...flags])
  const files = globSync(["index.d.ts", "*/index.d.ts", "*/[A-Z]*.d.ts"], { cwd: folder })
  const declarations = files
    .filter((file) => !file.startsWith("cli"))
    .sort()
    .map((file) => `// ${file}\n${readFileSync(join(folder, file), "utf8").replace(/^import .*\n/gm, "")}`)
  await expect(declarations.join("\n")).toMatchFileSnapshot("snapshots/types.txt")
})

it("keeps its commands and flags", async () => {
  const commands = [
    [],
    ["draw"],
    ["analyze"],
    ["threads"],
    ["show"],
    ["inspect"],
    ["waiting"],
    ["answer"],
    ["continue"],
    ["cancel"],
    ["signal"]
  ]
  const helps = await Promise.all(commands.map((command) => cli(...command, "--help")))
  const own = helps.map(({ stdout }, index) => (index === 0 ? stdout : stdout.split("GLOBAL FLAGS")[0]))
  await expect(own.join("\n")).toMatchFileSnapshot("snapshots/commands.txt")
})

it("keeps its routes", async () => {
  const { paths } = OpenApi.fromApi(HttpApi.make("api").add(ThreadApi.make(Thread.define("chats", Agent.make()))))
  const keysOf = (body) => Object.keys(body?.content?.["application/json"]?.schema.properties ?? {}).join(" ")
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { operationId, parameters, requestBody, responses }]) =>
      [
        `${method.toUpperCase()} ${path} ${operationId}`,
        `takes: ${[...parameters.map(({ name }) => name), keysOf(requestBody)].join(" ").trim()}`,
        `statuses: ${Object.keys(responses).join(" ")}`,
        `gives: ${keysOf(responses[200] ?? responses[202])}`
      ]
        .filter((line) => !line.endsWith(": "))
        .join("\n  ")
    )
  )
  await expect(`${routes.join("\n")}\n`).toMatchFileSnapshot("snapshots/routes.txt")
})
