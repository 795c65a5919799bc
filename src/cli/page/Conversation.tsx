/**
 * The messages in the state of the chosen step's run, which may be a sub-agent's.
 */
import type { JsonObject } from "effect/Schema"
import type { ComponentChildren } from "preact"
import { useLayoutEffect, useRef } from "preact/hooks"
import { isConversation } from "./calls.ts"
import { Messages } from "./Messages.tsx"
import { Problem } from "./Problem.tsx"
import { useReading } from "./reading.ts"
import { get } from "./server.ts"
import type { Shown } from "./ThreadView.tsx"
import * as words from "./words.ts"

const NEAR_END = 40

export const Conversation = ({ chosen, isFollowing, thread, trail }: Shown & { readonly trail: ComponentChildren }) => {
  const { checkpointId, run, step } = chosen
  // A conversation that grows stays on screen between reads, so its step's number comes with it.
  const subject = JSON.stringify([run.prefix, isFollowing || checkpointId])
  const { problem, value } = useReading<{ step: number; state: JsonObject }>(
    subject,
    async (_, signal) => ({ step, state: await get<JsonObject>("state", { ...thread, checkpointId }, signal) }),
    { version: String(checkpointId) }
  )
  const fields = Object.entries(value?.state ?? {}).flatMap(([field, json]) =>
    isConversation(json) ? { field, messages: json } : []
  )

  const pane = useRef<HTMLElement>(null)
  const isAtEnd = useRef(true)
  useLayoutEffect(() => {
    if (isAtEnd.current) pane.current!.scrollTop = pane.current!.scrollHeight
  }, [value])
  const onScroll = () => {
    const { clientHeight, scrollHeight, scrollTop } = pane.current!
    isAtEnd.current = scrollHeight - scrollTop - clientHeight < NEAR_END
  }

  return (
    <>
      <div class="bar">
        {trail}
        {value && <span class="label">after step {words.number(value.step)}</span>}
      </div>
      <section id="conversation" ref={pane} class="pane" aria-label="Conversation" tabIndex={0} onScroll={onScroll}>
        <Problem text={problem} />
        {value && fields.length === 0 && (
          <p class="quiet">
            This state holds no messages. To read an inner agent's, choose one of its steps in the history.
          </p>
        )}
        {fields.map(({ field, messages }) => (
          <div key={subject + field}>
            {fields.length > 1 && <h3>{field}</h3>}
            <Messages messages={messages} />
          </div>
        ))}
      </section>
    </>
  )
}
