/**
 * One round of tool calls: all the calls of a reply, side by side.
 */
import * as Prompt from "effect/ai/Prompt"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { InvalidGraphError } from "../../graph/GraphError.ts"
import * as Task from "../../graph/Task.ts"
import type { Kits } from "../Kits.ts"
import type * as Messages from "../Messages.ts"
import type { Options } from "../ToolNode.ts"
import type { Rule } from "./approval.ts"
import { close, earlier, settle, type Settled } from "./call.ts"
import { entriesOf } from "./kits.ts"
import { mark } from "./marks.ts"
import { emit } from "./reply.ts"
import { callsOf, resultFor } from "./rounds.ts"

type Step<A> = Effect.Effect<A, unknown, unknown>

/** Settles a call that has no handler, such as a hand-over, or gives nothing for any other. */
export type Builtin = (
  call: Prompt.ToolCallPart,
  calls: ReadonlyArray<Prompt.ToolCallPart>
) => Step<Settled> | undefined

/** Keyed by position, because models repeat call ids. */
const each = <A, E, R>(
  calls: ReadonlyArray<Prompt.ToolCallPart>,
  work: (call: Prompt.ToolCallPart) => Effect.Effect<A, E, R>,
  concurrency?: Options<Kits>["concurrency"]
): Effect.Effect<ReadonlyArray<A>, E, R | Task.Task> =>
  Effect.map(
    Task.all(Object.fromEntries(calls.map((call, index) => [`call${index}`, work(call)])), { concurrency }),
    Object.values<A>
  )

/** The results in call order, after the reply as it now stands if a reviewer edited one of its calls. */
const written = (reply: Prompt.Message | undefined, outcomes: ReadonlyArray<Settled>): Messages.WithHistory => {
  if (reply?.role !== "assistant" || outcomes.length === 0) return { messages: [] }
  const calls = callsOf(reply)
  const content = calls.map((call, index) => {
    const result = resultFor(call, outcomes[index])
    return outcomes[index].invalid ? mark(result, { invalid: true }) : result
  })
  const results = Prompt.makeMessage("tool", { content })
  if (outcomes.every(({ params }) => params === undefined)) return { messages: [results] }
  const asRun = reply.content.map((part) =>
    part.type === "tool-call"
      ? Object.assign({}, part, { params: outcomes[calls.indexOf(part)]?.params ?? part.params })
      : part
  )
  return { messages: [Object.assign({}, reply, { content: asRun }), results] }
}

export const makeRound = (options: Partial<Options<Kits>>, builtin?: Builtin) => {
  const entries = entriesOf(options.toolkit)
  const rules = new Map(Object.entries(options.approval ?? {}) as Array<[string, Rule | undefined]>)
  const problems = [...rules.keys()]
    .filter((name) => !entries.has(name))
    .map((name) => `The approval rule for "${name}" names no tool`)
  if (problems.length > 0) throw new InvalidGraphError({ problems })

  return Effect.fnUntraced(function* ({
    messages
  }: Messages.WithHistory): Effect.fn.Return<Messages.WithHistory, unknown, unknown> {
    const calls = callsOf(messages.at(-1))
    const announced = (call: Prompt.ToolCallPart) =>
      Effect.tap(builtin?.(call, calls) ?? settle(entries, rules, call, messages), ({ isFailure, result }) =>
        emit({ _tag: "ToolResult", id: call.id, name: call.name, isFailure, result })
      )
    // A call that fails lets its siblings finish. Interrupting them would leave their outcomes unknown.
    const exits = yield* each(
      calls,
      (call) => Effect.exit(Effect.flatMap(earlier, (known) => (known ? Effect.succeed(known) : announced(call)))),
      options.concurrency
    )
    const failed = exits.find(Exit.isFailure)
    return failed
      ? yield* Effect.failCause(failed.cause)
      : written(
          messages.at(-1),
          exits.filter(Exit.isSuccess).map(({ value }) => value)
        )
  })
}

export const abandonRound = ({
  messages
}: Messages.WithHistory): Effect.Effect<Messages.WithHistory, never, Task.Task> =>
  Effect.map(
    each(callsOf(messages.at(-1)), () => close),
    (outcomes) => written(messages.at(-1), outcomes)
  )
