// Seeded Schemas, each with a way to make values of it.
import { Duration, Option, Schema } from "effect"

export const random = (seed) => {
  let state = Math.imul(seed, 0x9e3779b1)
  const int = (below) => {
    state = (state + 0x6d2b79f5) | 0
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state)
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed
    return below === 0 ? 0 : ((mixed ^ (mixed >>> 14)) >>> 0) % below
  }
  return { int, pick: (items) => items[int(items.length)] }
}

export class Pet extends Schema.Class("Pet")({ name: Schema.String }) {}
export class Dog extends Pet.extend("Dog")({ born: Schema.Date }) {}

/** The values are those that one Schema is likely to mistake for another's. */
export const generated = (seed) => {
  const { int, pick } = random(seed)
  const some = (make) => Array.from({ length: int(3) }, make)
  const label = { "~as": "string", value: "x" }
  const leaves = [
    [Schema.String, ["Room 12", "NaN", "test", "12", "", "1970-01-01T00:00:00.005Z", "\ud83d", "a\u0000b"]],
    [Schema.Number, [1.5, 12, NaN, -Infinity]],
    [Schema.FiniteFromString, [12, 0.5]],
    [Schema.BigInt, [12n, -(2n ** 70n)]],
    [Schema.Boolean, [true, false]],
    [Schema.Null, [null]],
    [Schema.Undefined, [undefined]],
    [Schema.Literals(["12", 12]), ["12", 12]],
    [Schema.Date, [new Date(5)]],
    [Schema.Duration, [Duration.millis(5)]],
    [Schema.Uint8Array, [new Uint8Array([181, 235, 45]), new Uint8Array()]],
    [Schema.Json, [null, "12", [["a", 1]], { name: "a" }, label]],
    [Schema.Any, [new Date(5), { a: undefined, b: [1n] }, new Map([[1, new Set([NaN])]]), label, "12"]],
    [Pet, [new Pet({ name: "a" })]],
    [Dog, [new Dog({ name: "a", born: new Date(5) })]]
  ]
  const make = (depth) => {
    if (depth === 0) {
      const [schema, values] = pick(leaves)
      return { schema, value: () => pick(values) }
    }
    const [a, b] = [make(int(depth)), make(depth - 1)]
    const union = (...members) => ({
      schema: Schema.Union(members.map(({ schema }) => schema)),
      value: () => pick(members).value()
    })
    const short = { schema: Schema.Struct({ id: a.schema }), value: () => ({ id: a.value() }) }
    const long = {
      schema: Schema.Struct({ id: a.schema, note: b.schema }),
      value: () => ({ id: a.value(), note: b.value() })
    }
    return pick([
      () => union(a, b),
      () => union(make(0), b, make(0)),
      () => union(short, long),
      () => long,
      () => ({
        schema: Schema.Struct({ id: Schema.optional(b.schema) }),
        value: () => pick([{}, { id: undefined }, { id: b.value() }])
      }),
      () => ({ schema: Schema.Array(b.schema), value: () => some(b.value) }),
      () => ({ schema: Schema.Tuple([a.schema, b.schema]), value: () => [a.value(), b.value()] }),
      () => ({
        schema: Schema.Record(Schema.String, b.schema),
        value: () => Object.fromEntries(some(() => [pick(["id", "~as", "value"]), b.value()]))
      }),
      () => ({
        schema: Schema.ReadonlyMap(Schema.String, b.schema),
        value: () => new Map(some((_, at) => [`k${at}`, b.value()]))
      }),
      () => ({ schema: Schema.ReadonlySet(b.schema), value: () => new Set([b.value()]) }),
      () => ({ schema: Schema.Option(b.schema), value: () => pick([Option.none(), Option.some(b.value())]) }),
      () => ({ schema: Schema.suspend(() => b.schema), value: b.value }),
      () => {
        class Box extends Schema.Class(`Box${int(1e9)}`)({ id: b.schema }) {}
        return { schema: Box, value: () => Object.assign(Object.create(Box.prototype), { id: b.value() }) }
      }
    ])()
  }
  return make(1 + int(3))
}
