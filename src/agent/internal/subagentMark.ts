/**
 * How the tool node knows a sub-agent's tool from the others.
 */
import * as Context from "effect/Context"

/** A tool's annotation: its call is a child run, which can pause and go on many times. */
export const IsSubagent = Context.Reference<boolean>("effect-stategraph/IsSubagent", { defaultValue: () => false })
