/**
 * Puts any of the module's signals into a thread's inbox, whether or not the thread waits for it.
 */
import { useState } from "preact/hooks"
import type { Key } from "../../../threads/Checkpointer.ts"
import type { SignalView } from "../../internal/views.ts"
import { Folded } from "../Folded.tsx"
import { Problem } from "../Problem.tsx"
import { useRoute } from "../reading.ts"
import { drafts, nameOf, useShared } from "./shared.ts"
import { SignalCard } from "./SignalCard.tsx"

interface Props {
  readonly thread: Key
  readonly onActed: () => void
}

const Sender = ({ onActed, signal, thread }: Props & { readonly signal: SignalView }) => {
  const name = `inbox ${signal.name}`
  const draft = useShared(drafts).get(nameOf(thread))?.get(name)
  // The id lasts until the signal is known to be stored, so pressing again after a lost response is safe.
  const [requestId, setRequestId] = useState(() => crypto.randomUUID())
  const onStored = (): void => {
    setRequestId(crypto.randomUUID())
    onActed()
  }
  // An inbox takes a signal wherever its thread stands, and while it runs.
  const slot = { thread, name, draft, place: 0, runnable: true, isRunning: false, isGone: false, onActed: onStored }
  return <SignalCard signal={signal} once={{ requestId }} slot={slot} />
}

export const SendSignal = (props: Props) => {
  const { problem, value = [] } = useRoute<ReadonlyArray<SignalView>>("signals")
  if (value.length === 0) return <Problem text={problem} />
  return (
    <Folded title="Send a signal">
      <p class="label">It stays in the inbox until a task of this thread receives it.</p>
      <div class="cards">
        {value.map((signal) => (
          <Sender key={signal.name} {...props} signal={signal} />
        ))}
      </div>
    </Folded>
  )
}
