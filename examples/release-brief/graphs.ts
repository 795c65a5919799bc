/** A task's graphs: one to open it, one to finish it, and one for each kind of round. */
import { Context, Effect, Schema } from "effect"
import { Budget, Sandbox, START, State, StateGraph } from "effect-stategraph"
import { Adapter } from "./adapter/Adapter.ts"
import { EvidenceRequiredError } from "./errors.ts"
import { propose, revise } from "./prompts.ts"
import { Count, Id, Progress, Reason, Report, type RoundRecord, Snapshot, Values } from "./shapes.ts"
import { BriefTools } from "./tools.ts"

/** Is told of each round once it is recorded. */
export const OnRound = Context.Reference<(record: RoundRecord) => Effect.Effect<void>>("release-brief/OnRound", {
  defaultValue: () => () => Effect.void
})

/** The graph `brief-open`. */
export const open = StateGraph.make(State.make({ snapshot: Schema.optionalKey(Snapshot) }), {
  output: Schema.Struct({ snapshot: Snapshot })
})
  .addNode("opened", () => Effect.map(Sandbox.call(BriefTools, "brief_open", {}), (snapshot) => ({ snapshot })))
  .addEdge(START, "opened")
  .compile({ name: "brief-open" })

/** The graph `brief-finish`. */
export const finish = StateGraph.make(
  State.make({ reason: Reason, rounds: Count, modelCalls: Count, report: Schema.optionalKey(Report) }),
  { output: Schema.Struct({ report: Report }) }
)
  .addNode("finished", ({ modelCalls, reason, rounds }) =>
    Effect.map(Sandbox.call(BriefTools, "brief_finish", { reason, rounds, modelCalls }), (report) => ({ report }))
  )
  .addEdge(START, "finished")
  .compile({ name: "brief-finish" })

/** Every round takes the task's progress and gives it back one round on. */
const Round = State.make({
  ...Progress.fields,
  /** The fields that a revise round writes. */
  fields: State.last(Schema.Array(Id), { initial: [] }),
  patches: State.last(Values, { initial: {} }),
  /** Whether the budget covers one more model call. A Loop's `done` is synchronous, so the last node asks for it. */
  affordable: State.last(Schema.Boolean, { initial: false })
})
type Round = typeof Round.Value

/** Whether the budget covers a model call now. */
export const affordable = Budget.canAfford({ modelCalls: 1 })

/** Reserves a model call and saves the charge before making it, so that no kill makes a call free. */
const paid = Effect.fnUntraced(function* <A, E, R>(round: Round, call: Effect.Effect<A, E, R>) {
  const reservation = yield* Budget.reserve({ modelCalls: 1 })
  const modelCalls = round.modelCalls + 1
  yield* Adapter.use(({ charge }) => charge(modelCalls))
  yield* reservation.start
  const answer = yield* call
  yield* reservation.settle()
  return { answer, modelCalls }
}, Effect.scoped)

/** Records the round after `rounds`, and gives the progress as the record has it. */
export const record = Effect.fnUntraced(function* (action: string, { modelCalls, next, rounds }: Progress) {
  const entry = yield* Sandbox.call(BriefTools, "brief_record", { round: rounds + 1, action, modelCalls, next })
  yield* OnRound.use((tell) => tell(entry))
  return { rounds: entry.round, modelCalls: entry.modelCalls, snapshot: entry.snapshot, next: entry.next }
})

const recorded = Effect.fnUntraced(function* (action: string, round: Round) {
  return { ...(yield* record(action, round)), affordable: yield* affordable }
})

/** Fails unless every one of `fields` has evidence. */
export const requireEvidence = ({ evidence }: Snapshot, fields: ReadonlyArray<string>) => {
  const lacking = fields.filter((field) => !(field in evidence))
  const message = `There is no evidence for ${JSON.stringify(lacking)}. Name a source in "initialEvidence", or use a runner that searches`
  return lacking.length === 0 ? Effect.void : Effect.fail(new EvidenceRequiredError({ message }))
}

const sampled = Effect.fnUntraced(function* (round: Round) {
  yield* requireEvidence(round.snapshot, round.fields)
  const { answer, modelCalls } = yield* paid(round, revise(round.snapshot, round.fields))
  return { patches: answer, modelCalls }
})

const planned = Effect.fnUntraced(function* (task: "plan" | "retrieve", round: Round) {
  const { answer, modelCalls } = yield* paid(round, propose(round.snapshot, task))
  return { next: answer, modelCalls }
})

const searched = ({ next }: Round) =>
  Effect.map(Sandbox.call(BriefTools, "brief_search", { ...next }), (snapshot) => ({ snapshot, next: null }))

/** A round in which the model writes `fields` and the checker judges them. */
export const reviseRound = (name: string) =>
  StateGraph.make(Round)
    .addNode("sampled", sampled)
    .addNode("patched", ({ patches }) =>
      Effect.as(Sandbox.call(BriefTools, "brief_patch", { patches }), { next: null })
    )
    .addNode("checked", () => Effect.map(Sandbox.call(BriefTools, "brief_check", {}), (snapshot) => ({ snapshot })))
    .addNode("recorded", (round) => recorded(name, round))
    .addEdge(START, "sampled")
    .addEdge("sampled", "patched")
    .addEdge("patched", "checked")
    .addEdge("checked", "recorded")
    .compile({ name })

/** A round in which the model chooses the next one. */
export const planRound = StateGraph.make(Round)
  .addNode("planned", (round) => planned("plan", round))
  .addNode("recorded", (round) => recorded("plan", round))
  .addEdge(START, "planned")
  .addEdge("planned", "recorded")
  .compile({ name: "brief-replan" })

/** A round that carries out a planned search. It is free. */
export const searchRound = StateGraph.make(Round)
  .addNode("searched", searched)
  .addNode("recorded", (round) => recorded("search", round))
  .addEdge(START, "searched")
  .addEdge("searched", "recorded")
  .compile({ name: "brief-search" })

/** A round that chooses a search and carries it out. */
export const retrieveRound = StateGraph.make(Round)
  .addNode("planned", (round) => planned("retrieve", round))
  .addNode("searched", searched)
  .addNode("recorded", (round) => recorded("retrieve", round))
  .addEdge(START, "planned")
  .addEdge("planned", "searched")
  .addEdge("searched", "recorded")
  .compile({ name: "brief-iterative-retrieval" })

/** Any round. */
export type RoundGraph = ReturnType<typeof reviseRound> | typeof planRound | typeof searchRound | typeof retrieveRound
