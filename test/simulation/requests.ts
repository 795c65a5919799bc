// What clients ask for: every operation on a thread.
import { Effect } from "effect"
import type { Caller } from "./caller.ts"
import type { Plan } from "./graphs.ts"
import type { World } from "./world.ts"

type Request = (caller: Caller, world: World, plan: Plan) => Effect.Effect<unknown>

const limits = ({ dice }: World) => ({
  maxSupersteps: dice.chance(0.1) ? dice.between(1, 3) : undefined,
  concurrency: dice.chance(0.2) ? dice.between(1, 2) : undefined
})

const start =
  (abandon: boolean): Request =>
  ({ thread, turn }, world, plan) => {
    const job = world.unique("job")
    return turn("start", { input: plan.valuesOf(thread, job), abandon, ...limits(world) }, { job })
  }

/** Answers as a person would. For an unknown outcome that means looking whether the side effect happened. */
export const answer = ({ turn }: Caller, world: World, questions) => {
  const given = questions.map(({ id, kind, question }) => {
    if (kind === "ask") return { id, question, answer: world.unique("answer") }
    const done = world.all("effect").find(({ key }) => key === question.idempotencyKey)
    if (done === undefined) world.record("rerun", { key: question.idempotencyKey, id })
    return { id, answer: done ? { result: done.result } : "rerun" }
  })
  return turn("answer", { answers: Object.fromEntries(given.map(({ answer, id }) => [id, answer])) }, { given })
}

/** Does what the thread's state calls for, as most real requests do. */
const goOn: Request = Effect.fnUntraced(function* (caller, world, plan) {
  const { value: snapshot } = yield* caller.state
  if (snapshot === undefined || snapshot.status === "done") return yield* start(false)(caller, world, plan)
  if (snapshot.questions.length > 0) return yield* answer(caller, world, world.dice.some(snapshot.questions))
  const budget = snapshot.error?.tag === "BudgetExceededError" ? { tokens: snapshot.spent.tokens + 10 } : undefined
  return yield* caller.turn("continue", { budget, ...limits(world) })
})

const requests: Record<string, Request> = {
  start: start(false),
  abandon: start(true),
  continue: ({ turn }) => turn("continue", {}),
  wrongAnswer: Effect.fnUntraced(function* ({ state, turn }) {
    const question = (yield* state).value?.questions[0]
    if (question) yield* turn("wrong answer", { answers: { [question.id]: 42 } })
  }),
  usedId: ({ call, thread }, { all, unique }, plan) => {
    const { requestId } =
      all("return").findLast((one) => one.thread === thread && one.ending === "ok" && one.requestId) ?? {}
    const use = (threads) => threads.start(thread, plan.valuesOf(thread, unique("job")), { requestId, abandon: true })
    return requestId ? call("start with a used id", use) : Effect.void
  },
  cancel: ({ call, thread }) => call("cancel", (threads) => threads.cancel(thread)),
  signal: ({ call, thread }, { dice, unique }, plan) => {
    const job = unique("job")
    const use = (threads) => {
      const controller = new AbortController()
      const fire = Effect.delay(
        Effect.sync(() => controller.abort()),
        dice.between(0, 200)
      )
      const options = { signal: controller.signal }
      return Effect.andThen(Effect.forkChild(fire), threads.start(thread, plan.valuesOf(thread, job), options))
    }
    return call("start with a signal", use, { job })
  },
  update: ({ call, thread }, { dice, unique }, plan) => {
    const [job, gate] = [unique("job"), dice.pick(plan.gates)]
    return call("update", (threads) => threads.update(thread, gate, plan.valuesOf(thread, job)), { job, gate })
  },
  fork: Effect.fnUntraced(function* ({ call, thread }, { dice }) {
    const options = { branches: true, inner: dice.chance(0.6) }
    const { value: steps } = yield* call("history", (threads) => threads.history(thread, options))
    if (steps?.length) yield* call("fork", (threads) => threads.fork(thread, dice.pick<any>(steps).checkpointId))
  }),
  prune: ({ call, thread }, { dice }) =>
    call("prune", (threads) => threads.prune(thread, { keep: dice.between(1, 3) })),
  delete: ({ call, thread }) => call("delete", (threads) => threads.delete(thread)),
  wait: ({ call, thread }) => call("wait", (threads) => threads.wait(thread)),
  attach: ({ call, read, thread }) =>
    call("attach", (threads) => read(threads.attach(thread, { after: 0 }), { fromStart: true })),
  list: ({ call }) => call("list", (threads) => threads.list()),
  recover: ({ call }) => call("recover", (threads) => threads.recover())
}

/** Chooses the seed's kinds of request, and gives what makes one. */
export const chooseRequests = (world: World, plan: Plan) => {
  const { dice } = world
  const kinds = dice.some(Object.values(requests))
  return (caller: Caller) => (dice.chance(0.5) ? goOn : dice.pick(kinds))(caller, world, plan)
}

/** Sees a thread through to its end, with a budget that is enough. */
export const repair = Effect.fnUntraced(function* (caller: Caller, world: World) {
  for (let round = 0; round < 100; round++) {
    const { ending, value: snapshot } = yield* caller.state
    if (ending === "ThreadNotFoundError" || snapshot?.status === "done") return
    if (snapshot?.status === "running") yield* caller.call("wait", (threads) => threads.wait(caller.thread))
    else if (snapshot?.status === "paused" && snapshot.questions.length > 0)
      yield* answer(caller, world, snapshot.questions)
    else yield* caller.turn("continue", { budget: { tokens: 1_000_000 } })
  }
  world.record("stuck", { what: `${caller.thread} is not done after 100 rounds of repair` })
})
