/** A task's progress as lines of text. They hold ids and counts only, so no source can write to a terminal. */
import type { RuntimeConfig } from "effect-stategraph"
import type { Report, RoundRecord } from "./shapes.ts"

const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? "" : "s"}`

/** Says which model answers. */
export const model = ({ name, url }: RuntimeConfig.Model): string =>
  url === undefined
    ? "Model: a rule-based stand-in. Set MODEL_URL and MODEL_NAME to use a real one."
    : `Model: ${name} at ${new URL(url).host}`

const outcome = ({ action, next, snapshot }: RoundRecord): string => {
  if (next) return next.kind === "search" ? `search ${next.sourceId} for ${next.field}` : `repair ${next.field}`
  const attempt = action === "search" || action === "retrieve" ? snapshot.attempts.at(-1) : undefined
  if (attempt) return `${attempt.field} ${attempt.found ? "found" : "not found"} in ${attempt.sourceId}`
  return `saved revision ${snapshot.revision}`
}

/** What a round did, and what is left. */
export const round = (record: RoundRecord): string =>
  `round ${record.round}  ${record.action}: ${outcome(record)} ` +
  `(${count(record.snapshot.issues.length, "issue")}, ${count(record.modelCalls, "model call")})`

/** How a task ended. */
export const report = ({ modelCalls, reason, rounds, snapshot: { issues }, status }: Report): string =>
  `${status} (${reason}) after ${count(rounds, "round")} and ${count(modelCalls, "model call")}` +
  (issues.length > 0 ? `. Still open: ${issues.join(", ")}` : "")
