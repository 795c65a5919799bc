/**
 * A checkpoint is a value that holds everything needed to continue a run. Pass it to `invoke`, `run` or `stream` in
 * place of the input. The same checkpoint can be continued any number of times.
 */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as SchemaIssue from "effect/SchemaIssue"
import * as SchemaTransformation from "effect/SchemaTransformation"
import type { Checkpoint } from "../graph/Checkpoint.ts"
import type { Any, StateOf } from "../graph/Compiled.ts"
import { checkpointOf, definitionOf, isCheckpoint, runStateOf } from "../graph/internal.ts"
import { decodeRunState } from "./internal/log/decode.ts"
import { encodeFrame } from "./internal/log/encode.ts"
import { checkVersion, FORMAT } from "./internal/log/envelope.ts"
import { WholeRun } from "./internal/log/format.ts"
import { applyFrame, printFrame } from "./internal/log/frames.ts"
import type { Migration } from "./Migration.ts"

export * from "../graph/Checkpoint.ts"

/**
 * Makes a Schema that encodes a checkpoint of `graph` as versioned JSON and decodes it again, so that you can keep it
 * in a table or a queue of your own. Later releases can read what it writes. `migrations` work as in `Thread.define`.
 *
 * **Example** (Saving a paused run as text)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { Checkpoint, START, State, StateGraph } from "effect-stategraph"
 *
 * const graph = StateGraph.make(State.make({ n: Schema.Int }))
 *   .addNode("double", ({ n }) => Effect.succeed({ n: n * 2 }))
 *   .addEdge(START, "double")
 *   .compile({ pauseBefore: ["double"] })
 * const Text = Schema.fromJsonString(Checkpoint.schema(graph))
 *
 * const { checkpoint } = await Effect.runPromise(graph.run({ n: 21 }))
 * const text = Schema.encodeSync(Text)(checkpoint)
 * console.log(await Effect.runPromise(graph.invoke(Schema.decodeSync(Text)(text)))) // => { n: 42 }
 * ```
 */
export const schema = <G extends Any>(
  graph: G,
  options?: { readonly migrations?: ReadonlyArray<Migration> | undefined }
): Schema.Codec<Checkpoint<StateOf<G>>, Schema.Json> => {
  const spec = { definition: definitionOf(graph), migrations: options?.migrations ?? [] }

  const decode = (json: Schema.Json): Checkpoint<StateOf<G>> => {
    checkVersion("The checkpoint", json)
    const { frame, ...run } = Schema.decodeUnknownSync(WholeRun)(json)
    return checkpointOf(spec.definition, decodeRunState(undefined, spec, { ...run, frame: applyFrame(frame) }))
  }
  const encode = (checkpoint: Checkpoint): Schema.Json => {
    const { frame, runId, slots } = runStateOf(checkpoint)
    const data = {
      v: FORMAT,
      version: spec.migrations.length,
      runId,
      slots,
      frame: printFrame(encodeFrame(spec, frame))
    }
    // The round trip drops the keys that are undefined.
    return JSON.parse(JSON.stringify(data))
  }
  const attempt =
    <A, B>(convert: (value: A) => B) =>
    (value: A) =>
      Effect.try({
        try: () => convert(value),
        catch: (error) => new SchemaIssue.InvalidValue({ message: (error as Error).message })
      })

  const isOne = (value: unknown): value is Checkpoint<StateOf<G>> => isCheckpoint(value)
  return Schema.Json.pipe(
    Schema.decodeTo(
      Schema.declare(isOne, { expected: "a checkpoint" }),
      SchemaTransformation.transformEffect({ decode: attempt(decode), encode: attempt(encode) })
    )
  )
}
