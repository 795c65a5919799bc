/**
 * A thread's open questions, and the controls that answer, continue and cancel it.
 */
import type { Json } from "effect/Schema"
import type { Question } from "../../graph/Checkpoint.ts"
import type { Standing } from "../internal/views.ts"
import { button, type Child, h } from "./dom.ts"
import { isObject, literal } from "./values.ts"

/** Sends a request about the open thread. `body` may throw. */
export type Act = (route: "turn" | "fork" | "cancel", body: () => object) => void

/** Small, because one click may start a paid loop. */
const limit = h("input", { type: "number", min: 1, value: 25 })

/** The answers of a JSON Schema that need no typing, such as `true` or `{ "decision": "approve" }`. */
const readyMade = (schema: Json | undefined): ReadonlyArray<Json> => {
  if (!isObject(schema)) return []
  const { anyOf, enum: listed, properties, required, type } = schema
  if (Array.isArray(anyOf)) return anyOf.flatMap(readyMade)
  if (Array.isArray(listed)) return listed
  if (type === "boolean") return [true, false]
  if (!isObject(properties) || !Array.isArray(required) || required.length !== 1) return []
  const key = String(required[0])
  return readyMade(properties[key]).map((value) => ({ [key]: value }))
}

const captionOf = (answer: Json): string => {
  if (isObject(answer))
    return Object.entries(answer)
      .map(([key, value]) => `${key}: ${captionOf(value)}`)
      .join()
  return typeof answer === "string" ? answer : JSON.stringify(answer)
}

const form = ({ answerSchema, id }: Question, turn: (answers: () => object) => void): HTMLElement => {
  const isText = isObject(answerSchema) && answerSchema.type === "string"
  const field = h("textarea", { rows: 1, "aria-label": "Answer", placeholder: isText ? "Text" : "JSON" })
  return h(
    "div",
    { class: "row" },
    ...readyMade(answerSchema).map((answer) => button(captionOf(answer), () => turn(() => ({ [id]: answer })))),
    field,
    button("Answer", () => turn(() => ({ [id]: isText ? field.value : JSON.parse(field.value) })))
  )
}

export const actionsOf = (
  { breakpoints, next, orphaned, questions, status }: Standing,
  act: Act | undefined
): ReadonlyArray<Child> => {
  const turn = (answers?: () => object) =>
    act?.("turn", () => ({ answers: answers?.(), recursionLimit: Number(limit.value) }))
  if (status === "running" && !orphaned)
    return [
      act &&
        h(
          "div",
          { class: "row" },
          button("Cancel", () => act("cancel", () => ({})))
        )
    ]
  const asked = questions.map((question) =>
    h(
      "div",
      { class: "notice paused" },
      h(
        "strong",
        { class: "status" },
        [...question.path, question.node].join("/"),
        question.kind === "ask" ? " asks" : " began a side effect whose outcome is unknown"
      ),
      literal(isObject(question.question) ? JSON.stringify(question.question) : question.question),
      act && form(question, turn),
      h("details", {}, h("summary", { class: "label" }, "The answer's Schema"), literal(question.answerSchema))
    )
  )
  if (next.length + breakpoints.length === 0 && !orphaned) return asked
  const controls = act
    ? [
        (status !== "paused" || breakpoints.length > 0) && button("Continue", () => turn()),
        h("label", {}, "Run at most ", limit, " supersteps")
      ]
    : [h("span", { class: "label" }, "To answer, continue or fork, start the inspector with this graph's --module.")]
  return [...asked, h("div", { class: "row" }, ...controls)]
}
