import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Agent, Messages } from "effect-stategraph"
import { Prompt } from "effect/ai"
import { scenario, threadsOf, toolkit } from "./fixtures.ts"
import { assistant, chat, isSummaryRequest, sent, summarising, textOf, words } from "./window.ts"

const lastPrompt = Effect.map(sent, ({ replies }) => textOf(replies.at(-1).content))
const test = (name, script, body, handlers) => it.effect(name, () => Effect.scoped(scenario(script, body, handlers)))

for (const [count, turns] of [
  [1, 28],
  [6, 0]
])
  test(
    `a steering message does not make old the ${count} results that the model has yet to see`,
    summarising(),
    function* () {
      const ids = Array.from({ length: count }, (_, n) => `c${n}`)
      const callOf = (id) =>
        Prompt.makePart("tool-call", { id, name: "look", params: { n: 1 }, providerExecuted: false })
      const resultOf = (id) =>
        Prompt.makePart("tool-result", {
          id,
          name: "look",
          isFailure: false,
          providerExecuted: false,
          result: words(`Page ${id}.`, 900)
        })
      const messages = [
        ...chat(turns),
        Messages.user("Find a coat."),
        Prompt.makeMessage("assistant", { content: ids.map(callOf) }),
        Prompt.makeMessage("tool", { content: ids.map(resultOf) }),
        Messages.user("And in blue.")
      ]
      yield* Agent.make({ toolkit, window: { tokens: 4000 } }).invoke({ messages })
      expect((yield* lastPrompt).match(/(?<=Page )c\d/g)).toEqual(ids)
    }
  )

test(
  "one costly file does not make every later request too long",
  summarising(({ content }) => {
    const hasFile = content.some((message) => message.role === "user" && message.content[0].type === "file")
    return { text: "Noted.", usage: { inputTokens: hasFile ? 40_000 : 3000, outputTokens: 2 } }
  }),
  function* () {
    const threads = yield* threadsOf(Agent.make({ system: words("Be", 3000), window: { tokens: 8000 } }))
    const file = Prompt.filePart({ mediaType: "application/pdf", data: new URL("https://example.com/report.pdf") })
    yield* threads.start("t", { messages: [Prompt.userMessage({ content: [file] })] })
    yield* threads.start("t", { messages: "Thanks." })
    const { summaries } = yield* sent
    yield* threads.start("t", { messages: "More." })
    expect((yield* sent).summaries).toHaveLength(summaries.length)
    expect(yield* lastPrompt).toMatch(/Summary \d\.\n.*More\.$/s)
  }
)

for (const [language, sentence] of Object.entries({
  English: ["We ", "booked ", "the ", "hotel ", "near ", "the ", "station. "],
  Russian: ["Пользователь ", "забронировал ", "гостиницу ", "возле ", "вокзала. "],
  Chinese: ["用户", "预订", "了", "车站", "附近", "的", "酒店。"]
})) {
  const textWith = (length) => Array.from({ length }, (_, at) => sentence[at % sentence.length]).join("")
  test(
    `a summary in ${language} that keeps to the words it was given is sent whole`,
    (prompt) =>
      isSummaryRequest(prompt) ? textWith(Number(/at most (\d+) words/.exec(textOf(prompt.content))[1])) : "Noted.",
    function* () {
      const turns = Array.from({ length: 60 }, () => [Messages.user(textWith(30)), assistant(textWith(30))]).flat()
      yield* Agent.make({ window: { tokens: 4000 } }).invoke({ messages: [...turns, Messages.user("?")] })
      const summary = Messages.text((yield* sent).replies[0].content[0])
      expect(summary).toContain(`left out:)\n${textWith(30)}`)
      expect(summary).not.toContain("[…]")
    }
  )
}
