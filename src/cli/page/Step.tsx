/**
 * One checkpoint: its timing, its spend, its changes and, on request, its whole state.
 */
import type { JsonObject } from "effect/Schema"
import type { ComponentChildren } from "preact"
import { useState } from "preact/hooks"
import type { Key } from "../../threads/Checkpointer.ts"
import type { Change, Step } from "../internal/views.ts"
import { Problem } from "./Problem.tsx"
import { useRoute } from "./reading.ts"
import type { Query } from "./server.ts"
import { Value } from "./Value.tsx"
import * as words from "./words.ts"

const Changes = ({ at }: { readonly at: Query }) => {
  const { problem, value } = useRoute<ReadonlyArray<Change>>("changes", at)
  return (
    <>
      <Problem text={problem} />
      {value?.length === 0 && <p class="quiet">No change to the state</p>}
      {value?.map(({ after, before, field }) => (
        <div key={field}>
          <h3>{field}</h3>
          {before !== undefined && (
            <div class="before">
              <p class="label">− removed</p>
              <Value value={before} />
            </div>
          )}
          {after !== undefined && (
            <div class="after">
              <p class="label">+ added</p>
              <Value value={after} />
            </div>
          )}
        </div>
      ))}
    </>
  )
}

const WholeState = ({ at }: { readonly at: Query }) => {
  const { problem, value = {} } = useRoute<JsonObject>("state", at)
  return (
    <div id="state">
      <Problem text={problem} />
      {Object.entries(value).map(([field, json]) => (
        <div key={field}>
          <h3>{field}</h3>
          <Value value={json} />
        </div>
      ))}
    </div>
  )
}

interface Props {
  readonly thread: Key
  readonly step: Step
  readonly parent: Step | undefined
  readonly children: ComponentChildren
}

export const StepView = ({ children, parent, step, thread }: Props) => {
  const [isOpen, setOpen] = useState(false)
  const at = { ...thread, checkpointId: step.checkpointId }
  const pruned = step.parentId !== undefined && parent === undefined
  const took = words.took(step)
  // A fork carries the thread's total along, though it spent none of it.
  const spent = !pruned && step.source !== "fork" && words.spend(step.spent, parent?.spent)
  const facts = [
    `Checkpoint #${step.checkpointId}, ${new Date(step.at).toLocaleString()}${took && `, took ${took}`}`,
    spent && `Spent: ${spent}`,
    step.next.length > 0 && `Next: ${step.next.join(", ")}`,
    pruned && "The checkpoint before it was pruned, so its changes are unknown"
  ]
  return (
    <>
      <div id="step">
        <h2>
          Step {words.number(step.step)}: {words.ran(step)}
        </h2>
        {facts.map((fact) => fact && <p class="quiet">{fact}</p>)}
        {!pruned && <Changes at={at} />}
      </div>
      {children}
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>Whole state</summary>
        {isOpen && <WholeState at={at} />}
      </details>
    </>
  )
}
