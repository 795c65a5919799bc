// A graph whose state has many types. As a program: stored.ts FILE [hold] runs a turn on that SQLite file.
import { Effect, Layer, Schema } from "effect"
import { START, State, StateGraph, Thread } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"

export class Money extends Schema.Class("Money")({ cents: Schema.BigInt }) {}

export const value = {
  date: new Date(86_400_000),
  map: new Map([["a", 1]]),
  set: new Set([2]),
  big: 2n ** 70n,
  bytes: new Uint8Array([0, 255]),
  money: new Money({ cents: 5n })
}

const Value = Schema.Struct({
  date: Schema.Date,
  map: Schema.ReadonlyMap(Schema.String, Schema.Int),
  set: Schema.ReadonlySet(Schema.Int),
  big: Schema.BigInt,
  bytes: Schema.Uint8Array,
  money: Money
})

export const Threads = Thread.define(
  "typed",
  StateGraph.make(State.make({ values: State.append(Value), hold: Schema.Boolean }))
    .addNode("write", ({ hold }) =>
      Effect.as(
        hold
          ? Effect.andThen(
              Effect.sync(() => console.log("holding")),
              Effect.never
            )
          : Effect.void,
        { values: [value] }
      )
    )
    .addEdge(START, "write")
    .compile()
)

export const on = (file) => Effect.provide(Layer.provide(Thread.layer(Threads), SqlCheckpointer.layerSqlite(file)))

if (process.argv[1] === import.meta.filename) {
  await Effect.runPromise(
    on(process.argv[2])(Threads.use((threads) => threads.start("t", { hold: process.argv[3] === "hold" })))
  )
}
