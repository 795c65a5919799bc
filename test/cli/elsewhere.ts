// A module whose Layer brings its own store.
import { Checkpointer } from "effect-stategraph"
import { threadsOn } from "./graphs.ts"

export { Counters } from "./graphs.ts"
export const layer = threadsOn(Checkpointer.layerMemory)
