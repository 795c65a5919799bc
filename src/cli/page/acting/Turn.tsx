/**
 * The buttons that continue a thread and cancel its turn.
 */
import type { ComponentChildren } from "preact"
import type { Key } from "../../../threads/Checkpointer.ts"
import type { ActionFacts } from "../../internal/needs.ts"
import { Problem } from "../Problem.tsx"
import { Press, useSender } from "./sending.tsx"

interface Props {
  readonly thread: Key & ActionFacts
  /** Without an offer it still shows its last refusal, which the thread's moving on must not hide. */
  readonly offer: "Continue" | "Cancel" | undefined
  readonly onActed: () => void
  readonly children?: ComponentChildren
}

export const Turn = ({ children, offer, onActed, thread }: Props) => {
  const { position, turn } = thread
  const target = offer === "Cancel" ? turn : `${turn} ${position}`
  const { dialog, isReady, refusal, send } = useSender(thread, target, onActed)
  const press = () => send(offer === "Cancel" ? { _tag: "Cancel", turn } : { _tag: "Continue", position })
  return (
    <>
      <div class="buttons">
        {offer && (
          <Press kind={offer === "Cancel" ? "danger" : "primary"} enabled={isReady} onPress={press}>
            {offer}
          </Press>
        )}
        {children}
      </div>
      <Problem text={refusal} />
      {dialog}
    </>
  )
}
