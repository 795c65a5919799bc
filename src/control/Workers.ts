/**
 * Workers: named sets of services, with a capacity, on which single nodes can be placed.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { dual } from "effect/Function"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import * as Semaphore from "effect/Semaphore"
import type { Any, Compiled, Shape } from "../graph/Compiled.ts"
import { START } from "../graph/Endpoints.ts"
import type { InvalidLimitError } from "../graph/GraphError.ts"
import { type Attachment, checkLimit, definitionOf, fromDefinition, type Seam } from "../graph/internal.ts"
import * as Unsafe from "../unsafe.ts"

/** A worker's services and its capacity. */
export interface Worker<out E = never, out R = never> {
  /** The worker's services. In the nodes that are placed on it, they override those of the run's caller. */
  readonly layer: Layer.Layer<never, E, R>
  /** The most nodes that it runs at once, across all runs. Unlimited by default. */
  readonly capacity?: number | undefined
}

/** The workers by name. Each runs an Effect with its services, once it has room. */
export class Workers extends Context.Service<
  Workers,
  ReadonlyMap<string, <A, E, R>(work: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>>
>()("effect-stategraph/Workers") {}

/** A placement names a node or a worker that does not exist. No node of that graph has started. */
export class InvalidPlacementError extends Schema.TaggedError<InvalidPlacementError>()("InvalidPlacementError", {
  node: Schema.String,
  worker: Schema.String,
  message: Schema.String
}) {}

/** The name of the worker that each node runs on, by the node's name. */
export type Placement<N extends string = string> = { readonly [Node in N]?: string | undefined }

/**
 * The places that the surrounding nodes hold, by their worker's permits. Nodes inside them take turns in that one place,
 * since waiting for another could never end.
 */
const Held = Context.Reference<ReadonlyMap<Semaphore.Semaphore, Semaphore.Semaphore>>(
  "effect-stategraph/Workers/Held",
  {
    defaultValue: () => new Map()
  }
)

const start = Effect.fnUntraced(function* <E, R>(name: string, { capacity, layer: services }: Worker<E, R>) {
  const invalid = checkLimit(`The capacity of worker "${name}"`, capacity)
  if (invalid) return yield* invalid
  const context = yield* Layer.build(services)
  const permits = capacity === undefined ? undefined : yield* Semaphore.make(capacity)
  return <A, E2, R2>(work: Effect.Effect<A, E2, R2>): Effect.Effect<A, E2, R2> => {
    const provided = Effect.provideContext(work, context)
    if (permits === undefined) return provided
    return Held.use((held) => {
      const inside = new Map(held).set(permits, Unsafe.makeSemaphore(1))
      return (held.get(permits) ?? permits).withPermits(1)(Effect.provideService(provided, Held, inside))
    })
  }
})

/**
 * Provides named workers, for `place`. Each worker's Layer is built once, and released when this Layer's Scope closes.
 */
export const layer = <W extends Readonly<Record<string, Worker<unknown, unknown>>>>(
  workers: W
): Layer.Layer<Workers, Layer.Error<W[keyof W]["layer"]> | InvalidLimitError, Layer.Services<W[keyof W]["layer"]>> =>
  Layer.effect(
    Workers,
    Effect.map(
      Effect.forEach(Object.entries(workers), ([name, worker]) =>
        Effect.map(start(name, worker as Worker), (run) => [name, run] as const)
      ),
      (entries) => new Map(entries)
    )
  )

const placed =
  (placement: Placement): Attachment =>
  ({ nodes }) =>
    Effect.flatMap(Workers, (workers) => {
      const assigned = new Map<string, ReturnType<typeof workers.get>>()
      for (const [node, worker] of Object.entries(placement)) {
        if (worker === undefined) continue
        const missing = node === START || !nodes.has(node) ? "node" : workers.has(worker) ? undefined : "worker"
        if (missing) {
          const message = `Cannot place node "${node}" on worker "${worker}": there is no such ${missing}`
          return Effect.fail(new InvalidPlacementError({ node, worker, message }))
        }
        assigned.set(node, workers.get(worker))
      }
      return Effect.succeed<Seam>({ wrap: (work, { node }) => assigned.get(node)?.(work) ?? work })
    }) as Effect.Effect<Seam, unknown>

const placements = new WeakMap<Attachment, Placement>()

/**
 * Gives a copy of the graph whose placed nodes run on their workers. The others keep the caller's services. Placing a
 * node again moves it.
 *
 * **Example** (Running a node with a worker's services)
 *
 * ```ts
 * import { Context, Effect, Layer, Schema } from "effect"
 * import { START, State, StateGraph, Workers } from "effect-stategraph"
 *
 * class Device extends Context.Service<Device, string>()("Device") {}
 *
 * const graph = StateGraph.make(State.make({ ranOn: Schema.optionalKey(Schema.String) }))
 *   .addNode("render", () => Device.useSync((ranOn) => ({ ranOn })))
 *   .addEdge(START, "render")
 *   .compile()
 *
 * const Pool = Workers.layer({ gpu: { layer: Layer.succeed(Device, "GPU"), capacity: 1 } })
 *
 * const state = await Workers.place(graph, { render: "gpu" })
 *   .invoke({})
 *   .pipe(Effect.provide([Pool, Layer.succeed(Device, "CPU")]), Effect.runPromise)
 * console.log(state) // => { ranOn: 'GPU' }
 * ```
 */
export const place: {
  <const P extends Placement>(
    placement: P
  ): <D extends Shape, N extends string, E, R, T>(
    graph: Compiled<D, N, E, R, T> &
      ([Exclude<keyof P, N>] extends [never] ? unknown : { readonly "Unknown node": Exclude<keyof P, N> })
  ) => Compiled<D, N, E | InvalidPlacementError, R | Workers, T>
  <D extends Shape, N extends string, E, R, T>(
    graph: Compiled<D, N, E, R, T>,
    placement: NoInfer<Placement<N>>
  ): Compiled<D, N, E | InvalidPlacementError, R | Workers, T>
} = dual(2, (graph: Any, placement: Placement) => {
  const definition = definitionOf(graph)
  const earlier = definition.attachments.find((attachment) => placements.has(attachment))
  const merged = { ...(earlier && placements.get(earlier)), ...placement }
  const attachment = placed(merged)
  placements.set(attachment, merged)
  const others = definition.attachments.filter((other) => other !== earlier)
  return fromDefinition({ ...definition, attachments: [...others, attachment] })
})
