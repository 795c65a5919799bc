/**
 * Phrases that the page and the terminal share.
 */
import type { Breakpoint } from "../../graph/Checkpoint.ts"
import type { Standing, Step, Stop } from "../internal/views.ts"

export const ORPHANED = "Its owner is gone, so it waits to be recovered or continued"

export const number = (value: number): string => value.toLocaleString("en", { maximumFractionDigits: 8 })

export const cycle = ({ cycle, path }: Stop): string =>
  [...cycle, ...cycle.slice(0, 1)]
    .map((nodes) => nodes.map((node) => [...path, node].join("/")).join(" + "))
    .join(" → ")

export const breakpoint = (at: Breakpoint): string => `${at.when} ${place(at)}`

export const place = ({ node, path }: Pick<Breakpoint, "node" | "path">): string => [...path, node].join("/")

export const wait = (wait: Standing["waits"][number]): string =>
  wait.kind === "timer"
    ? `${place(wait)} sleeps until ${new Date(wait.until).toLocaleString()}`
    : `${place(wait)} waits for the signal "${wait.name}"`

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

export const took = ({ source, took }: Step): string => {
  if (source !== "step") return ""
  return took < 1000 ? `${took < 1 ? "<1" : Math.round(took)} ms` : `${(took / 1000).toFixed(1)} s`
}
