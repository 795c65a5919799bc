import { Effect, Layer, Schedule, Schema } from "effect"
import { Agent, Checkpointer, Messages, State, Task, Thread, ToolNode } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { TestModel } from "effect-stategraph/testing"
import { AiError, Tool, Toolkit } from "effect/ai"
import { HttpServerRequest } from "effect/http"
import { HttpApiError } from "effect/http-api"
import { freePort } from "../../scripts/postgres.ts"
import { clusterAt } from "../support/cluster.ts"
import { freshPostgres } from "../support/stores.ts"
import { serve } from "./server.ts"

export const Paid = Task.signal("paid", Schema.Date)
export const Fraud = Task.signal("fraud", Schema.Boolean)

const Cart = State.make({ cart: State.append(Schema.String) })
const tool = (name, options?) => Tool.make(name, { success: Schema.String, ...options })
const toolkit = Toolkit.make(tool("buy"), tool("refund", { needsApproval: true }), tool("pay"), tool("whoami"))

/** The thread of each refund that was paid. */
export const refunds = []

const Handlers = toolkit.toLayer({
  buy: () => Effect.as(ToolNode.write(Cart, { cart: ["tea"] }), "bought"),
  refund: () => Thread.Current.useSync(({ context, id }) => (refunds.push(id), `refunded to ${context.user}`)),
  pay: () => Effect.map(Task.timeout(Task.receive(Paid), "1 day"), (at) => `paid at ${at.value.getTime()}`),
  whoami: () => Thread.Current.useSync(({ context }) => context.user)
})

const failing = (reason) => Effect.fail(AiError.make({ module: "StandIn", method: "streamText", reason }))
const troubles = {
  filter: { text: "Well", finishReason: "content-filter" },
  long: { text: "Well", finishReason: "length" },
  policy: failing(new AiError.ContentPolicyError({ description: "secret" })),
  rate: TestModel.rateLimited(),
  quota: failing(new AiError.QuotaExhaustedError({})),
  overflow: failing(new AiError.InvalidRequestError({ description: "secret: prompt is too long" })),
  broken: failing(new AiError.InternalProviderError({ description: "secret: Rate limit exceeded" })),
  hang: { text: "Well", breaks: "hangs" }
}

/** It calls the tool that the user names, and otherwise echoes. */
const StandIn = TestModel.layer(({ content }) => {
  const last = content.at(-1)
  if (last.role === "tool") return String(last.content[0].result)
  const text = Messages.text(last)
  return troubles[text] ?? (text in toolkit.tools ? { toolCalls: [{ name: text }] } : `re ${text}`)
})

export const Shop = Thread.define("shop", Agent.make({ state: Cart, toolkit, retry: Schedule.recurs(0) }), {
  context: Schema.Struct({ user: Schema.String })
})

const options = {
  account: ({ context }) => (context.user === "poor" ? { key: "poor", limits: { modelCalls: 0 } } : undefined)
}

export const backends = {
  local: Layer.provide(Thread.layer(Shop, options), [Checkpointer.layerMemory, StandIn, Handlers]),
  cluster: Layer.unwrap(
    Effect.map(Effect.promise(freePort), (port) =>
      Layer.provide(ClusterThreads.layer(Shop, options), [clusterAt(freshPostgres(), port), StandIn, Handlers])
    )
  )
}

const caller = HttpServerRequest.HttpServerRequest.use(({ headers }) =>
  headers["x-user"] ? Effect.succeed(headers["x-user"]) : Effect.fail(new HttpApiError.Unauthorized())
)

export const everything = {
  routes: ["send", "edit", "delete"],
  signals: [Paid, Fraud],
  metadata: { write: ["title"] },
  attachments: { maxFiles: 2, maxFileBytes: 100 },
  showWaits: true
}

/** Users have their own threads, a boss may answer, and a bank may say that something is paid. */
export const openShop = Effect.fnUntraced(function* (backend, changes = {}) {
  /** `afterCheck` has what happens once, between the next check of a thread and the act. */
  const seen = { accesses: [], afterCheck: new Map() }
  const allows = Effect.fnUntraced(function* (access) {
    const user = yield* caller
    const { metadata, operation, signal, thread } = access
    seen.accesses.push(access)
    const meanwhile = seen.afterCheck.get(thread) ?? Effect.void
    seen.afterCheck.delete(thread)
    yield* meanwhile
    if (user === "bank") return signal === "paid"
    return user === "boss" ? operation === "answer" : metadata === undefined || metadata.user === user
  })
  const asUser = () => Effect.map(caller, (user) => ({ user }))
  const server = yield* serve(Shop, {
    backend,
    make: everything,
    layer: { context: asUser, owner: asUser, metadata: ({ text }) => Effect.succeed({ title: text, plan: "gold" }) },
    authorization: { allows, allowsOptIn: allows, scope: asUser },
    ...changes
  })
  const as = (user) => (path, body?) => {
    const [, method, rest] = /^(DELETE )?(.*)/.exec(path)
    return server.send(`/threads${rest}`, body, { "content-type": "application/json", "x-user": user }, method?.trim())
  }
  const texts = (id) => Effect.map(server.threads.state(id), ({ state }) => state.messages.map(Messages.text))
  return { ...server, ...seen, as, ada: as("ada"), bob: as("bob"), texts }
})

export const say = (messages, more?) => ({ input: { messages }, ...more })
