/** `npm run bench [-- [--profile] SUITE...]`: progress goes to stderr and Markdown tables to stdout. */
import { type ChildProcess, execSync, fork } from "node:child_process"
import { once } from "node:events"
import { readdirSync } from "node:fs"
import { basename, join } from "node:path"
import { parseArgs } from "node:util"
import * as Report from "./report.ts"
import type { Figures, Suite, Survey } from "./suite.ts"

// Odd, so that the median is a sample.
const ROUNDS = 9

const root = join(import.meta.dirname, "..")
const known = readdirSync(join(root, "bench/suites")).map((file) => basename(file, ".ts"))

const { positionals, values } = parseArgs({ allowPositionals: true, options: { profile: { type: "boolean" } } })
const unknown = positionals.filter((name) => !known.includes(name))
if (unknown.length > 0) {
  console.error(`No suite named ${unknown.join(", ")}. The suites are ${known.join(", ")}.`)
  process.exit(1)
}

const env = {
  // LangChain's tracing is off only when its variables are absent: LANGCHAIN_TRACING=false slows every call.
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(LANGCHAIN|LANGSMITH|DBOS|OTEL)_/.test(name))
  ),
  NODE_ENV: "production",
  // Drops the condition that points the package at src/: what is measured is what ships.
  NODE_OPTIONS: "",
  MASTRA_TELEMETRY_DISABLED: "1"
}

const profileFlags = (label: string) => [
  "--cpu-prof",
  `--cpu-prof-dir=${join(root, ".tmp/profiles")}`,
  `--cpu-prof-name=${label.replaceAll(/\W+/g, "-")}.cpuprofile`
]

const reply = <A>(subject: string, child: ChildProcess) =>
  new Promise<A>((resolve, reject) => {
    const stopped = () => reject(new Error(`The subject "${subject}" stopped without a result.`))
    child.once("exit", stopped).once("message", (message) => {
      child.off("exit", stopped)
      resolve(message as A)
    })
  })

const measure = async (name: string) => {
  const file = new URL(`suites/${name}.ts`, import.meta.url).href
  const suite: Suite | Survey = (await import(file)).default
  if ("measure" in suite) {
    if (suite.needs === undefined || process.env[suite.needs]) return Report.survey(suite, await suite.measure())
    if (positionals.includes(name)) process.exitCode = 1
    return `The suite ${name} was not run: set ${suite.needs}, as docs/benchmarks.md describes.`
  }
  const shared = await suite.share?.()

  const subjects = []
  for (const subject of Object.keys(suite.subjects)) {
    console.error(`${name}: warming up ${subject}`)
    const child = fork(join(root, "bench/child.ts"), [file, subject], {
      env: { ...env, BENCH_SHARED: shared?.value },
      execArgv: ["--expose-gc", ...(values.profile ? profileFlags(`${name} ${subject}`) : [])],
      stdio: ["ignore", process.stderr, process.stderr, "ipc"]
    })
    await reply(subject, child)
    subjects.push({ subject, child, samples: [] as Array<Figures> })
  }

  // One subject works at a time and they take turns, so a slow spell of the machine falls on all of them.
  for (let round = 0; round < (suite.rounds ?? ROUNDS); round++) {
    for (const { subject, child, samples } of round % 2 === 0 ? subjects : subjects.toReversed()) {
      child.send("sample")
      const sample = await reply<number | Figures>(subject, child)
      samples.push(typeof sample === "number" ? { figure: sample, beside: {} } : sample)
    }
  }

  for (const { child } of subjects) {
    child.disconnect()
    await once(child, "exit")
  }
  await shared?.stop()
  return Report.results(suite, new Map(subjects.map(({ subject, samples }) => [subject, samples])))
}

console.log(Report.machine())
execSync("node scripts/install.ts bench && node bench/native.ts && node bench/release.ts && npm run -s prepare", {
  cwd: root,
  stdio: ["ignore", process.stderr, process.stderr]
})
for (const name of positionals.length > 0 ? positionals : known) console.log(`\n${await measure(name)}`)
