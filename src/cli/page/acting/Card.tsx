/**
 * One thing that waits for a person: what it is, its form, its buttons and any refusal.
 */
import type { Json } from "effect/Schema"
import type { ComponentChildren } from "preact"
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks"
import type { Key } from "../../../threads/Checkpointer.ts"
import type { Path, Problem as Misfit } from "../../form/check.ts"
import type { Draft, Reading } from "../../form/draft.ts"
import { problemsIn } from "../../form/refusal.ts"
import { Problem } from "../Problem.tsx"
import { type Intent, Press, useSender } from "./sending.tsx"
import { setDraft } from "./shared.ts"

/** What the list of cards knows about one. */
export interface Slot {
  readonly thread: Key
  readonly name: string
  /** Its index among the cards. */
  readonly place: number
  readonly draft: Draft | undefined
  readonly runnable: boolean
  readonly isRunning: boolean
  /** The thread waits for it no longer. */
  readonly isGone: boolean
  readonly onActed: () => void
}

export interface FormState {
  readonly draft: Draft
  readonly onEdit: (draft: Draft, path: Path) => void
  readonly problems: ReadonlyArray<Misfit>
}

export interface Verdict {
  readonly caption: string
  readonly kind?: "primary" | "danger" | undefined
  readonly read: (draft: Draft) => Reading
}

interface Props {
  readonly slot: Slot
  /** Changes whenever a press would mean something else. */
  readonly target: string
  readonly title: string
  readonly children?: ComponentChildren
  readonly form?: ((state: FormState) => ComponentChildren) | undefined
  readonly verdicts: ReadonlyArray<Verdict>
  readonly actionFor: (value: Json) => Intent
}

const overlaps = (a: Path, b: Path): boolean => a.every((key, index) => index >= b.length || key === b[index])

export const Card = ({ actionFor, children, form, slot, target, title, verdicts }: Props) => {
  const { draft = {}, isGone, isRunning, name, runnable, thread } = slot
  const onStored = (): void => {
    setDraft(thread, name, undefined)
    slot.onActed()
  }
  const sender = useSender(thread, target, onStored, slot.place)
  const { isPending, isSent, refusal } = sender
  const [found, setFound] = useState<ReadonlyArray<Misfit>>([])
  const refused = useMemo(() => (refusal === undefined ? undefined : problemsIn(refusal)), [refusal])
  const problems = refused ?? found

  const onEdit = (next: Draft, path: Path): void => {
    setDraft(thread, name, next)
    setFound(problems.filter((problem) => !overlaps(problem.path, path)))
    sender.clearRefusal()
  }

  const [presses, setPresses] = useState(0)
  const press = ({ read }: Verdict): void => {
    const reading = read(draft)
    setPresses(presses + 1)
    setFound("problems" in reading ? reading.problems : [])
    if ("problems" in reading) return sender.clearRefusal()
    // With a draft the card stays, so a person who came second does not take the other's answer for their own.
    setDraft(thread, name, draft)
    sender.send(actionFor(reading.value))
  }

  const card = useRef<HTMLElement>(null)
  useLayoutEffect(() => {
    const alert = isPending ? null : card.current!.querySelector("[role=alert]")
    alert?.closest(".control")?.querySelector<HTMLElement>("input, textarea, select")?.focus()
    alert?.scrollIntoView({ block: "nearest" })
  }, [presses, isPending])

  return (
    <section ref={card} class="card notice paused" aria-label={title}>
      <strong class="status">{title}</strong>
      {children}
      {isSent ? (
        <p role="status">Sent.</p>
      ) : (
        runnable && <fieldset disabled={isPending}>{form?.({ draft, onEdit, problems })}</fieldset>
      )}
      {isGone && !isPending ? (
        <div class="buttons">
          <p role="status">
            The thread does not wait for this now.{" "}
            {sender.isInDoubt ? "What you sent may have been taken." : "Nothing from this card was taken."}
          </p>
          <Press onPress={() => setDraft(thread, name, undefined)}>Dismiss</Press>
        </div>
      ) : (
        runnable &&
        !isSent && (
          <div class="buttons">
            {verdicts.map((verdict) => (
              <Press kind={verdict.kind} enabled={sender.isReady && !isRunning} onPress={() => press(verdict)}>
                {verdict.caption}
              </Press>
            ))}
            {isRunning && !isPending && <span class="label">You can send this once the thread has paused.</span>}
          </div>
        )
      )}
      <Problem text={refused || (isGone && sender.isInDoubt) ? undefined : refusal} />
      {sender.dialog}
    </section>
  )
}
