/**
 * The tools with which an agent remembers, recalls and forgets facts.
 */
import { AiError } from "effect/ai/AiError"
import * as Tool from "effect/ai/Tool"
import * as Toolkit from "effect/ai/Toolkit"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { InvalidInputError } from "../graph/GraphError.ts"
import { StoreError } from "../threads/Checkpointer.ts"
import { LONGEST_QUERY } from "./internal/checks.ts"
import { type Collection, type Fields, type Items, type Memory, open } from "./Memory.ts"
import { EmbeddingModelChangedError, ItemMismatchError } from "./MemoryError.ts"

/** So that what `recall` gives fits in a prompt. */
const LONGEST_FACT = 2000

/** The Schema of the errors with which these tools can fail a run. Add it to the `errors` of `Thread.define`. */
export const Errors = Schema.Union([
  AiError,
  EmbeddingModelChangedError,
  InvalidInputError,
  ItemMismatchError,
  StoreError
])

/** The limit is a filter, which stays out of the JSON Schema, since not every provider takes `maxLength`. */
const text = (description: string, longest: number) =>
  Schema.String.annotate({ description }).check(
    Schema.makeFilter((given) => given.length <= longest || `Expected at most ${longest} characters`)
  )

const remember = Tool.make("remember", {
  description: "Saves one fact for later conversations. To correct a fact, forget the old one too.",
  parameters: Schema.Struct({
    fact: text("One short statement that makes sense without this conversation", LONGEST_FACT).check(
      Schema.makeFilter((fact) => fact.trim() !== "" || "Expected a fact, but it is blank")
    )
  }),
  success: Schema.Struct({ id: Schema.String }),
  failure: Errors
}).annotate(Tool.Idempotent, true)

const recall = Tool.make("recall", {
  description: "Searches the saved facts, and gives the best matches first. There may be more than it gives.",
  parameters: Schema.Struct({
    query: text("What to look for, in plain words. Leave it empty to see some facts on any subject", LONGEST_QUERY)
  }),
  success: Schema.Struct({ facts: Schema.Array(Schema.Struct({ id: Schema.String, fact: Schema.String })) }),
  failure: Errors
}).annotate(Tool.Readonly, true)

const forget = Tool.make("forget", {
  description: "Deletes one saved fact.",
  parameters: Schema.Struct({ id: Schema.String.annotate({ description: "The id that recall or remember gave" }) }),
  success: Schema.String,
  failure: Errors
}).annotate(Tool.Idempotent, true)

const toolkit = Toolkit.make(remember, recall, forget)

type Plain = typeof toolkit.tools

/** The toolkit that `make` gives. It needs no handler Layer, and a call needs `Memory` and `R`. */
export interface MemoryTools<R = never> {
  readonly tools: {
    readonly [Name in keyof Plain]: Plain[Name] extends Tool.Tool<infer N, infer Config>
      ? Tool.Tool<N, Config, Memory | R>
      : never
  }
}

/** The options of `make`. */
export interface Options<R> {
  /**
   * The namespace to keep the facts in, such as the user's id. It runs for each call, with the turn's services, so the
   * model cannot choose it.
   */
  readonly namespace: Effect.Effect<string, never, R>
  /** The most facts that `recall` gives. 10 by default. */
  readonly limit?: number | undefined
}

/** A fact's key comes from its text, so a call that is made or run twice stores it once. A model can copy 12 digits. */
const idOf = (fact: string): Effect.Effect<string> =>
  Effect.map(
    Effect.promise(() => crypto.subtle.digest("SHA-256", new TextEncoder().encode(fact))),
    (hash) => Array.from(new Uint8Array(hash, 0, 6), (byte) => byte.toString(16).padStart(2, "0")).join("")
  )

/**
 * Makes the tools `remember`, `recall` and `forget`, which keep facts in a collection of texts.
 *
 * **Example** (An agent that remembers facts about each user)
 *
 * ```ts
 * import { Context, Schema } from "effect"
 * import { Agent, Memory, MemoryTools } from "effect-stategraph"
 *
 * class User extends Context.Service<User, string>()("User") {}
 *
 * const Facts = Memory.define("facts", Schema.String)
 *
 * export const agent = Agent.make({ toolkit: MemoryTools.make(Facts, { namespace: User }) })
 * ```
 */
export const make = <F extends Fields, R = never>(
  collection: Collection<string, F>,
  { limit = 10, namespace }: Options<R>
): MemoryTools<R> => {
  // The tools that are returned name these requirements, so the run's type asks for them.
  const own = Effect.flatMap(namespace, (name) => open(collection, name)) as Effect.Effect<
    Items<string, F>,
    InvalidInputError
  >

  const handlers = toolkit.toHandlers({
    remember: Effect.fnUntraced(function* (params) {
      const fact = params.fact.trim()
      const id = yield* idOf(fact)
      yield* (yield* own).put(id, fact)
      return { id }
    }),

    recall: Effect.fnUntraced(function* ({ query }) {
      const facts = yield* own
      const found = query.trim() === "" ? (yield* facts.list({ limit })).items : yield* facts.search(query, { limit })
      return { facts: found.map(({ key, value }) => ({ id: key, fact: value })) }
    }),

    forget: Effect.fnUntraced(function* ({ id }) {
      const facts = yield* own
      // An id that cannot be a key is the model's mistake, and must not fail the run.
      const deleted = yield* Effect.catchTag(facts.delete(id), "InvalidInputError", () => Effect.succeed(false))
      return deleted ? "Forgotten." : "No fact has this id. It may have been forgotten already."
    })
  })

  const ready = Effect.flatMap(handlers, (context) => Effect.provideContext(toolkit, context))
  const kit: Toolkit.WithHandler<Plain> = {
    tools: toolkit.tools,
    handle: (...call) => Effect.flatMap(ready, ({ handle }) => handle(...call))
  }
  return kit as unknown as MemoryTools<R>
}
