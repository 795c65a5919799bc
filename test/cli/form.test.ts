import { describe, expect, it } from "@effect/vitest"
import { Schema } from "effect"
import { check, sentenceOf } from "../../src/cli/form/check.ts"
import { draftOf, read, withPart } from "../../src/cli/form/draft.ts"
import { fieldOf } from "../../src/cli/form/field.ts"
import { problemsIn } from "../../src/cli/form/refusal.ts"
import { valueOfText } from "../../src/cli/form/text.ts"
import { jsonSchemaFor } from "../../src/graph/internal.ts"

const field = (schema) => fieldOf(jsonSchemaFor(schema))
const typed = (schema, text) => {
  const reading = read(field(schema), { text })
  return "value" in reading ? reading.value : sentenceOf(reading.problems)
}

describe("a form", () => {
  it("reads a number as it was typed, or not at all", () => {
    expect([" 12.50 ", "-1e3", "0"].map((text) => typed(Schema.Number, text))).toEqual([12.5, -1000, 0])
    for (const text of ["", "1,5", "0x10", "NaN", "12 euros"]) expect(typed(Schema.Number, text)).toMatch(/^Give a n/)
    for (const text of ["9007199254740993", "1e999", "1e-999"]) expect(typed(Schema.Number, text)).toMatch(/exactly/)
    expect(typed(Schema.Int, "1.5")).toBe("Give a whole number")
    expect(typed(Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 5 })), "6")).toBe("Give at most 5")
  })

  it("rounds no number in free JSON", () => {
    expect(typed(Schema.Json, `{"a": [1.50, 0]}`)).toEqual({ a: [1.5, 0] })
    expect(typed(Schema.Json, "9007199254740993")).toBe("9007199254740993")
    expect(typed(Schema.Json, `{"a": 9007199254740993}`)).toMatch(/too long/)
    expect(valueOfText(field(Schema.Number), "9007199254740993")).toBe("9007199254740993")
  })

  it("finds the fields that a Schema's refusal is about", () => {
    const schema = Schema.Struct({ 'a"]': Schema.Array(Schema.Int), b: Schema.NonEmptyString })
    const { message } = Schema.decodeUnknownResult(schema, { errors: "all" })({ 'a"]': [1, 1.5], b: "" }).failure
    expect(problemsIn(`Invalid answer to "node": ${message}`)).toEqual([
      { path: ['a"]', 1], message: "Give an integer" },
      { path: ["b"], message: "Give a value with a length of at least 1" }
    ])
  })

  it("changes only the part of a value that was edited", () => {
    const Tree = Schema.Struct({ kids: Schema.Array(Schema.suspend(() => Tree)) }).annotate({ identifier: "a/b c" })
    const form = field(
      Schema.Struct({
        cents: Schema.Int,
        empty: Schema.optional(Schema.String),
        none: Schema.optionalKey(Schema.NullOr(Schema.Int)),
        absent: Schema.optional(Schema.Boolean),
        pair: Schema.Tuple([Schema.String, Schema.Number]),
        rates: Schema.Record(Schema.String, Schema.Json),
        tree: Tree
      })
    )
    const value = { cents: 9, empty: "", none: null, pair: ["a\r\n", "NaN"], rates: { a: "1" }, tree: { kids: [] } }
    expect(read(form, withPart(draftOf(form, value), "cents", { text: "5" }))).toEqual({
      value: { ...value, cents: 5 }
    })
    expect(sentenceOf(check(form, { ...value, tree: { kids: [{ kids: [], constructor: 1 }] } }))).toBe(
      "tree.kids.0.constructor: There is no such field. There are: kids"
    )
  })

  it("refuses a name that would overwrite another", () => {
    const items = ["1", "2"].map((text) => ({ name: "a", text }))
    const { problems } = read(field(Schema.Record(Schema.String, Schema.Int)), { items })
    expect(sentenceOf(problems)).toBe(`The name "a" is used twice`)
  })

  it("picks the member of a union that has all of a value's keys", () => {
    const { Int, Struct, Union } = Schema
    const form = field(Union([Struct({ a: Int }), Struct({ a: Int, b: Int })]))
    expect([check(form, { a: 1, b: 2 }).length, check(form, { a: 1, c: 2 }).length]).toEqual([0, 1])
  })

  it("takes a command's argument as its field would", () => {
    const cases = [
      [Schema.String, "42", "42"],
      [Schema.Number, "42", 42],
      [Schema.Boolean, "No", false],
      [Schema.Literals(["yes", "1"]), "yes", "yes"],
      [Schema.Literals(["yes", "1"]), "1", "1"],
      [Schema.Json, "yes", "yes"]
    ]
    for (const [schema, text, value] of cases) expect(valueOfText(field(schema), text)).toBe(value)
  })
})
