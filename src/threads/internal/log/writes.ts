/**
 * Stores what a task wrote or was sent without repeating what the log holds already. Otherwise a node that returns a
 * growing value whole would make the log grow with the square of its steps.
 */
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import type * as Schema from "effect/Schema"
import { applyChange, type Change, type Changes, copy, type Edit } from "./change.ts"
import { diffJson } from "./diff.ts"
import type { FieldWrite, JsonValues } from "./format.ts"

/** The JSON around a superstep: the state before it, and how the superstep changed that. */
export interface Around {
  readonly old: JsonValues
  readonly changes?: Changes | undefined
}

const sizeOf = (json: Schema.Json | undefined): number =>
  typeof json === "string" || Array.isArray(json)
    ? json.length
    : Predicate.isObject(json)
      ? Object.keys(json).length
      : 0

/** The items that a change leaves at the end of its list, if they are new. */
export const addedBy = (change: Change | undefined): Schema.JsonArray | undefined => {
  const last = change !== undefined && "list" in change ? change.list.at(-1) : undefined
  return last !== undefined && "add" in last ? last.add : undefined
}

const patched = (base: Schema.Json | undefined, change: Change): Schema.Json =>
  applyChange(base === undefined ? base : copy(base), change as Edit)

/** `lone` says that nothing else wrote to the field in this superstep. */
export const printWrite = (
  { changes, old }: Around,
  field: string,
  json: Schema.Json | undefined,
  lone: boolean
): FieldWrite => {
  if (json === undefined) return ["old", { unset: true }]
  const added = lone && Array.isArray(json) ? addedBy(changes?.[field]) : undefined
  if (added !== undefined && sizeOf(added) === sizeOf(json)) return ["added", diffJson(added, json)]
  // A write that is much smaller than the field adds to it, and comparing the two would cost more than it saves.
  const resembles = sizeOf(old[field]) > 0 && 2 * sizeOf(json) >= sizeOf(old[field])
  return ["old", resembles ? diffJson(old[field], json) : { set: json }]
}

/** A write marked `"new"` is the value that the superstep left in the field. One that unsets it is `undefined`. */
export const readWrites = ({ changes, old }: Around, writes: Readonly<Record<string, FieldWrite>>): JsonValues =>
  Record.map(writes, (write, field) => {
    const change = changes?.[field]
    if (write !== "new" && "unset" in write[1]) return undefined!
    if (write !== "new") return patched(write[0] === "added" ? addedBy(change) : old[field], write[1])
    return change === undefined ? copy(old[field] ?? null) : "unset" in change ? null : patched(old[field], change)
  })

/** Splits a payload into the fields among `names`, as changes to the state, and the rest. */
export const printPayload = (
  old: JsonValues,
  payload: Schema.Json,
  names: ReadonlyArray<string>
): { readonly send: readonly [Schema.Json]; readonly shared?: Changes } => {
  const shared = Predicate.isObject(payload) ? names.filter((name) => name in payload && sizeOf(old[name]) > 0) : []
  if (shared.length === 0) return { send: [payload] }
  const fields = payload as JsonValues
  return {
    // The nulls keep the order of the keys.
    send: [Record.map(fields, (value, name) => (shared.includes(name) ? null : value))],
    shared: Object.fromEntries(shared.map((name) => [name, diffJson(old[name], fields[name])]))
  }
}

export const readPayload = (old: JsonValues, payload: Schema.Json, shared: Changes | undefined): Schema.Json =>
  shared === undefined
    ? payload
    : { ...(payload as JsonValues), ...Record.map(shared, (change, name) => patched(old[name], change)) }
