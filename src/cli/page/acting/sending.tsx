/**
 * Sends an action, so that one press does one thing, and does it to what the person had in front of them.
 */
import { type ComponentChildren, createContext } from "preact"
import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks"
import type { Key } from "../../../threads/Checkpointer.ts"
import type { Action } from "../../internal/act.ts"
import type { Confirmation } from "../../internal/errors.ts"
import { messageOf, NO_ANSWER, post } from "../server.ts"
import { BAD_LIMIT, recursionLimit } from "./StepLimit.tsx"

/** Nobody reads this fast, so an earlier press was meant for whatever stood there before. */
const SETTLE_MILLIS = 400

const LOST = "The inspector did not answer, so this may or may not have been taken."

/** Changes with whatever stands above the buttons within it, and so may move them. */
export const Above = createContext("")

const AGREEMENTS: Record<Confirmation, string> = { upgrade: "Upgrade the store", "drop-answers": "Drop the answers" }

interface Asked {
  readonly confirm: Confirmation
  readonly message: string
}

const Confirm = ({ confirm, message, reply }: Asked & { readonly reply: (agreed: boolean) => void }) => {
  const dialog = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => dialog.current!.showModal(), [])
  return (
    <dialog ref={dialog} class="confirm" aria-label="Are you sure?" onClose={() => reply(false)}>
      <p>{message}.</p>
      <div class="buttons">
        <Press onPress={() => dialog.current!.close()}>Go back</Press>
        <Press kind="danger" onPress={() => reply(true)}>
          {AGREEMENTS[confirm]}
        </Press>
      </div>
    </dialog>
  )
}

type Unlimited<A> = A extends unknown ? Omit<A, "recursionLimit"> : never

/** An action, less the limit on supersteps that the whole page shares. */
export type Intent = Unlimited<Action>

/** Gives nothing if the action needs that limit, and what was typed is none. */
const actionOf = (intent: Intent): Action | undefined => {
  if (intent._tag !== "Answer" && intent._tag !== "Continue") return intent
  const limit = recursionLimit()
  return limit === undefined ? undefined : { ...intent, recursionLimit: limit }
}

interface Sender {
  /** The target has been in sight for a moment, and nothing has been sent for it. */
  readonly isReady: boolean
  readonly isPending: boolean
  /** An action for this target is stored, and the page has yet to see what came of it. */
  readonly isSent: boolean
  /** The server did not say what became of an action. */
  readonly isInDoubt: boolean
  /** Why the latest action was not taken. */
  readonly refusal: string | undefined
  /** The question that the action waits on, if any. */
  readonly dialog: ComponentChildren
  readonly send: (intent: Intent) => void
  readonly clearRefusal: () => void
}

/** `target` changes whenever a press would mean something else, and `place` whenever the buttons move. */
export const useSender = ({ graph, id }: Key, target: string, onStored: () => void, place = 0): Sender => {
  const [settled, setSettled] = useState<string>()
  const [sent, setSent] = useState<string>()
  const [isPending, setPending] = useState(false)
  const [isInDoubt, setInDoubt] = useState(false)
  const [refusal, refuse] = useState<string>()
  const [dialog, setDialog] = useState<ComponentChildren>()
  const shown = `${useContext(Above)} ${place} ${target}`
  useEffect(() => {
    const timer = setTimeout(() => setSettled(shown), SETTLE_MILLIS)
    return () => clearTimeout(timer)
  }, [shown])

  const deliver = async (action: Action, confirmed: ReadonlyArray<Confirmation>): Promise<void> => {
    const asked = await post<Asked | null>("act", { graph, id, action, confirmed })
    if (asked === null) {
      setSent(target)
      return onStored()
    }
    const agreed = await new Promise<boolean>((reply) => setDialog(<Confirm {...asked} reply={reply} />))
    setDialog(undefined)
    if (agreed) return deliver(action, [...confirmed, asked.confirm])
  }
  const send = (intent: Intent): void => {
    const action = actionOf(intent)
    if (action === undefined) return refuse(BAD_LIMIT)
    refuse(undefined)
    setPending(true)
    void deliver(action, [])
      .catch((error) => {
        const isLost = messageOf(error) === NO_ANSWER
        if (isLost) setInDoubt(true)
        refuse(isLost ? LOST : messageOf(error))
      })
      .finally(() => setPending(false))
  }
  const isSent = sent === target
  const isReady = settled === shown && !isPending && !isSent
  return { isReady, isPending, isSent, isInDoubt, refusal, dialog, send, clearRefusal: () => refuse(undefined) }
}

interface PressProps {
  readonly onPress: () => void
  readonly enabled?: boolean
  readonly kind?: "primary" | "danger" | undefined
  readonly children: ComponentChildren
}

/** A button that takes a double click or a held key as one press. It keeps the focus while it is not enabled. */
export const Press = ({ children, enabled = true, kind, onPress }: PressProps) => (
  <button
    type="button"
    class={kind}
    aria-disabled={!enabled}
    onKeyDown={(event) => event.repeat && event.key === "Enter" && event.preventDefault()}
    onClick={(event) => enabled && event.detail < 2 && onPress()}
  >
    {children}
  </button>
)
