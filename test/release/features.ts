// The graphs and collections that the files of 0.2.0 hold. write-features.ts wrote those files.
import { NodeFileSystem } from "@effect/platform-node"
import { Clock, Context, Effect, Layer, Option, Schema } from "effect"
import { Agent, Budget, Checkpoint, Memory, START, State, StateGraph, Task, Thread } from "effect-stategraph"
import { ClusterThreads } from "effect-stategraph/cluster"
import { SqlMemory } from "effect-stategraph/sql"
import { TestMemory, TestModel } from "effect-stategraph/testing"
import { Tool, Toolkit } from "effect/ai"
import { freePort } from "../../scripts/postgres.ts"
import { OutOfStock } from "./graphs.ts"
import { shardingAt, storeAt } from "./histories.ts"

/** A running clock that starts on a fixed day, so that the stored times mean the same whenever the tests run. */
export const onDay = (day: number) =>
  Layer.effect(
    Clock.Clock,
    Clock.clockWith((real) => {
      const shift = Date.UTC(2026, 0, day, 12) - real.currentTimeMillisUnsafe()
      const millis = () => real.currentTimeMillisUnsafe() + shift
      const nanos = () => BigInt(millis()) * 1_000_000n
      return Effect.succeed({
        currentTimeMillisUnsafe: millis,
        currentTimeMillis: Effect.sync(millis),
        currentTimeNanosUnsafe: nanos,
        currentTimeNanos: Effect.sync(nanos),
        monotonicTimeNanosUnsafe: () => real.monotonicTimeNanosUnsafe(),
        monotonicTimeNanos: real.monotonicTimeNanos,
        sleep: (duration) => real.sleep(duration)
      })
    })
  )

/** What this process has done to the world, and whether the stock has come in. */
export const world = { effects: [] as Array<string>, inStock: true }
const perform = <A>(name: string, result: A) => Effect.sync(() => (world.effects.push(name), result))

class User extends Context.Service<User, string>()("User") {}

export const Paid = Task.signal("paid", Schema.BigInt)

const legal = StateGraph.make(State.make({ notes: State.append(Schema.String) }))
  .addNode("read", () => perform("read", { notes: ["read"] }))
  .addNode("sign", () =>
    Effect.gen(function* () {
      const stamp = yield* Task.once("stamp", Schema.String, () => perform("stamp", "stamped"))
      return { notes: [stamp, `signed by ${yield* Task.ask("Who signs?", Schema.String)}`] }
    })
  )
  .addEdge(START, "read")
  .addEdge("read", "sign")
  .compile()

const Desk = State.make({
  job: Schema.Literals(["call", "sleep", "collect", "confirm", "fetch", "greet"]),
  scan: Schema.optionalKey(Schema.Uint8Array),
  where: Schema.optionalKey(Schema.Union([Schema.Date, Schema.String])),
  stock: Schema.optionalKey(Schema.ReadonlyMap(Schema.String, Schema.Int)),
  log: State.append(Schema.String)
})

const logged = (line: string) => ({ log: [line] })
const orLate = Effect.map((line: Option.Option<string>) => logged(Option.getOrElse(line, () => "too late")))
const payment = Effect.map(Task.receive(Paid), (cents) => `paid ${cents}`)

export const desk = StateGraph.make(Desk)
  .addNode("call", () => Effect.map(Task.call("legal", legal, {}), ({ notes }) => ({ log: notes })))
  .addNode("sleep", () => Task.sleep("3 days").pipe(Effect.andThen(payment), Effect.map(logged)))
  .addNode("collect", () => payment.pipe(Task.timeout("3 days"), orLate))
  .addNode("confirm", () => Task.ask("Confirm?", Schema.String).pipe(Task.timeout("3 days"), orLate))
  .addNode("fetch", () =>
    world.inStock ? Effect.succeed(logged("fetched")) : Effect.fail(new OutOfStock({ item: "tea" }))
  )
  .addNode("greet", () =>
    Budget.spend(
      { money: 2 },
      User.useSync((user) => logged(`Hello, ${user}`))
    )
  )
  .addConditionalEdges(START, ({ job }) => job, ["call", "sleep", "collect", "confirm", "fetch", "greet"])
  .compile()

export const StoredDesk = Schema.fromJsonString(Checkpoint.schema(desk))

/** A value that is stored apart from its entry, one that needs a label, and one that JSON lacks. */
export const values = {
  scan: Uint8Array.from({ length: 6500 }, (_, index) => index % 251),
  where: "Room 12",
  stock: new Map([["tea", 3]])
}

export const Desks = Thread.define("desks", desk, {
  context: Schema.Struct({ user: Schema.String }),
  errors: OutOfStock
})

export const by = (user: string) => ({ context: { user }, metadata: { user } })

const perUser = {
  provide: ({ context }) => Layer.succeed(User, context.user),
  account: ({ context }) => ({ key: context.user, limits: { money: 100 }, period: "month" })
}

const toolkit = Toolkit.make(
  Tool.make("quote", { success: Schema.Int }),
  Tool.make("pay", { parameters: Schema.Struct({ cents: Schema.Int }), needsApproval: true })
)

export const boss = Agent.make({
  toolkit: [Agent.subagent(Agent.make({ toolkit }), { name: "buyer", description: "Buys things" })]
})

export const Jobs = Thread.define("jobs", boss, { errors: Agent.Errors })

export const Tools = toolkit.toLayer({
  quote: () => perform("quote", 450),
  pay: ({ cents }) => perform(`pay ${cents}`, undefined)
})

export const replayOf = (name: string) =>
  Layer.provide(TestModel.layerReplay(`${name}-recording.json`), NodeFileSystem.layer)

/** The model is the recording of that name. */
export const localAt = (database: string, name: string) =>
  Layer.merge(Thread.layer(Desks, perUser), Thread.layer(Jobs, { budget: {} })).pipe(
    Layer.provide([storeAt(database), Tools, replayOf(name)])
  )

export const runnerAt = (database: string) =>
  Layer.unwrap(
    Effect.map(Effect.promise(freePort), (port) =>
      Layer.provide(ClusterThreads.layer(Desks, { ...perUser, drain: 1 }), shardingAt(database, port))
    )
  )

const Fact = Schema.Struct({ text: Schema.String, since: Schema.Int })
export const Facts = Memory.define("facts", Fact, { text: ({ text }) => text, fields: ({ since }) => ({ since }) })

export const memoryAt = (database: string) =>
  Layer.provide(
    (database.startsWith("postgres:") ? SqlMemory.layerPostgres : SqlMemory.layerSqlite)(database, {
      embeddings: true
    }),
    TestMemory.layerEmbeddings({ synonyms: [["cat", "kitten"]] })
  )

const plain = (_: string, value: unknown) => {
  if (value instanceof Uint8Array) return `${value.length} bytes`
  return value instanceof Map ? [...value] : typeof value === "bigint" ? `${value}n` : value
}

/** All that can be read of the threads, as JSON. */
export const readAll = Effect.gen(function* () {
  const desks = yield* Desks
  const all = { accounts: yield* Effect.forEach(["ada", "bo"], (key) => desks.account(key)), threads: {} }
  for (const threads of [desks, yield* Jobs])
    for (const listed of yield* threads.list())
      all.threads[listed.id] = {
        listed,
        now: yield* threads.state(listed.id),
        inbox: yield* threads.inbox(listed.id),
        steps: yield* threads.history(listed.id, { branches: true, inner: true, tasks: true })
      }
  return JSON.parse(JSON.stringify({ ...all, schedules: yield* desks.listSchedules() }, plain))
})
