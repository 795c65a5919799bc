/** The runners: open or resume a task, run rounds in a Loop until the stop rule holds, and finish. */
import { Effect, Option } from "effect"
import { Budget, GraphError, Loop, Workers } from "effect-stategraph"
import { Adapter, CurrentRun } from "./adapter/Adapter.ts"
import type { Recovered } from "./adapter/recover.ts"
import { CancelledError, InvalidStateError } from "./errors.ts"
import * as Graphs from "./graphs.ts"
import type { Progress, Reason } from "./shapes.ts"
import { type RunnerName, strategies, type Strategy } from "./strategies.ts"

/** A runner's options. The limits are integers from 0 to 100, default to 24, and are totals over the whole task. */
export interface Options {
  readonly maxRounds?: number | undefined
  readonly modelCallBudget?: number | undefined
  /** When it fires, the run fails with `CancelledError`. */
  readonly signal?: AbortSignal | undefined
  /** Graph name to node to worker. The workers come from `Workers.layer`. */
  readonly workers?: Readonly<Record<string, Workers.Placement>> | undefined
  /** Goes on with the task in the output directory. */
  readonly resume?: boolean | undefined
}

interface Limits {
  readonly maxRounds: number
  readonly modelCallBudget: number
}

/** The Loop's state. */
interface Standing extends Progress {
  readonly affordable: boolean
}

const limit = (option: string, value: number = 24) =>
  Number.isInteger(value) && value >= 0 && value <= 100
    ? Effect.succeed(value)
    : Effect.fail(
        new GraphError.InvalidLimitError({
          option,
          message: `${option} must be an integer from 0 to 100, not ${value}`
        })
      )

const stopReason = (strategy: Strategy, limits: Limits, state: Standing): Reason | undefined => {
  if (state.snapshot.complete) return "goal"
  if (state.snapshot.blocked) return "blocked"
  if (state.rounds >= limits.maxRounds) return "round-limit"
  // Only a task that was resumed with less than it had spent cannot afford a free round.
  const covered = strategy.next(state).free ? state.modelCalls <= limits.modelCallBudget : state.affordable
  return covered ? undefined : "budget"
}

/** Gives a round that was cut off after it changed the state the record that it lacks. */
const catchUp = Effect.fnUntraced(function* ({ labels }: Strategy, { progress, unrecorded }: Recovered) {
  if (unrecorded === undefined) return progress
  const label = labels[unrecorded]
  if (label !== undefined) return yield* Graphs.record(label, { ...progress, next: null })
  return yield* new InvalidStateError({ message: 'state.json: "attempts" has a search, but this runner makes none' })
})

const runRounds = Effect.fnUntraced(function* (strategy: Strategy, limits: Limits, from: Progress, options: Options) {
  const reasonFor = (state: Standing) => stopReason(strategy, limits, state)
  const first: Standing = { ...from, affordable: yield* Graphs.affordable }
  const rounds = Loop.make({
    graph: (state: Standing) => strategy.next(state).graph,
    maxIterations: limits.maxRounds - first.rounds,
    bind: (state) => ({ ...state, fields: strategy.next(state).fields ?? [] }),
    update: (_, { affordable, modelCalls, next, rounds, snapshot }) => ({
      rounds,
      modelCalls,
      snapshot,
      next,
      affordable
    }),
    done: (state) => reasonFor(state) !== undefined
  })
  const last = reasonFor(first)
    ? first
    : yield* rounds.run(first, { signal: options.signal, workers: options.workers }).pipe(
        // A task on the same parent budget took the last call after the stop rule had asked for it.
        Loop.catchTag(rounds, "BudgetExceededError", (_, { state }) => Effect.succeed(state))
      )
  return { reason: reasonFor(last) ?? "budget", rounds: last.rounds, modelCalls: last.modelCalls }
})

/** Runs a task with the named runner, and gives its Report. Inside a `Budget`, it draws on that one as well. */
export const run = Effect.fnUntraced(
  function* (runner: RunnerName, options: Options = {}) {
    const { signal, workers } = options
    const maxRounds = yield* limit("maxRounds", options.maxRounds)
    const modelCallBudget = yield* limit("modelCallBudget", options.modelCallBudget)
    if (signal?.aborted) return yield* new CancelledError({ reason: signal.reason })

    const strategy = strategies[runner]
    const adapter = yield* Adapter
    const current = yield* adapter.begin(runner)
    const open = Workers.place(Graphs.open, workers?.["brief-open"] ?? {})
      .invoke({}, { signal })
      .pipe(
        Effect.map(({ snapshot }): Progress => ({ rounds: 0, modelCalls: 0, snapshot, next: null })),
        Effect.provideService(CurrentRun, current)
      )
    const recovered = options.resume ? yield* adapter.recover(current) : undefined
    const progress = recovered ? yield* catchUp(strategy, recovered) : yield* open
    if (strategy.needsAllEvidence) yield* Graphs.requireEvidence(progress.snapshot, progress.snapshot.required)

    const budget = yield* Budget.make({ modelCalls: modelCallBudget }, { spent: { modelCalls: progress.modelCalls } })
    const ending = yield* runRounds(strategy, { maxRounds, modelCallBudget }, progress, options).pipe(
      Effect.provideService(Budget.Budget, budget)
    )

    const { report } = yield* (
      Workers.place(Graphs.finish, workers?.["brief-finish"] ?? {})
        .invoke(ending, { signal })
        // The signal can fire after the files are written, and a run that fails must leave no Report.
        .pipe(Effect.onError(() => Effect.ignore(adapter.retract)))
    )
    return report
  },
  Effect.scoped,
  Effect.catchTag(["RunAbortedError", "LoopAbortedError"], ({ reason }) => Effect.fail(new CancelledError({ reason }))),
  // Workers are needed only with a placement. Without their Layer, each that is named is unknown.
  (task) =>
    Effect.flatMap(Effect.serviceOption(Workers.Workers), (workers) =>
      Effect.provideService(
        task,
        Workers.Workers,
        Option.getOrElse(workers, () => new Map())
      )
    )
)

/** Revises one field a round, from the evidence that the task opens with. */
export const runBounded = (options?: Options) => run("bounded", options)

/** Like `runBounded`, under the graph name `brief-goal-check`. */
export const runGoalCheck = (options?: Options) => run("goal-check", options)

/** Like `runBounded`, under the graph name `brief-stop-check`. */
export const runStopConditions = (options?: Options) => run("stop-conditions", options)

/** Like `runBounded`, but fails with `EvidenceRequiredError` unless every field has evidence from the start. */
export const runImprovement = (options?: Options) => run("improvement", options)

/** Lets the model plan each search and each repair. */
export const runAdaptive = (options?: Options) => run("adaptive", options)

/** Searches until nothing is missing, then writes all the fields at once. */
export const runRetrieval = (options?: Options) => run("retrieval", options)
