/**
 * The state of a graph: named fields, each with a Schema and a rule for merging writes.
 */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { Simplify } from "effect/Types"
import { FieldTypeId, makeChannel, makeField, StateTypeId } from "./internal/channel.ts"
import { foldEager, lift } from "./internal/eager.ts"
import { reduceAll } from "./internal/reduceAll.ts"
import type { Settled } from "./Typing.ts"

/** A Schema that needs no services, so that a store can encode and decode it anywhere. */
type Codec = Schema.Codec<unknown, unknown>

/** A field with an initial value. It holds a `Value`, takes `Update`s, and its reducer may fail or need services. */
export interface Field<out Value, out Update = Value, out E = never, out R = never> {
  readonly [FieldTypeId]: { readonly value: Value; readonly update: Update; readonly error: E; readonly services: R }
}

/**
 * The fields of a state, by name. A plain Schema is a field that keeps the last value written and has no initial value.
 */
export type Fields = Readonly<Record<string, Field<unknown, unknown, unknown, unknown> | Codec>>

/** A state definition, for `StateGraph.make`. Spread `fields` to extend it. */
export interface State<F extends Fields> {
  readonly [StateTypeId]: typeof StateTypeId
  readonly fields: F
  /** Type only: what nodes read, as in `typeof MyState.Value`. */
  readonly Value: Value<F>
  /** Type only: what nodes return, as in `typeof MyState.Update`. */
  readonly Update: Update<F>
}

type Part<X, K extends "value" | "update"> = X extends { readonly [FieldTypeId]: Record<K, infer A> }
  ? A
  : X extends Codec
    ? X["Type"]
    : never
type Unset<F> = { [K in keyof F]: F[K] extends { readonly "~type.optionality": "optional" } ? K : never }[keyof F]
type HasDefault =
  | { readonly "~type.constructor.default": "with-default" }
  | { readonly "~encoded.optionality": "optional" }
type Mandatory<F> = Exclude<
  { [K in keyof F]: F[K] extends HasDefault ? never : F[K] extends Codec ? K : never }[keyof F],
  Unset<F>
>

/** The state that nodes and routers read. */
export type Value<F extends Fields> = Simplify<
  { readonly [K in Exclude<keyof F, Unset<F>>]: Part<F[K], "value"> } & {
    readonly [K in Unset<F>]?: Part<F[K], "value">
  }
>

/** A write to some of the fields. */
export type Update<F extends Fields> = Simplify<{ readonly [K in keyof F]?: Part<F[K], "update"> | undefined }>

/** A run's input: an update that includes every field that is not optional and has no initial value or default. */
export type Input<F extends Fields> = Simplify<
  { readonly [K in Mandatory<F>]: Part<F[K], "update"> } & {
    readonly [K in Exclude<keyof F, Mandatory<F>>]?: Part<F[K], "update"> | undefined
  }
>

/** The errors of the fields' reducers. */
export type Error<F extends Fields> = Extract<
  F[keyof F],
  Field<unknown, unknown, unknown, unknown>
>[typeof FieldTypeId]["error"]

/** The services of the fields' reducers. */
export type Services<F extends Fields> = Extract<
  F[keyof F],
  Field<unknown, unknown, unknown, unknown>
>[typeof FieldTypeId]["services"]

/**
 * Defines a graph's state from its fields.
 *
 * A field that is a plain Schema keeps the last value written. A run's input must include it, unless the Schema is
 * `Schema.optionalKey` or `Schema.optional`, or has a decoding or constructor default. For a field with an initial
 * value or a reducer, use `last`, `append` or `reduce`.
 *
 * **Example** (A required field, an optional one and a list)
 *
 * ```ts
 * import { Schema } from "effect"
 * import { State } from "effect-stategraph"
 *
 * const Ticket = State.make({
 *   title: Schema.String,
 *   owner: Schema.optionalKey(Schema.String),
 *   notes: State.append(Schema.String)
 * })
 *
 * // What a node reads, and what it may return.
 * export const state: typeof Ticket.Value = { title: "Printer on fire", notes: [] }
 * export const update: typeof Ticket.Update = { owner: "ops", notes: ["Unplugged it"] }
 * ```
 */
export const make = <F extends Fields>(fields: F): State<F> => ({ [StateTypeId]: StateTypeId, fields }) as State<F>

/**
 * A field that starts at `initial` and keeps the last value written. Two writes to it in one superstep fail the run
 * with `InvalidUpdateError`.
 *
 * **Example** (A counter that the input need not set)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { START, State, StateGraph } from "effect-stategraph"
 *
 * const graph = StateGraph.make(State.make({ tries: State.last(Schema.Int, { initial: 0 }) }))
 *   .addNode("try", ({ tries }) => Effect.succeed({ tries: tries + 1 }))
 *   .addEdge(START, "try")
 *   .compile()
 *
 * console.log(await Effect.runPromise(graph.invoke({}))) // => { tries: 1 }
 * ```
 */
export const last = <S extends Codec>(schema: S, options: { readonly initial: S["Type"] }): Field<S["Type"]> =>
  makeField(makeChannel({ schema, update: schema, initial: { value: options.initial } }))

/**
 * A field that holds a list, which starts empty. Each write is a list of items to add at its end.
 *
 * **Example** (Adding to a list)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { START, State, StateGraph } from "effect-stategraph"
 *
 * const graph = StateGraph.make(State.make({ log: State.append(Schema.String) }))
 *   .addNode("ship", () => Effect.succeed({ log: ["shipped"] }))
 *   .addEdge(START, "ship")
 *   .compile()
 *
 * const { log } = await Effect.runPromise(graph.invoke({ log: ["paid"] }))
 * console.log(log) // => [ 'paid', 'shipped' ]
 * ```
 */
export const append = <S extends Codec>(item: S): Field<ReadonlyArray<S["Type"]>> => {
  const schema = Schema.Array(item)
  return makeField(
    makeChannel({
      schema,
      update: schema,
      initial: { value: [] },
      fold: (current, writes) => {
        const list = [...(current as ReadonlyArray<unknown>)]
        for (const write of writes) for (const added of write as ReadonlyArray<unknown>) list.push(added)
        return Effect.succeed(Object.freeze(list))
      },
      jsonOfWritten: (written, kept, json) => (Object.is(written, kept) ? json : undefined)
    })
  )
}

/**
 * A field that merges each write into its value with `combine`, which returns the new value or an Effect of it. Pass an
 * `update` Schema if writes have a different type from the value.
 *
 * `combine` can run more than once for one write, so it should have no side effects. A router in a parallel branch sees
 * a preview of the state that is merged separately, and so does the caller of a run that has stopped.
 *
 * **Example** (Summing the writes of parallel nodes)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { START, State, StateGraph } from "effect-stategraph"
 *
 * const total = State.reduce(Schema.Int, { initial: 0, combine: (sum, price) => sum + price })
 *
 * const graph = StateGraph.make(State.make({ total }))
 *   .addNode("flight", () => Effect.succeed({ total: 300 }))
 *   .addNode("hotel", () => Effect.succeed({ total: 120 }))
 *   .addEdge(START, "flight")
 *   .addEdge(START, "hotel")
 *   .compile()
 *
 * console.log(await Effect.runPromise(graph.invoke({}))) // => { total: 420 }
 * ```
 */
export const reduce = <S extends Codec, U extends Codec = S, E = never, R = never>(
  schema: S,
  options: {
    readonly initial: S["Type"]
    readonly update?: U | undefined
    readonly combine: (value: S["Type"], update: NoInfer<U>["Type"]) => S["Type"] | Effect.Effect<S["Type"], E, R>
  }
): Field<S["Type"], U["Type"], Settled<E>, Settled<R>> =>
  reduceAll<S, U, E, R>(schema, {
    initial: options.initial,
    update: options.update,
    combine: (current, writes) => foldEager(writes, current, (value, write) => lift(options.combine(value, write)))
  })
