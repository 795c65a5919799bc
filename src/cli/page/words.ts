/**
 * Phrases that the page and the terminal share.
 */
import type { Breakpoint } from "../../graph/Checkpoint.ts"
import type { Shortfall } from "../internal/needs.ts"
import type { Standing, Step, Stop } from "../internal/views.ts"

export const ORPHANED = "Its owner is gone, so it waits to be recovered or continued"

export const unsendable = (signal: string): string =>
  `To send "${signal}", the --module must export exactly one Task.signal of that name`

export const number = (value: number): string => value.toLocaleString("en", { maximumFractionDigits: 8 })

export const cycle = ({ cycle, path }: Stop): string =>
  [...cycle, ...cycle.slice(0, 1)]
    .map((nodes) => nodes.map((node) => [...path, node].join("/")).join(" + "))
    .join(" → ")

export const breakpoint = (at: Breakpoint): string => `${at.when} ${place(at)}`

export const place = ({ node, path }: Pick<Breakpoint, "node" | "path">): string => [...path, node].join("/")

export const wait = (wait: Standing["waits"][number]): string =>
  wait.kind === "timer"
    ? `${place(wait)} waits until ${time(wait.until)}`
    : `${place(wait)} waits for the signal "${wait.name}"`

export const shortfall = ({ account, limit, needed, unit }: Shortfall): string =>
  `${account === undefined ? "The thread" : `The account "${account}"`} may spend ${number(limit)} ${unit}, and needs ${number(needed)}`

/** What has been spent, less what had been `before`. */
export const spend = (spent: Step["spent"], before: Step["spent"] = {}): string => {
  const earlier = new Map(Object.entries(before))
  return Object.entries(spent)
    .filter(([unit, amount]) => amount !== (earlier.get(unit) ?? 0))
    .map(([unit, amount]) => `${unit} ${number(amount - (earlier.get(unit) ?? 0))}`)
    .join(", ")
}

export const ran = ({ parentId, ran, source }: Step): string => {
  const nodes = ran.map(({ node, tasks }) => (tasks > 1 ? `${node} ×${tasks}` : node)).join(", ")
  if (source === "step") return nodes
  if (source === "update") return `update as ${nodes}`
  return source === "fork" ? `fork of #${parentId}` : source
}

export const duration = (millis: number): string => {
  if (millis < 1000) return `${millis < 1 ? "<1" : Math.round(millis)} ms`
  const seconds = millis / 1000
  if (seconds < 120) return `${seconds.toFixed(1)} s`
  if (seconds < 2 * 3600) return `${Math.round(seconds / 60)} min`
  return seconds < 48 * 3600 ? `${Math.round(seconds / 3600)} h` : `${number(Math.round(seconds / 86_400))} days`
}

export const took = ({ source, took }: Step): string => (source === "step" ? duration(took) : "")

export const time = (millis: number): string =>
  new Date(millis).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" })

export const count = (amount: number, noun: string): string => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`

/** Each text once, with how often it came. */
export const counted = (texts: ReadonlyArray<string>): ReadonlyArray<string> =>
  [...Map.groupBy(texts, (text) => text)].map(([text, { length }]) =>
    length > 1 ? `${text} (×${number(length)})` : text
  )
