/**
 * The ways in which building or running a graph fails. A node's own error is never wrapped in one of these.
 */
import * as Data from "effect/Data"
import * as Formatter from "effect/Formatter"
import * as Schema from "effect/Schema"
import type { Checkpoint } from "./Checkpoint.ts"
import type { Question } from "./Pause.ts"

/** The fields of every error after which a run can be continued. */
interface Stopped<S> {
  /** The last state. */
  readonly state: S
  /** The nodes due next. */
  readonly next: ReadonlyArray<string>
  /** Pass it to `invoke`, `run` or `stream` to continue the run. */
  readonly checkpoint: Checkpoint<S>
}

interface OutOfSteps<S> extends Stopped<S> {
  readonly limit: number
  /** The supersteps that kept repeating, in order. Empty if none did. */
  readonly cycle: ReadonlyArray<string>
  /** The subgraph that ran out of steps. Empty for the graph itself. */
  readonly path: ReadonlyArray<string>
}

const describe = ({ cycle, next, path }: OutOfSteps<unknown>): string =>
  (path.length > 0 ? ` in subgraph "${path.join("/")}"` : "") +
  (cycle.length > 0 ? `, repeating ${[...cycle, cycle[0]].join(" -> ")}` : "") +
  `. Due next: ${[...new Set(next)].join(", ")}`

/** Work was still pending after `recursionLimit` supersteps. */
export class GraphRecursionError<out S = unknown> extends Data.TaggedError("GraphRecursionError")<OutOfSteps<S>> {
  override get message(): string {
    return `Reached the recursion limit of ${this.limit} supersteps${describe(this)}`
  }
}

/** A graph without a limit of its own was still running after 10,000 supersteps. */
export class SafetyCeilingError<out S = unknown> extends Data.TaggedError("SafetyCeilingError")<OutOfSteps<S>> {
  override get message(): string {
    return `Reached the safety ceiling of ${this.limit} supersteps${describe(this)}. Set recursionLimit to allow more`
  }
}

/** The caller's `signal` fired. `reason` is the signal's reason. */
export class RunAbortedError<out S = unknown> extends Data.TaggedError("RunAbortedError")<
  Stopped<S> & { readonly reason: unknown }
> {
  override get message(): string {
    return `The run was aborted: ${this.reason instanceof Error ? this.reason.message : Formatter.format(this.reason)}`
  }
}

/** The run paused, so `invoke` has no final state to give. `run` and `stream` report a pause as an outcome. */
export class GraphPausedError<out S = unknown> extends Data.TaggedError("GraphPausedError")<
  Stopped<S> & { readonly questions: ReadonlyArray<Question> }
> {
  override get message(): string {
    const at = [...this.questions, ...this.checkpoint.breakpoints, ...this.checkpoint.waits].map(({ path, node }) =>
      [...path, node].join("/")
    )
    return `The run paused at ${[...new Set(at)].join(", ")}`
  }
}

/** The graph's structure is wrong. `compile` throws this error, and `compileResult` returns it. */
export class InvalidGraphError extends Schema.TaggedError<InvalidGraphError>()("InvalidGraphError", {
  problems: Schema.Array(Schema.String)
}) {
  override get message(): string {
    return `Invalid graph:${this.problems.map((problem) => `\n- ${problem}`).join("")}`
  }
}

/** A limit is out of its range. No work was done. */
export class InvalidLimitError extends Schema.TaggedError<InvalidLimitError>()("InvalidLimitError", {
  option: Schema.String,
  message: Schema.String
}) {}

/** The input does not fit the graph's Schemas, or a checkpoint does not fit the graph. */
export class InvalidInputError extends Schema.TaggedError<InvalidInputError>()("InvalidInputError", {
  field: Schema.optional(Schema.String),
  message: Schema.String
}) {}

/** The final state does not fit the graph's output Schema. */
export class InvalidOutputError extends Schema.TaggedError<InvalidOutputError>()("InvalidOutputError", {
  message: Schema.String
}) {}

/**
 * A write names an unknown field, does not fit its field's Schema, or conflicts with another write of the superstep.
 */
export class InvalidUpdateError extends Schema.TaggedError<InvalidUpdateError>()("InvalidUpdateError", {
  nodes: Schema.Array(Schema.String),
  field: Schema.optional(Schema.String),
  message: Schema.String
}) {}

/** A router or a Command chose a target that it cannot go to, or sent a payload that the target cannot take. */
export class InvalidRouteError extends Schema.TaggedError<InvalidRouteError>()("InvalidRouteError", {
  node: Schema.String,
  target: Schema.String,
  message: Schema.String
}) {}

/**
 * An answer's id is not that of an open question, or its value does not fit the question's Schema. The question stays
 * open.
 */
export class InvalidAnswerError extends Schema.TaggedError<InvalidAnswerError>()("InvalidAnswerError", {
  id: Schema.String,
  message: Schema.String
}) {}

/** The run has nothing left to do, but a join still waits for some of its sources. */
export class IncompleteJoinError extends Schema.TaggedError<IncompleteJoinError>()("IncompleteJoinError", {
  node: Schema.String,
  waitingFor: Schema.Array(Schema.String)
}) {
  override get message(): string {
    return (
      `The run ended while the join into "${this.node}" still waited for ${this.waitingFor.join(", ")}. ` +
      "If that is intended, give the join { allowIncomplete: true }"
    )
  }
}

/**
 * A node was triggered again after it had used up its `maxVisits`, and it has no `otherwise`. `Checkpoint.catchTag`
 * gives the checkpoint at which the run stopped.
 */
export class VisitLimitError extends Schema.TaggedError<VisitLimitError>()("VisitLimitError", {
  node: Schema.String,
  limit: Schema.Int,
  /** The names of the subgraphs that contain the node, outermost first. */
  path: Schema.Array(Schema.String)
}) {
  override get message(): string {
    const visits = this.limit === 1 ? "its one visit" : `its ${this.limit} visits`
    return `Node "${[...this.path, this.node].join("/")}" is due again after ${visits}. Give it an otherwise option to go on elsewhere`
  }
}

/** Calls of `Task.call` are nested more than `limit` deep, as when a graph calls itself without end. */
export class CallDepthError extends Schema.TaggedError<CallDepthError>()("CallDepthError", {
  limit: Schema.Int,
  path: Schema.Array(Schema.String)
}) {
  override get message(): string {
    return `Graphs are calling each other more than ${this.limit} deep, at ${this.path.slice(-6).join("/")}`
  }
}

/** One attempt of a node took longer than its `timeout`, and was interrupted. */
export class NodeTimeoutError extends Schema.TaggedError<NodeTimeoutError>()("NodeTimeoutError", {
  node: Schema.String,
  millis: Schema.Finite
}) {
  override get message(): string {
    return `Node "${this.node}" timed out after ${this.millis} ms`
  }
}

/**
 * The run repeated the same `cycle` of steps `times` times without any change, so it would not have ended by itself.
 */
export class RepeatError extends Schema.TaggedError<RepeatError>()("RepeatError", {
  /** The nodes, or for an agent the tools, of each step of the cycle. */
  cycle: Schema.Array(Schema.String),
  times: Schema.Int
}) {
  override get message(): string {
    return `Stuck in a loop: ${this.cycle.join(" -> ")} gave the same result ${this.times} times`
  }
}
