/**
 * A node's result that both updates the state and says where to go next.
 */
import { CommandTypeId } from "./internal/ids.ts"
import type { Settled, Writable } from "./Typing.ts"
import type { Send } from "./Send.ts"

/** A state update together with the nodes to run next. It applies to the node's own graph or to the parent graph. */
export interface Command<out Update = unknown, out Goto = string | Send, out To extends "self" | "parent" = "self"> {
  readonly [CommandTypeId]: To
  readonly update?: Update | undefined
  readonly goto?: Goto | ReadonlyArray<Goto> | undefined
}

type Target = string | Send

interface Make<To extends "self" | "parent"> {
  <const Update extends object & Writable = never, const Goto extends Target | ReadonlyArray<Target> = never>(options: {
    readonly update?: Update | undefined
    readonly goto?: Goto | undefined
  }): Command<Settled<Update>, Settled<Goto extends ReadonlyArray<infer Item> ? Item : Goto>, To>
}

const makeFor = <To extends "self" | "parent">(to: To): Make<To> =>
  (({ goto, update }: Pick<Command, "goto" | "update">) => ({ [CommandTypeId]: to, update, goto })) as Make<To>

/**
 * Makes a node's result that writes `update` and then runs `goto`. The node's ordinary edges are followed as well. List
 * the possible targets in the node's `ends` option.
 *
 * **Example** (Writing and routing in one node)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { Command, START, State, StateGraph } from "effect-stategraph"
 *
 * const escalate = Command.make({ update: { log: ["urgent"] }, goto: "page" })
 *
 * const graph = StateGraph.make(State.make({ log: State.append(Schema.String) }))
 *   .addNode("triage", () => Effect.succeed(escalate), { ends: ["page"] })
 *   .addNode("page", () => Effect.succeed({ log: ["paged"] }))
 *   .addEdge(START, "triage")
 *   .compile()
 *
 * console.log(await Effect.runPromise(graph.invoke({}))) // => { log: [ 'urgent', 'paged' ] }
 * ```
 */
export const make: Make<"self"> = makeFor("self")

/**
 * Makes a node's result that ends its subgraph, and applies `update` and `goto` to the parent graph. The subgraph's
 * earlier writes are dropped. The parent lists the possible targets in the `ends` option of `addSubgraph`.
 *
 * **Example** (Leaving a subgraph for a node of its parent)
 *
 * ```ts
 * import { Effect, Schema } from "effect"
 * import { Command, START, State, StateGraph } from "effect-stategraph"
 *
 * const Log = State.make({ log: State.append(Schema.String) })
 * const bot = StateGraph.make(Log)
 *   .addNode("giveUp", () =>
 *     Effect.succeed(Command.parent({ update: { log: ["stuck"] }, goto: "human" }))
 *   )
 *   .addEdge(START, "giveUp")
 *   .compile()
 *
 * const graph = StateGraph.make(Log)
 *   .addSubgraph("bot", bot, { ends: ["human"] })
 *   .addNode("human", () => Effect.succeed({ log: ["solved"] }))
 *   .addEdge(START, "bot")
 *   .compile()
 *
 * console.log(await Effect.runPromise(graph.invoke({}))) // => { log: [ 'stuck', 'solved' ] }
 * ```
 */
export const parent: Make<"parent"> = makeFor("parent")
