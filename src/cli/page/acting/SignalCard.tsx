/**
 * The card of a signal that a thread waits for.
 */
import type { Json } from "effect/Schema"
import { read } from "../../form/draft.ts"
import { fieldOf } from "../../form/field.ts"
import { useRoute } from "../reading.ts"
import { Card, type Slot } from "./Card.tsx"
import { Form } from "./Input.tsx"

/** The signal's Schema, or else why the module cannot send it. */
export type Sendable = { readonly schema: Json } | { readonly problem: string }

interface Props {
  readonly name: string
  readonly position: string
  readonly slot: Slot
}

export const SignalCard = ({ name, position, slot }: Props) => {
  const { problem, value } = useRoute<Sendable>("signal", { name })
  if (value === undefined || "problem" in value) return <p class="label">{value?.problem ?? problem}</p>
  const field = fieldOf(value.schema)
  return (
    <Card
      slot={slot}
      target={position}
      title={`The signal "${name}"`}
      form={(state) => <Form {...state} field={field} label={field.title ?? "Value"} />}
      verdicts={[{ caption: "Send signal", kind: "primary", read: (draft) => read(field, draft) }]}
      actionFor={(value) => ({ _tag: "Signal", position, name, value })}
    />
  )
}
