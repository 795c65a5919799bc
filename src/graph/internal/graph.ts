/**
 * The compiled graph: `invoke`, `run` and `stream` over one definition.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Pipeable from "effect/Pipeable"
import * as Queue from "effect/Queue"
import * as Stream from "effect/Stream"
import type { Checkpoint } from "../Checkpoint.ts"
import type { Any } from "../Compiled.ts"
import type { Event } from "../Events.ts"
import { InvalidLimitError } from "../GraphError.ts"
import { abandon } from "./abandon.ts"
import { isCheckpoint } from "./checkpoint.ts"
import { type Definition, definitionOf } from "./definition.ts"
import type { Erased } from "./eager.ts"
import { execute, type Hooks, type Outcome, outputOf, type Settings } from "./execute.ts"
import type { RunState } from "./frame.ts"
import { GraphTypeId } from "./ids.ts"
import type { Attachment } from "./seam.ts"
import { begin, checkAnswers, checkLimit, checkOwnLimits, resume, unpack } from "./start.ts"

interface Options extends Settings {
  readonly after?: Checkpoint | undefined
}

/** How many events a run may be ahead of its reader. */
const STREAM_BUFFER = 16

export const checkLimits = (definition: Definition, settings: Settings): InvalidLimitError | undefined =>
  checkLimit("recursionLimit", settings.recursionLimit) ??
  checkLimit("maxSupersteps", settings.maxSupersteps) ??
  checkLimit("concurrency", settings.concurrency) ??
  checkOwnLimits(definition)

const startOf = (definition: Definition, input: unknown, after: Checkpoint | undefined): Erased<RunState> => {
  if (after === undefined) {
    return isCheckpoint(input) ? Effect.map(unpack(definition, input), resume) : begin(definition, input)
  }
  // Bad input is refused before any `onAbandon` runs.
  return begin(definition, input).pipe(
    Effect.flatMap(() => unpack(definition, after)),
    Effect.flatMap((runState) => abandon(definition, runState)),
    Effect.flatMap((runState) => begin(definition, input, runState))
  )
}

const launch = (definition: Definition, input: unknown, options: Options, hooks?: Hooks): Erased<Outcome> =>
  Effect.suspend(() => {
    const invalid = checkLimits(definition, options)
    if (invalid) return Effect.fail(invalid)
    return Effect.flatMapEager(startOf(definition, input, options.after), (runState) => {
      const { answers } = options
      if (answers === undefined) return execute(definition, runState, options, hooks)
      return Effect.flatMap(Clock.currentTimeMillis, (now) => {
        const refused = checkAnswers(runState.frame, answers, now)
        return refused ? Effect.fail(refused) : execute(definition, runState, options, hooks)
      })
    })
  })

/** The events of a run and then its result. The run waits for a slow reader, and stops when the reader does. */
export const streamOf = <A, Item = Event>(
  run: (emit: (event: Item) => Effect.Effect<void>) => Erased<A>
): Stream.Stream<Item | A, unknown> =>
  Stream.callback<Item | A, unknown>(
    (queue) =>
      run((event) => Effect.asVoid(Queue.offer(queue, event))).pipe(
        Effect.flatMap((result) => Queue.offer(queue, result)),
        Effect.andThen(Queue.end(queue))
      ),
    { bufferSize: STREAM_BUFFER }
  )

class CompiledImpl extends Pipeable.Class {
  readonly [GraphTypeId]: Definition
  readonly name: string | undefined

  constructor(definition: Definition) {
    super()
    this[GraphTypeId] = definition
    this.name = definition.name
  }

  // Properties, so that `graph.invoke` can be passed on as a function.
  readonly invoke = (input: unknown, options: Options = {}): Erased<unknown> =>
    options.maxSupersteps === undefined
      ? Effect.flatMap(launch(this[GraphTypeId], input, options), outputOf)
      : Effect.fail(
          new InvalidLimitError({
            option: "maxSupersteps",
            message: "maxSupersteps is an option of run and stream, not of invoke"
          })
        )

  readonly run = (input: unknown, options: Options = {}): Erased<Outcome> => launch(this[GraphTypeId], input, options)

  readonly stream = (input: unknown, options: Options = {}): Stream.Stream<Event | Outcome, unknown> =>
    streamOf((emit) => launch(this[GraphTypeId], input, options, { emit }))
}

/** The caller states the graph's type, which the builder has tracked. */
export const fromDefinition = <G>(definition: Definition): G => new CompiledImpl(definition) as G

/** A copy of the graph with one more seam. */
export const attach = <G>(graph: Any, attachment: Attachment): G => {
  const definition = definitionOf(graph)
  return fromDefinition({ ...definition, attachments: [...definition.attachments, attachment] })
}

/** A copy of the graph whose analysis knows that a node ends the run within so many visits. `Infinity` is no limit. */
export const withOwnVisitLimit = (graph: Any, node: string, visits: number): Any =>
  visits === Infinity ? graph : fromDefinition({ ...definitionOf(graph), ownVisitLimits: new Map([[node, visits]]) })
