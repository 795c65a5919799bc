/**
 * The card of a limit that stopped a thread.
 */
import { isBlank, read } from "../../form/draft.ts"
import { fieldOf } from "../../form/field.ts"
import type { ActionFacts, Shortfall } from "../../internal/needs.ts"
import * as words from "../words.ts"
import { Card, type Slot } from "./Card.tsx"
import { Form } from "./Input.tsx"

interface Props {
  readonly shortfall: Shortfall
  readonly facts: ActionFacts
  readonly slot: Slot
}

export const BudgetCard = ({ facts: { position, turn }, shortfall, slot }: Props) => {
  const { account, needed, unit } = shortfall
  const field = fieldOf({ type: "number", minimum: needed })
  // The limit may have been raised elsewhere, or an account's period may have ended.
  const isKept = isBlank(slot.draft ?? {})
  return (
    <Card
      slot={slot}
      target={`${position} ${turn}`}
      title={words.shortfall(shortfall)}
      form={(state) => <Form {...state} field={field} label="New limit" />}
      verdicts={[
        { caption: "Raise and continue", kind: "primary", read: (draft) => read(field, draft) },
        ...(isKept ? [{ caption: "Continue without raising", read: () => ({ value: null }) }] : [])
      ]}
      actionFor={(amount) => ({
        _tag: "Continue",
        position,
        ...(typeof amount === "number" && { limits: { [unit]: amount }, account })
      })}
    >
      {account !== undefined && <p class="label">A new limit holds for all threads of this account.</p>}
    </Card>
  )
}
