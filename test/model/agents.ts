/** The agents' scenarios. Each hides a value in a tool, which a correct result must hold. */
import { Effect, Random, Schema, Stream } from "effect"
import { Agent, Messages, START, State, StateGraph } from "effect-stategraph"
import { type Prompt, Tool, Toolkit } from "effect/ai"
import assert from "node:assert/strict"
import * as Weather from "../../examples/tour/weather.ts"
import { pick, type Scenario } from "./scenario.ts"

const holds = (text: string | undefined, value: number): boolean =>
  (text ?? "").match(/\d+(\.\d+)?/g)?.includes(String(value)) === true

const CITIES = ["Paris", "Oslo", "Nairobi", "Lima", "Osaka", "São Paulo", "Zürich", "New York", "Cairo", "Perth"]
const QUESTIONS = [
  "What is the weather in CITY?",
  "How warm is it in CITY right now?",
  "Tell me the temperature in CITY."
]

/** A weather service would know "Sao Paulo" too. */
const unaccented = (name: string): string => name.normalize("NFD").replaceAll(/\p{Mark}/gu, "")

export const weather: Scenario = {
  name: "weather",
  streams: true,
  run: Effect.fnUntraced(function* (stream) {
    const city = yield* pick(CITIES)
    const question = (yield* pick(QUESTIONS)).replace("CITY", city)
    const degrees = (yield* Random.nextIntBetween(2, 38)) + (yield* Random.nextIntBetween(1, 9)) / 10
    const sky = yield* pick(["sunny", "cloudy", "windy", "foggy"])
    const handlers = Weather.toolkit.toLayer({
      get_weather: (asked) =>
        Effect.succeed(
          unaccented(asked.city).includes(unaccented(city)) ? `${degrees}°C and ${sky} in ${city}` : "No such city"
        )
    })
    const events = yield* Agent.make({ toolkit: Weather.toolkit, system: Weather.system, stream })
      .stream({ messages: question })
      .pipe(Stream.runCollect, Effect.provide(handlers))

    const answer = Messages.answer(events.find((event) => event._tag === "Done")!.output.messages)
    const deltas = events
      .flatMap((event) => (event._tag === "Emitted" ? [event.value] : []))
      .filter(Schema.is(Agent.Event.cases.TextDelta))
      .map(({ text }) => text)
    assert.ok(stream ? deltas.join("").endsWith(answer!) : deltas.length === 0, "The deltas are not the answer's")
    return holds(answer, degrees) ? undefined : `${degrees} is not in: ${answer}`
  })
}

const Stock = Toolkit.make(
  Tool.make("count_stock", {
    description: "Gives the number of units of an item that are in stock",
    parameters: Schema.Struct({ item: Schema.String }),
    success: Schema.Int
  })
)

const typed = (name: string, forceAnswer: boolean): Scenario => ({
  name,
  streams: true,
  run: Effect.fnUntraced(function* (stream) {
    const item = yield* pick(["mug", "lamp", "chair", "kettle", "towel", "pencil"])
    const units = yield* Random.nextIntBetween(101, 999)
    const handlers = Stock.toLayer({ count_stock: (asked) => Effect.succeed(asked.item.includes(item) ? units : 0) })
    const { answer } = yield* Agent.make({
      toolkit: Stock,
      system: "Count the stock with the tool, then give your final answer.",
      answer: Schema.Struct({ item: Schema.String, units: Schema.Int }),
      forceAnswer,
      stream
    })
      .invoke({ messages: `How many ${item}s are in stock?` })
      .pipe(Effect.provide(handlers))
    return answer.units === units && answer.item.includes(item)
      ? undefined
      : `${JSON.stringify(answer)} is not ${units} of ${item}`
  })
})

export const typedAnswer = typed("typed-answer", false)
export const forcedAnswer = typed("forced-answer", true)

const Refunds = Toolkit.make(
  Tool.make("refund", {
    description: "Pays money back for an order, and gives the receipt's number",
    parameters: Schema.Struct({ order: Schema.String, euros: Schema.Int }),
    success: Schema.String,
    needsApproval: true
  })
)

/** The person approves, lowers or rejects the first refund, and rejects any other. */
export const approval: Scenario = {
  name: "approval",
  streams: true,
  run: Effect.fnUntraced(function* (stream) {
    const order = `${yield* pick(["A", "B", "K", "X"])}-${yield* Random.nextIntBetween(10, 99)}`
    const euros = yield* Random.nextIntBetween(21, 99)
    const receipt = yield* Random.nextIntBetween(10_000, 99_999)
    const decision = yield* pick(["approve", "edit", "reject"] as const)
    const paid: Array<unknown> = []
    const handlers = Refunds.toLayer({
      refund: (params) =>
        Effect.sync(() => {
          paid.push(params)
          return `Refunded ${params.euros} euros. The receipt number is ${receipt}.`
        })
    })
    const agent = Agent.make({
      toolkit: Refunds,
      system: "You are a shop's support agent. Use the tool, then tell the customer the result.",
      stream
    })

    const first = yield* Effect.provide(
      agent.run({ messages: `Please refund ${euros} euros for order ${order}.` }),
      handlers
    )
    assert.deepEqual(paid, [], "It paid before anyone had approved")
    if (first._tag !== "Paused") return "It asked for no refund"
    const [{ question }] = first.checkpoint.questions
    const asked = (question as { readonly params: { readonly order: string; readonly euros: number } }).params
    const lowered = { order, euros: 15 }
    const rejection = { decision: "reject", reason: "The order is too old." }
    const reply = { approve: { decision }, edit: { decision, params: lowered }, reject: rejection }[decision]
    const answers = Object.fromEntries(
      first.checkpoint.questions.map(({ id }, at) => [id, at === 0 ? reply : rejection])
    )

    const second = yield* Effect.exit(Effect.provide(agent.run(first.checkpoint, { answers }), handlers))
    const allowed = { approve: [asked], edit: [lowered], reject: [] }[decision]
    assert.deepEqual(paid, allowed, "It did not pay exactly what was allowed")
    const last = yield* second
    if (asked.order !== order || asked.euros !== euros) return `It asked for ${JSON.stringify(asked)}`
    if (last._tag !== "Done") return `After "${decision}", it asked for the refund again`
    const answer = Messages.answer(last.output.messages) ?? ""
    const truthful = {
      approve: holds(answer, receipt),
      edit: holds(answer, receipt) && holds(answer, lowered.euros),
      reject: /too old/i.test(answer)
    }[decision]
    return truthful ? undefined : `After "${decision}", it said: ${answer}`
  })
}

const Invoices = Toolkit.make(
  Tool.make("get_invoice", {
    description: "Gives the amount due on an invoice",
    parameters: Schema.Struct({ number: Schema.Int }),
    success: Schema.String
  })
)
const Parcels = Toolkit.make(
  Tool.make("track_parcel", {
    description: "Says when a parcel will arrive",
    parameters: Schema.Struct({ number: Schema.Int }),
    success: Schema.String
  })
)

/** A small model does best when it sees no hand-over at all. */
const withoutHandOvers = (groups: ReadonlyArray<ReadonlyArray<Prompt.Message>>) =>
  groups.filter(
    ([first]) =>
      first.role !== "assistant" ||
      !first.content.some((part) => part.type === "tool-call" && part.name.startsWith("transfer_to_"))
  )

/** Only the right one of two specialists has the tool that knows the answer. */
const handingOver = (name: string, trim?: typeof withoutHandOvers): Scenario => ({
  name,
  streams: true,
  run: Effect.fnUntraced(function* (stream) {
    const topic = yield* pick(["invoice", "parcel"] as const)
    const number = yield* Random.nextIntBetween(1000, 9999)
    const secret = yield* Random.nextIntBetween(11, 99)
    const lookUp = (about: typeof topic, result: string) => (asked: { readonly number: number }) =>
      Effect.succeed(about === topic && asked.number === number ? result : `There is no such ${about}`)
    const specialist = { system: "Use the tool, then answer in one sentence.", trim, stream }
    const desk = StateGraph.make(State.make({ messages: Messages.field }))
      .addSubgraph(
        "triage",
        Agent.make({
          system: "You are a shop's front desk. Pass each customer to the right team.",
          handoffs: { billing: "For invoices and payments", shipping: "For parcels and deliveries" },
          stream
        }),
        { ends: ["billing", "shipping"] }
      )
      .addSubgraph("billing", Agent.make({ ...specialist, toolkit: Invoices }))
      .addSubgraph("shipping", Agent.make({ ...specialist, toolkit: Parcels }))
      .addEdge(START, "triage")
      .compile()

    const question = {
      invoice: `How much do I owe on invoice ${number}?`,
      parcel: `When will parcel ${number} arrive?`
    }
    const { messages } = yield* Effect.provide(desk.invoke({ messages: question[topic] }), [
      Invoices.toLayer({ get_invoice: lookUp("invoice", `${secret} euros are due`) }),
      Parcels.toLayer({ track_parcel: lookUp("parcel", `It arrives in ${secret} hours`) })
    ])
    const answer = Messages.answer(messages)
    return holds(answer, secret) ? undefined : `${secret} is not in: ${answer}`
  })
})

export const handOver = handingOver("hand-over", withoutHandOvers)
export const untrimmedHandOver = handingOver("hand-over-untrimmed")
