/**
 * The runs of called graphs as AG-UI's sub-agents. The id of such a run is what the ids of its tasks start with.
 */
import type * as AgUiSchema from "effect/ai/AgUiSchema"
import type { Question } from "../../graph/Checkpoint.ts"

type Out = Generator<AgUiSchema.Event>

export interface Subagent {
  readonly id: string
  readonly path: ReadonlyArray<string>
}

interface Call {
  readonly id: string
  readonly name: string
  readonly messageId: string
}

/** The tool node names the child of each call after the call's place in its reply. */
const CALL_INDEX = /\/call(\d+)\/[^:]*$/

const asks = ({ id }: Question, subagentRunId: string): boolean => id.startsWith(subagentRunId, id.indexOf("/") + 1)

/** `pending` are the calls of the conversation's last reply. */
export const makeSubagents = (pending: ReadonlyArray<Call>) => {
  const known = new Set<string>()
  /** Each running sub-agent, with the id of the call that started it. */
  const running = new Map<string, string | undefined>()
  /** The calls of the latest reply of each sub-agent, and of the conversation itself. */
  const replies = new Map<string | undefined, ReadonlyArray<Call>>([[undefined, pending]])

  function* end(
    which: (id: string) => boolean,
    eventOf = (subagentRunId: string): AgUiSchema.Event => ({ type: "SUBAGENT_FINISHED", subagentRunId })
  ): Out {
    for (const id of [...running.keys()].toReversed()) if (which(id) && running.delete(id)) yield eventOf(id)
  }

  return {
    *enter({ id, path }: Subagent): Out {
      if (known.has(id)) return
      const parent = [...known].findLast((other) => id.startsWith(other))
      const name = path.at(-1) ?? "agent"
      const candidate = replies.get(parent)?.[Number(CALL_INDEX.exec(id)?.[1])]
      const call = candidate?.name === name ? candidate : undefined
      known.add(id)
      running.set(id, call?.id)
      yield {
        type: "SUBAGENT_STARTED",
        subagentRunId: id,
        name,
        ...(parent !== undefined && { parentSubagentRunId: parent }),
        ...(call && { parentToolCallId: call.id, parentMessageId: call.messageId })
      }
    },
    noteCall: (owner: string | undefined, call: Call): void =>
      void replies.set(owner, [...(replies.get(owner) ?? []).filter((one) => one.messageId === call.messageId), call]),
    /** The sub-agent that asks this question, if the run has seen it. */
    askerOf: (question: Question): string | undefined => [...known].findLast((id) => asks(question, id)),
    /** Ends the sub-agent that a call started, and those within it, whose own calls may lie in an earlier run. */
    *endCall(callId: string): Out {
      const [started] = [...running].find(([, startedBy]) => startedBy === callId) ?? []
      if (started !== undefined) yield* end((id) => id.startsWith(started))
    },
    /** Those with an open question are suspended, and the others have finished. */
    endAll: (questions: ReadonlyArray<Question>): Out =>
      end(
        () => true,
        (subagentRunId) => {
          const interruptIds = questions.flatMap((question) => (asks(question, subagentRunId) ? question.id : []))
          const suspended = interruptIds.length > 0 && { outcome: { type: "suspended", interruptIds } as const }
          return { type: "SUBAGENT_FINISHED", subagentRunId, ...suspended }
        }
      ),
    failAll: (): Out =>
      end(
        () => true,
        (subagentRunId) => ({
          type: "SUBAGENT_ERROR",
          subagentRunId,
          message: "The turn ended before the sub-agent did"
        })
      )
  }
}
