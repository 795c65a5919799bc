/**
 * A turn's context and a sent input, between their values and their stored JSON.
 */
import * as Record from "effect/Record"
import * as Result from "effect/Result"
import type * as Schema from "effect/Schema"
import { InvalidInputError } from "../../../graph/GraphError.ts"
import { type Codec, exactCodec, messageOf, type Values } from "../../../graph/internal.ts"
import { ThreadMismatchError } from "../../ThreadError.ts"
import { updateField } from "./codecs.ts"
import type { Versioned } from "./decode.ts"
import { hashJson } from "./hash.ts"
import type { Message, MessageData } from "./items.ts"
import { migrateValues } from "./migrate.ts"

interface WithContext extends Versioned {
  readonly context: Codec | undefined
}

export const encodeContext = (
  { context: schema }: WithContext,
  context: unknown
): Result.Result<Schema.Json | undefined, InvalidInputError> => {
  const refuse = (message: string) => new InvalidInputError({ field: "context", message })
  if (schema === undefined)
    return context === undefined
      ? Result.succeed(undefined)
      : Result.fail(refuse("These threads have no context. Give its Schema to Thread.define"))
  return Result.mapError(exactCodec(schema).encode(context), (issue) => refuse(`Invalid context: ${messageOf(issue)}`))
}

export const migrateContext = (
  { migrations }: Versioned,
  version: number,
  json: Schema.Json | undefined
): Schema.Json | undefined =>
  migrations.slice(version).reduce((older, { context }) => (context ? context(structuredClone(older)) : older), json)

/** Throws `ThreadMismatchError`. */
export const decodeContext = (
  thread: string,
  { context: schema }: WithContext,
  json: Schema.Json | undefined
): unknown =>
  schema &&
  Result.getOrThrowWith(
    exactCodec(schema).decode(json ?? null),
    (issue) =>
      new ThreadMismatchError({
        thread,
        field: "context",
        message: `The context of thread "${thread}" does not fit its Schema: ${messageOf(issue)}. Declare a migration`
      })
  )

/** The threads of one context share one part of the scheduler. */
export const groupOf = (context: Schema.Json | undefined): string => (context === undefined ? "" : hashJson(context))

type Upgraded = { readonly input: Values; readonly context: Schema.Json | undefined }

/** A message's input and context as they are today. Throws if they do not fit the graph. */
export const upgradeMessage = (spec: WithContext, { context, input, version }: MessageData): Upgraded => {
  if (version > spec.migrations.length) throw new Error("it was sent by a newer graph")
  const json = spec.migrations
    .slice(version)
    .reduce<Values>((older, migration) => migrateValues(migration, "update", older), input)
  const migrated = migrateContext(spec, version, context)
  // Starting the message would store its context with the thread, which could then not be read.
  const decoded = spec.context && exactCodec(spec.context).decode(migrated ?? null)
  if (decoded && Result.isFailure(decoded)) throw new Error(`its context is invalid: ${messageOf(decoded.failure)}`)
  return {
    input: Record.map(json, (value, field) => updateField(spec.definition, field).decode(value as Schema.Json)),
    context: migrated
  }
}

/** As `upgradeMessage`, for an item of an inbox. Throws `ThreadMismatchError`. */
export const decodeMessage = (thread: string, spec: WithContext, item: Message): Upgraded => {
  try {
    return upgradeMessage(spec, item)
  } catch (error) {
    const message = `Item ${item.id} in the inbox of thread "${thread}" does not fit the graph: ${(error as Error).message}. Declare a migration, or withdraw it`
    throw new ThreadMismatchError({ thread, message })
  }
}
