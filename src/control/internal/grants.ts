/**
 * The grants that bind a fiber.
 *
 * Each sandbox sits in the Context under a key of its own, and an operation needs the consent of all that are there.
 * Providing services can then only add a sandbox. Under one shared key, a Layer built elsewhere would replace it.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Unsafe from "../../unsafe.ts"
import { PermissionDeniedError } from "../Denial.ts"

/** One sandbox's policy, checked, with directories as real paths. An absent key restricts nothing. */
export interface Grants {
  readonly key: string
  readonly tools?: ReadonlyArray<string> | undefined
  readonly network?: ReadonlyArray<string> | undefined
  readonly read?: ReadonlyArray<string> | undefined
  readonly write?: ReadonlyArray<string> | undefined
  readonly timeoutMillis: number
  readonly maxResultBytes: number
}

export const denied = (grant: PermissionDeniedError["grant"], target: string, why?: string): PermissionDeniedError =>
  new PermissionDeniedError({
    grant,
    target,
    message: `The sandbox has no "${grant}" grant for ${JSON.stringify(target)}${why ? `: ${why}` : ""}`
  })

const prefix = "effect-stategraph/Sandbox/Grants/"
let count = 0

export const freshKey = (): string => `${prefix}${count++}`

export const contextOf = (grants: Grants): Context.Context<never> => Unsafe.contextFrom(new Map([[grants.key, grants]]))

/** All the sandboxes in a Context, and `own`, which binds a guarded service wherever it is used. */
export const inForce = (context: Context.Context<never>, own?: Grants): ReadonlyArray<Grants> => {
  const all = own ? [own] : []
  for (const [key, value] of Unsafe.servicesOf(context))
    if (key.startsWith(prefix) && value !== own) all.push(value as Grants)
  return all
}

export const current = (own?: Grants): Effect.Effect<ReadonlyArray<Grants>> =>
  Effect.contextWith((context: Context.Context<never>) => Effect.succeed(inForce(context, own)))

export const lists = (all: ReadonlyArray<Grants>, grant: "tools" | "network", name: string): boolean =>
  all.every(({ [grant]: names }) => names === undefined || names.includes("*") || names.includes(name))

/** The origin that `text` spells, if it is an HTTP one and nothing more. */
export const originOf = (text: string): string | undefined => {
  if (text === "*") return text
  if (text.includes("*") || !URL.canParse(text)) return undefined
  const { href, origin, protocol } = new URL(text)
  return /^https?:$/.test(protocol) && href === `${origin}/` ? origin : undefined
}

/** Follows the fields in which Effect's errors, and by convention an application's, keep the error beneath. */
export const findDenial = (error: unknown, depth = 8): PermissionDeniedError | undefined => {
  if (error instanceof PermissionDeniedError) return error
  if (depth === 0) return undefined
  for (const field of ["reason", "cause", "toolResult"]) {
    const found = Predicate.hasProperty(error, field) ? findDenial(error[field], depth - 1) : undefined
    if (found) return found
  }
  return undefined
}
