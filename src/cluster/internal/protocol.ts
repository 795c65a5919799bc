/**
 * The messages of a thread's Entity. Only `Turn` is stored: it stays unanswered until its turn has ended, so the cluster
 * delivers it again after a runner's death. `Direct` is the same request without that cost, which send.ts tries first.
 */
import * as ClusterSchema from "effect/cluster/ClusterSchema"
import * as Entity from "effect/cluster/Entity"
import * as Effect from "effect/Effect"
import * as Rpc from "effect/rpc/Rpc"
import type * as RpcClient from "effect/rpc/RpcClient"
import * as Schema from "effect/Schema"
import { InvalidInputError } from "../../graph/GraphError.ts"

const requestId = Schema.String
const anyRequest = Schema.NullOr(requestId)

/** What `Turn` and `Direct` ask for. */
export interface Order {
  readonly requestId: string
  readonly order: string
  readonly call?: string
}

/** What `Direct` asks for. Its caller stops waiting for the reply at `expires`. */
export interface DirectOrder extends Order {
  readonly expires: number
}

/** `order` and the reply are the JSON of wire.ts. `call` names the `Direct` message that went ahead, if one did. */
export const TurnRpc = Rpc.make("Turn", {
  payload: { requestId, order: Schema.String, call: Schema.optionalKey(Schema.String) },
  success: Schema.String
})
  .annotate(ClusterSchema.Persisted, true)
  .annotate(ClusterSchema.Uninterruptible, "client")

const rpcs = [
  TurnRpc,
  // It is declined with null after `expires`, when its `Turn` may have been answered by another runner.
  Rpc.make("Direct", {
    payload: { requestId, order: Schema.String, call: Schema.String, expires: Schema.Finite },
    success: Schema.NullOr(Schema.String)
  }).annotate(ClusterSchema.Uninterruptible, "client"),
  // Goes on with a request's turn that has lost its owner, unless a message is seeing to the thread. It says
  // whether the takeover was refused.
  Rpc.make("Adopt", { payload: { requestId }, success: Schema.Boolean }).annotate(
    ClusterSchema.Uninterruptible,
    "client"
  ),
  // Says that the sender of a request's `Turn` still waits. If the request is not running, its message is delivered again.
  Rpc.make("Remind", { payload: { requestId } }).annotate(ClusterSchema.Uninterruptible, "client"),
  // Answers once the thread has stored the request.
  Rpc.make("Accepted", { payload: { requestId } }),
  // The live events of one request's turn, or of the next turn to end. It begins with READY.
  Rpc.make("Watch", { payload: { requestId: anyRequest }, success: Schema.String, stream: true }),
  // Cancels one request's turn, or else the turn whose cancellation is noted in the store.
  Rpc.make("Cancel", { payload: { requestId: anyRequest } })
] as const

export const READY = ""

const PREFIX = "stategraph/"

/** The cluster's tables take an entity type of 150 characters. */
const MAX_NAME = 150 - PREFIX.length

export type ThreadEntity = Entity.Entity<string, (typeof rpcs)[number]>

/** Gives the sender of one thread's messages. */
export type Client = (id: string) => RpcClient.RpcClient.From<(typeof rpcs)[number], { readonly _tag: string }>

export const entityOf = (name: string): Effect.Effect<ThreadEntity, InvalidInputError> =>
  name.length > MAX_NAME
    ? Effect.fail(
        new InvalidInputError({
          field: "graph name",
          message: `On a cluster a graph name has at most ${MAX_NAME} characters`
        })
      )
    : Effect.succeed(Entity.make(PREFIX + name, rpcs).annotateRpcs(ClusterSchema.InterruptOnTermination, true))
