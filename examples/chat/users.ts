/** A demo of signing in, with no security at all: a request names its user, and is believed. Put your own here. */
import { Effect, Schema } from "effect"
import { HttpServerRequest } from "effect/http"
import { HttpApiError } from "effect/http-api"

export const User = Schema.Struct({
  id: Schema.String,
  name: Schema.String,
  role: Schema.Literals(["customer", "staff"])
})

export type User = typeof User.Type

export const USERS: ReadonlyArray<User> = [
  { id: "ada", name: "Ada", role: "customer" },
  { id: "ben", name: "Ben", role: "customer" },
  { id: "sam", name: "Sam", role: "staff" }
]

/** Who has sent this request. */
export const caller = HttpServerRequest.HttpServerRequest.use(({ headers }) => {
  const user = USERS.find(({ id }) => id === headers["x-demo-user"])
  return user ? Effect.succeed(user) : Effect.fail(new HttpApiError.Unauthorized())
})
