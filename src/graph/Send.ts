/**
 * Fan-out: one task for each `Send`, with a payload in place of the state.
 */
import { SendTypeId } from "./internal/ids.ts"
import type { Writable } from "./Typing.ts"

/** An instruction to run `node` in the next superstep, with `payload` as its input. */
export interface Send<out Node extends string = string, out Payload = unknown> {
  readonly [SendTypeId]: typeof SendTypeId
  readonly node: Node
  readonly payload: Payload
}

/**
 * Makes a Send, which runs `node` with `payload` in place of the state. Return a list of them from a router, or as a
 * Command's `goto`, to run a node once for each item in parallel. The payload must fit the node's `input` Schema.
 *
 * **Example** (Running a node for each item of a list)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { Send, START, State, StateGraph } from "effect-stategraph"
 *
 * const Words = State.make({ words: Schema.Array(Schema.String), lengths: State.append(Schema.Int) })
 *
 * const graph = StateGraph.make(Words)
 *   .addNode("measure", (word) => Effect.succeed({ lengths: [word.length] }), {
 *     input: Schema.String
 *   })
 *   .addConditionalEdges(START, ({ words }) => words.map((word) => Send.make("measure", word)))
 *   .compile()
 *
 * const { lengths } = await Effect.runPromise(graph.invoke({ words: ["map", "reduce"] }))
 * console.log(lengths) // => [ 3, 6 ]
 * ```
 */
export const make = <const Node extends string, const Payload extends Writable>(
  node: Node,
  payload: Payload
): Send<Node, Payload> => ({
  [SendTypeId]: SendTypeId,
  node,
  payload
})
