import * as Context from "effect/Context"

/** The id of the thread that is running, and the context that came with the input which started its work. */
export interface CurrentThread<out C = unknown> {
  readonly id: string
  readonly context: C
}

/**
 * The service that tells a node or a tool which thread it runs in. Its `context` is untyped. To get a typed one, turn
 * it into a service with the `provide` option of `Thread.layer`.
 */
export class Current extends Context.Service<Current, CurrentThread>()("effect-stategraph/Thread/Current") {}
