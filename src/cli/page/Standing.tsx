/**
 * Where a thread stands, and why.
 */
import type { JsonObject } from "effect/Schema"
import type { Standing } from "../internal/views.ts"
import { Literal } from "./Value.tsx"
import * as words from "./words.ts"

const Folded = ({ title, values = {} }: { readonly title: string; readonly values: JsonObject | undefined }) =>
  Object.keys(values).length === 0 ? null : (
    <details>
      <summary>{title}</summary>
      <Literal value={values} />
    </details>
  )

export const StandingView = ({ standing }: { readonly standing: Standing }) => {
  const { breakpoints, error, graph, id, metadata, next, orphaned, spent, status, waits } = standing
  const total = words.spend(spent)
  const facts = [graph, next.length > 0 && `next: ${next.join(", ")}`, total && `spent: ${total}`]
  const notes = [
    status === "stopped" && !error && "It waits to be continued, after a fork, an update or its last allowed superstep",
    orphaned && words.ORPHANED,
    breakpoints.length > 0 && `At a breakpoint ${breakpoints.map(words.breakpoint).join(", ")}`,
    ...new Set(waits.map(words.wait))
  ]
  return (
    <div id="standing" aria-live="polite">
      <div class="row">
        <h1>{id}</h1>
        <span class={`status ${status}`}>{status}</span>
        <span class="quiet">{facts.filter(Boolean).join(" · ")}</span>
      </div>
      {error && (
        <div class={`notice ${status}`}>
          <strong class="status">{error.tag}</strong>
          {error.task && <p>Failed in {words.place(error.task)}</p>}
          <Literal value={error.message} />
          {error.cause && <Literal value={`Caused by: ${error.cause}`} />}
          <Folded title="Fields" values={error.fields} />
          {error.cycle.length > 0 && <p>Repeating cycle: {words.cycle(error)}</p>}
        </div>
      )}
      {notes.map((note) => note && <p class={`notice ${status}`}>{note}</p>)}
      <Folded title="Metadata" values={metadata} />
    </div>
  )
}
