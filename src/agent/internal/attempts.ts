/**
 * Gets a reply in spite of failures: with a timeout for each attempt, retries, and other models to fall back to.
 */
import * as LanguageModel from "effect/ai/LanguageModel"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as ExecutionPlan from "effect/ExecutionPlan"
import * as Option from "effect/Option"
import * as Schedule from "effect/Schedule"
import * as Budget from "../../control/Budget.ts"
import { InvalidGraphError } from "../../graph/GraphError.ts"
import type * as Task from "../../graph/Task.ts"
import * as Unsafe from "../../unsafe.ts"
import { budgetError, metered } from "../Metering.ts"
import type { FallbackPlan, Options } from "../ModelNode.ts"
import { isTransient, type ReplyError } from "../ProviderErrors.ts"
import { retryAfterOf } from "./clientWorkarounds/errors.ts"
import { QuoteBadArguments } from "./clientWorkarounds/wire.ts"
import { withDeadline } from "./deadline.ts"
import { emit, generateReply, type Reply, streamReply } from "./reply.ts"
import type { Request } from "./request.ts"
import type { TextWatcher } from "./rewriting.ts"
import { recordExchange } from "./spanContent.ts"

type Attempt = Effect.Effect<Reply, ReplyError, LanguageModel.LanguageModel | Task.Task>

type Plan = ExecutionPlan.ExecutionPlan<{ provides: never; input: ReplyError; error: never; requirements: never }>

const DEFAULT_RETRY = Schedule.max([Schedule.jittered(Schedule.exponential("500 millis")), Schedule.recurs(2)])

const positive = (option: string, input: Duration.Input): Duration.Duration => {
  const duration = Option.getOrElse(Duration.fromInput(input), () => Duration.zero)
  if (Duration.isPositive(duration)) return duration
  throw new InvalidGraphError({ problems: [`The model's ${option} is not a positive duration`] })
}

const askedWait = (error: ReplyError): Effect.Effect<Duration.Duration> =>
  Effect.map(
    Clock.currentTimeMillis,
    (now) => (error._tag === "AiError" ? retryAfterOf(error, now) : undefined) ?? Duration.zero
  )

const isOverBudget = (error: ReplyError): boolean => budgetError(error) !== error

/** A plan never asks its first step's `while`, so a step that only repeats the usual model's error goes before it. */
const fallBack =
  (attempt: Attempt, plan: FallbackPlan) =>
  (error: ReplyError): Attempt =>
    isOverBudget(error)
      ? Effect.fail(error)
      : Effect.withExecutionPlan(
          ExecutionPlan.CurrentMetadata.use(({ stepIndex }) => (stepIndex === 0 ? Effect.fail(error) : attempt)),
          ExecutionPlan.merge(ExecutionPlan.make({ provide: Context.empty() }), plan as unknown as Plan)
        )

export type Ask = (
  request: Request,
  watcher?: TextWatcher
) => Effect.Effect<Reply, ReplyError | Budget.BudgetExceededError, LanguageModel.LanguageModel | Task.Task>

/** With `silent`, readers are not told of a retry, and no span gets the prompt or the reply. */
export const makeAsk = (
  options: Pick<Options, "fallback" | "maxRetryAfter" | "retry" | "retryIf" | "stream" | "timeout">,
  silent = false
): Ask => {
  const { fallback, retry = DEFAULT_RETRY, retryIf = isTransient, stream } = options
  const timeout = Duration.toMillis(positive("timeout", options.timeout ?? "5 minutes"))
  const maxRetryAfter = positive("maxRetryAfter", options.maxRetryAfter ?? "2 minutes")
  const retries = {
    schedule: Schedule.modifyDelay(retry as Schedule.Schedule<unknown, ReplyError>, ({ duration, input }) =>
      Effect.map(askedWait(input), Duration.max(duration))
    ),
    while: (error: ReplyError) =>
      Effect.map(
        askedWait(error),
        (wait) => !isOverBudget(error) && Duration.isLessThanOrEqualTo(wait, maxRetryAfter) && retryIf(error)
      )
  }

  return (request, watcher) => {
    let attempts = 0
    const attempt: Attempt = Effect.flatMap(LanguageModel.LanguageModel, (given) =>
      Unsafe.withFiber((fiber) => {
        watcher?.onAttempt()
        const traced = Unsafe.isTraced(fiber)
        const model = traced || Option.isSome(Context.getOption(fiber.context, Budget.Budget)) ? metered(given) : given
        const sent = withDeadline(
          stream ? streamReply(model, request, true, watcher) : generateReply(model, request, watcher),
          timeout
        )
        const reply = traced && !silent ? recordExchange(sent, request.messages) : sent
        return attempts++ > 0 && !silent ? Effect.andThen(emit({ _tag: "ReplyRestart" }), reply) : reply
      })
    )
    const retried = Effect.provideService(Effect.retry(attempt, retries), QuoteBadArguments, true)
    return Effect.mapError(fallback ? Effect.catch(retried, fallBack(retried, fallback)) : retried, budgetError)
  }
}
