import assert from "node:assert/strict"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { load, type Release } from "../release.ts"
import { liveHeap, type Suite } from "../suite.ts"

const TIMED_TURNS = 20
const TURNS_PER_INPUT = 100
const KEPT_MESSAGES = 20

const text = (label: string) => label.padEnd(200, ".")

const chat = (release: Release, turns: number) => async () => {
  const { Effect, Layer, ManagedRuntime, Stream } = await import("effect")
  const { LanguageModel, Prompt } = await import("effect/ai")
  const { Agent, Messages, SqlCheckpointer, Thread } = await load(release)
  let replies = 0
  const model = LanguageModel.make({
    generateText: ({ prompt }) => {
      assert.ok(prompt.content.length <= KEPT_MESSAGES + 1)
      const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } }
      return Effect.succeed([
        { type: "text", text: text(`Reply ${replies++}`) },
        { type: "finish", reason: "stop", usage }
      ])
    },
    streamText: () => Stream.die("This suite does not stream.")
  })
  const folder = mkdtempSync(join(tmpdir(), "bench-"))
  process.on("exit", () => rmSync(folder, { recursive: true }))
  const Chats = Thread.define("chats", Agent.make({ trim: (groups) => groups.slice(-KEPT_MESSAGES) }))
  const runtime = ManagedRuntime.make(
    Layer.provide(Thread.layer(Chats), [
      SqlCheckpointer.layerSqlite(join(folder, "threads.db"), { synchronous: "NORMAL" }),
      Layer.effect(LanguageModel.LanguageModel, model)
    ])
  )
  const threads = await runtime.runPromise(Chats)
  const say = async (messages: Parameters<typeof threads.start>[1]["messages"]) =>
    (await runtime.runPromise(threads.start("t", { messages }))).checkpoint.state.messages
  const request = () => Messages.user(text(`Request ${replies}`))
  const reply = () =>
    Prompt.makeMessage("assistant", { content: [Prompt.makePart("text", { text: text(`Reply ${replies++}`) })] })

  const emptyHeap = await liveHeap()
  // The earlier turns come a hundred at a time, which keeps the set-up short.
  for (let done = 0; done < turns; done += TURNS_PER_INPUT)
    await say([...Array.from({ length: TURNS_PER_INPUT - 1 }, () => [request(), reply()]).flat(), request()])
  const heap = ((await liveHeap()) - emptyHeap) / 1e6

  return async () => {
    let history = await say([request()])
    const [cpu, start] = [process.cpuUsage(), performance.now()]
    for (let turn = 0; turn < TIMED_TURNS; turn++) history = await say([request()])
    const figure = (performance.now() - start) / TIMED_TURNS
    const { system, user } = process.cpuUsage(cpu)
    assert.equal(history.length, 2 * (turns + 1 + TIMED_TURNS))
    assert.equal(Messages.answer(history), text(`Reply ${replies - 1}`))
    // Takes the thread back to its length.
    await say([...history.slice(2 * turns - 2).map((message) => Messages.remove(Messages.idOf(message)!)), request()])
    return {
      figure,
      beside: { "Processor time, ms": (system + user) / 1000 / TIMED_TURNS, "Heap that the thread holds, MB": heap }
    }
  }
}

export default {
  title: "A chat turn with trim, on a long thread on SQLite",
  unit: "ms",
  subjects: {
    "1,000 turns": chat("ours", 1000),
    "10,000 turns": chat("ours", 10_000),
    "first release, 1,000 turns": chat("first release", 1000)
  },
  ratios: [
    { of: "10,000 turns", to: "1,000 turns", atMost: 3 },
    { of: "1,000 turns", to: "first release, 1,000 turns" }
  ]
} satisfies Suite
