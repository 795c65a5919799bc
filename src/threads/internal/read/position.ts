/**
 * Names the exact place at which a thread stands, so that a request which was meant for one place cannot act at another.
 */
import type { Checkpoint } from "../../../graph/Checkpoint.ts"
import { progressOf, runStateOf } from "../../../graph/internal.ts"
import type { Snapshot } from "../../Service.ts"
import { hash } from "../log/hash.ts"

/** The checkpoint's id is not enough, since a subgraph can pause many times within one superstep. */
export const positionOf = (checkpointId: number, checkpoint: Checkpoint): string =>
  `${checkpointId}.${hash(`${checkpoint.breakpoints.length} ${progressOf(runStateOf(checkpoint).frame)}`)}`

/** The checkpoint that each snapshot was made from. */
export const checkpointsOfSnapshots = new WeakMap<Snapshot, Checkpoint>()
