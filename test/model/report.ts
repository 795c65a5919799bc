/** The table of success rates, and the rules by which the check passes. */
import { LIMITS, type Outcome } from "./scenario.ts"

export interface Run extends Outcome {
  readonly scenario: string
  readonly seed: number
  readonly stream: boolean
  /** The HTTP status of each request to the model. */
  readonly statuses: ReadonlyArray<number>
}

/** The least share of correct runs. The scenarios that are beyond the local model have none. */
const FLOORS: Readonly<Record<string, number>> = {
  weather: 0.8,
  "typed-answer": 0.5,
  approval: 0.5,
  "hand-over": 0.5,
  "brief-adaptive": 0.5,
  "brief-retrieval": 0.5
}

const ending = (runs: ReadonlyArray<Run>, name: Outcome["ending"]) => runs.filter((run) => run.ending === name).length

const rate = (runs: ReadonlyArray<Run>) => (runs.length === 0 ? "-" : `${ending(runs, "correct")} of ${runs.length}`)

export const table = (runs: ReadonlyArray<Run>): string => {
  const header = ["Scenario", "Correct, whole", "Correct, streamed", "Typed error", "Wrong result", "Broken"]
  const rows = [...Map.groupBy(runs, ({ scenario }) => scenario)].map(([scenario, own]) => [
    scenario,
    rate(own.filter(({ stream }) => !stream)),
    rate(own.filter(({ stream }) => stream)),
    ...(["error", "wrong", "broken"] as const).map((name) => String(ending(own, name)))
  ])
  const widths = header.map((_, column) => Math.max(...[header, ...rows].map((row) => row[column].length)))
  return [header, widths.map((width) => "-".repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`)
    .join("\n")
}

const problemIn = ({ detail, ending, statuses }: Run): string | undefined => {
  if (ending === "broken") return detail
  if (statuses.length === 0) return "It never called the model"
  // Counted on the wire, apart from the budget's own count.
  if (statuses.length > LIMITS.modelCalls)
    return `It sent ${statuses.length} requests on a budget of ${LIMITS.modelCalls}`
  // The error is typed, but the model is not to blame for it.
  const refusal = statuses.find((status) => status !== 200)
  if (refusal === undefined) return undefined
  return refusal === 0 ? "The server did not answer" : `The server refused a request with status ${refusal}`
}

export const problemsIn = (runs: ReadonlyArray<Run>): Array<string> => [
  ...runs.flatMap((run) => {
    const problem = problemIn(run)
    return problem === undefined ? [] : [`${run.scenario}, seed ${run.seed}: ${problem}`]
  }),
  ...[...Map.groupBy(runs, ({ scenario }) => scenario)].flatMap(([scenario, own]) =>
    ending(own, "correct") < (FLOORS[scenario] ?? 0) * own.length
      ? [`${scenario} was correct in ${rate(own)} runs, which is under ${FLOORS[scenario] * 100}%`]
      : []
  )
]
