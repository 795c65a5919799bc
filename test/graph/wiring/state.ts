// A graph of twenty nodes, wired over four files. `wiring.test-d.ts` checks its types, and `wiring.test.ts` runs it.
import { Context, Data, Effect, Schema } from "effect"
import { State, StateGraph } from "effect-stategraph"

export const Report = State.make({ topic: Schema.String, log: State.append(Schema.String) })
export const start = StateGraph.make(Report, { output: Schema.Struct({ log: Schema.Array(Schema.String) }) })
export type Shape = StateGraph.ShapeOf<typeof start>

export class Offline extends Data.TaggedError("Offline") {}
export class Archive extends Context.Service<Archive, { readonly online: boolean }>()("Archive") {}

export const say =
  (text: string): StateGraph.Node<typeof Report> =>
  () =>
    Effect.succeed({ log: [text] })
