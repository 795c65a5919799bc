/**
 * The card of a question: an approval, an unknown outcome, or any other.
 */
import type { Json } from "effect/Schema"
import type { ComponentChildren } from "preact"
import { useMemo } from "preact/hooks"
import type { Question } from "../../../graph/Checkpoint.ts"
import { type Approval, approvalOf, decide, type ToolCall } from "../../form/approval.ts"
import { check, sentenceOf, under } from "../../form/check.ts"
import { type Draft, draftOf, isBlank, partOf, read, withoutPart, withPart } from "../../form/draft.ts"
import { captionOf, type Field, fieldOf, isObject } from "../../form/field.ts"
import { type Doubt, doubtOf, settle } from "../../form/outcome.ts"
import { Problem } from "../Problem.tsx"
import { Literal } from "../Value.tsx"
import * as words from "../words.ts"
import { Card, type FormState, type Slot, type Verdict } from "./Card.tsx"
import { Facts } from "./Facts.tsx"
import { Form, type InputProps } from "./Input.tsx"

const MOST_BUTTONS = 6

const REASON: Field = { kind: "text", least: 0, most: Infinity, description: "The model is told why you reject" }

export interface Asked {
  readonly question: Question
  readonly call: ToolCall | undefined
  readonly payload: Json | undefined
}

interface Content {
  readonly title: string
  readonly body: ComponentChildren
  readonly form?: (state: FormState) => ComponentChildren
  readonly verdicts: ReadonlyArray<Verdict>
}

/** The state of the form for one property of the answer. */
const part = ({ draft, onEdit, problems }: FormState, key: string): Omit<InputProps, "field" | "label"> => ({
  draft: partOf(draft, key),
  onEdit: (next, path) => onEdit(withPart(draft, key, next), [key, ...path]),
  problems: under(problems, key)
})

const Others = ({ keys, state }: { readonly state: FormState; readonly keys: ReadonlyArray<string | number> }) => (
  <Problem text={sentenceOf(state.problems.filter(({ path }) => !keys.includes(path[0]))) || undefined} />
)

const Undo = ({
  caption,
  name,
  state
}: {
  readonly state: FormState
  readonly name: string
  readonly caption: string
}) => (
  <button type="button" class="link" onClick={() => state.onEdit(withoutPart(state.draft, name), [name])}>
    {caption}
  </button>
)

const approving = (approval: Approval, { draft, runnable }: Slot): Content => {
  const { field, params, tool } = approval
  const changes = draft?.parts?.get("params")
  const verdict = (decision: "approve" | "reject") => (draft: Draft) =>
    decide(approval, decision, changes, partOf(draft, "reason").text ?? "")
  return {
    title: `wants to call ${tool}`,
    // The form has no place for an argument that the tool's Schema lacks.
    body: (!runnable || check(field, params).length > 0) && <Facts value={params} />,
    form: (state) => (
      <>
        <Form {...part(state, "params")} draft={changes ?? draftOf(field, params)} field={field} label="Arguments" />
        {changes && <Undo state={state} name="params" caption="Undo changes" />}
        <hr />
        <Form {...part(state, "reason")} field={REASON} label="Reason" />
        <Others state={state} keys={["params", "reason"]} />
      </>
    ),
    verdicts: [
      { caption: changes ? "Approve with changes" : "Approve", kind: "primary", read: verdict("approve") },
      { caption: "Reject", kind: "danger", read: verdict("reject") }
    ]
  }
}

const doubting = (doubt: Doubt, { call, question: { question } }: Asked): Content => {
  const { idempotencyKey, key } = isObject(question) ? question : { idempotencyKey: null, key: null }
  const effect = doubt.isCall ? undefined : JSON.stringify(key)
  const verdict = (what: "happened" | "rerun") => (draft: Draft) => settle(doubt, what, partOf(draft, "result"))
  return {
    title: `began ${[effect, call?.tool].filter(Boolean).join(" in ")}, and its outcome is unknown`,
    body: (
      <>
        {call && <Facts value={call.params} />}
        <p class="label">Idempotency key: {idempotencyKey as string}</p>
      </>
    ),
    form: (state) => (
      <>
        <Form {...part(state, "result")} field={doubt.field} label="Result" />
        {!isBlank(state.draft) && <Undo state={state} name="result" caption="Clear the result" />}
        <Others state={state} keys={["result"]} />
      </>
    ),
    verdicts: [
      { caption: "It happened", read: verdict("happened") },
      { caption: "Run it again", kind: "danger", read: verdict("rerun") }
    ]
  }
}

const asking = (field: Field, { question }: Question): Content => {
  const shown = { title: "asks", body: <Facts value={question} /> }
  const options = field.kind === "choice" && !field.nullable ? field.options : [field]
  if (options.length <= MOST_BUTTONS && options.every((option) => option.kind === "constant"))
    return {
      ...shown,
      form: (state) => <Others state={state} keys={[]} />,
      verdicts: options.map((option) => ({
        caption: option.value === null ? "Go on" : captionOf(option),
        read: () => ({ value: option.value })
      }))
    }
  return {
    ...shown,
    form: (state) => <Form {...state} field={field} label={field.title ?? "Answer"} />,
    verdicts: [{ caption: "Send answer", kind: "primary", read: (draft) => read(field, draft) }]
  }
}

export const QuestionCard = ({ asked, slot }: { readonly asked: Asked; readonly slot: Slot }) => {
  const { call, payload, question } = asked
  const { expiresAt, id } = question
  const { approval, doubt, field } = useMemo(
    () => ({ approval: approvalOf(question), doubt: doubtOf(question, call), field: fieldOf(question.answerSchema) }),
    [question, call]
  )
  const { body, title, ...content } = approval
    ? approving(approval, slot)
    : doubt
      ? doubting(doubt, asked)
      : asking(field, question)
  return (
    <Card
      {...content}
      slot={slot}
      target={id}
      title={`${words.place(question)} ${title}`}
      actionFor={(value) => ({ _tag: "Answer", question: id, value })}
    >
      {expiresAt !== undefined && <p class="label">Open until {words.time(expiresAt)}</p>}
      {payload !== undefined && (
        <div class="payload">
          <span class="label">For the Send</span>
          <Literal value={typeof payload === "string" ? payload : JSON.stringify(payload)} />
        </div>
      )}
      {body}
    </Card>
  )
}
