/**
 * Text for a terminal.
 */
import type * as Schema from "effect/Schema"
import type { Analysis, Cycle } from "../../graph/Analysis.ts"
import type { Overview } from "../../sql/internal.ts"
import type { Needs } from "./needs.ts"
import type { Standing, Step } from "./views.ts"
import type { WaitingPage } from "./waiting.ts"
import * as stops from "../page/stops.ts"
import * as words from "../page/words.ts"

const LAST_STEPS = 20

/** Stored text must not move the cursor, start a line or turn one around. */
export const plain = (text: string): string =>
  text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`)

const table = (rows: ReadonlyArray<ReadonlyArray<string>>): string => {
  const cells = rows.map((row) => row.map(plain))
  const widths = cells[0].map((_, column) => cells.reduce((most, row) => Math.max(most, row[column].length), 0))
  return cells
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column]))
        .join("  ")
        .trimEnd()
    )
    .join("\n")
}

const time = (millis: number): string => new Date(millis).toISOString()

export const cycle = ({ nodes, path }: Cycle): string => nodes.map((node) => [...path, node].join("/")).join(", ")

export const analysis = ({
  cycles,
  edges,
  endless,
  maxSupersteps,
  minSupersteps,
  nodes,
  unbounded
}: Analysis): string => {
  const rows = (title: string, found: ReadonlyArray<Cycle>) =>
    found.length === 0 ? [[title, "none"]] : found.map((one) => [title, cycle(one)])
  return table([
    ["Nodes", String(nodes.length)],
    ["Edges", String(edges.length)],
    ...rows("Cycle", cycles),
    ...rows("Cycle with no bound", unbounded),
    ...rows("Cycle with no way out", endless),
    ["Fewest supersteps", minSupersteps === Infinity ? "no run ends" : String(minSupersteps)],
    ["Most supersteps", maxSupersteps === Infinity ? "no bound" : String(maxSupersteps)]
  ])
}

export const threads = ({ counts, threads }: Overview): string => {
  const rows = threads.map(({ graph, id, status, updatedAt }) => [graph, id, status, time(updatedAt)])
  const totals = Object.entries(counts).map(([status, count]) => `${count} ${status}`)
  if (totals.length === 0) return "No threads"
  return `${table([["GRAPH", "THREAD", "STATUS", "UPDATED"], ...rows])}\n\n${rows.length} shown, of ${totals.join(", ")}`
}

const needs = ({ breakpoints, calls, questions, shortfall }: Needs): ReadonlyArray<ReadonlyArray<string>> => [
  ...questions.map(({ id, kind, question }) => [
    kind === "ask" ? "Question" : "Unknown outcome",
    `${id}: ${JSON.stringify(calls[id] ?? question)}`
  ]),
  ...breakpoints.map((breakpoint) => ["Breakpoint", words.breakpoint(breakpoint)]),
  ...(shortfall ? [["Budget", words.shortfall(shortfall)]] : [])
]

export const waiting = ({ next, threads }: WaitingPage): string => {
  const rows = threads.flatMap((thread) =>
    ("problem" in thread
      ? [["Unreadable", thread.problem]]
      : [...needs(thread), ...(thread.more > 0 ? [["Question", `${thread.more} more`]] : [])]
    ).map((row) => [thread.graph, thread.id, ...row])
  )
  const list = table([["GRAPH", "THREAD", "WAITS ON", ""], ...rows])
  if (next !== undefined) return `${list}\n\nThere are more threads to look at: --after ${next}`
  return rows.length === 0 ? "Nothing waits" : list
}

export const standing = (shown: Standing): string => {
  const { error } = shown
  const facts = [
    ["Thread", shown.id],
    ["Graph", shown.graph],
    ["Status", shown.orphaned ? `running. ${words.ORPHANED}` : shown.status],
    ["Updated", time(shown.updatedAt)],
    ["Error", error ? `${error.tag}: ${error.message}` : ""],
    ["Where", error ? stops.where(shown) : ""],
    ["Cause", error?.cause ?? ""],
    ["What next", error ? stops.advice(shown) : ""],
    ["Cycle", error ? words.cycle(error) : ""],
    ["Position", shown.position],
    ["Next", shown.next.join(", ")],
    ["Spent", words.spend(shown.spent)],
    ...words.counted(shown.waits.map(words.wait)).map((text) => ["Waits", text]),
    ...Object.entries(shown.metadata ?? {}).map(([key, value]) => ["Metadata", `${key}=${value}`]),
    ...needs(shown)
  ]
  return table(facts.filter(([, text]) => text !== ""))
}

export const thread = (
  shown: Standing & { readonly state: Schema.JsonObject; readonly history: ReadonlyArray<Step> }
): string => {
  const { history } = shown
  const steps = history
    .slice(-LAST_STEPS)
    .map((step) => [String(step.checkpointId), String(step.step), words.ran(step), words.took(step)])
  return [
    standing(shown),
    table([["CHECKPOINT", "STEP", "RAN", "TOOK"], ...steps]) +
      (history.length > LAST_STEPS ? `\nThe last ${LAST_STEPS} of ${history.length}. --json gives all.` : ""),
    JSON.stringify(shown.state, null, 2).split("\n").map(plain).join("\n")
  ].join("\n\n")
}
