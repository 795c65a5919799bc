/**
 * The kind of field that a history of messages needs.
 */
import * as Effect from "effect/Effect"
import type { Field } from "../State.ts"
import type { Settled } from "../Typing.ts"
import { type Codec, type JsonOfWritten, makeChannel, makeField, type SubgraphWrites } from "./channel.ts"
import { lift } from "./eager.ts"
import { freeze } from "./freeze.ts"

/**
 * Like `State.reduce`, for a field whose writes refer to what it holds, as those of `Messages.field` do by id. `combine` gets
 * all the writes of a superstep, in merge order.
 *
 * A subgraph's writes were made for its own value, which need not be its parent's. Where both graphs have this very
 * field, `fromSubgraph` gives the writes that the parent gets in their place. `checkEdit` says why an edit that keeps
 * the pending work may not make this change, if it may not.
 */
export const reduceAll = <S extends Codec, U extends Codec = S, E = never, R = never>(
  schema: S,
  options: {
    readonly initial: S["Type"]
    readonly update?: U | undefined
    readonly combine: (
      value: S["Type"],
      updates: ReadonlyArray<NoInfer<U>["Type"]>
    ) => S["Type"] | Effect.Effect<S["Type"], E, R>
    readonly fromSubgraph?:
      | ((subgraph: SubgraphWrites<S["Type"], NoInfer<U>["Type"]>) => ReadonlyArray<NoInfer<U>["Type"]>)
      | undefined
    readonly checkEdit?: ((before: S["Type"], after: S["Type"]) => string | undefined) | undefined
    readonly jsonOfWritten?: JsonOfWritten | undefined
  }
): Field<S["Type"], U["Type"], Settled<E>, Settled<R>> =>
  makeField(
    makeChannel({
      schema,
      update: options.update ?? schema,
      initial: { value: options.initial },
      fold: (current, writes) => Effect.mapEager(lift(options.combine(current, writes)), freeze),
      fromSubgraph: options.fromSubgraph,
      checkEdit: options.checkEdit,
      jsonOfWritten: options.jsonOfWritten
    })
  )
