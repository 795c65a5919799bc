/**
 * What a tool's handler can know of its call. `ToolNode` exports it.
 */
import * as Context from "effect/Context"

/**
 * The service that describes the tool call which a handler is running. List it in the tool's `dependencies`.
 *
 * **Example** (Passing an idempotency key to a payment API)
 *
 * ```ts
 * import { Effect } from "effect"
 * import { ToolNode } from "effect-stategraph"
 * import { Tool, Toolkit } from "effect/ai"
 *
 * const toolkit = Toolkit.make(
 *   Tool.make("charge", { dependencies: [ToolNode.Call] }).annotate(Tool.Idempotent, true)
 * )
 *
 * export const Handlers = toolkit.toLayer({
 *   charge: () =>
 *     ToolNode.Call.use(({ idempotencyKey }) => Effect.log(`Charging with the key ${idempotencyKey}`))
 * })
 * ```
 */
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
