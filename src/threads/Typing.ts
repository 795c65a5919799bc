/**
 * The types that work out which options a thread's operations take, and which services its Layer needs.
 */
import type * as Layer from "effect/Layer"
import type { Budget } from "../control/Budget.ts"
import type { IfOmitted } from "../graph/Compiled.ts"
import type { Pause } from "../graph/Task.ts"
import type { Current } from "./Current.ts"

/** The options of new input, which must have a `context` if the threads have one. */
export type WithContext<Options, C> = [C] extends [undefined]
  ? [options?: Options]
  : [options: Options & { readonly context: C }]

/** A request whose `input` comes with a context, if the threads have one. With answers, a context says who gave them. */
export type RequestIn<R, C> = [C] extends [undefined]
  ? R
  : R & ({ readonly context: C } | { readonly input?: undefined; readonly context?: undefined })

type Provided<O> = O extends { readonly provide: (current: never) => infer L } ? L : never

/** What a Layer with the options `O` needs in order to run nodes that require `R`. */
export type LayerServices<R, O> =
  | Exclude<
      R | Layer.Services<Extract<Provided<O>, Layer.Any>>,
      Pause | Budget | Current | Layer.Success<Extract<Provided<O>, Layer.Any>>
    >
  | IfOmitted<O, "budget", IfOmitted<O, "account", Extract<R, Budget>>>
