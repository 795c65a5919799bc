/**
 * An entry's data as text, and back. A long string, such as an image, is stored once as a blob. In its place the entry
 * has a NUL and an index into its `blobs`, and every other string that starts with a NUL gets a second one.
 */
import type { Blob, Entry } from "../../Store.ts"
import { bodyOf, damaged, seal } from "./envelope.ts"
import { hash } from "./hash.ts"

/** A string of this many characters or more is a blob. */
const LONG = 8192

/** Some entries of a log, with the text of the blobs that they hold by id. */
export interface Log {
  readonly entries: ReadonlyArray<Entry>
  readonly blobs: ReadonlyMap<string, string>
}

export interface Printed {
  readonly entry: Entry
  /** The ids of the long strings that it holds, by their text. */
  readonly holds: ReadonlyMap<string, string>
  /** Those among them that are not stored yet. */
  readonly blobs: ReadonlyArray<Blob>
}

const placeOf = ({ kind, seq }: Omit<Entry, "data">): string => `${seq}${kind}`

const hasLongString = (value: unknown): boolean => {
  if (typeof value === "string") return value.length >= LONG
  if (typeof value !== "object" || value === null) return false
  if (Array.isArray(value)) return value.some(hasLongString)
  for (const key in value) if (hasLongString((value as Record<string, unknown>)[key])) return true
  return false
}

const NONE: ReadonlyMap<string, string> = new Map()

/** `known` has the ids of the stored blobs by their text. It is absent for a store that keeps no blobs. */
export const printEntry = (
  at: Omit<Entry, "data">,
  data: object,
  known: ReadonlyMap<string, string> | undefined
): Printed => {
  const entryOf = (json: string): Entry => ({ seq: at.seq, kind: at.kind, data: seal(json, placeOf(at)) })
  const whole = JSON.stringify(data)
  if (known === undefined || whole.length < LONG || !hasLongString(data))
    return { entry: entryOf(whole), holds: NONE, blobs: [] }

  const indexes = new Map<string, number>()
  const json = JSON.stringify(data, (_, value: unknown) => {
    if (typeof value !== "string") return value
    if (value.length < LONG) return value.startsWith("\0") ? `\0${value}` : value
    if (!indexes.has(value)) indexes.set(value, indexes.size)
    return `\0${indexes.get(value)}`
  })
  const blobs: Array<Blob> = []
  const holds = new Map<string, string>()
  for (const [text, index] of indexes) {
    // The hash is a checksum and not the name, so that no crafted text can stand in for another.
    const id = known.get(text) ?? `${at.seq}.${index}.${hash(text)}`
    if (!known.has(text)) blobs.push({ id, data: JSON.stringify(text) })
    holds.set(text, id)
  }
  return { entry: entryOf(`{"blobs":${JSON.stringify([...holds.values()])},${json.slice(1)}`), holds, blobs }
}

/** Read from the start of the text, so that blobs can be fetched before any entry is parsed. */
export const blobIdsOf = ({ data, kind }: Entry): ReadonlyArray<string> => {
  const body = kind === "request" ? undefined : bodyOf(data)
  return body?.startsWith('"blobs":[') ? (body.slice(0, body.indexOf("]")).match(/\d+\.\d+\.\w+/g) ?? []) : []
}

export const textOfBlob = (thread: string, { data, id }: Blob): string => {
  const text: unknown = JSON.parse(data)
  if (typeof text !== "string" || !id.endsWith(`.${hash(text)}`))
    throw damaged(thread, `the large value ${id} does not match its checksum`)
  return text
}

export const parseEntry = <A>(
  thread: string,
  entry: Entry,
  blobs: Log["blobs"],
  parse: (
    thread: string,
    what: string,
    text: string,
    place: string,
    reviver?: (key: string, value: unknown) => unknown
  ) => A
): A => {
  const what = `entry ${entry.seq}`
  const texts = blobIdsOf(entry).map((id) => {
    if (!blobs.has(id)) throw damaged(thread, `the large value ${id} of ${what} is missing`)
    return blobs.get(id)!
  })
  const revive = (_: string, value: unknown): unknown => {
    if (typeof value !== "string" || !value.startsWith("\0")) return value
    return value[1] === "\0" ? value.slice(1) : texts[Number(value.slice(1))]
  }
  return parse(thread, what, entry.data, placeOf(entry), texts.length > 0 ? revive : undefined)
}
