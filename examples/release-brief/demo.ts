/** A short adaptive run on the sample, into a fresh temporary directory. */
import { NodeServices } from "@effect/platform-node"
import { Console, Effect, FileSystem, Path } from "effect"
import { RuntimeConfig } from "effect-stategraph"
import * as App from "./app.ts"
import { OnRound } from "./graphs.ts"
import { runAdaptive } from "./runners.ts"
import * as Show from "./show.ts"

await Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  const path = yield* Path.Path
  const inputDirectory = path.join(import.meta.dirname, "sample", "input")
  const outputDirectory = path.join(yield* fs.makeTempDirectory({ prefix: "release-brief-" }), "out")

  yield* Console.log(Show.model((yield* RuntimeConfig.load()).model))
  const report = yield* runAdaptive().pipe(
    Effect.provideService(OnRound, (record) => Console.log(Show.round(record))),
    Effect.provide(App.layer({ inputDirectory, outputDirectory }))
  )
  const brief = path.join(outputDirectory, "brief.md")
  yield* Console.log(`${Show.report(report)}\n\n${yield* fs.readFileString(brief)}\nSaved as ${brief}`)
}).pipe(
  Effect.catch((error) => {
    process.exitCode = 1
    return Console.error(`${error._tag}: ${error.message}`)
  }),
  Effect.provide(NodeServices.layer),
  Effect.runPromise
)
