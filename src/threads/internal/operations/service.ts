/**
 * The public operations, over the few that differ between a local Layer and a cluster. Reads go straight to the store.
 */
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { InvalidInputError, InvalidLimitError } from "../../../graph/GraphError.ts"
import { checkLimit, type Erased, type Outcome, streamOf } from "../../../graph/internal.ts"
import type { Signal } from "../../../graph/Task.ts"
import type { Event, IfMetadata, Request, Service } from "../../Service.ts"
import type { Metadata, StoreError } from "../../Store.ts"
import { ThreadConflictError, ThreadNotFoundError } from "../../ThreadError.ts"
import type { Host } from "../host.ts"
import { encodeContext } from "../log/context.ts"
import { checkCondition, checkLabels, matches, otherMetadata } from "../metadata.ts"
import { checkId, headOf, readThread, snapshotOf } from "../read/head.ts"
import { history } from "../read/history.ts"
import { reading } from "../read/log.ts"
import { renderStep } from "../read/steps.ts"
import { keyOf } from "../spec.ts"
import { From, IfAt, RepeatOnly, type TurnRequest } from "../turn/request.ts"
import type { Listener } from "../turn/running.ts"
import type { Backend } from "./backend.ts"
import { list, readMetadata, setMetadata } from "./catalog.ts"
import { deleteAll } from "./deleteAll.ts"
import { makeInboxOperations } from "./inbox.ts"
import { makeScheduleOperations } from "./schedules.ts"

/** Under this key the service has what its scheduler needs. */
export const Internals: unique symbol = Symbol("internals")

export interface WithInternals {
  readonly [Internals]: { readonly host: Host; readonly backend: Backend }
}

const MAX_PAGE = 1000

export const pageSize = (limit = 100): Effect.Effect<number, InvalidLimitError> => {
  const tooMany =
    limit > MAX_PAGE && new InvalidLimitError({ option: "limit", message: `A page holds at most ${MAX_PAGE} items` })
  const invalid = checkLimit("limit", limit) ?? tooMany
  return invalid ? Effect.fail(invalid) : Effect.succeed(limit)
}

const positive = (option: string, value: number): Effect.Effect<void, InvalidLimitError> => {
  const invalid = checkLimit(option, value ?? null)
  return invalid ? Effect.fail(invalid) : Effect.void
}

type PublicRequest = Request & {
  readonly context?: unknown
  readonly [RepeatOnly]?: boolean
  readonly [IfAt]?: string
  readonly [From]?: number
}

const optionsOf = (request: PublicRequest = {}) => {
  const { budget, concurrency, maxSupersteps, recursionLimit, requestId } = request
  return {
    requestId,
    recursionLimit,
    maxSupersteps,
    concurrency,
    budget,
    repeatOnly: request[RepeatOnly],
    ifAt: request[IfAt]
  }
}

const turnRequestOf = Effect.fnUntraced(function* (
  { spec, store }: Host,
  request: PublicRequest
): Effect.fn.Return<TurnRequest, InvalidInputError | StoreError> {
  const { abandon, answers, input } = request
  if (input !== undefined && answers !== undefined)
    return yield* new InvalidInputError({ message: "A request has either input or answers, not both" })
  const context =
    input === undefined && request.context === undefined
      ? undefined
      : yield* Effect.fromResult(encodeContext(spec, request.context))
  const { ifMetadata, metadata } = yield* checkLabels(store, request)
  const options = { ...optionsOf(request), context, ifMetadata }
  if (input !== undefined) return { _tag: "Start", input, abandon, metadata, from: request[From], ...options }
  if (request.metadata !== undefined)
    return yield* new InvalidInputError({ message: "Only a request with input takes `metadata`" })
  return answers === undefined ? { _tag: "Continue", ...options } : { _tag: "Answer", answers, ...options }
})

/** The caller states the service's type, which `Thread.define` has worked out. */
export const makeService = <S>(host: Host, backend: Backend): S => {
  const { spec, store } = host
  const on = <A>(id: string, operation: () => Erased<A>): Erased<A> =>
    Effect.flatMap(checkId("thread id", id), operation)
  const onlyIf = <A>(id: string, options: IfMetadata | undefined, operation: (ifMetadata?: Metadata) => Erased<A>) =>
    on(id, () => Effect.flatMap(checkCondition(store, options), operation))
  /** Gives true, or fails. */
  const has = (id: string, ifMetadata: Metadata): Erased<boolean> =>
    Effect.flatMap(headOf(store, keyOf(spec, id)), ({ metadata }) =>
      matches(metadata, ifMetadata) ? Effect.succeed(true) : Effect.fail(otherMetadata(id))
    )
  const run = (id: string, request: Request, listener?: Listener) =>
    on(id, () =>
      Effect.flatMap(turnRequestOf(host, request), (turn) =>
        backend.run(id, turn, { signal: request.signal, listener })
      )
    )
  const state = (id: string) =>
    on(id, () => Effect.flatMap(readThread(host, id), (loaded) => reading(id, () => snapshotOf(spec, loaded))))
  // The lease is free before this read. If a delete gets in between, "no such thread" would pass for a refusal.
  const stateAfterChange = (id: string) =>
    Effect.mapError(state(id), (error) => {
      if (!(error instanceof ThreadNotFoundError)) return error
      const detail = "was changed as asked, and then deleted by another caller"
      return new ThreadConflictError({ thread: id, reason: "already-applied", detail })
    })
  const streamed = (follow: (listener: Listener) => Erased<Outcome>): Stream.Stream<Event | Outcome, unknown> =>
    streamOf<Outcome, Event>(follow)

  const inbox = makeInboxOperations(host, backend)
  const schedules = makeScheduleOperations(host)

  const service: {
    readonly [K in keyof Service]: Service[K] extends (...args: infer Args) => unknown
      ? (...args: Args) => unknown
      : never
  } = {
    // Without input the request would continue the thread, so missing input is passed on as bad input.
    start: (id, input, options) => run(id, { ...options, input: input ?? null }),
    continue: (id, options) => run(id, { ...options }),
    answer: (id, answers, options) => run(id, { ...options, answers: answers ?? {} }),
    stream: (id, request = {}) => streamed((listener) => run(id, request, listener)),
    submit: (id, request = {}) =>
      on(id, () => Effect.flatMap(turnRequestOf(host, request), (turn) => backend.submit(id, turn))),
    wait: (id) => on(id, () => backend.follow(id)),
    attach: (id, options) =>
      streamed((listener) =>
        on(id, () =>
          Effect.andThen(
            options?.after ? positive("after", options.after) : Effect.void,
            backend.follow(id, listener, options?.after)
          )
        )
      ),
    cancel: (id, options) =>
      onlyIf(id, options, (ifMetadata) =>
        Effect.andThen(backend.cancel(id, ifMetadata && has(id, ifMetadata)), state(id))
      ),
    signal: (id, signal, value, options?: PublicRequest) =>
      onlyIf(id, options, (ifMetadata) =>
        inbox.signal(id, signal as Signal<unknown>, value, options?.requestId, ifMetadata, options?.[IfAt])
      ),
    send: (id, input, options) => on(id, () => inbox.send(id, input, options)),
    inbox: (id) => on(id, () => inbox.contents(id)),
    withdraw: (id, itemId, options) => onlyIf(id, options, (ifMetadata) => inbox.withdraw(id, itemId, ifMetadata)),
    setSchedule: schedules.set,
    getSchedule: schedules.get,
    listSchedules: (options) =>
      Effect.flatMap(pageSize(options?.limit), (limit) => schedules.list({ ...options, limit })),
    deleteSchedule: schedules.remove,
    account: host.accounts.read,
    setAccountLimits: host.accounts.setLimits,
    state,
    history: (id, options) =>
      on(id, () =>
        Effect.flatMap(pageSize(options?.limit), (limit) =>
          history(store, keyOf(spec, id), { ...options, limit }, renderStep(spec, id, options))
        )
      ),
    update: (id, as, values, { keepPending } = {}) =>
      on(id, () => {
        const edit = { _tag: "Update", as, values, keepPending } as const
        // Such an edit is done once it is stored. On a cluster, a repeat of it would wait for the work that it kept.
        const done: Erased<unknown> = keepPending ? backend.submit(id, edit) : backend.run(id, edit, {})
        return Effect.andThen(done, stateAfterChange(id))
      }),
    fork: (id, checkpointId, options?: PublicRequest) =>
      onlyIf(id, options, (ifMetadata) =>
        Effect.andThen(backend.fork(id, checkpointId, ifMetadata, options?.[IfAt]), stateAfterChange(id))
      ),
    prune: (id, { keep }) => on(id, () => Effect.andThen(positive("keep", keep), backend.prune(id, keep))),
    delete: (id, options) => onlyIf(id, options, (ifMetadata) => backend.delete(id, ifMetadata)),
    deleteAll: (options) => deleteAll(host, backend, options?.where),
    list: (options = {}) => Effect.flatMap(pageSize(options.limit), (limit) => list(host, options, limit)),
    metadata: (id) => on(id, () => readMetadata(host, id)),
    setMetadata: (id, changes, options) =>
      onlyIf(id, options, (ifMetadata) => setMetadata(host, id, changes, ifMetadata)),
    recover: ({ concurrency = 16 } = {}) =>
      Effect.andThen(positive("concurrency", concurrency), backend.recover(concurrency))
  }
  return { ...service, [Internals]: { host, backend } } as S
}
