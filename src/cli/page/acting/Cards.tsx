/**
 * A card for each thing that a thread waits for.
 */
import type { ComponentChildren } from "preact"
import { useState } from "preact/hooks"
import type { Key } from "../../../threads/Checkpointer.ts"
import type { Needs } from "../../internal/needs.ts"
import * as words from "../words.ts"
import { BudgetCard } from "./BudgetCard.tsx"
import type { Slot } from "./Card.tsx"
import { useLingering } from "./lingering.ts"
import { QuestionCard } from "./QuestionCard.tsx"
import { drafts, nameOf, useShared } from "./shared.ts"
import { AwaitedSignal } from "./SignalCard.tsx"

const PAGE = 20

interface Props extends Pick<Slot, "runnable" | "isRunning" | "onActed"> {
  readonly thread: Key
  readonly needs: Needs | undefined
  readonly signals?: ReadonlyArray<string>
}

type Entry = readonly [name: string, render: (slot: Slot) => ComponentChildren]

const entriesOf = (needs: Needs, signals: ReadonlyArray<string>): ReadonlyArray<Entry> => {
  const { calls, payloads, position, questions, shortfall } = needs
  const entries = questions.map((question): Entry => {
    const asked = { question, call: calls[question.id], payload: payloads[question.id] }
    return [`question ${question.id}`, (slot) => <QuestionCard key={slot.name} asked={asked} slot={slot} />]
  })
  for (const name of new Set(signals))
    entries.push([
      `signal ${name}`,
      (slot) => <AwaitedSignal key={slot.name} name={name} position={position} slot={slot} />
    ])
  if (shortfall)
    entries.unshift([
      `budget ${JSON.stringify([shortfall.account, shortfall.unit])}`,
      (slot) => <BudgetCard key={slot.name} shortfall={shortfall} facts={needs} slot={slot} />
    ])
  return entries
}

export const Cards = ({ needs, signals = [], ...common }: Props) => {
  const typed = useShared(drafts).get(nameOf(common.thread))
  const [count, setCount] = useState(PAGE)
  const cards = useLingering(
    needs ? entriesOf(needs, signals) : [],
    ([name]) => name,
    (name) => typed?.has(name) ?? false
  )
  return (
    <div class="cards">
      {cards
        .slice(0, count)
        .map(({ isGone, item: [name, render] }, place) =>
          render({ ...common, name, place, isGone, draft: typed?.get(name) })
        )}
      {cards.length > count && (
        <button onClick={() => setCount(count + PAGE)}>Show more ({words.number(cards.length - count)})</button>
      )}
    </div>
  )
}
