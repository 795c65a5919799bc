/** The release brief, on the sample's layout with other facts. It reads whole replies, so it has no streamed form. */
import { NodeServices } from "@effect/platform-node"
import { Effect, FileSystem, Layer, Random } from "effect"
import assert from "node:assert/strict"
import * as App from "../../examples/release-brief/app.ts"
import { run } from "../../examples/release-brief/runners.ts"
import { pick, type Scenario } from "./scenario.ts"

const brief = (name: string, runner: "adaptive" | "retrieval", constraint: Layer.Layer<never>): Scenario => ({
  name,
  streams: false,
  run: Effect.fnUntraced(
    function* () {
      const fs = yield* FileSystem.FileSystem
      const root = yield* fs.realPath(yield* fs.makeTempDirectoryScoped({ prefix: "brief-" }))
      const [inputDirectory, outputDirectory] = [`${root}/input`, `${root}/out`]
      const version = (yield* Effect.replicateEffect(Random.nextIntBetween(1, 30), 3)).join(".")
      const owner = `team-${yield* pick(["payments", "search", "mobile", "platform", "growth"])}`
      const files = {
        spec: {
          required: yield* Random.shuffle(["version", "owner"]),
          // The wiki claims to have the version, and does not.
          catalog: [
            { id: "wiki", fields: ["version", "owner"] },
            { id: "changelog", fields: ["version"] }
          ],
          initialDraft: yield* pick([{}, { owner }, { version: "0.0.1" }])
        },
        wiki: { facts: { owner } },
        changelog: { facts: { version } }
      }
      yield* fs.makeDirectory(inputDirectory)
      for (const [name, content] of Object.entries(files))
        yield* fs.writeFileString(`${inputDirectory}/${name}.json`, JSON.stringify(content))

      const report = yield* Effect.provide(run(runner), [
        App.sandboxed({ inputDirectory, outputDirectory }),
        constraint
      ])
      if (report.status !== "completed") return `It stopped with the reason "${report.reason}"`
      const text = yield* fs.readFileString(`${outputDirectory}/brief.md`)
      for (const line of [`- version: ${version}\n`, `- owner: ${owner}\n`])
        assert.ok(text.includes(line), `A completed brief lacks ${line}`)
      return undefined
    },
    Effect.scoped,
    Effect.provide(NodeServices.layer)
  )
})

export const adaptiveBrief = brief("brief-adaptive", "adaptive", App.constrained)
export const retrievalBrief = brief("brief-retrieval", "retrieval", App.constrained)
export const unconstrainedBrief = brief("brief-unconstrained", "adaptive", Layer.empty)
