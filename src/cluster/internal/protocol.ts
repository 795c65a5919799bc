/**
 * The messages of a thread's Entity. Only `Turn` is stored: it stays unanswered until its turn has ended, so the cluster
 * delivers it again after a runner's death. The others only make a caller hear or act sooner.
 */
import * as ClusterSchema from "effect/cluster/ClusterSchema"
import * as Entity from "effect/cluster/Entity"
import * as Effect from "effect/Effect"
import * as Rpc from "effect/rpc/Rpc"
import * as Schema from "effect/Schema"
import { InvalidInputError } from "../../graph/GraphError.ts"

const requestId = Schema.String
const anyRequest = Schema.NullOr(requestId)

const rpcs = [
  // `order` and the reply are the JSON of wire.ts.
  Rpc.make("Turn", { payload: { requestId, order: Schema.String }, success: Schema.String })
    .annotate(ClusterSchema.Persisted, true)
    .annotate(ClusterSchema.Uninterruptible, "client"),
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

export const entityOf = (
  name: string
): Effect.Effect<Entity.Entity<string, (typeof rpcs)[number]>, InvalidInputError> =>
  name.length > MAX_NAME
    ? Effect.fail(
        new InvalidInputError({
          field: "graph name",
          message: `On a cluster a graph name has at most ${MAX_NAME} characters`
        })
      )
    : Effect.succeed(Entity.make(PREFIX + name, rpcs).annotateRpcs(ClusterSchema.InterruptOnTermination, true))
