/**
 * Finds the checkpoint that brought something into a thread's state.
 */
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import type { Step } from "../../Service.ts"
import type { Host } from "../host.ts"
import { keyOf } from "../spec.ts"
import type { ReadError } from "./head.ts"
import { checkpointAt, history } from "./history.ts"
import { renderStep } from "./steps.ts"

/** Most searches end within a few steps. Each page replays the log from a snapshot, so the pages grow quickly. */
const FIRST_PAGE = 64
const GROWTH = 16

export interface Arrival {
  readonly step: Step
  /** No older checkpoint is kept, so this is the thread's first, or the rest has been pruned. */
  readonly isOldest: boolean
}

/**
 * Goes back from the newest checkpoint for as long as `holds` is true, and gives the last one where it was. `holds` gets
 * the state as it is stored, because decoding every state of a long thread would take far longer than reading its log.
 */
export const findArrival = Effect.fnUntraced(function* (
  { spec, store }: Host,
  id: string,
  holds: (state: Schema.JsonObject) => boolean
): Effect.fn.Return<Arrival | undefined, ReadError> {
  const key = keyOf(spec, id)
  let before: number | undefined
  for (let limit = FIRST_PAGE; ; limit *= GROWTH) {
    const page = yield* history(store, key, { before, limit }, ({ frame }, moment) => ({
      id: moment.id,
      holds: holds(frame.state)
    }))
    const lacking = page.findIndex((one) => !one.holds)
    before = (lacking < 0 ? page : page.slice(0, lacking)).at(-1)?.id ?? before
    if (lacking < 0 && page.length === limit) continue
    if (before === undefined) return undefined
    return { step: yield* checkpointAt(store, key, before, renderStep(spec, id, {})), isOldest: lacking < 0 }
  }
})
