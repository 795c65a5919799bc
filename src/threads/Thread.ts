/**
 * A thread is a graph's run that outlives its process: each superstep is stored before the next starts, and it can wait
 * for days, be taken over, and go back in time.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Schema from "effect/Schema"
import type { Budget } from "../control/Budget.ts"
import type { AnswerOf, Compiled, Exact, IfOmitted, Shape } from "../graph/Compiled.ts"
import type { InvalidInputError, InvalidLimitError } from "../graph/GraphError.ts"
import { definitionOf } from "../graph/internal.ts"
import type { Pause } from "../graph/Task.ts"
import type { Checkpointer } from "./Checkpointer.ts"
import { makeHost } from "./internal/host.ts"
import { errorCodec } from "./internal/log/ending.ts"
import { makeLocal } from "./internal/operations/local.ts"
import { makeService } from "./internal/operations/service.ts"
import { shapeOfGraph } from "./internal/shapes.ts"
import { specOf, ThreadsTypeId } from "./internal/spec.ts"
import type { Migration } from "./Migration.ts"
import type { LayerOptions, Service } from "./Service.ts"
import type { StoreError } from "./Store.ts"

export type { Status } from "./Checkpointer.ts"
export type { Migration } from "./Migration.ts"
export type * from "./Service.ts"
export * from "./ThreadError.ts"

/** What an Effect requires when it uses the threads defined under `Name`. */
export interface Threads<out Name extends string> {
  readonly [ThreadsTypeId]: Name
}

/** The service of one graph's threads. Yield it to get the operations. */
export interface Definition<
  Name extends string = string,
  D extends Shape = Shape,
  N extends string = string,
  E = unknown,
  R = unknown
> extends Context.Service<Threads<Name>, Service<D, N, E, AnswerOf<R>>> {
  readonly [ThreadsTypeId]: { readonly name: Name; readonly services: R }
}

/** Defines the threads of a graph. They are stored under `name`, so it must stay the same from release to release. */
export const define = <const Name extends string, D extends Shape, N extends string, E, R, T>(
  name: Name,
  graph: Compiled<D, N, E, R, T>,
  options?: {
    /** The graph's own errors. With it they reach a later caller, or one in another process, as themselves. */
    readonly errors?: Schema.Codec<unknown, unknown> | undefined
    /** Oldest first. Only ever add to the end: a stored thread knows how many it has been through. */
    readonly migrations?: ReadonlyArray<Migration> | undefined
  }
): Definition<Name, D, N, E, R> =>
  Object.assign(Context.Service<Threads<Name>, Service<D, N, E, AnswerOf<R>>>(`effect-stategraph/Threads/${name}`), {
    [ThreadsTypeId]: {
      name,
      definition: definitionOf(graph),
      shape: shapeOfGraph(definitionOf(graph)),
      migrations: options?.migrations ?? [],
      errors: errorCodec(options?.errors),
      services: undefined as R
    }
  })

/**
 * Runs the threads in this process, with the services that the Layer is given. When the Layer closes, running turns are
 * interrupted, after `drain` if that is set, and left for `recover`.
 */
export const layer = <Name extends string, D extends Shape, N extends string, E, R, O extends LayerOptions = {}>(
  threads: Definition<Name, D, N, E, R>,
  options?: Exact<O, LayerOptions>
): Layer.Layer<
  Threads<Name>,
  StoreError | InvalidInputError | InvalidLimitError,
  Checkpointer | Exclude<R, Pause | Budget> | IfOmitted<O, "budget", Extract<R, Budget>>
> =>
  Layer.effect(
    threads,
    Effect.gen(function* () {
      const host = yield* makeHost(specOf(threads), options ?? {})
      return makeService(host, yield* makeLocal(host))
    })
  )
