/**
 * Takes a call through the tool middleware to its handler, without letting the middleware repeat a side effect.
 */
import * as Effect from "effect/Effect"
import * as Equal from "effect/Equal"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import type * as Schema from "effect/Schema"
import * as Task from "../../graph/Task.ts"
import type * as Messages from "../Messages.ts"
import type { Middleware, ToolRequest, ToolResponse } from "../Middleware.ts"
import { unwrapErrors, wrapErrors } from "./chain.ts"
import { failure, type Handler, Recorded } from "./handler.ts"
import { UNKNOWN_OUTCOME } from "./rounds.ts"

type AnyEffect<A> = Effect.Effect<A, unknown, unknown>

export type ToolLink = NonNullable<Middleware<unknown, unknown, Messages.WithHistory>["tool"]>

/** The record of a handler that had ended when a middleware paused. */
const HANDLED_KEY = "handled"

const responseOf = ({ isFailure, modelOutput, result }: ToolResponse): ToolResponse & Recorded => ({
  isFailure,
  result,
  ...(modelOutput && { modelOutput })
})

/** The model would read the old `modelOutput` in place of the changed result. */
const withoutStaleOutput = (given: ToolResponse, received: ToolResponse | undefined): ToolResponse =>
  given.modelOutput && given.modelOutput === received?.modelOutput && !Equal.equals(given.result, received.result)
    ? { isFailure: given.isFailure, result: given.result }
    : given

export const throughChain = Effect.fnUntraced(function* (
  links: ReadonlyArray<ToolLink>,
  first: ToolRequest<Messages.WithHistory>,
  handler: Handler,
  options: {
    readonly repeatable: boolean
    /** A sub-agent goes on where it stopped, but one that has given a result has ended, even if it gave up. */
    readonly isSubagent: boolean
    /** Gives the result of a call that must not run with these changed arguments. */
    readonly refuse: (params: Schema.Json) => AnyEffect<ToolResponse | undefined>
  }
): Effect.fn.Return<Recorded, unknown, unknown> {
  let ended: Exit.Exit<Recorded, unknown> | undefined
  const handled = yield* Task.recorded(HANDLED_KEY, Recorded)
  if (Option.isSome(handled) && typeof handled.value === "object") {
    ended = Exit.succeed(handled.value.result)
    handler.status = "may-have-happened"
  }
  const outcome = () => (ended && Exit.isSuccess(ended) ? ended.value : undefined)
  const mustNotRepeat = () =>
    options.isSubagent ? outcome() !== undefined : !options.repeatable && handler.status === "may-have-happened"

  const start = (params: Schema.Json): AnyEffect<Recorded> => {
    if (mustNotRepeat()) return ended && !Exit.hasInterrupts(ended) ? ended : Effect.succeed(failure(UNKNOWN_OUTCOME))
    ended = undefined
    return Effect.onExit(handler.run(params), (exit) => Effect.sync(() => void (ended = exit)))
  }

  const from = (index: number, given: Schema.Json): AnyEffect<ToolResponse> =>
    Effect.suspend(() => {
      const params = first.approved ? first.params : given
      if (index === links.length) {
        const refused = params === first.params ? Effect.undefined : options.refuse(params)
        return Effect.flatMap(refused, (refusal) =>
          refusal ? Effect.succeed(refusal) : Effect.map(start(params), responseOf)
        )
      }
      let received: ToolResponse | undefined
      const next = (request: ToolRequest<unknown>) =>
        wrapErrors(Effect.map(from(index + 1, request.params), (response) => (received = response)))
      return Effect.map(links[index]({ ...first, params }, next), (response) => withoutStaleOutput(response, received))
    })

  // After a pause the chain starts again from its top, and the handler must not.
  const response = yield* Effect.onInterrupt(unwrapErrors(from(0, first.params)), () => {
    const known = mustNotRepeat() && outcome()
    return known ? Task.once(HANDLED_KEY, Recorded, () => Effect.succeed(known), { repeatable: true }) : Effect.void
  })
  const writes = response.isFailure ? undefined : outcome()?.writes
  return { ...responseOf(response), ...(writes && { writes }) }
})
