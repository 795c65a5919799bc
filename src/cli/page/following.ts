/**
 * Follows a thread in the store, asking only for the rows that are new.
 */
import type { Key } from "../../threads/Checkpointer.ts"
import type { Followed, Row } from "../internal/views.ts"
import { type Reading, useReading } from "./reading.ts"
import { get } from "./server.ts"

const POLL_MILLIS = 500

const follow = async (key: Key, last: Followed<Row> | undefined, signal: AbortSignal): Promise<Followed<Row>> => {
  const query = { ...key, inner: "true", after: last?.steps.at(-1)?.checkpointId ?? 0, version: last?.version ?? "" }
  const news = await get<Followed<Row> | null>("thread", query, signal)
  if (news === null || last === undefined) return news ?? last!
  if (news.origin !== last.origin) return follow(key, undefined, signal)
  return { ...news, steps: news.steps.length === 0 ? last.steps : [...last.steps, ...news.steps] }
}

/** Its `steps` are all of the thread's rows. */
export const useThread = (key: Key): Reading<Followed<Row>> =>
  useReading(JSON.stringify(key), (last, signal) => follow(key, last, signal), { every: POLL_MILLIS })
