/**
 * The control that forks a thread from the chosen step.
 */
import { useState } from "preact/hooks"
import type { Step } from "../../internal/views.ts"
import { Problem } from "../Problem.tsx"
import { messageOf, post } from "../server.ts"
import type { ActionsProps } from "./Actions.tsx"

export interface ForkProps extends ActionsProps {
  /** The chosen checkpoint. Another one gets a new component. */
  readonly step: Step
}

export const Fork = ({ onActed, runnable, standing: { graph, id }, step: { checkpointId } }: ForkProps) => {
  const [refusal, setRefusal] = useState<string>()
  const fork = () =>
    void post("fork", { graph, id, checkpointId }).then(onActed, (error) => setRefusal(messageOf(error)))
  return (
    <>
      {runnable && <button onClick={fork}>Fork from here</button>}
      <Problem text={refusal} />
    </>
  )
}
