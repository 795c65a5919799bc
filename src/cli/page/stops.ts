/**
 * Where a thread stopped and what to do about it, for the page and the terminal.
 */
import type { Standing } from "../internal/views.ts"
import * as words from "./words.ts"

const MOST_PLACES = 5

const GO_ON = "Continue to let it run further, or fork from an earlier step if it is going in circles."

const ADVICE = new Map([
  ["GraphRecursionError", GO_ON],
  ["SafetyCeilingError", GO_ON],
  ["RunAbortedError", "Continue to run the work that was left."],
  [
    "VisitLimitError",
    "Continuing stops here again. Deploy a higher maxVisits or an otherwise, or start it anew with the abandon option."
  ],
  ["TurnLimitError", "Continue to give the model another turn, or deploy a higher maxTurns."],
  ["RepeatError", "Continuing is likely to repeat it. Edit the state, or fork from a step before the cycle."],
  ["BadToolCallsError", "Continue to give the model another try."],
  [
    "TooManyTakeovers",
    "No process will take it over again. Find out why its processes died, mend that, and then continue."
  ]
])

export const advice = ({ error, shortfall }: Standing): string => {
  if (shortfall) {
    const { account, limit, needed, unit } = shortfall
    const owner = account === undefined ? "the thread's budget" : `the limit of account "${account}"`
    return `Raise ${owner} from ${words.number(limit)} to at least ${words.number(needed)} ${unit}, and continue.`
  }
  return ADVICE.get(error?.tag ?? "") ?? "Mend the cause, and continue. Only the unfinished tasks run again."
}

/** A guard that stops a child between its steps fails the task around it, so the pending nodes say more. */
export const where = ({ error, pending, status }: Standing): string => {
  const task = error?.task
  const around = task ? `${words.place(task)}/` : ""
  const places = pending.map(words.place).filter((place) => place.startsWith(around))
  if (task && (status === "failed" || places.length === 0)) return words.place(task)
  const more = places.length - MOST_PLACES
  return places.slice(0, MOST_PLACES).join(", ") + (more > 0 ? ` and ${words.number(more)} more` : "")
}
