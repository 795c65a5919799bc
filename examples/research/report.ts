/** What each member of the team has cost. */
import type { Thread } from "effect-stategraph"

const row = (name: string, { modelCalls = 0, money = 0, tokens = 0 }: Thread.Snapshot["spent"]): string =>
  `${name.padEnd(10)} ${String(modelCalls).padStart(11)} ${String(tokens).padStart(7)} ${money.toFixed(5).padStart(8)}`

/** A sub-agent's path ends in its name, and the supervisor's is empty. */
export const costTable = ({ spent, spentByPath = [] }: Thread.Snapshot): string =>
  [
    "agent      model calls  tokens    euros",
    ...spentByPath.map((part) => row(part.path.at(-1) ?? "supervisor", part.spent)),
    row("total", spent)
  ].join("\n")
