/**
 * All that a person can do about where the shown thread stands.
 */
import type { Standing } from "../../internal/views.ts"
import { Cards } from "./Cards.tsx"
import { StepLimit } from "./StepLimit.tsx"
import { Turn } from "./Turn.tsx"

export interface ActionsProps {
  /** It changes as the thread moves. Another thread gets a new component. */
  readonly standing: Standing
  /** The inspector has the graph's module. */
  readonly runnable: boolean
  /** Makes the page read the thread again, and follow its newest step. */
  readonly onActed: () => void
}

export const NO_MODULE = "To act on this thread, start the inspector with its graph's --module."

export const Actions = ({ onActed, runnable, standing }: ActionsProps) => {
  const { breakpoints, orphaned, questions, shortfall, status, waits } = standing
  const isRunning = status === "running" && !orphaned
  const canGoOn = !isRunning && status !== "done" && (status !== "paused" || breakpoints.length > 0)
  const signals = runnable ? waits.flatMap((wait) => (wait.kind === "signal" ? wait.name : [])) : []
  // A budget's card has its own button to continue.
  const offer = isRunning ? "Cancel" : canGoOn && !shortfall ? "Continue" : undefined
  // Without its form, that card would only repeat the stop's notice.
  const needs = runnable ? standing : { ...standing, shortfall: undefined }
  return (
    <div id="actions">
      <Cards
        thread={standing}
        needs={needs}
        signals={signals}
        runnable={runnable}
        isRunning={isRunning}
        onActed={onActed}
      />
      {runnable ? (
        <Turn thread={standing} offer={offer} onActed={onActed}>
          {(canGoOn || questions.length > 0) && <StepLimit />}
        </Turn>
      ) : (
        status !== "done" && <p class="buttons label">{NO_MODULE}</p>
      )}
    </div>
  )
}
