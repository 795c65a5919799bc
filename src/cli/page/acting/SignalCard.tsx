/**
 * The card of a signal.
 */
import { read } from "../../form/draft.ts"
import { fieldOf } from "../../form/field.ts"
import type { SignalView } from "../../internal/views.ts"
import { Problem } from "../Problem.tsx"
import { useRoute } from "../reading.ts"
import * as words from "../words.ts"
import { Card, type Slot } from "./Card.tsx"
import { Form } from "./Input.tsx"

interface Props {
  readonly signal: SignalView
  /** What makes a repeat count only once. */
  readonly once: { readonly position: string } | { readonly requestId: string }
  readonly slot: Slot
}

export const SignalCard = ({ once, signal: { name, schema }, slot }: Props) => {
  const field = fieldOf(schema)
  return (
    <Card
      slot={slot}
      target={JSON.stringify(once)}
      title={`The signal "${name}"`}
      form={(state) => <Form {...state} field={field} label={field.title ?? "Value"} />}
      verdicts={[{ caption: "Send signal", kind: "primary", read: (draft) => read(field, draft) }]}
      actionFor={(value) => ({ _tag: "Signal", ...once, name, value })}
    />
  )
}

/** The card of a signal that the thread waits for at this position. */
export const AwaitedSignal = (props: { readonly name: string; readonly position: string; readonly slot: Slot }) => {
  const { name, position, slot } = props
  const { problem, value } = useRoute<ReadonlyArray<SignalView>>("signals")
  if (value === undefined) return <Problem text={problem} />
  const signal = value.find((one) => one.name === name)
  return signal ? (
    <SignalCard signal={signal} once={{ position }} slot={slot} />
  ) : (
    <p class="buttons label">{words.unsendable(name)}</p>
  )
}
