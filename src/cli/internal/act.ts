/**
 * What an operator can do to a thread, from the page or the command line. Each action names what it was meant for: an
 * answer its question, a cancellation its turn, and the others the thread's position.
 */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { InvalidAnswerError, InvalidInputError } from "../../graph/GraphError.ts"
import { exactCodec, jsonSchemaFor, messageOf, openQuestions } from "../../graph/internal.ts"
import { Checkpointer } from "../../threads/Checkpointer.ts"
import {
  headOf,
  IfAt,
  Internals,
  metaOf,
  positionIn,
  readUnleased,
  whileAt,
  type WithInternals
} from "../../threads/internal.ts"
import { ThreadConflictError } from "../../threads/ThreadError.ts"
import { check, sentenceOf } from "../form/check.ts"
import { fieldOf } from "../form/field.ts"
import { droppedAnswers } from "./droppedAnswers.ts"
import { ConfirmationError, UsageError } from "./errors.ts"
import type { Operator } from "./operator.ts"

const { Int, Json, optional, String: Text } = Schema

const Action = Schema.TaggedUnion({
  Answer: { question: Text, value: Json, recursionLimit: Int },
  /** `limits` are set first: those of `account`, or else those of the thread's own budget. */
  Continue: {
    position: Text,
    recursionLimit: Int,
    limits: optional(Schema.Record(Text, Schema.Finite)),
    account: optional(Text)
  },
  Signal: { position: optional(Text), name: Text, value: Json, requestId: optional(Text) },
  Fork: { position: Text, checkpointId: Int },
  Cancel: { turn: Text }
})

export type Action = typeof Action.Type

export const ActionRequest = Schema.Struct({
  graph: Text,
  id: Text,
  action: Action,
  confirmed: Schema.Array(Schema.Literals(["upgrade", "drop-answers"]))
})

export type ActionRequest = typeof ActionRequest.Type

const misfitOf = (schema: Schema.Json, value: Schema.Json): string => sentenceOf(check(fieldOf(schema), value))

const tooLate = (thread: string, why: string): ThreadConflictError =>
  new ThreadConflictError({ thread, reason: "already-applied", detail: `${why}. Nothing was done` })

/** It returns once the action is stored. A turn that it starts goes on for as long as the Operator lasts. */
export const act = Effect.fnUntraced(function* (operator: Operator, { action, confirmed, graph, id }: ActionRequest) {
  const threads = yield* operator.threads(graph, confirmed.includes("upgrade"))
  const store = yield* operator.onStore(Checkpointer)
  const { backend, host } = (threads as unknown as WithInternals)[Internals]
  const key = { graph, id }
  const { head, meta, stored } = yield* readUnleased(store, key)

  // The threads check this again under the lease. Here it comes before any other refusal or confirmation.
  const position = "position" in action ? action.position : undefined
  if (position !== undefined && position !== positionIn(stored))
    return yield* tooLate(id, "has moved on since you saw it")
  const atPosition = { [IfAt]: position, ifMetadata: undefined }

  switch (action._tag) {
    case "Answer": {
      const { question, recursionLimit, value } = action
      const open = openQuestions(stored.frame).find((one) => one.id === question)
      const message = open ? misfitOf(open.answerSchema, value) : "This question is not open. It may have been answered"
      if (message !== "") return yield* new InvalidAnswerError({ id: question, message })
      return yield* Effect.asVoid(threads.submit(id, { answers: { [question]: value }, recursionLimit }))
    }
    case "Continue": {
      const { account, limits, recursionLimit } = action
      if (head.status === "done") return yield* new UsageError({ message: `Thread "${id}" is done` })
      if (account !== undefined) {
        // A mistyped key would make a new account, and raise nothing.
        if (Object.keys((yield* threads.account(account)).limits).length === 0)
          return yield* new UsageError({ message: `No account "${account}" has a limit` })
        yield* whileAt(host, id, action.position, threads.setAccountLimits(account, limits ?? {}))
      }
      const budget = account === undefined ? limits : undefined
      return yield* Effect.asVoid(threads.submit(id, { ...atPosition, recursionLimit, budget }))
    }
    case "Signal": {
      const { name, value } = action
      const signal = yield* operator.signal(name)
      const invalid = (why: string) =>
        new InvalidInputError({ field: name, message: `Invalid signal "${name}": ${why}` })
      const misfit = misfitOf(jsonSchemaFor(signal.schema), value)
      if (misfit !== "") return yield* invalid(misfit)
      const decoded = yield* Effect.mapError(Effect.fromResult(exactCodec(signal.schema).decode(value)), (issue) =>
        invalid(messageOf(issue))
      )
      // Of two people who send this signal at one position, only the first gets it into the inbox.
      const requestId = action.requestId ?? (position && `${name.slice(0, 100).toWellFormed()} at ${position}`)
      return yield* Effect.asVoid(threads.signal(id, signal, decoded, { ...atPosition, requestId }))
    }
    case "Fork": {
      const { checkpointId } = action
      const nodes = confirmed.includes("drop-answers") ? [] : yield* droppedAnswers(store, key, stored, checkpointId)
      if (nodes.length === 0) return yield* Effect.asVoid(threads.fork(id, checkpointId, atPosition))
      const message =
        `This fork drops the answers that were given to ${nodes.join(", ")}. ` +
        "Their questions are asked again, and what was done after them may be done again"
      return yield* new ConfirmationError({ confirm: "drop-answers", message })
    }
    case "Cancel": {
      const isMeant = ({ turn = "" }: typeof meta) => turn === action.turn
      if (head.status !== "running") return yield* tooLate(id, "is not running")
      if (!isMeant(meta)) return yield* tooLate(id, "has begun another turn")
      return yield* backend.cancel(id, Effect.map(Effect.flatMap(headOf(store, key), metaOf), isMeant))
    }
  }
})
