/**
 * What a tool's handler can know of its call. `ToolNode` exports it.
 */
import * as Context from "effect/Context"

/** The call that a handler is serving. Name it in the tool's `dependencies`. */
export class Call extends Context.Service<
  Call,
  {
    /** The same whenever this call is run again, and different for every other call. Pass it to the service you call. */
    readonly idempotencyKey: string
  }
>()("effect-stategraph/ToolNode/Call") {}
