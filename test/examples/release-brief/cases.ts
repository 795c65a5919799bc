/** Runs the cases in brief-cases/. It needs no test runner, so the package check can use it in a bare folder. */
import { NodeServices } from "@effect/platform-node"
import { Effect, Layer, Result } from "effect"
import { Budget, Loop } from "effect-stategraph"
import { LanguageModel } from "effect/ai"
import assert from "node:assert/strict"
import { createHash } from "node:crypto"
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import * as Adapter from "../../../examples/release-brief/adapter/Adapter.ts"
import * as App from "../../../examples/release-brief/app.ts"
import * as Graphs from "../../../examples/release-brief/graphs.ts"
import * as Runners from "../../../examples/release-brief/runners.ts"
import { strategies } from "../../../examples/release-brief/strategies.ts"
import { BriefTools } from "../../../examples/release-brief/tools.ts"

const root = join(import.meta.dirname, "brief-cases")

export const caseNames = readdirSync(root).sort()
export const inputOf = (name) => join(root, name, "input")
export const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"))
export const caseOf = (name) => readJson(root, name, "case.json")

const runners = {
  bounded: Runners.runBounded,
  "goal-check": Runners.runGoalCheck,
  "stop-conditions": Runners.runStopConditions,
  improvement: Runners.runImprovement,
  adaptive: Runners.runAdaptive,
  retrieval: Runners.runRetrieval
}

/** The round records, whose files must be exactly 1 to n. */
export const recordsIn = (output) => {
  const names = readdirSync(join(output, "rounds"))
  assert.deepEqual(new Set(names), new Set(names.map((_, at) => `${at + 1}.json`)))
  return names.map((_, at) => readJson(output, "rounds", `${at + 1}.json`))
}

export const inspect = (directories) =>
  Adapter.Adapter.use((adapter) => adapter.inspect).pipe(
    Effect.provide(Layer.provide(Adapter.layer(directories), NodeServices.layer)),
    Effect.runPromise
  )

/** What holds after every run that gave a Report. */
export const checkReport = async (directories, report) => {
  const { inputDirectory, outputDirectory: output } = directories
  const { rounds, snapshot } = report
  assert.deepEqual(readJson(output, "result.json"), report)
  assert.deepEqual(await inspect(directories), snapshot)
  const records = recordsIn(output)
  assert.equal(records.length, rounds)
  if (rounds > 0) assert.deepEqual(records[rounds - 1].snapshot, snapshot)
  assert.deepEqual(readJson(output, "revisions", `${snapshot.revision}.json`), snapshot.draft)
  assert.equal(readdirSync(join(output, "revisions")).length, snapshot.revision + 1)
  for (const { sha256, sourceId } of Object.values<any>(snapshot.evidence)) {
    const bytes = readFileSync(join(inputDirectory, `${sourceId}.json`))
    assert.equal(sha256, createHash("sha256").update(bytes).digest("hex"))
  }
  const files = ["brief.md", "result.json", "revisions", "rounds", "spec.json", "state.json", "task.json"]
  assert.deepEqual(readdirSync(output).sort(), files)
}

export const checkNoReport = (output) => {
  for (const name of ["result.json", "brief.md"]) assert.ok(!existsSync(join(output, name)), `${name} exists`)
}

const hardLimit = Effect.fnUntraced(
  function* (runner) {
    const { snapshot } = yield* Graphs.open.invoke({})
    const { next } = strategies[runner]
    return yield* Loop.make({
      graph: (state: any) => next(state).graph,
      maxIterations: 1,
      bind: (state) => ({ ...state, fields: next(state).fields }),
      update: (_, output) => output,
      done: () => false
    }).run({ rounds: 0, modelCalls: 0, snapshot, next: null })
  },
  Effect.provide(Budget.layer({}))
)

/** Counts the calls that reach the model and the tools. */
const watched = (task, seen) =>
  Effect.gen(function* () {
    const track = (call) =>
      Effect.acquireUseRelease(
        Effect.sync(() => seen.running++),
        () => call,
        () => Effect.sync(() => seen.running--)
      )
    const model = yield* LanguageModel.LanguageModel
    const generateText = (options) => {
      seen.calls++
      return Effect.tap(track(model.generateText(options)), () => Effect.sync(() => seen.replies++))
    }
    const { tools } = yield* Adapter.Adapter
    const handlers = Object.entries<any>(tools).map(([name, handle]) => [name, (args) => track(handle(args))])
    return yield* task.pipe(
      Effect.provideService(LanguageModel.LanguageModel, { ...model, generateText }),
      Effect.provide(BriefTools.toLayer(Object.fromEntries(handlers)))
    )
  })

/** Runs a case on the configured model and checks what must hold whatever the model says. */
export const runCase = async (name, outputDirectory, services = App.layer) => {
  const { limits, runner, setup } = caseOf(name)
  const directories = { inputDirectory: inputOf(name), outputDirectory }
  const signal = setup === "pre-cancelled" ? AbortSignal.abort() : undefined
  const task = setup === "hard-limit" ? hardLimit(runner) : runners[runner]({ ...limits, signal })
  const seen = { calls: 0, replies: 0, running: 0 }
  const result: Result.Result<any, any> = await Effect.result(watched(task, seen)).pipe(
    Effect.provide(Layer.provide(services(directories), NodeServices.layer)),
    Effect.runPromise
  )
  assert.equal(seen.running, 0)
  if (Result.isFailure(result)) {
    checkNoReport(outputDirectory)
    return { ...seen, directories, error: result.failure }
  }
  await checkReport(directories, result.success)
  assert.equal(result.success.modelCalls, seen.calls)
  return { ...seen, directories, report: result.success }
}

/** Checks a run on the stand-in against the case's `expect`. */
export const checkExpected = async (name, { calls, directories, error, report }) => {
  const output = directories.outputDirectory
  const { markdownLines = [], ...expected } = caseOf(name).expect
  const actual = report
    ? { status: report.status, reason: report.reason, rounds: report.rounds }
    : { error: error._tag.replace(/Error$/, ""), outputExists: existsSync(output) }
  if (existsSync(output)) {
    const { attempts, draft, evidence, issues, missing, revision } = await inspect(directories)
    const evidenceSources = Object.fromEntries(
      Object.entries(evidence).map(([field, { sourceId }]) => [field, sourceId])
    )
    const trace = recordsIn(output).map(({ action, modelCalls, next, snapshot }) => {
      return { action, modelCalls, next, missing: snapshot.missing.length, issues: snapshot.issues.length }
    })
    Object.assign(actual, { attempts, draft, evidenceSources, issues, missing, revision, trace })
  }
  assert.deepEqual({ ...actual, modelCalls: calls }, expected)
  if (report) {
    const lines = readFileSync(join(output, "brief.md"), "utf8").split("\n")
    assert.deepEqual(
      lines.filter((line) => markdownLines.includes(line)),
      markdownLines
    )
  }
}
