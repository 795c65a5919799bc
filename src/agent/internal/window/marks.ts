/**
 * Where an agent's window stands. It is noted on the agent's own replies, so it needs no state field, follows a fork,
 * and is separate for each agent that shares a history. Positions are those of the stored history.
 */
import * as Schema from "effect/Schema"
import type { History } from "../../Messages.ts"
import { annotationsOf } from "../annotations.ts"
import { indexOf } from "../historyIndex.ts"

const Count = Schema.Int.check(Schema.isGreaterThanOrEqualTo(0))

/** These names are stored, so they cannot change. */
const Summary = Schema.Struct({
  text: Schema.String,
  /** It stands for this many messages from the start. */
  covers: Count,
  /** Their digest. Once one of them is edited or removed, the summary no longer counts. */
  digest: Schema.Int,
  /** The user's messages among them that are still sent, because they were not answered yet. */
  kept: Schema.Array(Count)
})

export type Summary = typeof Summary.Type

/** These names are stored, so they cannot change. */
const Marks = Schema.Struct({
  /** The tool results before this position are left out. */
  droppedBefore: Schema.optionalKey(Count),
  /** The limit on a result, where one round's results needed a lower one than usual. */
  resultTokens: Schema.optionalKey(Count),
  /** A prompt's tokens as they were estimated, and as the provider reported them. */
  usage: Schema.optionalKey(Schema.Tuple([Count, Count]))
})

export type Marks = typeof Marks.Type

// A caller can write any annotations into its input.
const isMarks = Schema.is(Marks)
const isSummary = Schema.is(Summary)

/** The marks on an author's last reply, and its latest summary that still counts. */
export const readMarks = (
  history: History,
  author: string | undefined
): { readonly marks: Marks; readonly summary: Summary | undefined } => {
  const index = indexOf(history)
  const { messages } = index
  let marks: Marks | undefined
  for (let at = messages.length - 1; at >= 0; at--) {
    if (messages[at].role !== "assistant") continue
    const { by, summary, window } = annotationsOf(messages[at])
    if (by !== author) continue
    // After a removal of many messages, the old position would drop results that are still to come.
    if (marks === undefined && isMarks(window))
      marks = (window.droppedBefore ?? 0) > at ? { ...window, droppedBefore: 0 } : window
    if (summary && isSummary(summary) && summary.covers <= at && summary.digest === index.digestOf(summary.covers))
      return { marks: marks ?? {}, summary }
  }
  return { marks: marks ?? {}, summary: undefined }
}
