/**
 * One row of the history: its timing, its spend, its tasks, its changes and, on request, its whole state.
 */
import type { JsonObject } from "effect/Schema"
import type { ComponentChildren } from "preact"
import type { Change, Incident } from "../internal/views.ts"
import { Folded } from "./Folded.tsx"
import { titleOf } from "./History.tsx"
import { isStep, ranAlone } from "./lineage.ts"
import { Value } from "./Messages.tsx"
import { Problem } from "./Problem.tsx"
import { useRoute } from "./reading.ts"
import type { Query } from "./server.ts"
import { Said } from "./Standing.tsx"
import { Tasks } from "./Tasks.tsx"
import type { Shown } from "./ThreadView.tsx"
import { Literal } from "./Value.tsx"
import * as words from "./words.ts"

const Changes = ({ at }: { readonly at: Query }) => {
  const { problem, value } = useRoute<ReadonlyArray<Change>>("changes", at)
  return (
    <div class="changes">
      <Problem text={problem} />
      {value && <h3>{value.length === 0 ? "No change to the state" : "Changes"}</h3>}
      {value?.map(({ after, before, calling, field }) => (
        <>
          {before !== undefined && (
            <div class="inset before failed">
              <p class="label">
                − removed from <code>{field}</code>
              </p>
              <Value value={before} />
            </div>
          )}
          {after !== undefined && (
            <div class="inset after done">
              <p class="label">
                + added to <code>{field}</code>
              </p>
              <Value value={after} calling={calling} />
            </div>
          )}
        </>
      ))}
    </div>
  )
}

const IncidentView = ({ at }: { readonly at: Query }) => {
  const { problem, value: { answered, failure } = {} } = useRoute<Incident>("incident", at)
  const parts = answered && {
    Question: answered.question,
    Answer: answered.answer,
    "Given with the context": answered.context
  }
  return (
    <>
      <Problem text={problem} />
      {failure && (
        <div class="inset failed">
          <strong class="status">{failure.tag}</strong>
          <Said failure={failure} />
        </div>
      )}
      {Object.entries(parts ?? {}).map(
        ([title, value]) =>
          value !== undefined && (
            <div class="inset paused">
              <p class="label">{title}</p>
              <Literal value={value} />
            </div>
          )
      )}
    </>
  )
}

const WholeState = ({ at }: { readonly at: Query }) => {
  const { problem, value = {} } = useRoute<JsonObject>("state", at)
  return (
    <div id="state">
      <Problem text={problem} />
      {Object.entries(value).map(([field, json]) => (
        <div key={field} class="inset">
          <p class="label">
            <code>{field}</code>
          </p>
          <Value value={json} />
        </div>
      ))}
    </div>
  )
}

const Taken = (shown: Shown) => {
  const { chosen: row, followed, steps, thread } = shown
  const before = steps.at(1)
  const isInner = row.run.prefix !== ""
  const pruned = before === undefined && (isInner ? row.source !== "input" : row.parentId !== undefined)
  // A fork carries the thread's total along, though it spent none of it.
  const isOwn = row.source !== "fork" && !pruned && (!isInner || (before && ranAlone(followed.steps, before, row)))
  const spent = isOwn && words.spend(row.spent, before?.spent)
  const facts = [
    spent && `Spent: ${spent}`,
    row.next.length > 0 && `Next: ${row.next.join(", ")}`,
    pruned && "The step before it was pruned, so its changes are unknown"
  ]
  const at = { ...thread, checkpointId: row.checkpointId, since: isInner ? before?.checkpointId : undefined }
  return (
    <>
      {facts.map((fact) => fact && <p class="quiet">{fact}</p>)}
      {row.source === "step" && <Tasks {...shown} row={row} title="Tasks" />}
      {!pruned && <Changes at={at} />}
    </>
  )
}

export const StepView = ({ children, ...shown }: Shown & { readonly children: ComponentChildren }) => {
  const { chosen: row, followed, isFollowing, thread } = shown
  const at = { ...thread, checkpointId: row.checkpointId }
  const isInHeader = row.failed && isFollowing
  const took = isStep(row) && words.took(row)
  return (
    <section class="step pane" aria-label="Step" tabIndex={0}>
      <div id="step" key={row.checkpointId}>
        <h2>
          {isStep(row)
            ? `Step ${words.number(row.step)}: ${titleOf(row)}`
            : `In step ${words.number(row.step + 1)}: ${titleOf(row)}`}
        </h2>
        <p class="quiet">
          #{row.checkpointId}, {words.time(row.at)}
          {took && `, took ${took}`}
        </p>
        {isStep(row) ? <Taken {...shown} /> : !isInHeader && <IncidentView at={at} />}
        {row.failed && <Tasks {...shown} row={row} title="Tasks at the failure" />}
        {isFollowing && !row.failed && followed.standing.next.length > 0 && (
          <Tasks {...shown} row={undefined} title="After this step" />
        )}
      </div>
      <Folded title="Whole state">
        <WholeState at={at} />
      </Folded>
      {children}
    </section>
  )
}
