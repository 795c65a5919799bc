/**
 * The threads that wait for a person. It fills the page's main part.
 */
import type { Key } from "../../../threads/Checkpointer.ts"
import type { Graph } from "../../internal/views.ts"
import type { WaitingPage } from "../../internal/waiting.ts"
import { Problem } from "../Problem.tsx"
import { useRoute } from "../reading.ts"

export interface WaitingProps {
  readonly graphs: ReadonlyArray<Graph>
  /** The graph that the list's filter names, if any. */
  readonly graph: string | undefined
  /** Shows a thread in place of this view. */
  readonly open: (thread: Key) => void
}

export const Waiting = ({ graph, open }: WaitingProps) => {
  const { problem, value } = useRoute<WaitingPage>("waiting", { graph }, { every: 2000 })
  return (
    <section class="step" aria-label="Waiting for a person">
      <h1>Waiting for a person</h1>
      <Problem text={problem} />
      {value?.threads.map((thread) => (
        <p class="notice paused">
          <button onClick={() => open(thread)}>{thread.id}</button> <span class="label">{thread.graph}</span>
        </p>
      ))}
    </section>
  )
}
