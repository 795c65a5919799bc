/**
 * What the rules of Memory's contract are written with.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Memory from "../../../memory/Memory.ts"
import type { ContractError } from "../../Contract.ts"
import type { Rule } from "../../TestMemory.ts"

export const Notes = Memory.define("notes", Schema.String)

export const valueOf = <A, E>(read: Effect.Effect<Option.Option<Memory.Item<A>>, E>): Effect.Effect<A | undefined, E> =>
  Effect.map(read, (item) => Option.getOrUndefined(item)?.value)

export const keysOf = (items: ReadonlyArray<{ readonly key: string }>): ReadonlyArray<string> =>
  items.map(({ key }) => key)

/** The field that an `InvalidInputError` names, or else what happened. */
export const refusal = (work: Effect.Effect<unknown, Memory.SearchError>): Effect.Effect<string | undefined> =>
  Effect.match(work, {
    onSuccess: () => "accepted",
    onFailure: (error) => (error._tag === "InvalidInputError" ? error.field : error._tag)
  })

export const putAll = <A, F extends Memory.Fields>(
  items: Memory.Items<A, F>,
  values: Readonly<Record<string, A>>
): Effect.Effect<void, Memory.WriteError> =>
  Effect.forEach(Object.entries(values), ([key, value]) => items.put(key, value), { discard: true })

interface Tools {
  readonly memory: Memory.Service
  readonly namespace: string
  readonly notes: Memory.Items<string>
  /** Where the rule's clock stands until `advance` moves it. */
  readonly start: number
  readonly advance: (millis: number) => void
}

export const rule = (
  name: string,
  body: (tools: Tools) => Generator<Effect.Effect<unknown, ContractError | Memory.SearchError>, void, never>
): Rule => ({
  name,
  check: Effect.gen(function* () {
    const memory = yield* Memory.Memory
    const namespace = crypto.randomUUID()
    const notes = yield* memory.open(Notes, namespace)
    const start = yield* Clock.currentTimeMillis
    let now = start
    const clock: Clock.Clock = Object.create(yield* Clock.Clock, {
      currentTimeMillis: { value: Effect.sync(() => now) }
    })
    const advance = (millis: number) => void (now += millis)
    yield* Effect.gen(() => body({ memory, namespace, notes, start, advance })).pipe(
      Effect.provideService(Clock.Clock, clock)
    )
  })
})
