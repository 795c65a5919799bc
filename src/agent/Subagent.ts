/**
 * An agent as another agent's tool, run as a child of the call. `Agent` exports it.
 */
import * as Tool from "effect/ai/Tool"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import * as Budget from "../control/Budget.ts"
import type { Command } from "../graph/Command.ts"
import type { Compiled, IfTrait, Shape } from "../graph/Compiled.ts"
import {
  type CallDepthError,
  InvalidGraphError,
  type InvalidInputError,
  type InvalidUpdateError
} from "../graph/GraphError.ts"
import * as Task from "../graph/Task.ts"
import { answerOf } from "./internal/answer.ts"
import { IsSubagent, SubagentRun } from "./internal/subagentMark.ts"
import { isToolName } from "./internal/toolNames.ts"
import type * as Messages from "./Messages.ts"

/** The options of `subagent`. */
export interface SubagentOptions<Name extends string> {
  /** The tool's name, which is also the sub-agent's name in paths. */
  readonly name: Name
  /** Tells the calling model what the sub-agent is for. */
  readonly description: string
  /** Limits on what one call may spend. The caller's budget applies as well. */
  readonly budget?: Budget.Amounts | undefined
}

const Parameters = Schema.Struct({
  task: Schema.String.annotate({ description: "All that is needed to do the task" })
})

/** The errors that say the sub-agent could not do this task. Going on would not help, but another task might. */
const GIVING_UP = [
  "BadToolCallsError",
  "GraphRecursionError",
  "IncompleteReplyError",
  "RepeatError",
  "SafetyCeilingError",
  "TurnLimitError"
] as const

/** A toolkit of one tool, which runs an agent. It needs no handler Layer. A call can fail with `E` and needs `R`. */
export interface Subagent<Name extends string, E = never, R = never> {
  readonly tools: {
    readonly [N in Name]: Tool.Tool<
      Name,
      {
        readonly parameters: typeof Parameters
        readonly success: typeof Schema.Json
        readonly failure: Schema.Codec<E, unknown>
        readonly failureMode: "error"
      },
      R
    >
  }
}

type Unfit<D extends Shape, T> =
  | IfTrait<T, Command<unknown, unknown, "parent">, "A sub-agent cannot hand over">
  | ({ readonly messages: string } extends D["input"] ? never : "A sub-agent's input must need only `messages`")

const success = (result: unknown) => ({ isFailure: false, result, encodedResult: result })

const failure = (result: string) => ({ isFailure: true, result, encodedResult: result })

const stopped = ({ message }: Error) =>
  failure(`The agent stopped before it had an answer, and may have done part of the task: ${message}`)

const gaveUp = (error: unknown): error is Error => GIVING_UP.some((tag) => Predicate.isTagged(error, tag))

const checkOptions = ({ budget = {}, name }: SubagentOptions<string>): void => {
  const limits = Effect.runSync(Effect.result(Budget.make(budget)))
  const problems = [
    ...(isToolName(name) ? [] : [`The sub-agent's name "${name}" must be 1 to 64 letters, digits, "_" or "-"`]),
    ...(Result.isFailure(limits) ? [`The budget of the sub-agent "${name}": ${limits.failure.message}`] : [])
  ]
  if (problems.length > 0) throw new InvalidGraphError({ problems })
}

/**
 * Turns an agent into a tool for another agent. Each call runs it with `Task.call`, on a history of its own. Its steps
 * are therefore stored, its approvals reach a person, and its events have the path `["tools", name]`.
 *
 * The calling model gets the sub-agent's answer, as JSON if it is typed. It gets a failed result if the sub-agent
 * reaches one of its own limits or uses up its own `budget`. Any other error fails the whole run, and continuing that
 * run continues the sub-agent where it stopped. Throws `InvalidGraphError` for a bad option.
 *
 * **Example** (An editor that delegates to a poet)
 *
 * ```ts
 * import { Effect } from "effect"
 * import { Agent, Messages } from "effect-stategraph"
 * import { TestModel } from "effect-stategraph/testing"
 *
 * const poet = Agent.make({ system: "You write verse." })
 * const editor = Agent.make({
 *   toolkit: Agent.subagent(poet, { name: "poet", description: "Writes a poem" })
 * })
 *
 * const StandIn = TestModel.layer([
 *   { toolCalls: [{ name: "poet", params: { task: "Rain" } }] },
 *   "Drip.",
 *   "It says: Drip."
 * ])
 * const { messages } = await editor
 *   .invoke({ messages: "A poem, please." })
 *   .pipe(Effect.provide(StandIn), Effect.runPromise)
 * console.log(Messages.answer(messages)) // => It says: Drip.
 * ```
 */
export const subagent = <
  const Name extends string,
  D extends Shape<unknown, unknown, unknown, Messages.WithHistory>,
  N extends string,
  E,
  R,
  T
>(
  agent: Compiled<D, N, E, R, T> & ([Unfit<D, T>] extends [never] ? unknown : Unfit<D, T>),
  options: SubagentOptions<Name>
): Subagent<
  Name,
  Exclude<E, { readonly _tag: (typeof GIVING_UP)[number] }> | CallDepthError | InvalidInputError | InvalidUpdateError,
  R
> => {
  checkOptions(options)
  const { budget, description, name } = options

  const handle = (_name: string, { task }: typeof Parameters.Type) => {
    const answered = Task.call(name, agent as Compiled<D, N, unknown, R, T>, { messages: task }).pipe(
      Effect.provideServiceEffect(
        SubagentRun,
        Task.Task.useSync(({ runId }) => runId)
      ),
      Effect.map((output) => answerOf(agent, output)),
      Effect.map((answer) => (answer === undefined ? failure("The agent ended without an answer") : success(answer))),
      Effect.catchIf(gaveUp, (error) => Effect.succeed(stopped(error)))
    )
    const bounded =
      budget === undefined ? answered : Effect.map(Budget.within(name, budget, answered), Result.getOrElse(stopped))
    return Effect.map(bounded as Effect.Effect<unknown, unknown, unknown>, Stream.succeed)
  }

  const tool = Tool.make(name, {
    description,
    parameters: Parameters,
    success: Schema.Json,
    failure: Schema.Unknown
  }).annotate(IsSubagent, true)
  const toolkit = { tools: { [name]: tool }, handle }
  return toolkit as unknown as Subagent<Name, never, never>
}
