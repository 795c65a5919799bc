/**
 * What a run can take from its thread's inbox. An item leaves the inbox in the write that stores its use.
 */
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import { START } from "../Endpoints.ts"
import { type Channels, reduce, type Values } from "./channel.ts"
import { type Erased, foldEager } from "./eager.ts"
import { none } from "./frame.ts"

export interface Inbox {
  /** Says whether such a signal was waiting when the run began. */
  readonly hasSignal: (name: string) => boolean
  /** The oldest signal of this name that arrived by `deadline`. No other task is given it. */
  readonly takeSignal: (
    name: string,
    deadline: number
  ) => Erased<{ readonly id: number; readonly value: Schema.Json } | undefined>
  /** The messages that ask to be merged into this run, oldest first. */
  readonly steering: Effect.Effect<ReadonlyArray<{ readonly id: number; readonly update: Values }>>
}

export interface Steered {
  readonly state: Values
  readonly consumes: ReadonlyArray<number>
}

/** Merges the steering messages. One that a reducer refuses stays in the inbox, and fails as a turn of its own. */
export const steer = (channels: Channels, state: Values, inbox: Inbox): Erased<Steered> =>
  Effect.flatMap(inbox.steering, (messages) =>
    foldEager(messages, { state, consumes: none } as Steered, (before, { id, update }) =>
      Effect.matchCause(
        Effect.suspend(() => reduce(channels, before.state, [{ node: START, updates: [update] }])),
        { onFailure: () => before, onSuccess: (merged) => ({ state: merged, consumes: [...before.consumes, id] }) }
      )
    )
  )
