/**
 * What a tool's handler can know of its call. `ToolNode` exports it.
 */
import * as Context from "effect/Context"

/** The service that describes the tool call which a handler is running. List it in the tool's `dependencies`. */
export class Call extends Context.Service<
  Call,
  {
    /**
     * A key that stays the same when this call is run again, and differs for every other call. Pass it to an API that
     * takes one, so that a repeat has no effect.
     */
    readonly idempotencyKey: string
  }
>()("effect-stategraph/ToolNode/Call") {}
