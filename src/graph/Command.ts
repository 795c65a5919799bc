/**
 * A node's result that both updates the state and says where to go next.
 */
import { CommandTypeId } from "./internal/ids.ts"
import type { Settled, Writable } from "./Typing.ts"
import type { Send } from "./Send.ts"

/** An update and targets, for the node's own graph or for its parent. */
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

/** Writes `update` and adds `goto` to the node's edges. The node lists its targets in its `ends` option. */
export const make: Make<"self"> = makeFor("self")

/**
 * Ends the subgraph and hands `update` and `goto` to its parent. The subgraph's earlier writes are dropped. The parent
 * lists the targets in the `ends` option of `addSubgraph`.
 */
export const parent: Make<"parent"> = makeFor("parent")
