import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Agent } from "effect-stategraph"
import { call, calls, scenario, toolkit } from "../agent/fixtures.ts"
import { sent, summarising, words } from "../agent/window.ts"
import { connect } from "./ag-ui.ts"

it.live("a chat client is shown the whole transcript of an agent with a window, and no summary", () => {
  const page = words("Page", 3000)
  const script = summarising((_, index) => (index === 0 ? calls(call("look", 1)) : "Noted."))
  const requests = Array.from({ length: 6 }, (_, turn) => words(`Q${turn}`, 400))
  const body = function* () {
    const { say, shown } = yield* connect(Agent.make({ toolkit, stream: true, window: { tokens: 2000 } }))
    const runs = yield* Effect.forEach(requests, (request) => say(request))
    const turns = requests.flatMap((request) => [`user: ${request}`, "assistant: Noted."])
    expect(shown()).toEqual(turns.toSpliced(1, 0, "assistant: look", `tool: ${page}`))
    expect((yield* sent).summaries.length).toBeGreaterThan(0)
    expect(JSON.stringify(runs)).not.toContain("Summary")
  }
  return Effect.scoped(scenario(script, body, { look: () => Effect.succeed(page) }))
})
