/**
 * The handlers of `useChat`'s routes: each request as an operation of the gate.
 */
import * as Effect from "effect/Effect"
import type { HttpServerRequest } from "effect/http/HttpServerRequest"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import type { Scope } from "effect/Scope"
import { place } from "../../agent/internal.ts"
import * as Messages from "../../agent/Messages.ts"
import { InvalidInputError } from "../../graph/GraphError.ts"
import type { Values } from "../../graph/internal.ts"
import type * as Thread from "../../threads/Thread.ts"
import { makeStateEncoder } from "./chatEvents.ts"
import { isBusy } from "./errors.ts"
import { makeView } from "./exposure.ts"
import type { Events } from "./gate.ts"
import type { ChatRequest } from "./uiEndpoints.ts"
import { isUser } from "./uiMessages.ts"
import { type PageQuery, pageOf } from "./uiPage.ts"
import { intentOf } from "./uiRequest.ts"
import { streamed } from "./uiResponse.ts"
import { awaitReply, type Chat, type Chunks, joinReply, pendingOf, replyChunks, shownOf } from "./uiStream.ts"

type Operation<A> = Effect.Effect<A, unknown, HttpServerRequest | Scope>

interface OfThread {
  readonly params: { readonly id: string }
  readonly query: PageQuery
}

const lastAskedIn = (history: Messages.History): string | undefined => {
  const asked = history.findLast(isUser)
  return asked && Messages.idOf(asked)
}

export const makeUseChatHandlers = (chat: Chat) => {
  const { exposed, gate } = chat
  const view = makeView(exposed)
  const encodeState = makeStateEncoder(exposed)
  const fields = Record.remove(exposed.input.fields, "messages")
  const decodeInput = Schema.decodeUnknownEffect(Schema.toCodecJson(Schema.Struct(fields)))

  const inputOf = ({ input = {} }: ChatRequest): Operation<Values> => {
    const refuse = (problem: string) => new InvalidInputError({ field: "input", message: `Invalid input: ${problem}` })
    const unknown = Object.keys(input).find((key) => !Object.hasOwn(fields, key))
    if (unknown !== undefined) return Effect.fail(refuse(`a client cannot set "${unknown}"`))
    return Effect.mapError(decodeInput(input), ({ message }) => refuse(message))
  }

  const threadOf = (id: string): Operation<Thread.Snapshot | undefined> =>
    exposed.showsMessages && exposed.takesMessages
      ? Effect.catchTag(gate.state(id), "ThreadNotFoundError", () => Effect.undefined)
      : Effect.fail(new InvalidInputError({ message: "useChat needs a field `messages` that clients read and write" }))

  /** A running turn is cancelled only for a request that has been refused for no other reason. */
  const interrupting = (id: string, begin: (cancelled?: Thread.Snapshot) => Operation<Events>): Operation<Events> =>
    Effect.catchIf(begin(), isBusy, () => Effect.flatMap(gate.cancel(id), begin))

  /** A new message must not drop what the thread awaits from somebody else. */
  const awaitsOthers = (thread: Thread.Snapshot | undefined): Operation<boolean> =>
    thread?.status !== "paused"
      ? Effect.succeed(false)
      : Effect.map(
          gate.mayAnswer(thread.id, thread.questions),
          (verdicts) => verdicts.length === 0 || verdicts.includes(false)
        )

  const respond = Effect.fnUntraced(function* (
    request: ChatRequest
  ): Effect.fn.Return<Chunks, unknown, HttpServerRequest | Scope> {
    const { id } = request
    const thread = yield* threadOf(id)
    const before = shownOf(chat, thread)
    const intent = yield* intentOf(request, before)
    const reply = (askedId: string | undefined, events: Events) =>
      replyChunks(chat, { id, askedId, before, continues: intent._tag === "Answer", events })

    if (intent._tag === "Answer") return reply(lastAskedIn(before), yield* gate.stream(id, { answers: intent.answers }))
    if (intent._tag === "Regenerate")
      return reply(intent.messageId, yield* interrupting(id, () => gate.regenerate(id, intent)))
    const messageId = intent.draft.id
    const message = yield* gate.message(intent.draft)
    if (intent._tag === "Edit") {
      const edit = { messageId, message, input: request.input && (yield* inputOf(request)) }
      return reply(messageId, yield* interrupting(id, () => gate.edit(id, edit)))
    }

    // The client chose the id, and by the time that this is merged a message of the server's may have it.
    const input = { ...(yield* inputOf(request)), messages: [place(message, { as: "new" })] }
    const mustWait = request.whenBusy === undefined && (yield* awaitsOthers(thread))
    if (request.whenBusy !== undefined || (mustWait && gate.offers("send"))) {
      yield* gate.send(id, { input, whenBusy: request.whenBusy, requestId: messageId })
      return awaitReply(chat, id, messageId)
    }
    const start = Effect.fnUntraced(function* (cancelled?: Thread.Snapshot) {
      const now = cancelled ?? thread
      const keeps = cancelled ? yield* awaitsOthers(cancelled) : mustWait || now?.status === "running"
      return yield* gate.stream(id, { input, abandon: !keeps && now !== undefined && now.next.length > 0 })
    })
    return reply(messageId, yield* interrupting(id, start))
  })

  return {
    chat: ({ payload }: { readonly payload: ChatRequest }) => Effect.flatMap(respond(payload), streamed),

    // A turn may end between loading a page and resuming, so a reply that has ended is sent too.
    resumeChat: Effect.fnUntraced(function* ({ params }: OfThread) {
      const thread = yield* threadOf(params.id)
      if (thread === undefined) return HttpServerResponse.empty()
      return yield* streamed(yield* joinReply(chat, thread, lastAskedIn(shownOf(chat, thread))))
    }),

    loadChat: Effect.fnUntraced(function* ({ params, query }: OfThread) {
      const thread = yield* threadOf(params.id)
      if (thread === undefined) return { messages: [] }
      const page = yield* pageOf(
        shownOf(chat, thread),
        yield* pendingOf(chat, thread.id, thread),
        query,
        gate.pages.maxBytes
      )
      return { ...page, status: thread.status, state: encodeState(view.snapshot(thread).state) }
    })
  }
}
