/**
 * The control that forks a thread from the chosen step.
 */
import type { Step } from "../../internal/views.ts"
import { Problem } from "../Problem.tsx"
import type { ActionsProps } from "./Actions.tsx"
import { Press, useSender } from "./sending.tsx"

interface Props extends ActionsProps {
  /** The chosen checkpoint. Another one gets a new component. */
  readonly step: Step
}

export const Fork = ({ onActed, runnable, standing, step: { checkpointId } }: Props) => {
  const { orphaned, position, status } = standing
  const { dialog, isReady, refusal, send } = useSender(standing, position, onActed)
  if (!runnable) return null
  return (
    <>
      <div class="buttons">
        <Press
          enabled={isReady && (status !== "running" || orphaned)}
          onPress={() => send({ _tag: "Fork", position, checkpointId })}
        >
          Fork from here
        </Press>
      </div>
      <Problem text={refusal} />
      {dialog}
    </>
  )
}
