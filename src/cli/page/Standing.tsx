/**
 * Where a thread stands, why, and what it waits for.
 */
import type { Failure } from "../../threads/Service.ts"
import type { Row, Standing } from "../internal/views.ts"
import type { Go } from "./address.ts"
import type { Choose } from "./History.tsx"
import { Literal } from "./Value.tsx"
import * as stops from "./stops.ts"
import * as words from "./words.ts"

const MOST_WAITS = 5

/** An error's message, cause and fields. */
export const Said = ({ failure }: { readonly failure: Failure & { readonly wordless?: boolean } }) => {
  const { cause, fields, message, wordless = message === "" } = failure
  return (
    <>
      {wordless ? <Literal value={fields ?? (message || undefined)} /> : <Literal value={message} />}
      {cause && <Literal value={`Caused by: ${cause}`} />}
      {fields && !wordless && (
        <details>
          <summary class="label">Fields</summary>
          <Literal value={fields} />
        </details>
      )}
    </>
  )
}

const whyStopped = (rows: ReadonlyArray<Row>): string => {
  const { source } = rows.at(-1)!
  if (source === "fork") return "It was forked"
  return source === "update" ? "Its state was edited" : "It has run the supersteps that its turn was allowed"
}

const until = (millis: number): string =>
  millis > Date.now() ? `in ${words.duration(millis - Date.now())}` : "overdue, until a scheduler wakes it"

/** A question's deadline is on its card. */
const waitsOf = ({ waits }: Standing): ReadonlyArray<string> =>
  words.counted(
    waits.map((wait) => (wait.kind === "timer" ? `${words.wait(wait)} (${until(wait.until)})` : words.wait(wait)))
  )

interface Props {
  readonly standing: Standing
  readonly rows: ReadonlyArray<Row>
  readonly open: Choose
  readonly go: Go
}

export const StandingView = ({ go, open, rows, standing }: Props) => {
  const { breakpoints, error, graph, id, metadata = {}, next, orphaned, spent, status } = standing
  const total = words.spend(spent)
  const facts = [graph, next.length > 0 && `next: ${next.join(", ")}`, total && `spent: ${total}`]
  const where = stops.where(standing)
  const failure = status === "failed" ? rows.findLast(({ failed }) => failed) : undefined
  const waits = waitsOf(standing)
  const notes = [
    status === "stopped" && !error && `${whyStopped(rows)}. Continue to run ${where || "on"}`,
    orphaned && words.ORPHANED,
    breakpoints.length > 0 && `At a breakpoint ${words.counted(breakpoints.map(words.breakpoint)).join(", ")}`,
    ...waits.slice(0, MOST_WAITS),
    waits.length > MOST_WAITS && `And ${words.count(waits.length - MOST_WAITS, "more wait")}`
  ].filter(Boolean)

  return (
    <div id="standing" aria-live="polite">
      <div class="row">
        <h1 dir="auto">{id}</h1>
        <span class={`status badge ${status}`}>{status}</span>
        <span class="quiet">{facts.filter(Boolean).join(" · ")}</span>
        {Object.entries(metadata).map(([key, value]) => (
          <button
            key={key}
            class="chip"
            title="List the threads that have this value"
            onClick={() => go({ [`where.${key}`]: value, offset: undefined })}
          >
            {key}=<bdi>{value}</bdi>
          </button>
        ))}
      </div>
      {error && (
        <div class={`notice ${status}`}>
          <p>
            <strong class="status">{error.tag}</strong>
            {where && (
              <>
                {error.task ? " in " : " at "}
                <strong>{where}</strong>
              </>
            )}{" "}
            {error.task && <span class="label">task {error.task.id}</span>}{" "}
            {failure && (
              <button class="link" onClick={() => open(failure)}>
                Show
              </button>
            )}
          </p>
          {/* A guard's message says all that its fields do. */}
          <Said failure={status === "stopped" && !error.wordless ? { ...error, fields: undefined } : error} />
          {error.cycle.length > 0 && (
            <p>
              Repeating cycle: <strong class="status">{words.cycle(error)}</strong>
            </p>
          )}
          <p class="quiet">{stops.advice(standing)}</p>
        </div>
      )}
      {notes.length > 0 && (
        <div class={`notice ${status}`}>
          {notes.map((note) => (
            <p>{note}</p>
          ))}
        </div>
      )}
    </div>
  )
}
