// Agents that call each other, and a stand-in that tells them apart by their system prompts.
import { Agent } from "effect-stategraph"
import { call, calls, toolkit } from "./fixtures.ts"

export const approve = { decision: "approve" }
export const member = (role, options) => Agent.make({ system: role, ...options })
export const sub = (name, agent, options?) => Agent.subagent(agent, { name, description: name, ...options })
export const delegate = (name, task = "go") => ({ name, params: { task } })

/** Each role's replies in order. After them it answers with its role and the results that it got last. */
export const byRole =
  (roles) =>
  ({ content }) => {
    const role = content[0].content
    const round = content.filter((message) => message.role === "assistant").length
    const reply = typeof roles[role] === "function" ? roles[role](round) : roles[role][round]
    return (
      reply ??
      `${role}: ${content
        .at(-1)
        .content.map(({ result }) => result)
        .join(" ")}`
    )
  }

const clerk = member("clerk", { toolkit, approval: { refund: true } })
const lead = member("lead", { toolkit: sub("clerk", clerk) })
const manager = member("manager", { toolkit: sub("lead", lead) })

/** Three levels below the boss, a clerk looks something up and needs approval for a refund. */
export const firm = {
  agent: member("boss", { toolkit: [toolkit, sub("manager", manager)] }),
  script: byRole({
    boss: [calls(delegate("manager"))],
    manager: [calls(delegate("lead"))],
    lead: [calls(delegate("clerk"))],
    clerk: [calls(call("look", 1), call("refund", 2))]
  })
}
