/** The command line. It exits with 0 if the brief is complete, 2 if the task stopped short, and 1 on an error. */
import { NodeServices } from "@effect/platform-node"
import { Cause, Console, Effect, Logger, Option, Schema } from "effect"
import { RuntimeConfig } from "effect-stategraph"
import { CliError, CliOutput, Command, Flag } from "effect/cli"
import { Adapter } from "./adapter/Adapter.ts"
import * as App from "./app.ts"
import { OnRound } from "./graphs.ts"
import { run } from "./runners.ts"
import * as Show from "./show.ts"
import { runnerNames } from "./strategies.ts"

// A signal, not a fiber interruption, so that Ctrl-C is reported like any other error.
const stop = new AbortController()
for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => stop.abort(`received ${name}`))

const optional = <A>(flag: Flag.Flag<A>, description: string) =>
  flag.pipe(Flag.withDescription(description), Flag.optional, Flag.map(Option.getOrUndefined))
const toggle = (name: string, description: string) =>
  Flag.Boolean(name).pipe(Flag.withDescription(description), Flag.withDefault(false))
const directory = (name: string, description: string) =>
  Flag.String(name).pipe(
    Flag.withSchema(Schema.NonEmptyString),
    Flag.withMetavar("DIR"),
    Flag.withDescription(description)
  )

const brief = Command.make(
  "brief",
  {
    runner: Flag.Literals("runner", runnerNames).pipe(Flag.withDescription("How the next round is chosen")),
    input: directory("input", "Holds spec.json and the sources"),
    output: directory("output", "Is created for the task. Its parent must exist"),
    maxRounds: optional(Flag.Int("max-rounds"), "Rounds for the whole task, 0 to 100 (default 24)"),
    budget: optional(Flag.Int("budget"), "Model calls for the whole task, 0 to 100 (default 24)"),
    timeout: optional(
      Flag.withSchema(Flag.Finite("timeout"), Schema.Finite.check(Schema.isGreaterThan(0))),
      "Cancels the run after this many seconds"
    ),
    config: optional(Flag.String("config"), "A YAML file of model and sandbox settings"),
    resume: toggle("resume", "Goes on with the task in the output directory"),
    json: toggle("json", "Prints the Report, or the error, as JSON")
  },
  Effect.fnUntraced(
    function* ({ budget, json, maxRounds, resume, runner, timeout }) {
      if (timeout !== undefined) {
        const expire = Effect.sync(() => stop.abort(`the timeout of ${timeout} s has passed`))
        yield* Effect.forkChild(Effect.delay(expire, timeout * 1000))
      }
      yield* Console.error(Show.model((yield* RuntimeConfig.RuntimeConfig).model))
      const report = yield* run(runner, { maxRounds, modelCallBudget: budget, resume, signal: stop.signal })
      process.exitCode = report.status === "completed" ? 0 : 2
      yield* Console.log(
        json ? JSON.stringify(report, null, 2) : `${Show.report(report)}\n${(yield* Adapter).directory}/brief.md`
      )
    },
    Effect.provideService(OnRound, (record) => Console.error(Show.round(record))),
    (task, { config, input, output }) =>
      Effect.provide(task, App.layer({ inputDirectory: input, outputDirectory: output }, config))
  )
).pipe(Command.withDescription("Fills a release brief from source files, until a checker finds it complete"))

// Read from the raw arguments, since a mistake in the others must be reported as JSON too.
const asJson = process.argv.some((argument) => /^--json(=true)?$/.test(argument))

const fail = (error: string, message: string) =>
  Effect.gen(function* () {
    process.exitCode = 1
    yield* Console.error(`${error}: ${message}`)
    if (asJson) process.stdout.write(`${JSON.stringify({ error, message })}\n`)
  })

// A mistake gets one line on standard error, not the whole help on standard output.
const presenter: CliOutput.Presenter = {
  present: (event) => (event._tag === "InvalidInvocation" ? Effect.void : CliOutput.defaultPresenter.present(event))
}

await Command.run(brief, { version: "1.0.0" }).pipe(
  Effect.provideService(CliOutput.Presenter, presenter),
  Effect.catch((error) =>
    error instanceof CliError.ShowHelp
      ? fail("UsageError", `${error.errors.map(({ message }) => message).join("; ")}. See --help`)
      : fail(error._tag, error.message)
  ),
  Effect.catchCause((cause) => fail("UnexpectedError", Cause.pretty(cause))),
  Effect.provide(NodeServices.layer),
  Effect.provideService(Logger.LogToStderr, true),
  Effect.runPromise
)
