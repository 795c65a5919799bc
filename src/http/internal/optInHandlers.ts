/**
 * Joins the routes for the inbox, signals, metadata and deleting to their operations.
 */
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import type * as Messages from "../../agent/Messages.ts"
import type { Values } from "../../graph/internal.ts"
import type { Exposed } from "./exposure.ts"
import type { Gate, Sent } from "./gate.ts"
import { typedIn } from "./input.ts"

interface Parts<Payload = never> {
  readonly params: { readonly id: string; readonly itemId: number; readonly name: string }
  readonly payload: Payload
}

/** Of queued input, a client sees the fields that it can both write and read. */
const queuedView = ({ input, output, takesMessages }: Exposed) => {
  const fits = Record.map(input.fields, Schema.is)
  return (given: Values = {}): Values =>
    Record.filter(
      takesMessages && given.messages ? { ...given, messages: typedIn(given.messages as Messages.Update) } : given,
      (value, key) => key in output.fields && key in fits && fits[key](value)
    )
}

export const makeOptInHandlers = (exposed: Exposed, gate: Gate) => {
  const queued = queuedView(exposed)
  const stored = Effect.map((itemId: number) => ({ itemId }))
  return {
    send: ({ params, payload }: Parts<Sent>) => stored(gate.send(params.id, payload)),
    inbox: ({ params }: Parts) =>
      Effect.map(gate.inbox(params.id), ({ blockedBy, items }) => ({
        items: items.map(({ at, id, input, whenBusy }) => ({ id, at, whenBusy, input: queued(input as Values) })),
        ...(blockedBy && { blockedBy })
      })),
    withdraw: ({ params }: Parts) =>
      Effect.map(gate.withdraw(params.id, params.itemId), (withdrawn) => ({ withdrawn })),
    delete: ({ params }: Parts) => gate.delete(params.id),
    signal: ({ params, payload }: Parts<{ readonly value: Schema.Json; readonly requestId?: string }>) =>
      stored(gate.signal(params.id, params.name, payload.value, payload.requestId)),
    setMetadata: ({ params, payload }: Parts<Readonly<Record<string, string | null>>>) =>
      Effect.map(gate.setMetadata(params.id, payload), (metadata) => gate.shown({ metadata }).metadata ?? {})
  }
}
