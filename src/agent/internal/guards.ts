/**
 * The checks before a model call. They read the history alone, so they need no state field and work in any graph.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Effect from "effect/Effect"
import * as Equal from "effect/Equal"
import { InvalidGraphError, RepeatError } from "../../graph/GraphError.ts"
import { stopOnce } from "../../graph/internal.ts"
import * as Task from "../../graph/Task.ts"
import { BadToolCallsError } from "../AgentError.ts"
import { annotationsOf } from "./annotations.ts"
import { callsOf, resultsOf } from "./rounds.ts"
import { SubagentRun } from "./subagentMark.ts"

type History = ReadonlyArray<Prompt.Message>

/** The longest cycle of rounds that the repeat guard looks for. */
const LONGEST_CYCLE = 4

/** Gives a limit, where `Infinity` turns its guard off. A bad one is the program's mistake. */
export const checkedLimit = (option: string, value: number, least = 1): number => {
  if (value === Infinity || (Number.isSafeInteger(value) && value >= least)) return value
  throw new InvalidGraphError({
    problems: [`${option} must be an integer of at least ${least}, or Infinity, but is ${String(value)}`]
  })
}

/** Tells one agent's replies from another's in a history that they share. A lone agent's replies need no name. */
export const authorOf = ({ node, path }: Task.Info): string | undefined =>
  path.length === 0 && node === "model" ? undefined : [...path, node].join("/")

/** An author's replies since the user last wrote. Replies carry their number, so trimming does not reset it. */
export const repliesSinceRequest = (messages: History, author: string | undefined): number => {
  const last = messages.findLast(
    (message) => message.role === "user" || (message.role === "assistant" && annotationsOf(message).by === author)
  )
  const count = last?.role === "assistant" ? annotationsOf(last).turn : 0
  // A caller can write any annotations into its input.
  return typeof count === "number" && count > 0 ? count : 0
}

/** Fails until the caller goes on with the failed run. A sub-agent's bound does not end the run, so it is never lifted. */
export const stopAt = <E extends { readonly _tag: string }>(error: E): Effect.Effect<void, E, Task.Task> =>
  Task.Task.use(({ runId }) => SubagentRun.use((own) => (own === runId ? Effect.fail(error) : stopOnce(error))))

/** The round that ended `back` rounds ago, if nothing but rounds has happened since. */
const roundAt = (messages: History, back: number) => {
  const calls = callsOf(messages.at(-2 - 2 * back))
  const results = resultsOf(messages.at(-1 - 2 * back))
  return calls.length > 0 && results.length === calls.length
    ? { calls, results, author: annotationsOf(messages.at(-2 - 2 * back)!).by }
    : undefined
}

type Round = NonNullable<ReturnType<typeof roundAt>>

export const badCallsError = (
  messages: History,
  limit: number,
  author: string | undefined
): BadToolCallsError | undefined => {
  const badAt = (back: number) => {
    const round = roundAt(messages, back)
    return round?.author === author ? round?.results.find((result) => annotationsOf(result).invalid) : undefined
  }
  let rounds = 0
  while (rounds < limit && badAt(rounds)) rounds++
  return rounds < limit
    ? undefined
    : new BadToolCallsError({ rounds, tool: badAt(0)!.name, problem: String(badAt(0)!.result) })
}

/** The same author's same calls with the same results, in any order. */
const alike = (a: Round, b: Round): boolean => {
  const within = (x: Round, y: Round) =>
    x.calls.every((call, i) =>
      y.calls.some(
        (other, j) =>
          call.name === other.name &&
          Equal.equals(call.params, other.params) &&
          Equal.equals(x.results[i].result, y.results[j].result)
      )
    )
  return a.author === b.author && within(a, b) && within(b, a)
}

export const repeatError = (messages: History, times: number, author: string | undefined): RepeatError | undefined => {
  const rounds: Array<Round | undefined> = []
  const round = (back: number) => (rounds[back] ??= roundAt(messages, back))
  for (let period = 1; period <= LONGEST_CYCLE && 2 * period * times <= messages.length; period++) {
    let back = 0
    for (; back < period * (times - 1); back++) {
      const [later, earlier] = [round(back), round(back + period)]
      if (!later || !earlier || !alike(later, earlier)) break
    }
    if (back < period * (times - 1)) continue
    const cycle = Array.from({ length: period }, (_, index) => round(period - 1 - index)!)
    if (!cycle.some((one) => one.author === author)) continue
    return new RepeatError({ times, cycle: cycle.map(({ calls }) => calls.map(({ name }) => name).join(" + ")) })
  }
  return undefined
}
