/**
 * The stream of one reply for an AI SDK client, from a turn that it began, joined, or has yet to wait for.
 */
import * as Effect from "effect/Effect"
import type { HttpServerRequest } from "effect/http/HttpServerRequest"
import * as Option from "effect/Option"
import * as Schedule from "effect/Schedule"
import * as Stream from "effect/Stream"
import * as Messages from "../../agent/Messages.ts"
import type * as Thread from "../../threads/Thread.ts"
import { TurnStoppedError } from "../Wire.ts"
import { type ChatEvent, failed, OUT_OF_STEPS, toChatEvents } from "./chatEvents.ts"
import { historyIn, isCalled } from "./conversation.ts"
import type { Exposed, PublicEvent } from "./exposure.ts"
import type { Events, Gate } from "./gate.ts"
import { standingOf } from "./standing.ts"
import type { Chunk } from "./uiChunks.ts"
import type { Pending } from "./uiMessages.ts"
import { makeReply } from "./uiReply.ts"
import { errorText } from "./uiResponse.ts"

export type Chunks = Stream.Stream<Chunk, never, HttpServerRequest>

/** What the routes of `useChat` work with. */
export interface Chat {
  readonly exposed: Exposed
  readonly gate: Gate
  /** Gives what clients may see of events, and of the error that ends them. */
  readonly publicly: (events: Events) => Stream.Stream<PublicEvent, unknown>
}

const PAUSE = "100 millis"

/** How a thread that is not running is watched for the turn of a sent message, which a scheduler may have to start. */
const BETWEEN_TURNS = { schedule: Schedule.spaced(PAUSE), times: 30 }

/** The conversation that a client is shown. At a pause, it includes what unfinished subgraphs have added. */
export const shownOf = ({ exposed }: Chat, thread: Thread.Snapshot | undefined): Messages.History =>
  thread ? standingOf(exposed.definition, true, thread).messages : []

export const pendingOf = (
  { exposed, gate }: Chat,
  id: string,
  { breakpoints, questions }: Pick<Thread.Snapshot, "questions" | "breakpoints">
): Effect.Effect<Pending, unknown, HttpServerRequest> =>
  Effect.map(gate.mayAnswer(id, questions), (verdicts) => ({
    breakpoints,
    questions: questions.map((question, at) => ({
      ...question,
      mayAnswer: verdicts[at],
      inSubagent: isCalled(exposed.definition, question.path)
    }))
  }))

const transient = (name: string, data: unknown): Chunk => ({ type: `data-${name}`, data, transient: true })

const lastChunk = (end: Extract<ChatEvent, { readonly _tag: "End" | "Failed" }>): Chunk => {
  if (end._tag === "Failed")
    return end.error instanceof TurnStoppedError && end.error.reason === "RunAbortedError"
      ? { type: "finish", finishReason: "interrupted" }
      : { type: "error", errorText: errorText(end) }
  if (end.outcome === "Suspended") return { type: "error", errorText: OUT_OF_STEPS }
  return { type: "finish", finishReason: end.outcome === "Done" ? "stop" : "other" }
}

/** An error while the stream is open, in its public form. */
const orError = (chat: Chat, chunks: Stream.Stream<Chunk, unknown, HttpServerRequest>): Chunks =>
  Stream.catchCause(chunks, (cause) =>
    Stream.catch(Stream.drain(chat.publicly(Stream.failCause(cause))), (error) =>
      Stream.succeed(lastChunk(failed(error)))
    )
  )

export interface Turn {
  readonly id: string
  /** The id of the user's message that the reply answers. */
  readonly askedId: string | undefined
  readonly before: Messages.History
  /** The reply goes on from what `before` has of it. */
  readonly continues: boolean
  readonly events: Events
}

export const replyChunks = (chat: Chat, { askedId, before, continues, events, id }: Turn): Chunks => {
  const reply = makeReply(askedId)
  if (continues) reply.reach(before)

  function* onTheWay(batch: ReadonlyArray<ChatEvent>): Generator<Chunk> {
    for (const event of batch) {
      if ("messageId" in event) reply.note(event)
      else if (event._tag === "History") reply.reach(event.messages)
      else if (event._tag === "State") yield transient("state", event.state)
      else if (event._tag === "Emitted") yield transient("emitted", event.value)
    }
    yield* reply.flush()
  }

  const atEnd = Effect.fnUntraced(function* (end: Extract<ChatEvent, { readonly _tag: "End" | "Failed" }>) {
    // A failed turn may have stored the text of a stopped reply, and a paused subgraph its messages. No event has either.
    const isUnfinished = end._tag === "Failed" || end.outcome === "Paused"
    const thread = isUnfinished ? Option.getOrUndefined(yield* Effect.option(chat.gate.state(id))) : undefined
    if (thread && (end._tag === "Failed" || thread.status === "paused")) reply.reach(shownOf(chat, thread))
    const waiting = end._tag === "End" ? end : thread
    const settled = [...reply.settle(waiting && (yield* pendingOf(chat, id, waiting)))]
    return [...settled, end._tag === "End" && reply.isOver() ? { type: "finish" } : lastChunk(end)]
  })

  const rest = toChatEvents(chat.exposed, chat.publicly(events), { before, idPrefix: id }).pipe(
    Stream.chunks,
    Stream.mapEffect((batch) => {
      const chunks = [...onTheWay(batch)]
      const end = batch.find((event) => event._tag === "End" || event._tag === "Failed")
      return end ? Effect.map(atEnd(end), (last) => [...chunks, ...last]) : Effect.succeed(chunks)
    }),
    Stream.flattenIterable
  )
  return orError(chat, Stream.concat(Stream.fromIterable([...reply.flush()]), rest))
}

/** The reply to a stored message, from its start. This only looks. */
export const joinReply = (chat: Chat, thread: Thread.Snapshot, askedId: string | undefined) =>
  Effect.map(chat.gate.attach(thread.id, thread.checkpointId), (events) =>
    replyChunks(chat, { id: thread.id, askedId, before: shownOf(chat, thread), continues: true, events })
  )

/** The reply to a message in the inbox, once the turns before it have ended. */
export const awaitReply = (chat: Chat, id: string, messageId: string): Chunks => {
  const { gate } = chat
  const holdsIt = (step: Pick<Thread.Snapshot, "state">) =>
    historyIn(step.state).findLast((message) => message.role === "user" && Messages.idOf(message) === messageId) !==
    undefined
  const look = Effect.repeat(
    Effect.catchTag(gate.state(id), "ThreadNotFoundError", () => Effect.undefined),
    {
      ...BETWEEN_TURNS,
      until: (thread) =>
        thread !== undefined && (thread.status === "running" || thread.status === "paused" || holdsIt(thread))
    }
  )
  const wait = Effect.gen(function* () {
    for (let thread = yield* look; thread !== undefined; thread = yield* look) {
      if (holdsIt(thread)) return yield* joinReply(chat, thread, messageId)
      if (thread.status !== "running") break
      const events = yield* gate.attach(id, thread.checkpointId)
      // How an earlier turn ends is for its own reader. The pause keeps a lasting error from making this loop spin.
      yield* Effect.catch(
        Stream.runForEachWhile(events, (event) => Effect.succeed(!(event._tag === "Committed" && holdsIt(event)))),
        () => Effect.sleep(PAUSE)
      )
    }
    return Stream.make(transient("queued", { messageId }), { type: "finish", finishReason: "other" })
  })
  return orError(chat, Stream.unwrap(wait))
}
