/** A chat that is several times longer than the model's context, held by an agent with a window. */
import { Console, Effect, Layer, Random, Schema } from "effect"
import { Agent, Checkpointer, Messages, Thread } from "effect-stategraph"
import { Tool, Toolkit } from "effect/ai"
import assert from "node:assert/strict"
import { pick } from "./scenario.ts"

/** The most tokens in a reply. */
export const REPLY_TOKENS = 96

export interface Chat {
  readonly turns: number
  /** The tokens that a prompt and its reply may have together. */
  readonly context: number
}

export const LONG: Chat = { turns: 100, context: 4096 }
export const SHORT: Chat = { turns: 12, context: 1200 }

const toolkit = Toolkit.make(
  Tool.make("get_log", {
    description: "Gives the delivery log of a parcel",
    parameters: Schema.Struct({ parcel: Schema.Int }),
    success: Schema.String
  })
)

/** Far longer than the context. */
const Handlers = toolkit.toLayer({
  get_log: ({ parcel }) =>
    Effect.succeed(
      `${Array.from({ length: 500 }, (_, stop) => `Stop ${stop}: in transit.`).join("\n")}\nParcel ${parcel} was delivered.`
    )
})

const request = Effect.fnUntraced(function* (turn: number) {
  const parcel = yield* Random.nextIntBetween(1000, 9999)
  if (turn % 10 === 3) return `Get the log of parcel ${parcel}, and tell me in one short sentence if it was delivered.`
  const item = yield* pick(["lamp", "kettle", "chair", "rug", "clock", "mirror"])
  const city = yield* pick(["Oslo", "Lima", "Osaka", "Cairo", "Perth", "Zürich"])
  return (
    `A note for our records: today we packed a ${item} for a customer in ${city}, as parcel ${parcel}. ` +
    "The box was checked twice, the label was printed in the morning, and the driver will collect it after lunch " +
    "together with the rest of the day's orders. Reply with just the word Noted."
  )
})

/** Gives the number of summaries, and of turns in which the model ran past a bound. Any other failure is the library's. */
export const chat = Effect.fnUntraced(
  function* ({ context, turns }: Chat) {
    let summaries = 0
    let unfinished = 0
    const counting: Agent.Middleware = {
      model: (asked, next) => ((summaries += asked.purpose === "summary" ? 1 : 0), next(asked))
    }
    const agent = Agent.make({
      toolkit,
      system: "You keep a shop's records. Be very brief.",
      middleware: [counting],
      maxTurns: 4,
      window: { tokens: context - REPLY_TOKENS }
    })
    const Chats = Thread.define("chats", agent)
    const threads = yield* Effect.provideContext(Chats, yield* Layer.build(Thread.layer(Chats)))
    const requests: Array<string> = []
    for (let turn = 1; turn <= turns; turn++) {
      requests.push(yield* request(turn))
      yield* threads
        .start("chat", { messages: requests.at(-1)! }, { abandon: true })
        .pipe(
          Effect.catchTag(["IncompleteReplyError", "TurnLimitError", "RepeatError", "BadToolCallsError"], () =>
            Effect.sync(() => unfinished++)
          )
        )
      if (turn % 10 === 0) yield* Console.log(`long-chat: turn ${turn} of ${turns}, summaries so far: ${summaries}`)
    }
    const { messages } = (yield* threads.state("chat")).state
    const stored = messages.filter(({ role }) => role === "user").map(Messages.text)
    assert.deepEqual(stored, requests, "The transcript is not whole")
    return { summaries, unfinished }
  },
  Effect.scoped,
  Effect.provide([Handlers, Checkpointer.layerMemory]),
  Random.withSeed("chat")
)
