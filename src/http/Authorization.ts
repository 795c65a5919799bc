/**
 * Who may do what to which thread. `ThreadApi` exports it.
 */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { Unauthorized } from "effect/http-api/HttpApiError"
import type { HttpServerRequest } from "effect/http/HttpServerRequest"
import type { Question } from "../graph/Checkpoint.ts"
import type { Metadata, WhenBusy } from "../threads/Thread.ts"

/** Something that a request wants to do. A turn is a `start`, an `answer` or a `continue`, by whichever route it comes. */
export interface Access {
  /** The name given to `Thread.define`. */
  readonly graph: string
  /** A `list` is asked about once without a thread, and then, unless there is a `scope`, for each thread that it would show. */
  readonly thread: string | undefined
  /** All the metadata of the thread. Absent if there is no such thread yet. */
  readonly metadata?: Metadata | undefined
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
  /**
   * The caller has not asked to answer, and nothing will be done. The `"useChat"` routes ask like this to tell a client
   * whether it may answer. Decide as you would otherwise, but leave it out of an audit log or a rate limit.
   */
  readonly probe?: true | undefined
}

/**
 * Something that a request wants to do through an option of `ThreadApi.make`. Each option that you turn on may bring
 * operations of its own, so refuse those that you do not know.
 */
export type OptInAccess = {
  readonly graph: string
  readonly thread: string
  /** All the metadata of the thread. Absent if there is no such thread yet. */
  readonly metadata: Metadata | undefined
} & (
  | { readonly operation: "send"; readonly whenBusy: WhenBusy }
  | { readonly operation: "signal"; readonly signal: string }
  | { readonly operation: "setMetadata"; readonly keys: ReadonlyArray<string> }
  | { readonly operation: "inbox" | "withdraw" | "edit" | "regenerate" | "delete" }
)

/**
 * Decides each access: `false` is a 403, and `Unauthorized` a 401. It runs inside the group's middleware.
 *
 * **Example** (Keeping users to their own threads)
 *
 * ```ts
 * import { Effect, Layer } from "effect"
 * import type { Thread } from "effect-stategraph"
 * import { ThreadApi } from "effect-stategraph/http"
 * import { HttpServerRequest } from "effect/http"
 * import { HttpApiError } from "effect/http-api"
 *
 * const sessions = new Map([["Bearer a", "ada"]])
 *
 * const caller = HttpServerRequest.HttpServerRequest.use(({ headers }) => {
 *   const user = sessions.get(headers.authorization)
 *   return user === undefined ? Effect.fail(new HttpApiError.Unauthorized()) : Effect.succeed(user)
 * })
 *
 * // The `owner` option of `ThreadApi.layer` stores `user`. A free id has no metadata.
 * const owns = (metadata: Thread.Metadata | undefined) =>
 *   Effect.map(caller, (user) => metadata === undefined || metadata.user === user)
 *
 * export const Owners = Layer.succeed(ThreadApi.Authorization, {
 *   allows: ({ metadata }) => owns(metadata),
 *   allowsOptIn: ({ metadata, operation }) => (operation === "delete" ? owns(metadata) : Effect.succeed(false)),
 *   scope: () => Effect.map(caller, (user) => ({ user }))
 * })
 * ```
 */
export class Authorization extends Context.Service<
  Authorization,
  {
    readonly allows: (access: Access) => Effect.Effect<boolean, Unauthorized, HttpServerRequest>
    /** Decides the opt-in operations, of which `allows` never hears. Without it they are all refused. */
    readonly allowsOptIn?:
      | ((access: OptInAccess) => Effect.Effect<boolean, Unauthorized, HttpServerRequest>)
      | undefined
    /** The metadata of the threads that the caller may list. `{}` is every thread, and `undefined` asks `allows` about each. */
    readonly scope?:
      | ((access: { readonly graph: string }) => Effect.Effect<Metadata | undefined, Unauthorized, HttpServerRequest>)
      | undefined
  }
>()("effect-stategraph/ThreadApi/Authorization") {}
