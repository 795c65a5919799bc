/** What `npm run test:model` runs, beside the model that scripts/local.ts serves. See docs/local-model.md. */
import { OpenAiClient, OpenAiLanguageModel } from "@effect/ai-openai-compat"
import { Effect, Layer, Redacted } from "effect"
import { ModelNode } from "effect-stategraph"
import { FetchHttpClient } from "effect/http"
import { mkdirSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { parseArgs } from "node:util"
import { approval, forcedAnswer, handOver, typedAnswer, untrimmedHandOver, weather } from "./agents.ts"
import { adaptiveBrief, retrievalBrief, unconstrainedBrief } from "./briefs.ts"
import { problemsIn, type Run, table } from "./report.ts"
import { attempt, type Scenario } from "./scenario.ts"
import { recorder } from "./transcript.ts"

const USUAL = [weather, typedAnswer, approval, handOver, adaptiveBrief, retrievalBrief]
// The last three are too hard for the local model to pass reliably, and run only by name.
const SCENARIOS = [...USUAL, untrimmedHandOver, forcedAnswer, unconstrainedBrief]
const TRANSCRIPTS = ".tmp/model"

const refuse = (message: string): never => {
  console.error(message)
  process.exit(2)
}

const options = {
  short: { type: "boolean" },
  seeds: { type: "string" },
  from: { type: "string", default: "1" },
  only: { type: "string", multiple: true }
} as const
const parse = () => {
  try {
    return parseArgs({ options }).values
  } catch (error) {
    return refuse((error as Error).message)
  }
}
const flags = parse()
const count = (flag: string, text: string) =>
  /^[1-9]\d{0,5}$/.test(text) ? Number(text) : refuse(`--${flag} takes a whole number from 1, not "${text}"`)
const from = count("from", flags.from)
const seeds = Array.from({ length: count("seeds", flags.seeds ?? (flags.short ? "2" : "10")) }, (_, at) => from + at)
const names = SCENARIOS.map(({ name }) => name)
const scenarios =
  flags.only?.map(
    (name) => SCENARIOS[names.indexOf(name)] ?? refuse(`--only takes one of ${names.join(", ")}, not "${name}"`)
  ) ?? USUAL
const { MODEL_API_KEY, MODEL_NAME, MODEL_URL } = process.env
const model = (MODEL_URL && MODEL_NAME) || refuse("Set MODEL_URL and MODEL_NAME, or run npm run test:model")

const runOnce = async (scenario: Scenario, seed: number): Promise<Run> => {
  const stream = scenario.streams && seed % 2 === 0
  const transcript = recorder()
  const layer = OpenAiLanguageModel.layer({ model, config: { seed, temperature: 0, max_output_tokens: 200 } }).pipe(
    Layer.provide(ModelNode.layerStrictStreams(OpenAiClient.OpenAiClient)),
    Layer.provide(
      OpenAiClient.layer({ apiUrl: MODEL_URL, apiKey: MODEL_API_KEY ? Redacted.make(MODEL_API_KEY) : undefined })
    ),
    Layer.provide(FetchHttpClient.layer),
    Layer.provide(Layer.succeed(FetchHttpClient.Fetch, transcript.fetch))
  )
  const started = performance.now()
  const outcome = await Effect.runPromise(Effect.provide(attempt(scenario, seed, stream), layer))
  const seconds = ((performance.now() - started) / 1000).toFixed(0)
  const exchanges = await transcript.exchanges()
  writeFileSync(join(TRANSCRIPTS, `${scenario.name}-${seed}.json`), JSON.stringify({ ...outcome, exchanges }, null, 2))
  const label = `${scenario.name}, seed ${seed}${stream ? ", streamed" : ""}`
  console.log(`${label} (${seconds} s): ${outcome.ending}${outcome.detail && `: ${outcome.detail}`}`)
  return { ...outcome, scenario: scenario.name, seed, stream, statuses: exchanges.map(({ status }) => status) }
}

rmSync(TRANSCRIPTS, { recursive: true, force: true })
mkdirSync(TRANSCRIPTS, { recursive: true })
console.log(`Model: ${model}. Transcripts go to ${TRANSCRIPTS}.\n`)
const runs: Array<Run> = []
for (const scenario of scenarios) for (const seed of seeds) runs.push(await runOnce(scenario, seed))

console.log(`\n${table(runs)}\n`)
const problems = problemsIn(runs)
for (const problem of problems) console.error(`FAILED: ${problem}`)
process.exitCode = problems.length === 0 ? 0 : 1
