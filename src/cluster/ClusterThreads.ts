/**
 * Runs a graph's threads on a cluster: one `effect/cluster` Entity for each thread, over the same store and leases as
 * `Thread.layer`. The operations stay the same, so moving to a cluster changes only Layers.
 */
import type { MessageStorage } from "effect/cluster/MessageStorage"
import type { Sharding } from "effect/cluster/Sharding"
import type { ShardingConfig } from "effect/cluster/ShardingConfig"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { Exact, Shape } from "../graph/Compiled.ts"
import type { InvalidInputError, InvalidLimitError } from "../graph/GraphError.ts"
import type { Checkpointer, StoreError } from "../threads/Checkpointer.ts"
import { makeHost, makeService, specOf } from "../threads/internal.ts"
import type { Definition, LayerOptions, Threads } from "../threads/Thread.ts"
import type { LayerServices } from "../threads/Typing.ts"
import { makeClient } from "./internal/client.ts"
import { recordingCutOffTurns } from "./internal/cutOff.ts"
import { serve } from "./internal/runner.ts"

/** Short, so that it has run out by the time a dead runner's shards have moved. */
const LEASE = "3 seconds"

/**
 * Settings to pass to the cluster's own Layer. With them, another runner continues a dead runner's turns within 10
 * seconds, where Effect's defaults take about 37. Use the same settings in every process.
 */
export const shardingConfig: Partial<ShardingConfig["Service"]> = {
  // When a runner joins, another must release up to half the shards within one refresh interval, or it loses them all.
  // A lock in a table is released in half the round trips of an advisory lock, and also works behind a pooler.
  shardLockDisableAdvisory: true,
  shardLockExpiration: "6 seconds",
  shardLockRefreshInterval: "2 seconds",
  refreshAssignmentsInterval: "500 millis",
  runnerHealthCheckInterval: "2 seconds",
  entityMessagePollInterval: "1 second",
  entityTerminationTimeout: "6 seconds"
}

/**
 * Provides the threads' operations to a process that runs no turns itself, such as an API server. It sends each turn to
 * a runner, so it needs none of the nodes' services.
 */
export const layerClient = <Name extends string, D extends Shape, N extends string, E, R, C = undefined>(
  threads: Definition<Name, D, N, E, R, C>
): Layer.Layer<Threads<Name>, StoreError | InvalidInputError | InvalidLimitError, Checkpointer | Sharding> =>
  Layer.effect(
    threads,
    Effect.gen(function* () {
      const host = recordingCutOffTurns(yield* makeHost(specOf(threads), { lease: LEASE }))
      return makeService(host, yield* makeClient(host))
    })
  )

/** The options of `layer`. Here `lease` is 3 seconds by default. */
export interface RunnerOptions<C = never> extends LayerOptions<C> {
  /** How long a turn that must move to another runner gets to finish its superstep. 5 seconds by default. */
  readonly drain?: Duration.Input | undefined
  /** How long the cluster keeps a finished turn's stored message and reply. 10 minutes by default. */
  readonly retention?: Duration.Input | undefined
}

/**
 * Makes this process a runner of the threads, with the services that the Layer is given, and provides their operations.
 * Every runner of the cluster must have it.
 *
 * **Example** (One definition for the runners and the API servers)
 *
 * ```ts
 * import { Agent, Thread } from "effect-stategraph"
 * import { ClusterThreads } from "effect-stategraph/cluster"
 *
 * const Chats = Thread.define("chats", Agent.make(), { errors: Agent.Errors })
 *
 * // A runner needs the model, the store and the cluster's services.
 * export const Runner = ClusterThreads.layer(Chats, { budget: { modelCalls: 50 } })
 *
 * // An API server needs no model.
 * export const Client = ClusterThreads.layerClient(Chats)
 * ```
 */
export const layer = <
  Name extends string,
  D extends Shape,
  N extends string,
  E,
  R,
  O extends RunnerOptions<C> = {},
  C = undefined
>(
  threads: Definition<Name, D, N, E, R, C>,
  options?: Exact<O, RunnerOptions> & NoInfer<RunnerOptions<C>>
): Layer.Layer<
  Threads<Name>,
  StoreError | InvalidInputError | InvalidLimitError,
  Checkpointer | Sharding | MessageStorage | LayerServices<R, O>
> =>
  Layer.effect(
    threads,
    Effect.gen(function* () {
      const settings = { ...options, lease: options?.lease ?? LEASE, drain: options?.drain ?? "5 seconds" }
      // A thread's next turn comes to the same runner, so even a short thread is worth keeping.
      const host = yield* makeHost(specOf(threads), settings, { keepsShortThreads: true })
      yield* serve(host, options ?? {})
      const asClient = recordingCutOffTurns(host)
      return makeService(asClient, yield* makeClient(asClient))
    })
  )
