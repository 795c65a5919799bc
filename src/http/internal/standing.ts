/**
 * A thread as a chat shows it between turns.
 */
import * as Messages from "../../agent/Messages.ts"
import { type Definition, type Frame, project, runStateOf, SUBGRAPH, type Values } from "../../graph/internal.ts"
import { checkpointsOfSnapshots, positionOf } from "../../threads/internal.ts"
import type * as Thread from "../../threads/Thread.ts"
import { handsBackMessages, historyIn } from "./conversation.ts"

export interface Standing extends Thread.Snapshot<Values> {
  /** The stored conversation, followed by what unfinished subgraphs have added to it. */
  readonly messages: Messages.History
  readonly position: string
  /** Give it as `IfAt`, and the request is refused once the thread has moved. An application's own service has none. */
  readonly ifAt: string | undefined
  /** How the last turn ended, unless it is running, or ended early and left nothing to answer. */
  readonly outcome: Thread.Outcome | undefined
}

const withSubgraphs = (definition: Definition, frame: Frame): Messages.History => {
  const own = historyIn(frame.partialState ?? frame.state)
  const added = frame.tasks.flatMap(({ children, finished, node, send }) => {
    const subgraph = definition.nodes.get(node)?.subgraph
    const inner = children?.get(SUBGRAPH)?.frame
    if (finished || !inner || !subgraph || !handsBackMessages(subgraph)) return []
    if (subgraph.channels.get("messages") !== definition.channels.get("messages")) return []
    // A Send's payload is not part of the conversation.
    const sent = (send?.payload as { readonly messages?: Messages.Update } | undefined)?.messages ?? []
    return withSubgraphs(subgraph, inner).slice(typeof sent === "string" ? 1 : sent.length)
  })
  if (added.length === 0) return own
  const known = new Set(own.map(Messages.idOf))
  return [...own, ...added.filter((message) => !known.has(Messages.idOf(message)) && known.add(Messages.idOf(message)))]
}

/** `chats` says that the state has a conversation in `messages`. */
export const standingOf = (definition: Definition, chats: boolean, snapshot: Thread.Snapshot): Standing => {
  const checkpoint = checkpointsOfSnapshots.get(snapshot)
  const { breakpoints, checkpointId, next, questions, status, waits } = snapshot
  const state = snapshot.state as Values
  // A turn that failed or was stopped can leave questions open, and they hold the thread all the same.
  const isHeld = status === "paused" || (status !== "running" && questions.length + breakpoints.length > 0)
  const messages = !chats
    ? []
    : isHeld && checkpoint
      ? withSubgraphs(definition, runStateOf(checkpoint).frame)
      : historyIn(state)
  const shown = chats ? { ...state, messages } : state
  const ifAt = checkpoint && positionOf(checkpointId, checkpoint)
  return {
    ...snapshot,
    state,
    messages,
    position: ifAt ?? String(checkpointId),
    ifAt,
    outcome: isHeld
      ? { _tag: "Paused", state: shown, next, questions, breakpoints, waits, checkpoint: checkpoint! }
      : status === "done"
        ? { _tag: "Done", output: project(definition, state), checkpoint: checkpoint! }
        : undefined
  }
}
