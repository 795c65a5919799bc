/**
 * The work of the tool node: all the calls of a reply, side by side.
 */
import * as Prompt from "effect/ai/Prompt"
import * as Effect from "effect/Effect"
import { identity } from "effect/Function"
import { InvalidGraphError } from "../../graph/GraphError.ts"
import { decodeWrite, joinWrites, previewWrite, type Savings } from "../../graph/internal.ts"
import type { Middlewares } from "../Dynamic.ts"
import type { Event } from "../Events.ts"
import type { Kits } from "../Kits.ts"
import type { Options } from "../ToolNode.ts"
import { annotate, annotationsOf } from "./annotations.ts"
import { type ApprovalRule, timeoutMillisOf } from "./approval.ts"
import { abandonedResult, type CallResult, invalid, noSuchTool, recordedResult, resolveCall, withEdit } from "./call.ts"
import { callsOf, resultFor } from "./rounds.ts"
import { toolSpan } from "./telemetry.ts"
import { bindTools } from "./toolkits.ts"
import { READER } from "./window/reader.ts"
import { beginMessage, named, type Writing } from "./writing.ts"
import * as Task from "../../graph/Task.ts"
import * as Unsafe from "../../unsafe.ts"
import type * as Messages from "../Messages.ts"

type AnyEffect<A> = Effect.Effect<A, unknown, unknown>

/** Gives the result of a call that has no handler, such as a hand-over, or gives nothing for any other. */
export type Builtin = (
  call: Prompt.ToolCallPart,
  calls: ReadonlyArray<Prompt.ToolCallPart>
) => AnyEffect<CallResult> | undefined

/** Keyed by position, because models repeat call ids. */
const forEachCall = <E, R>(
  calls: ReadonlyArray<Prompt.ToolCallPart>,
  work: (call: Prompt.ToolCallPart) => Effect.Effect<CallResult, E, R>,
  concurrency?: Options<Kits>["concurrency"]
): Effect.Effect<ReadonlyArray<CallResult>, E, R | Task.Task> => {
  const children = calls.map((call, index) => [`call${index}`, Effect.flatMap(work(call), withEdit)] as const)
  return Effect.map(Task.all(Object.fromEntries(children), { concurrency }), Object.values<CallResult>)
}

/** How the calls of one reply run beside each other. */
interface Company {
  readonly wrap: <A>(call: AnyEffect<A>) => AnyEffect<A>
  /**
   * The start of a repeatable call is stored, so that the model can be told that it may have taken effect. Its result
   * needs no write of its own when no other call is running, since the next call's start or the node's end follows.
   */
  readonly savings: Savings
}

const ALONE: Company = { wrap: identity, savings: { result: () => "with-next" } }

/** A call that fails starts no more and waits for those that run. Interrupting them would leave their outcomes unknown. */
const sideBySide = (): Company => {
  const idle = Unsafe.makeLatch()
  let running = 0
  let failed = false
  const leave = Effect.sync(() => --running === 0 && Unsafe.open(idle))
  return {
    wrap: (call) =>
      Effect.suspend(() => {
        if (failed) return Effect.never
        running++
        Unsafe.close(idle)
        return Effect.tapCause(Effect.ensuring(call, leave), () => ((failed = true), idle.await))
      }),
    savings: { start: "with-siblings", result: () => (running === 1 ? "with-next" : undefined) }
  }
}

/** The results in call order, after the reply as it now stands if a reviewer edited one of its calls. */
const messagesToWrite = (
  reply: Prompt.Message | undefined,
  outcomes: ReadonlyArray<CallResult>,
  writing: Writing
): Messages.WithHistory => {
  if (reply?.role !== "assistant" || outcomes.length === 0) return { messages: [] }
  const calls = callsOf(reply)
  const content = calls.map((call, index) => {
    const result = resultFor(call, outcomes[index])
    if (outcomes[index].params !== undefined) return annotate(result, { edited: true })
    return outcomes[index].invalid ? annotate(result, { invalid: true }) : result
  })
  const results = named(Prompt.makeMessage("tool", { content }), writing)
  if (outcomes.every(({ params }) => params === undefined)) return { messages: [results] }
  const asRun = reply.content.map((part) =>
    part.type === "tool-call"
      ? Object.assign({}, part, { params: outcomes[calls.indexOf(part)]?.params ?? part.params })
      : part
  )
  return { messages: [Object.assign({}, reply, { content: asRun }), results] }
}

const writesOf = (outcomes: ReadonlyArray<CallResult>) => outcomes.flatMap(({ writes }) => writes ?? [])

export interface ToolStepOptions extends Partial<Options<Kits>> {
  readonly middleware?: Middlewares<{}> | undefined
}

export const makeToolStep = (options: ToolStepOptions, builtin?: Builtin) => {
  const tools = bindTools(options.toolkit)
  const rules = new Map(Object.entries(options.approval ?? {}) as Array<[string, ApprovalRule | undefined]>)
  const problems = [...rules.keys()]
    .filter((name) => !tools.has(name))
    .map((name) => `The approval rule for "${name}" names no tool`)
  const approvalMillis = options.approvalTimeout === undefined ? undefined : timeoutMillisOf(options.approvalTimeout)
  if (Number.isNaN(approvalMillis)) problems.push("approvalTimeout must be a positive, finite duration")
  if (problems.length > 0) throw new InvalidGraphError({ problems })
  const links = options.middleware?.flatMap(({ tool }) => tool ?? []) ?? []

  return Effect.fnUntraced(function* (
    state: Messages.WithHistory
  ): Effect.fn.Return<Messages.WithHistory, unknown, unknown> {
    const { messages } = state
    const calls = callsOf(messages.at(-1))
    const { savings, wrap } = calls.length > 1 ? sideBySide() : ALONE
    const resolve = (call: Prompt.ToolCallPart): AnyEffect<CallResult> => {
      const { offered, page } = annotationsOf(call)
      if (Array.isArray(offered)) return Effect.succeed(noSuchTool(call.name, offered))
      if (call.name === READER && !tools.has(READER) && typeof page?.result === "string")
        return Effect.succeed(page.isFailure ? invalid(page.result) : { isFailure: false, result: page.result })
      return builtin?.(call, calls) ?? resolveCall({ tools, rules, approvalMillis, links, state, savings }, call)
    }
    const writing = yield* beginMessage("tool", messages)
    const announced = (call: Prompt.ToolCallPart) =>
      Effect.tap(toolSpan(resolve(call), call, tools.get(call.name)?.tool), ({ isFailure, result }) =>
        Task.emit({
          _tag: "ToolResult",
          id: call.id,
          name: call.name,
          isFailure,
          result,
          ...writing.label
        } satisfies Event)
      )
    const outcomes = yield* forEachCall(
      calls,
      (call) => wrap(Effect.flatMap(recordedResult, (known) => (known ? Effect.succeed(known) : announced(call)))),
      options.concurrency
    )
    const results = messagesToWrite(messages.at(-1), outcomes, writing)
    const writes = writesOf(outcomes)
    if (writes.length === 0) return results
    const update = yield* joinWrites(yield* Effect.forEach(writes, decodeWrite))
    // A reducer that refuses a write must fail this node. As a finished node's write it would refuse new input too.
    yield* previewWrite(update)
    return { ...update, ...results }
  })
}

/** A write that the state cannot take is left out, since failing here would refuse every later input too. */
export const abandonToolStep: (state: Messages.WithHistory) => Effect.Effect<Messages.WithHistory, never, Task.Task> =
  Effect.fnUntraced(function* ({ messages }) {
    const outcomes = yield* forEachCall(callsOf(messages.at(-1)), abandonedResult)
    let kept = {}
    for (const write of writesOf(outcomes)) {
      kept = yield* decodeWrite(write).pipe(
        Effect.flatMap((update) => joinWrites([kept, update])),
        Effect.tap(previewWrite),
        Effect.catch((error) => Effect.as(Effect.logWarning("A write of an abandoned tool call is lost", error), kept))
      )
    }
    return { ...kept, ...messagesToWrite(messages.at(-1), outcomes, yield* beginMessage("tool", messages)) }
  })
