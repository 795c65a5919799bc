/**
 * The threads as a client reaches them: every operation is authorized, and runs under the server's limits, context and
 * metadata.
 */
import type * as Prompt from "effect/ai/Prompt"
import type * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import type { HttpServerRequest } from "effect/http/HttpServerRequest"
import * as Queue from "effect/Queue"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import type { Question } from "../../graph/Checkpoint.ts"
import { InvalidAnswerError, InvalidInputError } from "../../graph/GraphError.ts"
import { From, IfAt, latestTurn, LIVE_BUFFER, matchesMetadata, readThread, RepeatOnly } from "../../threads/internal.ts"
import { ThreadNotFoundError } from "../../threads/ThreadError.ts"
import * as Unsafe from "../../unsafe.ts"
import type { Access, OptInAccess } from "../Authorization.ts"
import { demand, isSame, makeAccess, pick, type Seen } from "./access.ts"
import { type Draft, userMessage } from "./attachments.ts"
import { type Edit, planEdit } from "./editing.ts"
import { contextFor, type Given, newInput } from "./input.ts"
import { makeList } from "./listing.ts"
import type { Route } from "./optIn.ts"
import { makePages } from "./pages.ts"
import { hostOf, type Server } from "./server.ts"
import type * as Thread from "../../threads/Thread.ts"

export type Request = Pick<Thread.Request, "abandon" | "answers" | "requestId"> &
  Given & { readonly [IfAt]?: string | undefined }

export type Sent = Pick<Thread.SendOptions, "whenBusy" | "requestId"> & Given

export type Events = Stream.Stream<Thread.Event | Thread.Outcome, unknown>

type Repeatable = Pick<Thread.Request, "requestId">

type OptIn<A = OptInAccess> = A extends unknown ? Omit<A, "graph" | "thread" | "metadata"> : never

export type Gate = ReturnType<typeof makeGate>

const refuse = (field: string, message: string) => Effect.fail(new InvalidInputError({ field, message }))

export const makeGate = (server: Server) => {
  const { authorization, exposed, graph, limits, offered, threads } = server
  const { confirm, look, mustExist, onThread } = makeAccess(server)

  const permit = (
    operation: Access["operation"],
    { id, metadata }: Seen,
    more?: Partial<Pick<Access, "questions" | "probe">>
  ) =>
    demand(
      authorization.allows({ graph, thread: id, operation, questions: [], ...more, ...(metadata && { metadata }) })
    )

  /** Authorizes an operation on a thread that exists, and does it. Its result is given only if the thread is still the same. */
  const read = <A, E, R>(operation: Access["operation"], id: string, act: (seen: Seen) => Effect.Effect<A, E, R>) =>
    onThread(id, (seen) =>
      permit(operation, seen).pipe(
        Effect.andThen(mustExist(seen)),
        Effect.andThen(() => act(seen)),
        Effect.tap(confirm(seen))
      )
    )

  /** As `read`, for an operation that also changes the thread. */
  const change = <A, E>(operation: Access["operation"], id: string, act: (seen: Seen) => Effect.Effect<A, E>) =>
    read(operation, id, (seen) => Effect.andThen(confirm(seen), act(seen)))

  /** The protocols come here from routes of their own, so the group's options are checked as well. */
  const optIn = <A, E, R>(route: Route, access: OptIn, id: string, act: (seen: Seen) => Effect.Effect<A, E, R>) =>
    onThread(
      id,
      Effect.fnUntraced(function* (seen) {
        if (!offered.routes.has(route))
          return yield* refuse("operation", `This server does not offer "${access.operation}"`)
        const asked = { ...access, graph, thread: id, metadata: seen.metadata }
        yield* demand(authorization.allowsOptIn?.(asked) ?? Effect.succeed(false))
        if (access.operation !== "send") yield* mustExist(seen)
        yield* confirm(seen)
        return yield* act(seen)
      })
    )

  /** Authorizes a turn and takes it. */
  const turn = <A, R>(
    id: string,
    request: Request,
    take: (request: Thread.Request, before?: Thread.Snapshot) => Effect.Effect<A, unknown, R>
  ) =>
    onThread(
      id,
      Effect.fnUntraced(function* (seen): Effect.fn.Return<A, unknown, R | HttpServerRequest> {
        const { abandon, answers, requestId } = request
        const bounded = { requestId, [IfAt]: request[IfAt], ...limits, ifMetadata: seen.ifMetadata }
        if (request.attachments?.length && !("input" in request))
          return yield* refuse("attachments", "Attachments go with input")
        if (answers === undefined) {
          yield* permit("input" in request ? "start" : "continue", seen)
          if (abandon) yield* permit("abandon", seen)
          yield* confirm(seen)
          if ("input" in request)
            return yield* take({ ...bounded, abandon, ...(yield* newInput(server, seen, request)) })
          return yield* Effect.andThen(mustExist(seen), take(bounded))
        }
        if ("input" in request)
          return yield* new InvalidInputError({ message: "Send either input or answers, not both" })
        // Why the read failed is not for a caller who turns out to be refused.
        const state = yield* Effect.exit(threads.state(id))
        const questions =
          state._tag === "Success" ? state.value.questions.filter((one) => Object.hasOwn(answers, one.id)) : []
        yield* permit("answer", seen, { questions })
        yield* mustExist(seen)
        yield* confirm(seen)
        const before = yield* state
        const answering = { ...bounded, answers, ...(yield* contextFor(server, id)) }
        const closed = Object.keys(answers).find((key) => !questions.some((one) => one.id === key))
        if (closed === undefined) return yield* take(answering, before)
        // That question could open meanwhile, so its answer may pass only as the repeat of one that was authorized.
        const refusal = new InvalidAnswerError({ id: closed, message: `No open question has the id "${closed}"` })
        return yield* asRepeat(answering, refusal, (repeat) => take(repeat, before))
      })
    )

  /** Lets a request through only if it repeats the thread's latest. */
  const asRepeat = <A, R>(
    request: Thread.Request,
    refusal: unknown,
    take: (request: Thread.Request) => Effect.Effect<A, unknown, R>
  ): Effect.Effect<A, unknown, R> => {
    if (request.requestId === undefined) return Effect.fail(refusal)
    const repeat = { ...request, [RepeatOnly]: true }
    return Effect.catchIf(
      take(repeat),
      (error) => error instanceof InvalidAnswerError,
      () => Effect.fail(refusal)
    )
  }

  /**
   * Gives a way to follow a thread. That reads the store by the thread's id, which may change hands meanwhile, so the
   * caller is authorized again whenever the thread is not as `isAuthorized` expects it.
   */
  const follower = (id: string, isAuthorized: (now: Seen) => boolean) =>
    Effect.map(Effect.context<HttpServerRequest>(), (request) => {
      let expects = isAuthorized
      const check = Effect.gen(function* () {
        const now = yield* look(id)
        if (expects(now)) return
        yield* permit("attach", now)
        if (now.metadata === undefined) return yield* new ThreadNotFoundError({ thread: id })
        expects = (later) => isSame(now, later)
      }).pipe(Effect.provideContext(request))
      return (after: number | undefined): Events =>
        threads.attach(id, { after }).pipe(
          // An error holds a checkpoint too.
          Stream.tapError(() => check),
          Stream.mapArrayEffect((events) =>
            events.every(({ _tag }) => _tag === "Emitted") ? Effect.succeed(events) : Effect.as(check, events)
          )
        )
    })

  /** Fails if the turn is refused. A reader who falls behind goes on from the store, so that it cannot hold the turn up. */
  const open = Effect.fnUntraced(function* (id: string, request: Thread.Request, before?: Thread.Snapshot) {
    const queue = yield* Queue.dropping<Thread.Event | Thread.Outcome, unknown>(LIVE_BUFFER)
    // New input is committed before any other event.
    let after = "input" in request ? undefined : (before ?? (yield* threads.state(id))).checkpointId
    let behind = false
    yield* Stream.runForEachWhile(threads.stream(id, request), (event) =>
      Effect.sync(() => {
        behind = !Unsafe.offer(queue, event)
        if (!behind && event._tag === "Committed") after = event.checkpointId
        return !behind
      })
    ).pipe(
      Effect.matchCauseEffect({
        onSuccess: () => Queue.end(queue),
        onFailure: (cause: Cause.Cause<unknown>) => Queue.failCause(queue, cause)
      }),
      Effect.forkScoped
    )
    const first = yield* Queue.takeAll(queue)
    const follow = yield* follower(id, ({ metadata }) => matchesMetadata(metadata, request.ifMetadata))
    const rest = Stream.suspend(() => (behind ? follow(after) : Stream.empty))
    return Stream.fromQueue(queue).pipe(Stream.prepend(first), Stream.concat(rest)) as Events
  })

  const redo = (operation: "edit" | "regenerate", id: string, { requestId, ...edit }: Edit & Repeatable) =>
    optIn(
      "edit",
      { operation },
      id,
      Effect.fnUntraced(function* (seen) {
        const thread = yield* threads.state(id)
        const plan = yield* Effect.result(planEdit(exposed, hostOf(threads)!, thread, edit))
        yield* confirm(seen)
        // The request itself may have removed the message that it names.
        if (plan._tag === "Failure")
          return yield* asRepeat({ requestId, ...limits, ifMetadata: seen.ifMetadata }, plan.failure, (repeat) =>
            open(id, repeat, thread)
          )
        const { from, input } = plan.success
        const request = { ...(yield* newInput(server, seen, { input })), requestId, abandon: true, [From]: from }
        return yield* open(id, request)
      })
    )

  // Signals are the server's business: a customer must not see or withdraw a "payment failed".
  const queued = (id: string) =>
    Effect.map(threads.inbox(id), ({ blockedBy, items }) => ({
      blockedBy,
      items: items.filter((item) => item._tag === "Message")
    }))

  const shown = ({ metadata: all }: Pick<Thread.Summary, "metadata">): Pick<Thread.Summary, "metadata"> => {
    const metadata = pick(all, (key) => offered.shownKeys.includes(key))
    return metadata ? { metadata } : {}
  }

  const pages = makePages(exposed, server.maxPageBytes)
  const list = makeList(graph, threads, authorization)

  return {
    /** Whether `ThreadApi.make` was asked for these routes. */
    offers: (route: Route): boolean => offered.routes.has(route),
    /** The part of a thread's metadata that clients see. */
    shown,
    agUi: offered.agUi,
    /** Whether this request began the thread's latest turn. Ask it only for a caller who may read the thread. */
    isLatest: (id: string, requestId: string): Effect.Effect<boolean, unknown> => {
      const host = hostOf(threads)
      if (host === undefined) return Effect.succeed(false)
      return Effect.map(latestTurn(host, id, { _tag: "Continue", requestId }), (turn) => turn === "this request")
    },
    /** A user message for `input.messages` or `edit`, checked against the input Schema and the limits on files. */
    message: (draft: Draft) =>
      Effect.tap(userMessage(offered.attachments, draft), (message) =>
        exposed.fitsMessages(draft.text) || exposed.fitsMessages([message])
          ? Effect.void
          : refuse("messages", "The graph's input does not take this message")
      ),

    list: (query: Parameters<typeof list>[0]) =>
      Effect.map(list(query), (page) => page.map(({ metadata, ...rest }) => ({ ...rest, ...shown({ metadata }) }))),
    state: (id: string) => read("state", id, () => threads.state(id)),
    /** Whether the caller could answer each of these open questions. */
    mayAnswer: (id: string, questions: ReadonlyArray<Question>) =>
      questions.length === 0
        ? Effect.succeed([])
        : onThread(id, (seen) =>
            Effect.forEach(questions, (one) =>
              Effect.isSuccess(permit("answer", seen, { questions: [one], probe: true }))
            )
          ),
    history: (id: string, options: Thread.HistoryOptions) =>
      read("history", id, () => pages.history((part) => threads.history(id, part), options)),
    pages,
    /** The newest checkpoint's own state, without what an unfinished superstep has added. */
    lastCommit: (id: string) =>
      read("state", id, () =>
        Effect.map(readThread(hostOf(threads)!, id), ({ runState, stored }) => ({
          checkpointId: stored.id,
          state: runState.frame.state
        }))
      ),
    cancel: (id: string) => change("cancel", id, ({ ifMetadata }) => threads.cancel(id, { ifMetadata })),
    fork: (id: string, checkpointId: number) =>
      change("fork", id, ({ ifMetadata }) => threads.fork(id, checkpointId, { ifMetadata })),
    run: (id: string, request: Request) =>
      turn(id, request, (given) => {
        if ("input" in given) return threads.start(id, given.input, given)
        return given.answers ? threads.answer(id, given.answers, given) : threads.continue(id, given)
      }),
    submit: (id: string, request: Request) => turn(id, request, (given) => threads.submit(id, given)),
    stream: (id: string, request: Request) => turn(id, request, (given, before) => open(id, given, before)),
    // The state is read first, so that a missing thread is a status and not an event.
    attach: (id: string, after: number | undefined) =>
      read("attach", id, (seen) =>
        Effect.zipWith(
          threads.state(id),
          follower(id, (now) => isSame(seen, now)),
          ({ checkpointId }, follow) => pages.replay(follow, after ?? checkpointId, checkpointId)
        )
      ),

    /** Like `stream`. It drops any pending work, and is refused as busy while a turn runs, so cancel that first. */
    edit: (
      id: string,
      edit: Edit & Repeatable & { readonly messageId: string; readonly message: Prompt.UserMessage }
    ) => redo("edit", id, edit),
    /** Like `edit`, with the same user message. */
    regenerate: (id: string, { messageId, requestId }: Pick<Edit, "messageId"> & Repeatable) =>
      redo("regenerate", id, { messageId, requestId }),
    /** Gives the item's id. It can fail with `InboxFullError`, which a route that calls it must declare. */
    send: (id: string, { requestId, whenBusy = "queue", ...given }: Sent) =>
      optIn("send", { operation: "send", whenBusy }, id, (seen) =>
        Effect.flatMap(newInput(server, seen, given), ({ input, ...options }) =>
          threads.send(id, input, { ...options, whenBusy, requestId })
        )
      ),
    inbox: (id: string) => optIn("send", { operation: "inbox" }, id, (seen) => Effect.tap(queued(id), confirm(seen))),
    withdraw: (id: string, itemId: number) =>
      optIn("send", { operation: "withdraw" }, id, ({ ifMetadata }) =>
        Effect.flatMap(queued(id), ({ items }) =>
          items.some((item) => item.id === itemId)
            ? threads.withdraw(id, itemId, { ifMetadata })
            : Effect.succeed(false)
        )
      ),
    signal: (id: string, name: string, json: Schema.Json, requestId: string | undefined) =>
      optIn("signal", { operation: "signal", signal: name }, id, ({ ifMetadata }): Effect.Effect<number, unknown> => {
        const signal = offered.signals.get(name)
        if (signal === undefined) return refuse("signal", "This server takes no signal of that name")
        return Schema.decodeUnknownEffect(Schema.toCodecJson(signal.schema))(json).pipe(
          Effect.catch(({ message }) => refuse("value", `Invalid signal "${name}": ${message}`)),
          Effect.flatMap((value) => threads.signal(id, signal, value, { requestId, ifMetadata }))
        )
      }),
    setMetadata: (id: string, changes: Readonly<Record<string, string | null>>) => {
      const keys = Object.keys(changes)
      return optIn(
        "metadata",
        { operation: "setMetadata", keys },
        id,
        Effect.fnUntraced(function* ({ ifMetadata }) {
          const owner = yield* server.owner?.({ thread: id }) ?? Effect.undefined
          const scope = yield* authorization.scope?.({ graph }) ?? Effect.undefined
          const writable = offered.writableKeys.filter((key) => !Object.hasOwn({ ...owner, ...scope }, key))
          if (keys.every((key) => writable.includes(key)))
            return yield* threads.setMetadata(id, changes, { ifMetadata })
          return yield* refuse("metadata", `A client can set only these keys: ${writable.join(", ")}`)
        })
      )
    },
    delete: (id: string) =>
      optIn("delete", { operation: "delete" }, id, ({ ifMetadata }) => threads.delete(id, { ifMetadata }))
  }
}
