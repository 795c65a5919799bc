/**
 * Notices a run that has come back to where it was.
 */
import * as Effect from "effect/Effect"
import * as Equal from "effect/Equal"
import { RepeatError } from "../GraphError.ts"
import type { Frame } from "./frame.ts"
import type { Seam } from "./seam.ts"
import { label } from "./trail.ts"

/** The longest cycle of supersteps that is looked for. */
const LONGEST_CYCLE = 16

const same = (a: Frame, b: Frame): boolean =>
  a.tasks.length === b.tasks.length &&
  a.tasks.every((task, index) => task.node === b.tasks[index].node && Equal.equals(task.send, b.tasks[index].send)) &&
  Equal.equals([a.state, a.joins, a.deferred], [b.state, b.joins, b.deferred])

/** Refuses the commit that would make the same state and pending tasks for the `times`th time. */
export const repeatGuard = (times: number): Seam => {
  const recent: Array<{ readonly frame: Frame; readonly visits: number }> = []
  return {
    commit: (frame) => {
      const at = recent.findLastIndex((earlier) => same(earlier.frame, frame))
      const visits = at < 0 ? 1 : recent[at].visits + 1
      if (visits >= times)
        return Effect.fail(
          new RepeatError({ times, cycle: recent.slice(at).map((earlier) => label(earlier.frame.tasks)) })
        )
      if (recent.push({ frame, visits }) > LONGEST_CYCLE) recent.shift()
      return Effect.void
    }
  }
}
