/**
 * What goes around all stored JSON: the format's version and a checksum, as in `{"v":2,"sum":"…",…}`. Parsers throw
 * `StoreError`, so that a replay can be one plain function with one `try` around it.
 */
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { StoreError } from "../../Store.ts"
import { hash } from "./hash.ts"

export const FORMAT = 2

const OPENING = `{"v":${FORMAT},"sum":"`
const BODY_AT = OPENING.length + hash("").length + '",'.length

export const damaged = (thread: string, problem: string): StoreError =>
  new StoreError({ reason: "damaged", message: `Thread "${thread}" is damaged: ${problem}` })

/** Wraps the text of a JSON object that has a key. The checksum covers `place` too, so a row that has moved is noticed. */
export const seal = (json: string, place = ""): string => {
  const body = json.slice(1)
  return `${OPENING}${hash(place + body)}",${body}`
}

/** The text after the version and the checksum, or nothing if the text is of another version. */
export const bodyOf = (text: string): string | undefined => (text.startsWith(OPENING) ? text.slice(BODY_AT) : undefined)

const hasVersion = Schema.is(Schema.Struct({ v: Schema.Int, sum: Schema.optional(Schema.Unknown) }))

/** Throws for data that a later release wrote. */
export const checkVersion = (subject: string, json: unknown): void => {
  if (!hasVersion(json) || json.v <= FORMAT) return
  const message = `${subject} is stored in format ${json.v}, and this release reads up to ${FORMAT}. Upgrade effect-stategraph`
  throw new StoreError({ reason: "newer-format", message })
}

/** Checks the envelope and gives the JSON. Version 1 has no checksum, so its data still needs checking. */
export const unseal = (
  thread: string,
  what: string,
  text: string,
  place = "",
  reviver?: (key: string, value: unknown) => unknown
): { readonly json: unknown; readonly isChecked: boolean } => {
  const body = bodyOf(text)
  if (body !== undefined && text.slice(OPENING.length, BODY_AT) !== `${hash(place + body)}",`)
    throw damaged(thread, `${what} does not match its checksum`)
  const json = Result.getOrThrowWith(
    Result.try((): unknown => JSON.parse(text, reviver)),
    () => damaged(thread, `${what} is not JSON`)
  )
  if (body !== undefined) return { json, isChecked: true }
  if (hasVersion(json) && json.v === 1 && json.sum === undefined) return { json, isChecked: false }
  checkVersion(`Thread "${thread}"`, json)
  throw damaged(thread, `${what} has no valid version and checksum`)
}

type Parser<A> = (...args: Parameters<typeof unseal>) => A

/** With `plain`, the Schema transforms nothing, so data with a good checksum need not go through it. */
export const parser = <A>(schema: Schema.Codec<A, unknown>, options?: { readonly plain: true }): Parser<A> => {
  const decode = Schema.decodeUnknownResult(schema)
  return (thread, what, ...rest) => {
    const { isChecked, json } = unseal(thread, what, ...rest)
    if (isChecked && options?.plain) return json as A
    return Result.getOrThrowWith(decode(json), (error) => damaged(thread, `${what}: ${error.message}`))
  }
}

export const printer = <A>(schema: Schema.Codec<A, unknown>): ((value: A) => string) => {
  const print = Schema.encodeSync(Schema.fromJsonString(schema))
  return (value) => seal(print(value))
}
