/**
 * One checkpoint: its timing, its spend, its changes and, on request, its whole state.
 */
import type { JsonObject } from "effect/Schema"
import type { Key } from "../../threads/Checkpointer.ts"
import type { Change, Step } from "../internal/views.ts"
import { byId, fill, h } from "./dom.ts"
import { get } from "./server.ts"
import { value } from "./values.ts"
import * as words from "./words.ts"

const change = ({ after, before, field }: Change): HTMLElement =>
  h(
    "div",
    {},
    h("h3", {}, field),
    before !== undefined && h("div", { class: "before" }, h("p", { class: "label" }, "− removed"), value(before)),
    after !== undefined && h("div", { class: "after" }, h("p", { class: "label" }, "+ added"), value(after))
  )

export const showStep = async (key: Key, step: Step, parent: Step | undefined): Promise<void> => {
  const at = { ...key, checkpointId: step.checkpointId }
  const pruned = step.parentId !== undefined && parent === undefined
  const [changes, state] = await Promise.all([
    pruned ? [] : get<ReadonlyArray<Change>>("changes", at),
    byId<HTMLDetailsElement>("whole").open ? get<JsonObject>("state", at) : {}
  ])
  const took = words.took(step)
  const spent = !pruned && words.spend(step.spent, parent?.spent)
  const facts = [
    `Checkpoint #${step.checkpointId}, ${new Date(step.at).toLocaleString()}${took && `, took ${took}`}`,
    spent && `Spent: ${spent}`,
    step.next.length > 0 && `Next: ${step.next.join(", ")}`,
    pruned
      ? "The checkpoint before it was pruned, so its changes are unknown"
      : changes.length === 0 && "No change to the state"
  ]
  fill(
    byId("step"),
    h("h2", {}, `Step ${words.number(step.step)}: ${words.ran(step)}`),
    ...facts.map((fact) => fact && h("p", { class: "quiet" }, fact)),
    ...changes.map(change)
  )
  fill(
    byId("state"),
    ...Object.entries<JsonObject[string]>(state).flatMap(([field, json]) => [h("h3", {}, field), value(json)])
  )
}
