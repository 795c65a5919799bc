/**
 * Runs the command line. It exits with 0 on success and 1 on any failure. A command that acts may also set 2.
 */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as NodeServices from "@effect/platform-node/NodeServices"
import * as Cause from "effect/Cause"
import { CliConfig } from "effect/cli/CliConfig"
import { ShowHelp } from "effect/cli/CliError"
import * as CliOutput from "effect/cli/CliOutput"
import * as Command from "effect/cli/Command"
import { Completions, Help, Version } from "effect/cli/GlobalFlag"
import * as Effect from "effect/Effect"
import { LogToStderr } from "effect/Logger"
import { createRequire } from "node:module"
import { command } from "./commands.ts"
import { failureOf, UsageError } from "./errors.ts"
import { plain } from "./print.ts"

const { version } = createRequire(import.meta.url)("../../../package.json") as { readonly version: string }

const report = (thrown: unknown): void => {
  // Without a subcommand, the help has been shown.
  if (thrown instanceof ShowHelp && thrown.errors.length === 0) return
  const failure = failureOf(
    thrown instanceof ShowHelp
      ? new UsageError({ message: `${thrown.errors.map(({ message }) => message).join("; ")}. See --help` })
      : thrown
  )
  process.exitCode = 1
  console.error(`${failure.error}: ${plain(failure.message)}`)
  // From the raw arguments, since they may be what failed.
  if (process.argv.includes("--json")) console.log(JSON.stringify(failure))
}

// As in `effect-stategraph threads runs.db | head`.
process.stdout.on("error", () => process.exit())

Command.run(command, { version }).pipe(
  Effect.provideService(CliConfig, { builtIns: [Help, Version, Completions] }),
  Effect.provideService(CliOutput.Presenter, {
    present: (event) => (event._tag === "InvalidInvocation" ? Effect.void : CliOutput.defaultPresenter.present(event))
  }),
  Effect.catchCause((cause) =>
    Cause.hasInterruptsOnly(cause) ? Effect.interrupt : Effect.sync(() => report(Cause.squash(cause)))
  ),
  // A user's module may have left a timer or a server behind.
  Effect.andThen(Effect.sync(() => process.stdout.write("", () => process.exit()))),
  Effect.provide(NodeServices.layer),
  Effect.provideService(LogToStderr, true),
  NodeRuntime.runMain
)
