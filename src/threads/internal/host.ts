/**
 * What the threads of one graph share in one process.
 */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Amounts } from "../../control/Budget.ts"
import { exact } from "../../control/internal.ts"
import { type InvalidInputError, InvalidLimitError } from "../../graph/GraphError.ts"
import { analyze } from "../../graph/internal.ts"
import { Checkpointer } from "../Checkpointer.ts"
import type { LayerOptions } from "../Service.ts"
import type { Service as Store, StoreError } from "../Store.ts"
import { FORMAT } from "./log/format.ts"
import { checkId } from "./read/head.ts"
import type { Spec } from "./spec.ts"

export interface Host {
  readonly spec: Spec
  readonly store: Store
  readonly leaseMillis: number
  readonly budget: Amounts | undefined
  /** Whoever runs the turns repeats one that the store cut short, so its thread stays running meanwhile. */
  readonly repeats?: boolean
}

export const millisOf = (option: string, input: Duration.Input): Effect.Effect<number, InvalidLimitError> => {
  const millis = Option.match(Duration.fromInput(input), { onNone: () => 0, onSome: Duration.toMillis })
  return millis >= 1 && millis < Infinity
    ? Effect.succeed(Math.ceil(millis))
    : Effect.fail(new InvalidLimitError({ option, message: `${option} must be a positive, finite duration` }))
}

/** Checks the options, and leaves the graph's description in the store. */
export const makeHost = Effect.fnUntraced(function* (
  spec: Spec,
  { budget, lease = "10 seconds" }: LayerOptions
): Effect.fn.Return<Host, StoreError | InvalidInputError | InvalidLimitError, Checkpointer> {
  const store = yield* Checkpointer
  yield* checkId("graph name", spec.name)
  const leaseMillis = yield* millisOf("lease", lease)
  yield* exact(budget ?? {})
  const { edges, nodes } = analyze(spec.definition)
  yield* store.describe(spec.name, JSON.stringify({ v: FORMAT, nodes, edges }))
  return { spec, store, leaseMillis, budget }
})
