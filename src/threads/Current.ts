import * as Context from "effect/Context"

/** The thread that a turn belongs to, and the context of the input that began its work. */
export interface CurrentThread<out C = unknown> {
  readonly id: string
  readonly context: C
}

/**
 * The running thread, in a node or a tool: `const { id } = yield* Thread.Current`. Its `context` is untyped here; for a
 * typed one, turn it into a service with the `provide` option of `Thread.layer`.
 */
export class Current extends Context.Service<Current, CurrentThread>()("effect-stategraph/Thread/Current") {}
