/**
 * A client's copy of a thread's state, kept up to date from the stream of changes. `ThreadApi` exports these.
 */
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import { InvalidInputError } from "../graph/GraphError.ts"
import type { Changed, MessagePage } from "./Wire.ts"

/** What a client knows of a thread. Show `state`, and send `checkpointId` as `after`. */
export interface Replica<out S> {
  readonly checkpointId: number
  /** The public state, in which each list may lack its beginning. */
  readonly state: S
  /** For each list, how many items come before those in `state`. */
  readonly offsets: Readonly<Record<string, number>>
  /** The checkpoint's own state, to which changes apply. It lacks what is uncommitted, such as a stopped reply. */
  readonly committed: { readonly state: S; readonly offsets: Readonly<Record<string, number>> }
}

type PartOfState<S> = Replica<S>["committed"]

type Values = Readonly<Record<string, unknown>>

const NOTHING: PartOfState<Values> = { state: {}, offsets: {} }

const changed = (before: PartOfState<Values>, { from, removed, values }: Changed<Values>): PartOfState<Values> => {
  const stays = (_: unknown, name: string) => !removed.includes(name)
  const state = { ...Record.filter(before.state, stays), ...values }
  const offsets = Record.filter(before.offsets, stays)
  for (const [name, start] of Object.entries(from)) {
    const old = before.state[name]
    offsets[name] = Array.isArray(old) ? Math.min(offsets[name], start) : start
    if (Array.isArray(old)) state[name] = old.slice(0, start - offsets[name]).concat(values[name])
  }
  return { state, offsets }
}

/**
 * Applies a `Changed` event. It fails if the event builds on another checkpoint than the replica's, which means that
 * `after` was wrong or an event was missed.
 *
 * **Example** (Following a list as it grows)
 *
 * ```ts
 * import { Effect } from "effect"
 * import { ThreadApi } from "effect-stategraph/http"
 *
 * type Changed = ThreadApi.Changed<{ readonly log: ReadonlyArray<string> }>
 *
 * const first: Changed = { _tag: "Changed", checkpointId: 1, values: { log: ["a"] }, from: { log: 0 }, removed: [] }
 * const second: Changed = { ...first, checkpointId: 2, base: 1, values: { log: ["b"] }, from: { log: 1 } }
 *
 * const replica = ThreadApi.applyChanges(undefined, first).pipe(
 *   Effect.flatMap((replica) => ThreadApi.applyChanges(replica, second)),
 *   Effect.runSync
 * )
 * console.log(replica.state.log) // => [ 'a', 'b' ]
 * ```
 */
export const applyChanges = <S>(
  replica: Replica<S> | undefined,
  event: Changed<S>
): Effect.Effect<Replica<S>, InvalidInputError> => {
  const { base, checkpointId, uncommitted } = event
  if (base !== undefined && base !== replica?.checkpointId) {
    const message = `These changes build on checkpoint ${base}, and the replica has ${replica?.checkpointId ?? "none"}`
    return Effect.fail(new InvalidInputError({ field: "after", message }))
  }
  const before = base === undefined ? NOTHING : (replica!.committed as PartOfState<Values>)
  const shown = changed(before, event as Changed<Values>)
  return Effect.succeed({ ...shown, checkpointId, committed: uncommitted ? before : shown } as Replica<S>)
}

/**
 * Puts the page before the replica's messages. If it does not end where they begin, the replica stays as it is.
 *
 * **Example** (Loading older messages)
 *
 * ```ts
 * import { Effect } from "effect"
 * import { Messages } from "effect-stategraph"
 * import { ThreadApi } from "effect-stategraph/http"
 *
 * const latest = Effect.runSync(
 *   ThreadApi.applyChanges<Messages.WithHistory>(undefined, {
 *     _tag: "Changed",
 *     checkpointId: 4,
 *     values: { messages: [Messages.user("Second")] },
 *     from: { messages: 1 },
 *     removed: []
 *   })
 * )
 *
 * // The route `messages` gives such a page.
 * const whole = ThreadApi.prependMessages(latest, { from: 0, messages: [Messages.user("First")] })
 * console.log(whole.state.messages.map(Messages.text)) // => [ 'First', 'Second' ]
 * ```
 */
export const prependMessages = <S extends Partial<Pick<MessagePage, "messages">>>(
  replica: Replica<S>,
  { from, messages }: MessagePage
): Replica<S> => {
  const extended = ({ offsets, state }: PartOfState<S>): PartOfState<S> =>
    from + messages.length === offsets.messages
      ? {
          state: { ...state, messages: messages.concat(state.messages ?? []) },
          offsets: { ...offsets, messages: from }
        }
      : { state, offsets }
  return { ...replica, ...extended(replica), committed: extended(replica.committed) }
}
