/**
 * Who may do what to which thread. `ThreadApi` exports it.
 */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { Unauthorized } from "effect/http-api/HttpApiError"
import type { HttpServerRequest } from "effect/http/HttpServerRequest"
import type { Question } from "../graph/Checkpoint.ts"

/** Something that a request wants to do. A turn is a `start`, an `answer` or a `continue`, by whichever route it comes. */
export interface Access {
  /** The name given to `Thread.define`. */
  readonly graph: string
  /** A `list` is asked about once without a thread, and then for each thread that it would show. */
  readonly thread: string | undefined
  /** A `start` that may drop pending work needs `abandon` too. */
  readonly operation:
    | "list"
    | "state"
    | "history"
    | "attach"
    | "start"
    | "abandon"
    | "answer"
    | "continue"
    | "cancel"
    | "fork"
  /** The open questions that an `answer` would settle. Empty for other operations. */
  readonly questions: ReadonlyArray<Question>
}

/** Decides each access: `false` is a 403, and `Unauthorized` a 401. It runs inside the group's middleware. */
export class Authorization extends Context.Service<
  Authorization,
  { readonly allows: (access: Access) => Effect.Effect<boolean, Unauthorized, HttpServerRequest> }
>()("effect-stategraph/ThreadApi/Authorization") {}
