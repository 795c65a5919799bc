// The AI SDK's own client, as `useChat` wraps it, against a server on loopback.
import { assert } from "@effect/vitest"
import { AbstractChat, DefaultChatTransport, validateUIMessages } from "ai"
import { Effect, Schedule } from "effect"
import { Agent, Thread } from "effect-stategraph"
import { serve } from "./server.ts"

/** Keeps copies, as React's state does, and every form that a message has had. */
class Chat extends AbstractChat {
  constructor({ messages = [], ...options }) {
    const state = {
      status: "ready",
      error: undefined,
      messages,
      shown: [],
      snapshot: (value) => structuredClone(value),
      pushMessage: (message) => state.replaceMessage(state.messages.length, message),
      popMessage: () => state.messages.pop(),
      replaceMessage: (index, message) => {
        state.messages = state.messages.toSpliced(index, 1, structuredClone(message))
        state.shown.push(state.messages[index])
      }
    }
    const data = []
    super({ ...options, state, onData: (part) => data.push(structuredClone(part)) })
    Object.assign(this, { data, shown: state.shown })
  }
}

const lineOf = (part) => part.text ?? (part.toolCallId ? `${part.type} ${part.state}` : part.type)

/** One line for each message. */
export const lines = ({ messages }) => messages.map(({ parts, role }) => `${role}: ${parts.map(lineOf).join(" | ")}`)

export const until = (holds) =>
  Effect.repeat(Effect.sync(holds), { until: Boolean, schedule: Schedule.spaced(5) }).pipe(Effect.timeout("10 seconds"))

export const act = (work) => Effect.promise(async () => work())

export const connect = Effect.fnUntraced(function* (graph, { backend, make, ...options } = {}) {
  const Threads = Thread.define("chat", graph, { errors: Agent.Errors })
  const server = yield* serve(Threads, {
    allowsOptIn: () => Effect.succeed(true),
    ...options,
    backend: backend?.(Threads),
    make: { ...make, routes: ["useChat", "edit", "send"] }
  })
  const open = ({ transport, ...init } = {}) =>
    new Chat({ id: "t", transport: new DefaultChatTransport({ api: `${server.url}/chat`, ...transport }), ...init })
  const load = (query = "") => Effect.map(server.send(`/chat/t${query}`), ({ json }) => json)
  /** A new page: it loads the thread, as an application does before it mounts `useChat`. */
  const reload = (init?) => Effect.map(load(), ({ messages }) => open({ messages, ...init }))
  /** The client holds exactly what a reload gives, and the SDK takes that for UI messages. */
  const agrees = Effect.fnUntraced(function* (chat) {
    const { messages } = yield* load()
    assert.deepEqual(JSON.parse(JSON.stringify(chat.messages)), messages)
    yield* act(() => validateUIMessages({ messages }))
  })
  return { ...server, open, load, reload, agrees }
})
