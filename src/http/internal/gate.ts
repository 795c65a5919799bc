/**
 * The threads as a client reaches them: every operation is authorized, and runs under the server's limits.
 */
import type * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import { Forbidden } from "effect/http-api/HttpApiError"
import type { HttpServerRequest } from "effect/http/HttpServerRequest"
import * as Queue from "effect/Queue"
import * as Stream from "effect/Stream"
import type { Question } from "../../graph/Checkpoint.ts"
import { InvalidAnswerError, InvalidInputError } from "../../graph/GraphError.ts"
import { LIVE_BUFFER, pageSize, RepeatOnly } from "../../threads/internal.ts"
import * as Unsafe from "../../unsafe.ts"
import type { Access, Authorization } from "../Authorization.ts"
import type * as Thread from "../../threads/Thread.ts"

export type Request = Pick<Thread.Request, "input" | "abandon" | "answers" | "requestId">

export type Events = Stream.Stream<Thread.Event | Thread.Outcome, unknown>

/** The threads asked about at a time, when a caller may see only some. */
const SCAN = 500

export type Gate = ReturnType<typeof makeGate>

export const makeGate = (
  graph: string,
  threads: Thread.Service,
  { allows }: Authorization["Service"],
  limits: Thread.Limits
) => {
  const permit = (operation: Access["operation"], thread?: string, questions: ReadonlyArray<Question> = []) =>
    Effect.flatMap(allows({ graph, thread, operation, questions }), (allowed) =>
      allowed ? Effect.void : Effect.fail(new Forbidden())
    )

  /** Authorizes a turn and takes it. */
  const turn = Effect.fnUntraced(function* <A, R>(
    id: string,
    request: Request,
    take: (request: Thread.Request, before?: Thread.Snapshot) => Effect.Effect<A, unknown, R>
  ): Effect.fn.Return<A, unknown, R | HttpServerRequest> {
    const { answers, requestId } = request
    const bounded = { ...request, ...limits }
    if (answers === undefined) {
      yield* permit("input" in request ? "start" : "continue", id)
      if (request.abandon) yield* permit("abandon", id)
      return yield* take(bounded)
    }
    if ("input" in request) return yield* new InvalidInputError({ message: "Send either input or answers, not both" })
    // Why the read failed is not for a caller who turns out to be refused.
    const read = yield* Effect.exit(threads.state(id))
    const questions =
      read._tag === "Success" ? read.value.questions.filter((one) => Object.hasOwn(answers, one.id)) : []
    yield* permit("answer", id, questions)
    const before = yield* read
    const closed = Object.keys(answers).find((key) => !questions.some((one) => one.id === key))
    if (closed === undefined) return yield* take(bounded, before)
    // That question could open meanwhile, so its answer may pass only as the repeat of one that was authorized.
    const refusal = new InvalidAnswerError({ id: closed, message: `No open question has the id "${closed}"` })
    if (requestId === undefined) return yield* refusal
    const repeat = { ...bounded, [RepeatOnly]: true }
    return yield* Effect.mapError(take(repeat, before), (error) =>
      error instanceof InvalidAnswerError ? refusal : error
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
    const rest = Stream.suspend((): Events => (behind ? threads.attach(id, { after }) : Stream.empty))
    return Stream.fromQueue(queue).pipe(Stream.prepend(first), Stream.concat(rest)) as Events
  })

  /** A page of the threads that the caller may see. Its last id is the cursor, so no other id shows. */
  const list = Effect.fnUntraced(function* (options: Pick<Thread.ListOptions, "status" | "after" | "limit">) {
    yield* permit("list")
    const limit = yield* pageSize(options.limit)
    const shown: Array<Thread.Summary> = []
    for (let { after } = options; ;) {
      const page = yield* threads.list({ status: options.status, after, limit: SCAN })
      for (const summary of page) {
        const allowed = yield* allows({ graph, thread: summary.id, operation: "list", questions: [] })
        if (allowed && shown.push(summary) === limit) return shown
      }
      if (page.length < SCAN) return shown
      after = page.at(-1)!.id
    }
  })

  return {
    list,
    state: (id: string) => Effect.andThen(permit("state", id), threads.state(id)),
    history: (id: string, options: Thread.HistoryOptions) =>
      Effect.andThen(permit("history", id), threads.history(id, options)),
    cancel: (id: string) => Effect.andThen(permit("cancel", id), threads.cancel(id)),
    fork: (id: string, checkpointId: number) => Effect.andThen(permit("fork", id), threads.fork(id, checkpointId)),
    run: (id: string, request: Request) =>
      turn(id, request, (given) => {
        if ("input" in given) return threads.start(id, given.input, given)
        return given.answers ? threads.answer(id, given.answers, given) : threads.continue(id, given)
      }),
    submit: (id: string, request: Request) => turn(id, request, (given) => threads.submit(id, given)),
    stream: (id: string, request: Request) => turn(id, request, (given, before) => open(id, given, before)),
    // The state is read first, so that a missing thread is a status and not an event.
    attach: (id: string, after: number | undefined) =>
      permit("attach", id).pipe(
        Effect.andThen(threads.state(id)),
        Effect.map(({ checkpointId }): Events => threads.attach(id, { after: after ?? checkpointId }))
      )
  }
}
