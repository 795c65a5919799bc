import { HttpAgent } from "@ag-ui/client"
import { Effect, Layer } from "effect"
import { Checkpointer, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { TestRunner } from "effect/cluster"
import { serve } from "./server.ts"

/** One browser tab, with the protocol's own client, which also checks that the events are in a legal order. */
const tabOf = (url, options?) => {
  const agent = new HttpAgent({ url: `${url}/ag-ui`, threadId: "t", ...options })
  const run = (parameters?, onEvent?) =>
    Effect.promise(async () => {
      const events = []
      await agent.runAgent(parameters, { onEvent: ({ event }) => void (events.push(event), onEvent?.(event)) })
      return { events, types: events.map(({ type }) => type), last: events.at(-1) }
    })
  const say = (content, parameters?, onEvent?) =>
    Effect.suspend(
      () => (agent.addMessage({ id: crypto.randomUUID(), role: "user", content }), run(parameters, onEvent))
    )
  const shown = () =>
    agent.messages.map(({ content, role, toolCalls }) => `${role}: ${content ?? toolCalls[0].function.name}`)
  return { agent, run, say, shown }
}

export const backends = {
  local: (Threads) => Thread.layer(Threads),
  cluster: (Threads) => Layer.provide(ClusterThreads.layer(Threads), TestRunner.layer)
}

/** A server with a first tab. `tab` opens another, and `post` sends a run that the client itself would not. */
export const connect = Effect.fnUntraced(function* (graph, options: any = {}) {
  const { initialState, on = backends.local, store = Layer.fresh(Checkpointer.layerMemory) } = options
  const Threads = Thread.define("chat", graph)
  const server = yield* serve(Threads, { ...options, backend: Layer.provide(on(Threads), store) })
  return {
    ...server,
    ...tabOf(server.url, { initialState }),
    tab: (initialMessages?) => tabOf(server.url, { initialMessages }),
    post: (run) => server.send("/ag-ui", { threadId: "t", runId: crypto.randomUUID(), messages: [], ...run })
  }
})

export const resume = ({ last }, entry = { status: "resolved" }) => ({
  resume: last.outcome.interrupts.map(({ id }) => ({ interruptId: id, ...entry }))
})

export const textOf = ({ events }) =>
  events.map(({ delta, type }) => (type === "TEXT_MESSAGE_CONTENT" ? delta : "")).join("")
