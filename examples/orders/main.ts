/** main.ts [FILE]: serves the orders in FILE on loopback, and wakes those that are due. It reads PORT and DAY. */
import { NodeHttpServer, NodeRuntime } from "@effect/platform-node"
import { Config, Effect, Layer, Schema } from "effect"
import { Thread } from "effect-stategraph"
import { SqlCheckpointer } from "effect-stategraph/sql"
import { HttpRouter, HttpServerRequest, HttpServerResponse } from "effect/http"
import { createServer } from "node:http"
import { Orders, Paid } from "./orders.ts"

const [file = "orders.db"] = process.argv.slice(2)

const STATUS: Record<string, number> = {
  SchemaError: 400,
  HttpServerError: 400,
  InvalidInputError: 400,
  ThreadNotFoundError: 404,
  InvalidAnswerError: 409,
  ThreadConflictError: 409
}

/** Does something to the order in the path, and replies with how the order then stands. */
const about = <E extends { readonly _tag: string; readonly message: string }, R>(
  act: (id: string) => Effect.Effect<unknown, E, R>
) =>
  Effect.gen(function* () {
    const { id } = yield* HttpRouter.schemaPathParams(Schema.Struct({ id: Schema.String }))
    yield* act(id)
    const { questions, state, status } = yield* (yield* Orders).state(id)
    return yield* HttpServerResponse.json({ status, story: state.story, questions })
  }).pipe(
    Effect.catch(({ _tag, message }) => HttpServerResponse.json({ error: message }, { status: STATUS[_tag] ?? 500 }))
  )

const place = Effect.fn(function* (id: string) {
  const input = yield* HttpServerRequest.schemaBodyJson(Schema.Struct({ item: Schema.String }))
  yield* (yield* Orders).start(id, input, { requestId: "order" })
})

/** Providers deliver a webhook more than once. With the payment's id as the request id, it counts once. */
const pay = Effect.fn(function* (id: string) {
  const paid = yield* HttpServerRequest.schemaBodyJson(Schema.Struct({ payment: Schema.String }))
  yield* (yield* Orders).signal(id, Paid, paid, { requestId: paid.payment })
})

const decide = Effect.fn(function* (id: string) {
  const body = Schema.Struct({ question: Schema.String, ship: Schema.Boolean })
  const { question, ship } = yield* HttpServerRequest.schemaBodyJson(body)
  yield* (yield* Orders).answer(id, { [question]: ship })
})

const Routes = Layer.mergeAll(
  HttpRouter.add(
    "GET",
    "/orders/:id",
    about(() => Effect.void)
  ),
  HttpRouter.add("PUT", "/orders/:id", about(place)),
  HttpRouter.add("POST", "/orders/:id/payment", about(pay)),
  HttpRouter.add("POST", "/orders/:id/decision", about(decide))
)

const port = Config.withDefault(Config.Int("PORT"), 3000)

HttpRouter.serve(Routes, { disableLogger: true }).pipe(
  Layer.provide(NodeHttpServer.layerConfig(createServer, { host: Config.succeed("127.0.0.1"), port })),
  Layer.provide(Thread.layerScheduler(Orders)),
  Layer.provide(Thread.layer(Orders, { lease: "2 seconds" })),
  Layer.provide(SqlCheckpointer.layerSqlite(file)),
  Layer.launch,
  NodeRuntime.runMain
)
