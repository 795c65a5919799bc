/**
 * Follows a thread in the store, asking only for the checkpoints that are new.
 */
import type { Key } from "../../threads/Checkpointer.ts"
import type { Followed, Step } from "../internal/views.ts"
import { type Reading, useReading } from "./reading.ts"
import { get } from "./server.ts"

const POLL_MILLIS = 500

const follow = async (key: Key, last: Followed | undefined, signal: AbortSignal): Promise<Followed> => {
  const query = { ...key, after: last?.standing.checkpointId ?? 0, version: last?.version ?? "" }
  const news = await get<Followed | null>("thread", query, signal)
  if (news === null || last === undefined) return news ?? last!
  if (news.origin !== last.origin) return follow(key, undefined, signal)
  return { ...news, steps: news.steps.length === 0 ? last.steps : [...last.steps, ...news.steps] }
}

/** Its `steps` are all of the thread's checkpoints. */
export const useThread = (key: Key): Reading<Followed> =>
  useReading(JSON.stringify(key), (last, signal) => follow(key, last, signal), { every: POLL_MILLIS })

/** The checkpoints that lead to one, the latest first. */
export const ancestry = (steps: ReadonlyMap<number, Step>, id: number): ReadonlyArray<Step> => {
  const path: Array<Step> = []
  for (let step = steps.get(id); step !== undefined; step = steps.get(step.parentId ?? 0)) path.push(step)
  return path
}
