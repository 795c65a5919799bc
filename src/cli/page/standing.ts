/**
 * Where a thread stands, and why.
 */
import type { Standing } from "../internal/views.ts"
import { type Child, h } from "./dom.ts"
import { literal } from "./values.ts"
import * as words from "./words.ts"

export const standingOf = (standing: Standing): ReadonlyArray<Child> => {
  const { breakpoints, error, graph, id, next, orphaned, spent, status } = standing
  const notice = (...children: ReadonlyArray<Child>) => h("div", { class: `notice ${status}` }, ...children)
  const total = words.spend(spent)
  const facts = [graph, next.length > 0 && `next: ${next.join(", ")}`, total && `spent: ${total}`]
  return [
    h(
      "div",
      { class: "row" },
      h("h1", {}, id),
      h("span", { class: `status ${status}` }, status),
      h("span", { class: "quiet" }, facts.filter(Boolean).join(" · "))
    ),
    error &&
      notice(
        h("strong", { class: "status" }, error.tag),
        literal(error.message),
        error.cycle.length > 0 && h("p", {}, "Repeating cycle: ", h("strong", { class: "status" }, words.cycle(error)))
      ),
    status === "stopped" &&
      !error &&
      notice("It waits to be continued, after a fork, an update or its last allowed superstep"),
    orphaned && notice(words.ORPHANED),
    breakpoints.length > 0 && notice(`At a breakpoint ${breakpoints.map(words.breakpoint).join(", ")}`)
  ]
}
