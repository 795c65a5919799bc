/**
 * The subcommands that list what waits for a person, and act on a thread.
 */
import * as Argument from "effect/cli/Argument"
import * as Command from "effect/cli/Command"
import * as Flag from "effect/cli/Flag"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Json } from "effect/Schema"
import { jsonSchemaFor } from "../../graph/internal.ts"
import { approvalOf } from "../form/approval.ts"
import { read } from "../form/draft.ts"
import { fieldOf } from "../form/field.ts"
import { valueOfText } from "../form/text.ts"
import { act, type Action } from "./act.ts"
import * as browse from "./browse.ts"
import { ConfirmationError, TurnFailedError, UsageError } from "./errors.ts"
import { integer, json, ofThread, optional, output, store } from "./flags.ts"
import { makeOperator, type Operator } from "./operator.ts"
import * as print from "./print.ts"
import { openStore } from "./store.ts"
import type { Standing } from "./views.ts"
import { waiting as listWaiting } from "./waiting.ts"

const acting = {
  ...ofThread,
  file: Flag.String("module").pipe(Flag.withDescription("A module that exports the threads")),
  upgrade: Flag.Boolean("upgrade").pipe(
    Flag.withDescription("Upgrades the tables of an earlier release's store"),
    Flag.withDefault(false)
  )
}

const recursionLimit = integer("recursion-limit", 1).pipe(
  Flag.withDescription("The most supersteps to run (25)"),
  Flag.withDefault(25)
)

const at = optional(Flag.String("at"), "Only if the thread is at this position, which show prints")

const usage = (message: string) => Effect.fail(new UsageError({ message }))

/** Acts, waits for the turn's end, since the turn may run in this process, and prints where the thread then stands. */
const perform = (
  { file, graph, id, json, store, upgrade }: Command.Command.Config.Infer<typeof acting>,
  actionFor: (standing: Standing, operator: Operator) => Effect.Effect<Action, UsageError>
) =>
  Effect.gen(function* () {
    const operator = yield* makeOperator(store, file)
    const key = yield* operator.onStore(browse.find(id, graph))
    const look = Effect.map(operator.onStore(browse.standingOf(key)), ({ standing }) => standing)
    const before = yield* look
    const action = yield* actionFor(before, operator)
    yield* Effect.mapError(act(operator, { ...key, action, confirmed: upgrade ? ["upgrade"] : [] }), (error) =>
      error instanceof ConfirmationError
        ? new UsageError({ message: `${error.message}. To agree, add --upgrade` })
        : error
    )
    // A signal to a thread that is running starts no turn.
    const beganTurn = action._tag !== "Cancel" && !(action._tag === "Signal" && before.status === "running")
    // The thread itself says how the turn ended.
    if (beganTurn) yield* Effect.exit((yield* operator.threads(key.graph, false)).wait(id))
    const after = yield* look
    const hasRun = after.turn !== before.turn || after.position !== before.position
    yield* output(json, after, print.standing)
    if (beganTurn && hasRun && after.error) yield* new TurnFailedError()
  }).pipe(Effect.scoped)

const waiting = Command.make(
  "waiting",
  {
    store,
    graph: optional(Flag.String("graph"), "Only this graph's threads"),
    after: optional(Flag.String("after"), "Where the page before ended"),
    json
  },
  ({ json, store, ...page }) =>
    Effect.flatMap(listWaiting(page), (found) => output(json, found, print.waiting)).pipe(
      Effect.provide(openStore(store))
    )
).pipe(Command.withDescription("Lists the questions, breakpoints and spent budgets that wait for a person"))

const answer = Command.make(
  "answer",
  {
    ...acting,
    text: Argument.String("answer").pipe(Argument.withDescription("Text, yes or no, approve or reject, or JSON")),
    question: optional(Flag.String("question"), "The question's id, if several are open"),
    reason: optional(Flag.String("reason"), "Why a call is rejected"),
    recursionLimit
  },
  ({ question, reason, recursionLimit, text, ...thread }) =>
    perform(thread, ({ id, questions }) => {
      const meant = questions.filter((open) => open.id === (question ?? open.id))
      if (meant.length === 0) return usage(`Thread "${id}" has no open question${question ? " with this id" : ""}`)
      if (meant.length > 1) return usage(`Choose a question with --question: ${meant.map(({ id }) => id).join(", ")}`)
      const isDecision = approvalOf(meant[0]) !== undefined && (text === "approve" || text === "reject")
      if (reason !== undefined && !(isDecision && text === "reject"))
        return usage("--reason goes only with the answer reject, to an approval")
      const value: Json = isDecision
        ? { decision: text, ...(reason !== undefined && { reason }) }
        : valueOfText(fieldOf(meant[0].answerSchema), text)
      return Effect.succeed({ _tag: "Answer", question: meant[0].id, value, recursionLimit })
    })
).pipe(Command.withDescription("Answers a thread's question, and runs it on"))

const AMOUNT = fieldOf({ type: "number", minimum: 0 })

const limitOf = (text: string): Effect.Effect<readonly [string, number], UsageError> => {
  const [, unit, digits] = /^([^=]+)=(.*)$/.exec(text) ?? []
  const amount = read(AMOUNT, { text: digits })
  return "value" in amount
    ? Effect.succeed([unit, Number(amount.value)])
    : usage(`--budget takes a unit and an amount, such as modelCalls=50, and got "${text}"`)
}

const goOn = Command.make(
  "continue",
  {
    ...acting,
    at,
    budget: Flag.String("budget").pipe(
      Flag.withDescription("A new limit as UNIT=AMOUNT, once for each unit"),
      Flag.atLeast(0)
    ),
    account: optional(Flag.String("account"), "The account that gets the --budget, in place of the thread"),
    recursionLimit
  },
  ({ account, at, budget, recursionLimit, ...thread }) =>
    perform(
      thread,
      Effect.fnUntraced(function* ({ position }) {
        if (account !== undefined && budget.length === 0) return yield* usage("--account needs a --budget")
        const limits = budget.length === 0 ? undefined : Object.fromEntries(yield* Effect.forEach(budget, limitOf))
        if (limits && Object.keys(limits).length < budget.length) return yield* usage("--budget names a unit twice")
        return { _tag: "Continue", position: at ?? position, recursionLimit, limits, account } as const
      })
    )
).pipe(Command.withDescription("Runs a thread's pending work, past any breakpoints"))

const cancel = Command.make("cancel", acting, (thread) =>
  perform(thread, ({ turn }) => Effect.succeed({ _tag: "Cancel", turn }))
).pipe(Command.withDescription("Stops a thread's running turn, wherever it runs"))

const signal = Command.make(
  "signal",
  {
    ...acting,
    name: Argument.String("name").pipe(Argument.withDescription("The name of a Task.signal that the module exports")),
    text: Argument.String("value").pipe(
      Argument.withDescription("Text or JSON, unless the signal carries nothing"),
      Argument.optional
    ),
    at,
    requestId: optional(Flag.String("request-id"), "Makes the command safe to repeat")
  },
  ({ at, name, requestId, text, ...thread }) =>
    perform(thread, (_, operator) =>
      Effect.map(operator.signal(name), ({ schema }) => {
        const value = Option.isSome(text) ? valueOfText(fieldOf(jsonSchemaFor(schema)), text.value) : null
        return { _tag: "Signal", position: at, name, value, requestId }
      })
    )
).pipe(Command.withDescription("Sends a signal to a thread"))

export const actingCommands = [waiting, answer, goOn, cancel, signal] as const
