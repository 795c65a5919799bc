/**
 * A turn's events with changes in the place of states. Successive states share what has not changed, so the work and the
 * bytes go with what is new.
 */
import type * as Cause from "effect/Cause"
import * as Equal from "effect/Equal"
import * as Option from "effect/Option"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import type * as SchemaAST from "effect/SchemaAST"
import * as Stream from "effect/Stream"
import type * as Messages from "../../agent/Messages.ts"
import * as Checkpoint from "../../graph/Checkpoint.ts"
import { isReference, type Values } from "../../graph/internal.ts"
import type * as Thread from "../../threads/Thread.ts"
import type * as Wire from "../Wire.ts"
import { type Exposed, makeView } from "./exposure.ts"
import type { Events } from "./gate.ts"
import type { Pages } from "./pages.ts"

type Event = Wire.ChangeEvent<Values, unknown>

/** A checkpoint's own state, without what an unfinished superstep has added. */
export interface Commit {
  readonly checkpointId: number
  readonly state: Values
}

/** For each field that a client holds: a list's items, or what tells one value from another. */
type Held = ReadonlyMap<string, unknown>

/** Any part of such a list fits the list's own Schema. */
const isPlainList = (ast: SchemaAST.AST): boolean =>
  ast._tag === "Arrays" && !ast.checks && !ast.encoding && ast.elements.length === 0 && ast.rest.length === 1

const sharedStart = (before: ReadonlyArray<unknown>, after: ReadonlyArray<unknown>): number => {
  const most = Math.min(before.length, after.length)
  let shared = before === after ? most : 0
  // States that were read from the store apart have equal items that are not the same objects.
  while (shared < most && (before[shared] === after[shared] || Equal.equals(before[shared], after[shared]))) shared++
  return shared
}

export const makeChanges = (exposed: Exposed, pages: Pages) => {
  const view = makeView(exposed)
  const fields = Object.entries(exposed.output.fields).map(([name, schema]) => ({
    name,
    isList: isPlainList(schema.ast),
    fits: Schema.is(schema),
    encode: Schema.encodeUnknownSync(Schema.toCodecJson(schema))
  }))

  /** A field that does not fit the output Schema yet counts as absent, as it does in a whole state. */
  const compare = (before: Held, state: Values) => {
    const held = new Map<string, unknown>()
    const values: Record<string, unknown> = {}
    const from: Record<string, number> = {}
    for (const { encode, fits, isList, name } of fields) {
      const value = state[name]
      if (value === undefined) continue
      if (isList && Array.isArray(value)) {
        const old = before.get(name) as ReadonlyArray<unknown> | undefined
        const isPaged = old === undefined && name === "messages" && exposed.showsMessages
        const start = isPaged ? pages.pageStart(value as Messages.History, value.length) : sharedStart(old ?? [], value)
        const tail = value.slice(start)
        if (!fits(tail)) continue
        held.set(name, value)
        if (old?.length === start && tail.length === 0) continue
        values[name] = tail
        from[name] = start
      } else if (fits(value)) {
        // A reducer may change an object such as a Map in place, so only its JSON says whether it is the same.
        held.set(name, isReference(value) ? `json ${JSON.stringify(encode(value))}` : value)
        if (held.get(name) !== before.get(name)) values[name] = value
      }
    }
    const removed = [...before.keys()].filter((name) => !held.has(name))
    return { held, changes: { values, from, removed }, isSame: Record.isEmptyRecord(values) && removed.length === 0 }
  }

  /**
   * `head` is the thread's checkpoint from before `events`, and `after` the client's. A client that holds another one
   * starts again from the head. If `input` is about to be committed, what the client shows need not be corrected first.
   */
  return (events: Events, head: Commit | undefined, after: number | undefined, hasInput: boolean) =>
    Stream.suspend((): Stream.Stream<Event, unknown> => {
      const isCurrent = head !== undefined && head.checkpointId === after
      let base = isCurrent ? after : undefined
      let held: Held = isCurrent ? compare(new Map(), head.state).held : new Map()

      const commit = ({ checkpointId, state }: Commit): Event => {
        const compared = compare(held, state)
        const event: Event = { _tag: "Changed", checkpointId, ...(base !== undefined && { base }), ...compared.changes }
        held = compared.held
        base = checkpointId
        return event
      }

      const uncommitted = (state: unknown): ReadonlyArray<Event> => {
        const { changes, isSame } = compare(held, state as Values)
        return isSame || base === undefined
          ? []
          : [{ _tag: "Changed", checkpointId: base, base, uncommitted: true, ...changes }]
      }

      const convert = (event: Thread.Event | Thread.Outcome): ReadonlyArray<Event> => {
        switch (event._tag) {
          case "Committed":
            return [commit(event as Commit)]
          case "Done":
            return [...uncommitted(event.output), { _tag: "Done" }]
          case "Paused":
          case "Suspended": {
            const { checkpoint: _, state, ...outcome } = event
            return [...uncommitted(state), outcome]
          }
          default:
            return view.event(event) as ReadonlyArray<Event>
        }
      }

      // A stopped reply is in the state that its error carries.
      const failing = (cause: Cause.Cause<unknown>) =>
        Stream.concat(
          Stream.fromIterable(Option.toArray(Checkpoint.fromCause(cause)).flatMap(({ state }) => uncommitted(state))),
          Stream.failCause(cause)
        )

      const opening = head === undefined || (isCurrent && hasInput) ? [] : [commit(head)]
      return events.pipe(
        Stream.map(convert),
        Stream.flattenIterable,
        Stream.catchCause(failing),
        Stream.prepend(opening)
      )
    })
}
