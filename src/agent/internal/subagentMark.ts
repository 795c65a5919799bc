/**
 * How the tool node knows a sub-agent's tool from the others, and how an agent knows that it is a sub-agent.
 */
import * as Context from "effect/Context"

/** A tool's annotation: its call is a child run, which can pause and go on many times. */
export const IsSubagent = Context.Reference<boolean>("effect-stategraph/IsSubagent", { defaultValue: () => false })

/** Inside a sub-agent, the id of its run. A run that one of its tools starts with `invoke` has another id. */
export const SubagentRun = Context.Reference<string | undefined>("effect-stategraph/SubagentRun", {
  defaultValue: () => undefined
})
