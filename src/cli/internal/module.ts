/**
 * Finds graphs and threads among the exports of a user's module.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { pathToFileURL } from "node:url"
import { type Definition, definitionOf, GraphTypeId } from "../../graph/internal.ts"
import type { Signal } from "../../graph/Task.ts"
import { Checkpointer, type Service as Store } from "../../threads/Checkpointer.ts"
import { specOf, ThreadsTypeId } from "../../threads/internal.ts"
import { failureOf, UsageError } from "./errors.ts"
import * as Thread from "../../threads/Thread.ts"

const load = (file: string): Effect.Effect<Readonly<Record<string, unknown>>, UsageError> =>
  Effect.tryPromise({
    try: () => import(pathToFileURL(file).href),
    catch: (error) => new UsageError({ message: `${file} did not load: ${failureOf(error).message}` })
  })

const isThreads = (value: unknown): value is Thread.Definition<string, never, string, never, never> =>
  Predicate.hasProperty(value, ThreadsTypeId)

const graphOf = (value: unknown): Definition | undefined => {
  if (isThreads(value)) return specOf(value).definition
  return Predicate.hasProperty(value, GraphTypeId) ? definitionOf(value) : undefined
}

export const loadGraph = Effect.fnUntraced(function* (file: string, name: string | undefined) {
  const exports = yield* load(file)
  const names = Object.keys(exports).filter((key) => graphOf(exports[key]) !== undefined)
  // A graph and its threads are one graph under two names.
  const graphs = new Set(names.filter((key) => key === (name ?? key)).map((key) => graphOf(exports[key])!))
  if (graphs.size === 1) return [...graphs][0]
  const message =
    names.length === 0
      ? `${file} exports no compiled graph`
      : `Choose a graph of ${file} with --export: ${names.join(", ")}`
  return yield* new UsageError({ message })
})

/** The operations on each graph's threads, by the graph's name. */
export type Operations = ReadonlyMap<string, Thread.Service>

const isSignal = (value: unknown): value is Signal<unknown> =>
  Predicate.isObject(value) && Predicate.isString(value.name) && Schema.isSchema(value.schema)

/** What a module offers for acting on threads. Its Layer has not been built. */
export interface Module {
  readonly file: string
  readonly definitions: ReadonlyArray<Thread.Definition<string, never, string, never, never>>
  readonly signals: ReadonlyArray<Signal<unknown>>
  readonly layer: Layer.Layer<never, unknown, Checkpointer>
}

export const loadModule = Effect.fnUntraced(function* (file: string): Effect.fn.Return<Module, UsageError> {
  const exports = yield* load(file)
  const definitions = new Set(Object.values(exports).filter(isThreads))
  const { layer = Layer.empty } = exports
  if (definitions.size === 0) return yield* new UsageError({ message: `${file} exports no result of Thread.define` })
  if (!Layer.isLayer(layer))
    return yield* new UsageError({ message: `The "layer" that ${file} exports is not a Layer` })
  const signals = [...new Set(Object.values(exports).filter(isSignal))]
  return { file, definitions: [...definitions], signals, layer: layer as unknown as Module["layer"] }
})

/** The module's `layer` gives the threads' own services, or else those of their nodes. */
export const startThreads = Effect.fnUntraced(function* ({ definitions, file, layer }: Module) {
  // Every Layer of threads describes its graph to its store, which shows whether that is the command's.
  const store = yield* Checkpointer
  const onThisStore = new Set<string>()
  const describe: Store["describe"] = (graph, text) => (onThisStore.add(graph), store.describe(graph, text))
  const given = yield* Layer.build(layer).pipe(
    Effect.provideService(Checkpointer, { ...store, describe }),
    Effect.catchDefect(Effect.fail),
    Effect.mapError(
      (error) => new UsageError({ message: `The layer of ${file} did not start: ${failureOf(error).message}` })
    )
  )
  const operations = new Map<string, Thread.Service>()
  for (const threads of definitions) {
    const { name } = specOf(threads)
    const own = Context.getOrUndefined(given, threads)
    if (own !== undefined && !onThisStore.has(name)) {
      const message = `The layer of ${file} keeps "${name}" in a store of its own. Export it without its Checkpointer`
      return yield* new UsageError({ message })
    }
    const local = Effect.provideContext(Layer.build(Thread.layer(threads)), Context.add(given, Checkpointer, store))
    operations.set(name, (own ?? Context.get(yield* local, threads)) as unknown as Thread.Service)
  }
  return operations
})
