/** What `npm run test:model` runs, beside the model that scripts/local.ts serves. See docs/local-model.md. */
import { OpenAiClient, OpenAiLanguageModel } from "@effect/ai-openai-compat"
import { Cause, Effect, Exit, Layer, Redacted } from "effect"
import { ModelNode } from "effect-stategraph"
import { FetchHttpClient } from "effect/http"
import { mkdirSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { parseArgs } from "node:util"
import { approval, forcedAnswer, handOver, typedAnswer, untrimmedHandOver, weather } from "./agents.ts"
import { adaptiveBrief, retrievalBrief, unconstrainedBrief } from "./briefs.ts"
import { chat, LONG, REPLY_TOKENS, SHORT } from "./chat.ts"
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
const CHAT = "long-chat"
const names = [...SCENARIOS.map(({ name }) => name), CHAT]
const scenarios =
  flags.only
    ?.filter((name) => name !== CHAT)
    .map(
      (name) => SCENARIOS[names.indexOf(name)] ?? refuse(`--only takes one of ${names.join(", ")}, not "${name}"`)
    ) ?? USUAL
const { MODEL_API_KEY, MODEL_NAME, MODEL_URL } = process.env
const model = (MODEL_URL && MODEL_NAME) || refuse("Set MODEL_URL and MODEL_NAME, or run npm run test:model")

const modelLayer = (seed: number, replyTokens: number, transcript: ReturnType<typeof recorder>) =>
  OpenAiLanguageModel.layer({ model, config: { seed, temperature: 0, max_output_tokens: replyTokens } }).pipe(
    Layer.provide(ModelNode.layerStrictStreams(OpenAiClient.OpenAiClient)),
    Layer.provide(
      OpenAiClient.layer({ apiUrl: MODEL_URL, apiKey: MODEL_API_KEY ? Redacted.make(MODEL_API_KEY) : undefined })
    ),
    Layer.provide(FetchHttpClient.layer),
    Layer.provide(Layer.succeed(FetchHttpClient.Fetch, transcript.fetch))
  )

const runOnce = async (scenario: Scenario, seed: number): Promise<Run> => {
  const stream = scenario.streams && seed % 2 === 0
  const transcript = recorder()
  const layer = modelLayer(seed, 200, transcript)
  const started = performance.now()
  const outcome = await Effect.runPromise(Effect.provide(attempt(scenario, seed, stream), layer))
  const seconds = ((performance.now() - started) / 1000).toFixed(0)
  const exchanges = await transcript.exchanges()
  writeFileSync(join(TRANSCRIPTS, `${scenario.name}-${seed}.json`), JSON.stringify({ ...outcome, exchanges }, null, 2))
  const label = `${scenario.name}, seed ${seed}${stream ? ", streamed" : ""}`
  console.log(`${label} (${seconds} s): ${outcome.ending}${outcome.detail && `: ${outcome.detail}`}`)
  return { ...outcome, scenario: scenario.name, seed, stream, statuses: exchanges.map(({ status }) => status) }
}

/** Gives what is wrong. The sizes are the server's own counts, so the check holds whatever context it was started with. */
const runChat = async (): Promise<Array<string>> => {
  const size = flags.short ? SHORT : LONG
  const transcript = recorder()
  const exit = await Effect.runPromiseExit(Effect.provide(chat(size), modelLayer(from, REPLY_TOKENS, transcript)))
  const exchanges = await transcript.exchanges()
  writeFileSync(join(TRANSCRIPTS, `${CHAT}.json`), JSON.stringify({ exchanges }, null, 2))
  if (Exit.isFailure(exit)) return [Cause.pretty(exit.cause)]
  const { summaries, unfinished } = exit.value
  const prompts = exchanges.map((exchange) => Number(/"prompt_tokens\\?":\s*(\d+)/.exec(JSON.stringify(exchange))?.[1]))
  const largest = Math.max(...prompts)
  console.log(
    `${CHAT}: ${size.turns} turns, ${unfinished} of them unfinished, ${exchanges.length} requests, ${summaries} for a summary. ` +
      `The largest prompt had ${largest} tokens, in a context of ${size.context}.`
  )
  return Object.entries({
    "The server refused a request": exchanges.some(({ status }) => status !== 200),
    "A prompt was larger than the window, or its size was not reported": !(largest <= size.context - REPLY_TOKENS),
    "No summary was made": summaries === 0,
    "Half of the turns were left unfinished": 2 * unfinished >= size.turns
  }).flatMap(([problem, found]) => (found ? [problem] : []))
}

rmSync(TRANSCRIPTS, { recursive: true, force: true })
mkdirSync(TRANSCRIPTS, { recursive: true })
console.log(`Model: ${model}. Transcripts go to ${TRANSCRIPTS}.\n`)
const runs: Array<Run> = []
for (const scenario of scenarios) for (const seed of seeds) runs.push(await runOnce(scenario, seed))

const chatProblems = (flags.only?.includes(CHAT) ?? true) ? await runChat() : []

if (runs.length > 0) console.log(`\n${table(runs)}\n`)
const problems = [...problemsIn(runs), ...chatProblems.map((problem) => `${CHAT}: ${problem}`)]
for (const problem of problems) console.error(`FAILED: ${problem}`)
process.exitCode = problems.length === 0 ? 0 : 1
