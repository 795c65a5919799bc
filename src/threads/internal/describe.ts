/**
 * Says what a write to a store holds, for the drills that interrupt one.
 */
import { isRecordedResult } from "../../graph/internal.ts"
import type { Write } from "../Store.ts"
import type { CheckpointData, NoteData } from "./log/format.ts"

const dataIn = ({ entries = [] }: Write): ReadonlyArray<CheckpointData | NoteData> =>
  entries.filter(({ kind }) => kind !== "request").map(({ data }) => JSON.parse(data))

/** Says whether it records the result of a `Task.once`. */
export const recordsResult = (write: Write): boolean =>
  dataIn(write).some((data) => "key" in data && isRecordedResult(data.value))

/** Says whether it ends a turn without storing any of the turn's work, which is a superstep or a task's result. */
export const onlyEndsTurn = (write: Write): boolean =>
  write.release === true && !dataIn(write).some((data) => "ran" in data || "result" in data)

/** The nodes whose superstep it commits, if it commits one of the top graph. */
export const nodesCommittedBy = (write: Write): ReadonlyArray<string> | undefined =>
  dataIn(write)
    .findLast((data) => "ran" in data)
    ?.ran.map(({ node }) => node)
