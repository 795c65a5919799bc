/**
 * The operations on a thread's inbox. Only a signal that is meant for one position needs the lease.
 */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import { InvalidInputError } from "../../../graph/GraphError.ts"
import { checkLimits, type Erased, exactCodec, messageOf } from "../../../graph/internal.ts"
import type { Signal } from "../../../graph/Task.ts"
import type { InboxContents } from "../../Sending.ts"
import type { MetadataOptions, SendOptions } from "../../Service.ts"
import type { Metadata } from "../../Store.ts"
import { InboxFullError, ThreadNotFoundError } from "../../ThreadError.ts"
import { abilityOf } from "../abilities.ts"
import type { Host } from "../host.ts"
import { decodeContext, decodeMessage, encodeContext, groupOf } from "../log/context.ts"
import { encodeUpdate } from "../log/encode.ts"
import { hashJson } from "../log/hash.ts"
import { isSignal, type ItemData, type MessageData, parseItem, printItem } from "../log/items.ts"
import { checkLabels, otherMetadata } from "../metadata.ts"
import { checkId, readThread } from "../read/head.ts"
import { reading } from "../read/log.ts"
import { keyOf, type Spec } from "../spec.ts"
import { reusedRequestId, storedLimitsOf } from "../turn/request.ts"
import type { Backend } from "./backend.ts"
import { whileAt } from "./maintain.ts"

/** The most items that one thread's inbox holds. */
export const MOST_ITEMS = 1000

/** How long a sender waits to see its item taken up. The item is stored by then, and the scheduler does the rest. */
const LONGEST_NUDGE = "2 seconds"

/** The most turns that one interrupting message cancels. After that it waits at the front of the queue. */
const MOST_CANCELS = 10

const WHEN_BUSY = ["queue", "steer", "interrupt"]

/** Checks input and the options that it is sent with, and gives their stored form. */
export const encodeMessage = Effect.fnUntraced(function* (
  spec: Spec,
  given: unknown,
  options: SendOptions & { readonly context?: unknown }
): Effect.fn.Return<MessageData, unknown> {
  const { whenBusy = "queue" } = options
  if (!WHEN_BUSY.includes(whenBusy))
    return yield* new InvalidInputError({
      field: "whenBusy",
      message: `whenBusy must be one of ${WHEN_BUSY.join(", ")}`
    })
  const invalid = checkLimits(spec.definition, options)
  if (invalid) return yield* invalid
  const update = spec.definition.decodeInput(given)
  if (typeof update === "string") return yield* new InvalidInputError({ message: `Invalid input: ${update}` })
  return {
    input: yield* Effect.try({ try: () => encodeUpdate(spec.definition, update, []), catch: (error) => error }),
    whenBusy,
    context: yield* Effect.fromResult(encodeContext(spec, options.context)),
    limits: yield* storedLimitsOf(options),
    version: spec.migrations.length
  }
})

const stillWaits = ({ spec, store }: Host, id: string, itemId: number): Erased<boolean> =>
  Effect.map(store.inbox!.items(keyOf(spec, id)), (items) => items.some((one) => one.id === itemId))

/** Cancels the running turn. Only while the item waits is that turn certain not to be its own, or a later one. */
export const interruptFor = (host: Host, backend: Backend, id: string, itemId: number): Erased<void> =>
  backend.cancel(id, stillWaits(host, id, itemId))

export const makeInboxOperations = (host: Host, backend: Backend) => {
  const { spec, store } = host

  const add = Effect.fnUntraced(function* (
    id: string,
    item: ItemData,
    requestId: string | undefined,
    user: string,
    labels?: MetadataOptions
  ) {
    const inbox = yield* abilityOf(store, "inbox", user)
    if (requestId !== undefined) yield* checkId("request id", requestId)
    const isSent = "input" in item
    const fingerprint = hashJson(isSent ? [item.input, item.context ?? null] : item)
    const key = keyOf(spec, id)
    const stored = {
      data: printItem(item),
      group: groupOf(isSent ? item.context : undefined),
      request: requestId === undefined ? undefined : { id: requestId, fingerprint }
    }
    let added = yield* inbox.add(key, stored, { create: isSent, limit: MOST_ITEMS, ...labels })
    if (added === "missing" && !isSent) {
      // A thread exists once it has been sent a message. That either waits still, or has just given it a status.
      const create = (yield* inbox.items(key)).length > 0
      added = yield* inbox.add(key, stored, { create, limit: MOST_ITEMS, ...labels })
    }
    if (added === "missing")
      return yield* labels?.ifMetadata ? otherMetadata(id) : new ThreadNotFoundError({ thread: id })
    if (added === "full") return yield* new InboxFullError({ thread: id, limit: MOST_ITEMS })
    if (requestId !== undefined && added.fingerprint !== fingerprint) return yield* reusedRequestId(requestId)
    return added.id
  })

  /** Starts the turn at once if the thread is idle, so that `wait` and `attach` can follow. */
  const nudge = (id: string): Effect.Effect<void> =>
    Effect.ignore(Effect.timeout(backend.submit(id, { _tag: "Wake" }), LONGEST_NUDGE))

  /** Another turn may begin between the cancellation and the nudge, such as that of an earlier interrupting message. */
  const interrupt = Effect.fnUntraced(function* (id: string, itemId: number) {
    const round = Effect.andThen(interruptFor(host, backend, id, itemId), nudge(id))
    const isOvertaken = Effect.flatMap(store.head(keyOf(spec, id)), (head) =>
      Option.exists(head, ({ status }) => status === "running") ? stillWaits(host, id, itemId) : Effect.succeed(false)
    )
    yield* round
    for (let rounds = 1; rounds < MOST_CANCELS && (yield* isOvertaken); rounds++) yield* round
  })

  const signal = Effect.fnUntraced(function* (
    id: string,
    { name, schema }: Signal<unknown>,
    given: unknown,
    requestId: string | undefined,
    ifMetadata: Metadata | undefined,
    ifAt?: string
  ) {
    const value = yield* Effect.fromResult(
      Result.mapError(
        exactCodec(schema).encode(given),
        (issue) => new InvalidInputError({ field: name, message: `Invalid signal "${name}": ${messageOf(issue)}` })
      )
    )
    const adding = add(id, { signal: name, value }, requestId, "A signal", ifMetadata && { ifMetadata })
    // This lease may have turned away another sender's nudge, so one follows even a refusal.
    if (ifAt !== undefined) return yield* Effect.ensuring(whileAt(host, id, ifAt, adding), nudge(id))
    const itemId = yield* adding
    return yield* Effect.as(nudge(id), itemId)
  })

  const send = Effect.fnUntraced(function* (
    id: string,
    given: unknown,
    options: SendOptions & { readonly context?: unknown } = {}
  ): Effect.fn.Return<number, unknown> {
    const item = yield* encodeMessage(spec, given, options)
    const itemId = yield* add(id, item, options.requestId, "Sending a message", yield* checkLabels(store, options))
    return yield* Effect.as(item.whenBusy === "interrupt" ? interrupt(id, itemId) : nudge(id), itemId)
  })

  const contents = Effect.fnUntraced(function* (id: string): Effect.fn.Return<InboxContents, unknown> {
    const stored = yield* (yield* abilityOf(store, "inbox", "Listing an inbox")).items(keyOf(spec, id))
    const thread = yield* Effect.catchTag(readThread(host, id), "ThreadNotFoundError", (error) =>
      stored.length > 0 ? Effect.undefined : Effect.fail(error)
    )
    const items = yield* reading(id, () =>
      stored.map((unparsed) => {
        // One that cannot be read or no longer fits is still listed, so that it can be withdrawn.
        const item = Result.getOrUndefined(Result.try(() => parseItem(id, unparsed)))
        if (item === undefined) return { _tag: "Unreadable" as const, id: unparsed.id, at: unparsed.at }
        if (isSignal(item))
          return { _tag: "Signal" as const, id: item.id, at: item.at, name: item.signal, value: item.value }
        const message = Result.getOrUndefined(
          Result.try(() => {
            const { context, input } = decodeMessage(id, spec, item)
            return { input, context: decodeContext(id, spec, context) }
          })
        )
        return {
          _tag: "Message" as const,
          id: item.id,
          at: item.at,
          whenBusy: item.whenBusy,
          input: message?.input,
          context: message?.context
        }
      })
    )
    const status = thread?.head.status
    const isBlocked =
      items.some(({ _tag }) => _tag === "Message") &&
      (status === "running" || (thread?.runState.frame.tasks.length ?? 0) > 0)
    return { items, blockedBy: isBlocked && status !== "done" ? status : undefined }
  })

  const withdraw = (id: string, itemId: number, ifMetadata?: Metadata): Erased<boolean> =>
    Effect.flatMap(abilityOf(store, "inbox", "Withdrawing an item"), (inbox) =>
      Number.isSafeInteger(itemId) ? inbox.withdraw(keyOf(spec, id), itemId, ifMetadata) : Effect.succeed(false)
    )

  return { signal, send, contents, withdraw }
}
