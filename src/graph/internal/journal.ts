/**
 * Answers and recorded side effects: what a task finds again when it starts over. Entries are JSON, encoded by the
 * Schema that the task gives.
 */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { InvalidAnswerError, InvalidUpdateError } from "../GraphError.ts"
import type { Question } from "../Pause.ts"
import type { Codec } from "./channel.ts"
import type { Frame, TaskState } from "./frame.ts"
import { childPrefix, DRAFT, segment, taskId } from "./ids.ts"
import { Fatal, type LiveTask } from "./live.ts"
import { PAUSED, PauseScope, supervise, withScope } from "./pause.ts"
import type { Timing } from "./seam.ts"
import { encodeAnswer } from "./value/answer.ts"
import { exactCodec, messageOf } from "./value/exact.ts"
import { cloneJson, isTooDeep, TOO_DEEP } from "./value/parts.ts"

/**
 * A side effect that has started `starts` times, and is `open` while nobody knows how the last start went. `id` is its
 * idempotency key, and `paused` says that the last start ended in a pause.
 */
type Once =
  | { readonly id: string; readonly starts: number; readonly open: boolean; readonly paused?: true }
  | { readonly result: Schema.Json }

const refuse = (scope: PauseScope, problem: string): Effect.Effect<never> =>
  scope.fail(
    Cause.fail(
      new Fatal(
        () => new InvalidUpdateError({ nodes: [scope.task.node], message: `Node "${scope.task.node}": ${problem}` })
      )
    )
  )

/** Under `Schema.Json` a value is its own JSON, so entries are copied both ways, or a node could change them in place. */
export const decode = (scope: PauseScope, key: string, schema: Codec, entry: Schema.Json): Effect.Effect<unknown> =>
  Effect.catchEager(Effect.fromResult(exactCodec(schema).decode(cloneJson(entry))), (issue) =>
    refuse(scope, `the record "${key}" no longer fits its Schema: ${messageOf(issue)}`)
  )

const encode = (scope: PauseScope, key: string, schema: Codec, value: unknown): Effect.Effect<Schema.Json> =>
  Effect.catchEager(Effect.fromResult(exactCodec(schema).encode(value)), (issue) =>
    refuse(scope, `"${key}" cannot be recorded: ${messageOf(issue)}`)
  )

const jsonSchemas = new WeakMap<Codec, Schema.Json>()

/** Each call gives a copy, since whoever is asked may change it. */
export const jsonSchemaFor = (schema: Codec): Schema.Json => {
  if (!jsonSchemas.has(schema)) {
    const { definitions, schema: root } = Schema.toJsonSchemaDocument(schema)
    jsonSchemas.set(
      schema,
      (Object.keys(definitions).length === 0 ? root : { ...root, $defs: definitions }) as Schema.Json
    )
  }
  return cloneJson(jsonSchemas.get(schema)!)
}

export const ask = (
  scope: PauseScope,
  key: string,
  kind: Question["kind"],
  question: Schema.Json,
  schema: Codec
): Effect.Effect<unknown> => {
  const { journal, level } = scope.task
  if (journal?.has(key)) return decode(scope, key, schema, journal.get(key)!)

  // A question keeps its id if a migration renames its node.
  const id = (scope.task.waits?.get(key) as Question | undefined)?.id ?? scope.idOf(key)
  const { answers } = level.run
  // The Schema exists only here, inside the node, so this is where an answer is checked and then stored.
  if (answers !== undefined && Object.hasOwn(answers, id)) {
    const given = encodeAnswer(schema, answers[id])
    if (Result.isSuccess(given))
      return Effect.tap(decode(scope, key, schema, given.success), () =>
        scope.write(key, cloneJson(given.success), { answers: id })
      )
    level.run.rejected ??= new InvalidAnswerError({
      id,
      message: `Invalid answer to "${scope.task.node}": ${messageOf(given.failure)}`
    })
  }
  if (isTooDeep(question)) return refuse(scope, `the question cannot be asked: ${TOO_DEEP}`)
  if (!Schema.is(Schema.Json)(question)) return refuse(scope, "a question must be JSON data")
  return scope.pause([
    [
      key,
      {
        id,
        kind,
        path: level.path,
        node: scope.task.node,
        question,
        answerSchema: jsonSchemaFor(schema),
        ...(scope.deadline < Infinity && { expiresAt: scope.deadline })
      }
    ]
  ])
}

export const keyOf = (scope: PauseScope, name: string): string => `${scope.prefix}once=${segment(name)}`

/** The journal key of the name that a task's node had before a migration first renamed it. */
const FIRST_NAME = "node"

/** The journal of a task whose node is being renamed. A side effect that left no record must keep its idempotency key. */
export const withFirstName = ({ journal, node }: TaskState): TaskState["journal"] =>
  journal?.has(FIRST_NAME) ? journal : new Map(journal).set(FIRST_NAME, node)

/**
 * A task's journal for a fork with this `runId`. A side effect that failed or paused starts again under a new
 * idempotency key. One whose outcome is unknown keeps its key, by which a person can find out what became of it.
 */
export const withNewKeys = ({ journal }: TaskState, runId: string): TaskState["journal"] => {
  const renewed = (key: string, entry: Schema.Json): Schema.Json => {
    const known = /(?:^|\/)once=[^/:]*$/.test(key) ? (entry as Once) : undefined
    if (known === undefined || "result" in known || known.open) return entry
    return { id: runId + known.id.slice(known.id.indexOf("/")), starts: known.starts, open: false }
  }
  // A fork does not show the draft, so abandoning it must not bring that back.
  return journal && new Map([...journal].flatMap(([key, entry]) => (key === DRAFT ? [] : [[key, renewed(key, entry)]])))
}

/** The id that a task had before any migration. */
const firstId = ({ index, journal, level: { frame, key, parent }, node, send }: LiveTask): string => {
  const name = (journal?.get(FIRST_NAME) ?? node) as string
  return taskId(parent ? childPrefix(firstId(parent), key!) : "", frame.step, segment(name), send && index)
}

/** The tasks that have called `recorded`. */
const readsRecords = new WeakSet<LiveTask>()

/** A repeatable side effect runs again whether or not it has started, so its start is stored only for code that may ask. */
const mayBeAskedAbout = (task: LiveTask): boolean => task.nodeSpec.onAbandon !== undefined || readsRecords.has(task)

export interface OnceOptions<E> {
  readonly repeatable?: boolean | undefined
  readonly unknownWhen?: ((error: E) => boolean) | undefined
}

/** How the library's own side effects save writes. They know what code follows them, which a user's do not. */
export interface Savings {
  /** `"unasked"`: it is repeatable, and no code asks whether it has started. */
  readonly start?: "with-siblings" | "unasked" | undefined
  /** Asked when the result is there. */
  readonly result?: (() => Timing | undefined) | undefined
}

export const once = Effect.fnUntraced(function* <E, R>(
  scope: PauseScope,
  name: string,
  schema: Codec,
  effect: (idempotencyKey: string) => Effect.Effect<unknown, E, R>,
  { repeatable, unknownWhen }: OnceOptions<E>,
  savings?: Savings
): Effect.fn.Return<unknown, E, R> {
  const key = keyOf(scope, name)
  const { task } = scope
  const { run } = task.level
  const entry = (task.journal?.get(key) ?? {
    id: `${run.runId}/${firstId(task)}/${key}`,
    starts: 0,
    open: false
  }) as Once
  if ("result" in entry) return yield* decode(scope, name, schema, entry.result)

  const idempotencyKey = entry.id
  const keep = (value: unknown) =>
    Effect.flatMap(encode(scope, name, schema, value), (result) =>
      Effect.as(scope.write(key, { result: cloneJson(result) }, { timing: savings?.result?.() }), value)
    )
  if (entry.open && repeatable !== true) {
    const Resolution = Schema.Union([Schema.Struct({ result: schema }), Schema.Literal("rerun")])
    // Each start has its own question, so an order to rerun is good for one rerun.
    const answer = yield* ask(
      scope,
      `${key}:${entry.starts}`,
      "unknown-outcome",
      { key: name, idempotencyKey },
      Resolution
    )
    if (answer !== "rerun") return yield* keep((answer as { readonly result: unknown }).result)
  }

  // A timeout is an interruption that arrives as a typed error, so it says no more than an interruption does.
  const didNotHappen = (reason: Cause.Reason<E>): boolean =>
    Cause.isFailReason(reason) && !Cause.isTimeoutError(reason.error) && !unknownWhen?.(reason.error)

  const started = { id: idempotencyKey, starts: entry.starts + 1, open: true }
  // The idempotency key holds the run's id, so that must be stored before the key is used.
  const storesStart = repeatable !== true || run.idAtRisk || (savings?.start !== "unasked" && mayBeAskedAbout(task))
  const begin = (): Effect.Effect<unknown> =>
    storesStart
      ? scope.write(key, started, { timing: savings?.start === "with-siblings" ? savings.start : undefined })
      : Effect.succeed((task.journal ??= new Map()).set(key, started))

  // Its own scope tells a pause from inside, which restarts it by design, from an interruption from outside.
  const inner = new PauseScope(task, `${key}/`, scope)
  const work = supervise(
    inner,
    Effect.suspend(() => effect(idempotencyKey))
  )
  const end = (exit: Exit.Exit<unknown, E>): Effect.Effect<unknown, E> => {
    if (Exit.isSuccess(exit) && exit.value !== PAUSED) return keep(exit.value)
    if (Exit.isSuccess(exit))
      return Effect.flatMap(scope.write(key, { ...started, open: false, paused: true }), () =>
        scope.pause(inner.waits!)
      )
    const open = !exit.cause.reasons.every(didNotHappen)
    const written = open && storesStart ? Effect.void : scope.write(key, { ...started, open })
    return Effect.andThen(written, exit)
  }
  return yield* Effect.uninterruptibleMask((restore) =>
    Effect.flatMap(Effect.andThen(begin(), Effect.exit(restore(work))), end)
  )
})

/** `Task.once` for the library's own use. */
export const onceSaving = <S extends Codec, E, R>(
  name: string,
  schema: S,
  effect: (idempotencyKey: string) => Effect.Effect<S["Type"], E, R>,
  options: OnceOptions<E>,
  savings: Savings
): Effect.Effect<S["Type"], E, R> => withScope((scope) => once(scope, name, schema, effect, options, savings))

/** Records the result of work that changes nothing outside, in one write. */
export const onceAtEnd = <S extends Codec, E, R>(
  name: string,
  schema: S,
  effect: () => Effect.Effect<S["Type"], E, R>
): Effect.Effect<S["Type"], E, R> => onceSaving(name, schema, effect, { repeatable: true }, { start: "unasked" })

export const recorded = (
  scope: PauseScope,
  name: string,
  schema: Codec
): Effect.Effect<Option.Option<{ readonly result: unknown } | "unknown" | "incomplete">> => {
  readsRecords.add(scope.task)
  const entry = scope.task.journal?.get(keyOf(scope, name)) as Once | undefined
  if (entry === undefined) return Effect.succeedNone
  if (!("result" in entry)) return Effect.succeedSome(entry.open ? "unknown" : "incomplete")
  return Effect.map(decode(scope, name, schema, entry.result), (result) => Option.some({ result }))
}

/** Whether a side effect's last start ended in a pause, so that its next start goes on with the same work. */
export const wasPaused = (name: string): Effect.Effect<boolean> =>
  withScope((scope) => Effect.succeed(Predicate.hasProperty(scope.task.journal?.get(keyOf(scope, name)), "paused")))

/** A value that the library keeps with the running task, and may set many times. */
export const memo = (
  name: string
): Effect.Effect<{
  readonly value: Schema.Json | undefined
  readonly set: (value: Schema.Json) => Effect.Effect<void>
}> =>
  withScope((scope) => {
    const key = `${scope.prefix}memo=${segment(name)}`
    const entry = scope.task.journal?.get(key) as { readonly memo: Schema.Json } | undefined
    return Effect.succeed({ value: entry?.memo, set: (memo) => scope.write(key, { memo }) })
  })

/** Text that changes whenever a superstep's work moves on. A side effect that only started again is no progress. */
export const progressOf = ({ step, tasks }: Frame): string => {
  const ofTask = ({ children, finished, journal, updates }: TaskState): string => {
    const settled = [...(journal?.values() ?? [])].filter((entry) => !Predicate.hasProperty(entry, "starts"))
    return [
      finished ?? false,
      updates !== undefined,
      settled.length,
      ...[...(children?.values() ?? [])].map(({ frame }) => progressOf(frame))
    ].join()
  }
  return `${step}(${tasks.map(ofTask).join(";")})`
}

export const isRecordedResult = (entry: Schema.Json): entry is { readonly result: Schema.Json } =>
  Predicate.hasProperty(entry, "result")

/** Changes the stored JSON of a node's answers and recorded results. Each also gets the key that the node gave. */
export interface JournalChanges {
  readonly answer?: ((answer: Schema.Json, key: string | undefined) => Schema.Json) | undefined
  readonly result?: ((result: Schema.Json, key: string) => Schema.Json) | undefined
}

export const changeEntry = (key: string, entry: Schema.Json, { answer, result }: JournalChanges): Schema.Json => {
  const [, kind, name] = /(?:^|\/)(ask|once)(?:=([^/:]*))?[^/]*$/.exec(key) ?? []
  const given = name === undefined ? undefined : decodeURIComponent(name)
  if (kind === "ask") return answer ? answer(entry, given) : entry
  // The answer to an unknown outcome holds a result in the same way as the record does.
  return result && isRecordedResult(entry) ? { result: result(entry.result, given!) } : entry
}
