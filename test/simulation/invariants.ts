// What must hold at the end of every simulation. Each invariant yields a sentence for each breach that it finds.
import type { Life } from "./archive.ts"
import { UNKNOWN } from "./caller.ts"
import type { Plan } from "./graphs.ts"
import type { Fact, World } from "./world.ts"

export type Invariant = (world: World, lives: ReadonlyArray<Life>, plan: Plan) => Iterable<string>

/** The endings that say that a request was stored, and those that say that it was not. */
const ACCEPTED = ["ok", "already-applied", "Flaky", "BudgetExceededError", "TooManyTakeovers"]
const REFUSED = ["busy", "pending-work", "ThreadNotFoundError", "InvalidAnswerError", "InvalidInputError"]

export const distinct = (facts: ReadonlyArray<Fact>, field: string) => [...new Set(facts.map((fact) => fact[field]))]

export const asked = (world: World, thread: string, ...operations: Array<string>) =>
  world.all("call").filter((call) => call.thread === thread && operations.includes(call.operation))

/** A fork or a delete takes work back, and lets it run again. */
export const wentBack = (world: World, thread: string) => asked(world, thread, "fork", "delete").length > 0

/** The answers whose callers were told that they had been applied. */
export const acceptedAnswers = (world: World) =>
  world.all("return").flatMap(({ ending, given = [] }) => (["ok", "already-applied"].includes(ending) ? given : []))

/** The facts of one kind, grouped by the action that they are about. */
const byAction = (world: World, kind: string) =>
  Map.groupBy(world.all(kind), ({ place, run, thread }) => (wentBack(world, thread) ? `${place} of ${run}` : place))

/** The checkpoints at which a job's first line entered the log. */
export const beginnings = ({ steps }: Life, job: string) =>
  [...steps.values()].filter(
    ({ parentId, state }) => state.log.includes(job) && !steps.get(parentId!)?.state.log.includes(job)
  )

/** The gate before which a message was steered into a running turn, if it was. */
const steeredAt = (world: World, life: Life, job: string): string | undefined => {
  if (!asked(world, life.thread, "steer").some(({ sent }) => sent === job)) return undefined
  const [step] = beginnings(life, job)
  return [step, life.steps.get(step?.parentId)].map((one) => one?.next[0]).find((node) => node?.startsWith("gate"))
}

const jobs = (world: World) =>
  Map.groupBy(
    world.all("return").filter(({ job }) => job),
    ({ job }) => job as string
  )

export const invariants: Record<string, Invariant> = {
  *"no accepted request is lost"(world, lives) {
    for (const [job, calls] of jobs(world))
      if (calls.some(({ ending }) => ACCEPTED.includes(ending)) && !lives.some((life) => beginnings(life, job).length))
        yield `${job} was accepted, and is in no checkpoint`
  },

  *"no request is applied twice"(world, lives) {
    for (const job of jobs(world).keys())
      for (const life of lives) {
        const twice = [...life.steps.values()].some(({ state }) => state.log.indexOf(job) < state.log.lastIndexOf(job))
        if (twice || beginnings(life, job).length > 1) yield `${job} was applied twice`
      }
  },

  *"a refused request changes nothing"(world, lives) {
    for (const [job, calls] of jobs(world))
      if (calls.every(({ ending }) => REFUSED.includes(ending)) && lives.some((life) => beginnings(life, job).length))
        yield `${job} was refused, and is in a checkpoint`
  },

  *"a request id serves one request"(world) {
    for (const { call, ending, operation, thread } of world.all("return")) {
      if (operation !== "start with a used id" || world.deletions.has(thread)) continue
      if (![...UNKNOWN, "InvalidInputError", "already-applied", "busy"].includes(ending))
        yield `${call} had other input under a used id, and ended with ${ending}`
    }
  },

  *"a repeat that races its request joins it"(world) {
    // Until a fault strikes or something else is asked of the thread, a request can only meet its own repeat.
    for (const thread of world.threadIds) {
      let first: string | undefined
      for (const fact of world.facts) {
        if (fact.kind === "fault" || fact.kind === "poison") break
        if (fact.thread !== thread || fact.operation === "state") continue
        if (fact.kind === "call" && (!fact.requestId || fact.requestId !== (first ??= fact.requestId))) break
        if (fact.ending === "busy") yield `${fact.call} was refused as busy`
      }
    }
  },

  *"an accepted answer closes its question"(world) {
    const closed = new Set<string>()
    const closedAtCall = new Map<string, Set<string>>()
    for (const { call, ending, given = [], kind, open = [], operation } of world.facts) {
      if (kind === "return" && ending === "ok") for (const { id } of given) closed.add(id)
      if (kind === "call" && operation === "state") closedAtCall.set(call, new Set(closed))
      for (const id of open) if (closedAtCall.get(call)?.has(id)) yield `${call} shows ${id}, which was answered`
    }
  },

  *"a question has one answer, which is the accepted one"(world) {
    const answers = [...acceptedAnswers(world).filter(({ question }) => question), ...world.all("heard")]
    for (const [question, facts] of Map.groupBy(answers, ({ question }) => question as string))
      if (distinct(facts, "answer").length > 1) yield `"${question}" got ${distinct(facts, "answer").join(" and ")}`
  },

  *"no recorded effect repeats"(world) {
    for (const [action, effects] of byAction(world, "effect")) {
      const [{ key, repeatable }] = effects
      const reruns = distinct(
        world.all("rerun").filter((rerun) => rerun.key === key),
        "id"
      ).length
      if (!repeatable && effects.length > 1 + reruns) yield `${action} ran ${effects.length} times, on ${reruns} reruns`
      if (distinct(effects, "key").length > 1) yield `${action} had more than one idempotency key`
    }
    for (const [action, results] of byAction(world, "result"))
      if (distinct(results, "result").length > 1) yield `${action} gave ${distinct(results, "result").join(" and ")}`
  },

  *"no spend is undercounted or over its limit"(world, lives) {
    for (const { life, snapshot, thread } of lives) {
      let spent = 0
      let limit = world.layerOptions.budget.tokens
      for (const fact of world.facts) {
        if (fact.thread !== thread) continue
        if (fact.kind === "call") limit = Math.max(limit, fact.budget?.tokens ?? 0)
        if (fact.kind !== "spend" || fact.life !== life) continue
        spent += fact.tokens
        if (spent > limit) yield `${thread} spent ${spent} of ${limit} tokens`
      }
      if ((snapshot.spent.tokens ?? 0) < spent) yield `${thread} spent ${spent}, and counts ${snapshot.spent.tokens}`
    }
  },

  *"a finished job has each task's write once"(world, lives, plan) {
    const calls = jobs(world)
    for (const life of lives)
      for (const { checkpointId, next, state } of life.steps.values()) {
        const at = `checkpoint ${checkpointId} of ${life.thread}`
        if (new Set(state.log).size < state.log.length) yield `${at} has a line twice: ${state.log.join(" ")}`
        if (next.length > 0) continue
        const lines = state.log.filter((line) => line.startsWith(`${state.job}/`)).sort()
        const expected = plan
          .linesOf(state.job, calls.get(state.job)?.[0].gate ?? steeredAt(world, life, state.job))
          .sort()
        if (lines.join() !== expected.join()) yield `${at} has ${lines.join(" ")}, and not ${expected.join(" ")}`
      }
  },

  *"a called graph gives each node's write once"(world) {
    for (const { place, ran } of world.all("called")) if (ran !== "first,second") yield `${place} gave ${ran}`
  },

  *"a long text is read back whole"(world, lives) {
    for (const { steps, thread } of lives)
      for (const { checkpointId, state } of steps.values())
        if (state.brief !== state.job?.padEnd(world.textLength))
          yield `checkpoint ${checkpointId} of ${thread} has another brief than that of ${state.job}`
  },

  *"a write that a caller was shown is kept"(world, lives) {
    for (const { call, log, thread } of world.all("shown")) {
      if (wentBack(world, thread)) continue
      const kept = lives.find((life) => life.thread === thread)?.snapshot.state.log ?? []
      for (const line of log) if (!kept.includes(line)) yield `${call} showed ${line}, which is gone`
    }
  },

  *"a reader gets stored checkpoints, in order and with no gap"(world, lives) {
    for (const [reader, events] of Map.groupBy(world.all("committed"), ({ reader }) => reader as string)) {
      const [{ fromStart, thread }] = events
      if (world.deletions.has(thread)) continue
      const steps = lives.find((life) => life.thread === thread)?.steps ?? new Map()
      for (const { checkpointId, log } of events)
        if (steps.get(checkpointId)?.state.log.join() !== log.join())
          yield `${reader} got a checkpoint ${checkpointId} that is not the stored one`
      const got: Array<number> = events.map(({ checkpointId }) => checkpointId)
      const pruned = asked(world, thread, "prune").length > 0
      const due = [...steps.keys()]
        .filter((id) => (pruned ? got.includes(id) : id >= (fromStart ? 0 : got[0]) && id <= got.at(-1)!))
        .sort((a, b) => a - b)
      if (got.join() !== due.join()) yield `${reader} got the checkpoints ${got.join()}, and not ${due.join()}`
    }
  },

  *"a cancel stops at most one turn, and none that begins later"(world) {
    // A cancel names its turn with its first read, which only a fault can delay.
    const delayed = world.all("fault").some(({ fault }) => fault === "freeze" || fault === "stalled request")
    for (const thread of world.threadIds) {
      const aborted = world
        .all("return")
        .filter((call) => call.thread === thread && call.operation === "start" && call.ending === "RunAbortedError")
      // After a delete, one request id can begin a second turn, so this counts too few turns and never too many.
      const [turns, cancels] = [distinct(aborted, "job").length, asked(world, thread, "cancel", "interrupt").length]
      if (turns > cancels) yield `${cancels} cancels stopped ${turns} turns of ${thread}`

      const begun = world.all("begin").filter((call) => call.thread === thread)
      for (const { job } of delayed ? [] : aborted) {
        const earliest = begun.find((call) => call.job === job)!.at - world.latency
        // An interrupting message names its turn once it is stored, so at any time until its call returns.
        const interrupted = world
          .all("return")
          .some((call) => call.thread === thread && call.operation === "interrupt" && call.at >= earliest)
        if (!interrupted && !begun.some(({ at, operation }) => operation === "cancel" && at >= earliest))
          yield `${job} was stopped by a cancel that came before it`
      }
    }
  },

  *"a call fails only as the manual says"(world) {
    for (const { cause } of world.all("defect")) yield cause
    const stormy = world.all("fault").length + world.all("poison").length > 0
    const expected = [...ACCEPTED, ...REFUSED, "RunAbortedError", "defect", ...(stormy ? UNKNOWN : [])]
    for (const { call, ending } of world.all("return"))
      if (!expected.includes(ending)) yield `${call} ended with ${ending}`
  },

  *"healthy work is never given up on"(world) {
    if (world.all("poison").length > 0) return
    for (const { call, ending, lastError } of world.all("return"))
      if ([ending, lastError].includes("TooManyTakeovers")) yield `${call} met too many takeovers`
  },

  *"every turn ends and no wake-up is lost once the faults stop"(world) {
    for (const { what } of world.all("stuck")) yield what
  }
}
