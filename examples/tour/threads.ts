/** The tour's threads and their Layer, as `effect-stategraph inspect --module` takes them. */
import { Layer } from "effect"
import * as Refund from "./refund.ts"
import * as Runaway from "./runaway.ts"
import * as Weather from "./weather.ts"

export { Support } from "../support/agent.ts"
export { Searches } from "./runaway.ts"
export { Weather } from "./weather.ts"

export const layer = Layer.mergeAll(Weather.layer, Runaway.layer, Refund.layer)
