/**
 * Names the exact place at which a thread stands, so that a request which was meant for one place cannot act at another.
 */
import type { Checkpoint } from "../../../graph/Checkpoint.ts"
import { type Frame, openBreakpoints, progressOf, runStateOf } from "../../../graph/internal.ts"
import type { Snapshot } from "../../Service.ts"
import { ThreadConflictError } from "../../ThreadError.ts"
import { hash } from "../log/hash.ts"
import type { Stored } from "../log/replay.ts"

/** The checkpoint's id is not enough, since a subgraph can pause many times within one superstep. */
export const positionIn = ({ frame, id, runId }: Pick<Stored, "id" | "runId"> & { readonly frame: Frame }): string =>
  `${id}.${hash(`${runId} ${openBreakpoints(frame).length} ${progressOf(frame)}`)}`

export const positionOf = (checkpointId: number, checkpoint: Checkpoint): string =>
  positionIn({ ...runStateOf(checkpoint), id: checkpointId })

export const movedOn = (thread: string): ThreadConflictError =>
  new ThreadConflictError({
    thread,
    reason: "already-applied",
    detail: "does not stand where this request would go on from. Nothing was done"
  })

/** The checkpoint that each snapshot was made from. */
export const checkpointsOfSnapshots = new WeakMap<Snapshot, Checkpoint>()
