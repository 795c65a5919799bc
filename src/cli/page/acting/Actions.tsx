/**
 * A thread's open questions, and the controls that answer, continue and cancel it.
 */
import type { Json } from "effect/Schema"
import { useLayoutEffect, useRef, useState } from "preact/hooks"
import type { Question } from "../../../graph/Checkpoint.ts"
import type { Standing } from "../../internal/views.ts"
import { Problem } from "../Problem.tsx"
import { messageOf, post } from "../server.ts"
import { isObject, Literal } from "../Value.tsx"
import * as words from "../words.ts"

export interface ActionsProps {
  /** It changes as the thread moves. Another thread gets a new component. */
  readonly standing: Standing
  /** The inspector has the graph's module. */
  readonly runnable: boolean
  /** Makes the page read the thread again, and follow its newest step. */
  readonly onActed: () => void
}

const SETTLE_MILLIS = 600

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

const Form = ({ question, turn }: { readonly question: Question; readonly turn: (answers: () => object) => void }) => {
  const { answerSchema, id } = question
  const [typed, setTyped] = useState("")
  const isText = isObject(answerSchema) && answerSchema.type === "string"
  return (
    <div class="row">
      {readyMade(answerSchema).map((answer) => (
        <button onClick={() => turn(() => ({ [id]: answer }))}>{captionOf(answer)}</button>
      ))}
      <textarea
        rows={1}
        aria-label="Answer"
        placeholder={isText ? "Text" : "JSON"}
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
      <button onClick={() => turn(() => ({ [id]: isText ? typed : JSON.parse(typed) }))}>Answer</button>
    </div>
  )
}

export const Actions = ({ onActed, runnable, standing }: ActionsProps) => {
  const { breakpoints, graph, id, next, orphaned, questions, status } = standing
  // Small, because one click may start a paid loop.
  const [limit, setLimit] = useState("25")
  const [refusal, setRefusal] = useState<string>()

  // Clicks are ignored for a moment, or the second of a double click could approve the next question in its place.
  const box = useRef<HTMLDivElement>(null)
  const timer = useRef<ReturnType<typeof setTimeout> | undefined>(undefined)
  const settle = () => {
    const element = Object.assign(box.current!, { inert: true })
    clearTimeout(timer.current)
    timer.current = setTimeout(() => (element.inert = false), SETTLE_MILLIS)
  }
  const controls = JSON.stringify([status, orphaned, questions, breakpoints])
  const shown = useRef(controls)
  useLayoutEffect(() => {
    if (shown.current !== controls) settle()
    shown.current = controls
  }, [controls])

  const act = (route: string, body: () => object) => {
    const send = async () => post(route, { graph, id, ...body() })
    setRefusal(undefined)
    settle()
    send().then(onActed, (error) => setRefusal(messageOf(error)))
  }
  const turn = (answers?: () => object) => act("turn", () => ({ answers: answers?.(), recursionLimit: Number(limit) }))
  const isRunning = status === "running" && !orphaned
  const canGoOn = !isRunning && (next.length + breakpoints.length > 0 || orphaned)

  return (
    <>
      <div id="actions" ref={box}>
        {isRunning && runnable && (
          <div class="row">
            <button onClick={() => act("cancel", () => ({}))}>Cancel</button>
          </div>
        )}
        {!isRunning &&
          questions.map((question) => (
            <div key={question.id} class="notice paused">
              <strong class="status">
                {words.place(question)}
                {question.kind === "ask" ? " asks" : " began a side effect whose outcome is unknown"}
              </strong>
              <Literal value={isObject(question.question) ? JSON.stringify(question.question) : question.question} />
              {runnable && <Form question={question} turn={turn} />}
              <details>
                <summary class="label">The answer's Schema</summary>
                <Literal value={question.answerSchema} />
              </details>
            </div>
          ))}
        {canGoOn && runnable && (
          <div class="row">
            {(status !== "paused" || breakpoints.length > 0) && <button onClick={() => turn()}>Continue</button>}
            <label>
              Run at most{" "}
              <input type="number" min={1} value={limit} onInput={(event) => setLimit(event.currentTarget.value)} />{" "}
              supersteps
            </label>
          </div>
        )}
        {canGoOn && !runnable && (
          <p class="row label">To answer, continue or fork, start the inspector with this graph's --module.</p>
        )}
      </div>
      <Problem id="refusal" text={refusal} />
    </>
  )
}
