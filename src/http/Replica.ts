/**
 * A client's copy of a thread's state, kept up to date from the stream of changes. `ThreadApi` exports these.
 */
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import { InvalidInputError } from "../graph/GraphError.ts"
import type { Changed, MessagePage } from "./Wire.ts"

/** A state in which each list may lack its beginning. */
export interface PartOfState<out S> {
  readonly state: S
  /** For each list, how many items come before those in `state`. */
  readonly offsets: Readonly<Record<string, number>>
}

/** What a client knows of a thread. Show `state`, and send `checkpointId` as `after`. */
export interface Replica<out S> extends PartOfState<S> {
  readonly checkpointId: number
  /** The checkpoint's own state, to which changes apply. It lacks what is uncommitted, such as a stopped reply. */
  readonly committed: PartOfState<S>
}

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
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { ThreadApi } from "effect-stategraph/http"
 *
 * const event = { _tag: "Changed", checkpointId: 7, values: { log: ["c"] }, from: { log: 2 }, removed: [] } as const
 * const { offsets, state } = Effect.runSync(ThreadApi.applyChanges(undefined, event))
 * console.log(offsets.log, state.log.join()) // => 2 c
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

/** Puts the page before the replica's messages. If it does not end where they begin, the replica stays as it is. */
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
