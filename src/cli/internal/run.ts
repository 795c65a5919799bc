/**
 * Runs the command line, and gives its exit status: 0 on success, 1 on a failure, and 2 for an action whose turn failed.
 */
import * as NodeServices from "@effect/platform-node/NodeServices"
import * as Cause from "effect/Cause"
import { CliConfig } from "effect/cli/CliConfig"
import { ShowHelp } from "effect/cli/CliError"
import * as CliOutput from "effect/cli/CliOutput"
import * as Command from "effect/cli/Command"
import { Completions, Help, Version } from "effect/cli/GlobalFlag"
import * as Console from "effect/Console"
import * as Effect from "effect/Effect"
import { LogToStderr } from "effect/Logger"
import { createRequire } from "node:module"
import { command } from "./commands.ts"
import { failureOf, TurnFailedError, UsageError } from "./errors.ts"
import { plain } from "./print.ts"

const { version } = createRequire(import.meta.url)("../../../package.json") as { readonly version: string }

const report = Effect.fnUntraced(function* (args: ReadonlyArray<string>, thrown: unknown) {
  // Without a subcommand, the help has been shown.
  if (thrown instanceof ShowHelp && thrown.errors.length === 0) return 0
  if (thrown instanceof TurnFailedError) return 2
  const failure = failureOf(
    thrown instanceof ShowHelp
      ? new UsageError({ message: `${thrown.errors.map(({ message }) => message).join("; ")}. See --help` })
      : thrown
  )
  yield* Console.error(`${failure.error}: ${plain(failure.message)}`)
  // From the raw arguments, since they may be what failed.
  if (args.includes("--json")) yield* Console.log(JSON.stringify(failure))
  return 1
})

export const run = (args: ReadonlyArray<string>): Effect.Effect<number> =>
  Command.runWith(command, { version })(args).pipe(
    Effect.as(0),
    Effect.provideService(CliConfig, { builtIns: [Help, Version, Completions] }),
    Effect.provideService(CliOutput.Presenter, {
      present: (event) => (event._tag === "InvalidInvocation" ? Effect.void : CliOutput.defaultPresenter.present(event))
    }),
    Effect.catchCause((cause) =>
      Cause.hasInterruptsOnly(cause) ? Effect.interrupt : report(args, Cause.squash(cause))
    ),
    Effect.provide(NodeServices.layer),
    Effect.provideService(LogToStderr, true)
  )
