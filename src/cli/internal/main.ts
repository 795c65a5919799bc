/**
 * Runs the command line as this process.
 */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as Effect from "effect/Effect"
import { run } from "./run.ts"

// As in `effect-stategraph threads runs.db | head`.
process.stdout.on("error", () => process.exit())

run(process.argv.slice(2)).pipe(
  Effect.flatMap((status) =>
    Effect.sync(() => {
      process.exitCode = status
      // A user's module may have left a timer or a server behind.
      process.stdout.write("", () => process.exit())
    })
  ),
  NodeRuntime.runMain
)
