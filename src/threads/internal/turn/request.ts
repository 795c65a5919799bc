/**
 * What a turn is asked to do, and how a repeat is told from another request with the same id.
 */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Record from "effect/Record"
import type * as Schema from "effect/Schema"
import { exact } from "../../../control/internal.ts"
import { InvalidInputError, type InvalidLimitError } from "../../../graph/GraphError.ts"
import type { Definition } from "../../../graph/internal.ts"
import type { Limits } from "../../Service.ts"
import type { Metadata } from "../../Store.ts"
import { encodeUpdate } from "../log/encode.ts"
import type { Fingerprint, TurnData } from "../log/format.ts"
import { hashJson } from "../log/hash.ts"
import { toJson } from "../log/json.ts"
import { changed } from "../metadata.ts"

export type TurnRequest = Limits & {
  readonly requestId?: string | undefined
  /** Refuse the request unless it repeats the thread's latest. */
  readonly repeatOnly?: boolean | undefined
  /** Refuse the request unless the thread stands at this position, or the request repeats its latest. */
  readonly ifAt?: string | undefined
  /** As JSON. With input it becomes the thread's, and with answers it is only recorded. */
  readonly context?: Schema.Json | undefined
  readonly ifMetadata?: Metadata | undefined
} & (
    | {
        readonly _tag: "Start"
        readonly input: unknown
        readonly abandon?: boolean | undefined
        readonly metadata?: Metadata | undefined
        /** The checkpoint whose state the input is merged into, if not the newest. */
        readonly from?: number | undefined
      }
    | { readonly _tag: "Answer"; readonly answers: Readonly<Record<string, unknown>> }
    | {
        readonly _tag: "Update"
        readonly as: string
        readonly values: unknown
        readonly keepPending?: boolean | undefined
      }
    | { readonly _tag: "Continue" }
    /** Goes on only if the last owner died in the middle of a run. */
    | { readonly _tag: "Recover" }
    /** Does whatever is due: a recovery, a time or a signal that has come, or a message in the inbox. */
    | { readonly _tag: "Wake" }
  )

/** Set on a public request, it becomes `repeatOnly`. */
export const RepeatOnly: unique symbol = Symbol("repeatOnly")

/** Set on a public request, or on the options of `fork` or `signal`, it becomes `ifAt`. */
export const IfAt: unique symbol = Symbol("ifAt")

/** Set on a public request with input, it becomes `from`. */
export const From: unique symbol = Symbol("from")

/** The reason with which `cancel` aborts a run. */
export const CANCELLED = "cancelled"

const inputAsJson = Option.liftThrowable((definition: Definition, input: unknown) => {
  const update = definition.decodeInput(input, { withoutDefaults: true })
  return typeof update === "string" ? null : encodeUpdate(definition, update, [])
})

/** Limits are left out, so that a repeat may come from code with other settings. */
export const fingerprintOf = (definition: Definition, request: TurnRequest): Fingerprint | undefined => {
  if (request.requestId === undefined) return undefined
  const parts =
    request._tag === "Start"
      ? {
          input: inputAsJson(definition, request.input),
          ...(request.context !== undefined && { context: Option.some(request.context) }),
          ...(request.from !== undefined && { from: Option.some(request.from) }),
          // A repeat joins a running turn without its lease, and so without the check.
          ...(request.ifMetadata && { ifMetadata: Option.some(changed(request.ifMetadata)!) })
        }
      : Record.map(request._tag === "Answer" ? request.answers : {}, toJson)
  return { id: request.requestId, parts: Record.map(parts, (json) => hashJson(Option.getOrNull(json))) }
}

/** Gives an error if `given` has the id of `known` and asks for anything that `known` did not. */
export const checkRepeat = (
  known: Fingerprint | undefined,
  given: Fingerprint | undefined
): InvalidInputError | undefined => {
  if (known === undefined || known.id !== given?.id) return undefined
  if (Record.every(given.parts, (part, name) => known.parts[name] === part || known.parts[name] === null))
    return undefined
  return reusedRequestId(known.id)
}

export const reusedRequestId = (id: string): InvalidInputError =>
  new InvalidInputError({
    field: "request id",
    message: `The request id "${id}" was used for a different request. Nothing was done`
  })

export const storedLimitsOf = ({
  budget,
  concurrency,
  maxSupersteps,
  recursionLimit
}: Limits): Effect.Effect<NonNullable<TurnData["limits"]>, InvalidLimitError> =>
  Effect.map(exact(budget ?? {}), (amounts) => ({
    recursionLimit,
    maxSupersteps,
    concurrency,
    budget: budget && Object.fromEntries(amounts)
  }))
