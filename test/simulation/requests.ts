// What clients ask for: every operation on a thread.
import { Effect } from "effect"
import { SIGNALS } from "./actions.ts"
import type { Caller } from "./caller.ts"
import type { Plan } from "./graphs.ts"
import { LEASE, USERS, type World } from "./world.ts"

type Request = (caller: Caller, world: World, plan: Plan) => Effect.Effect<unknown>

const limits = ({ dice }: World) => ({
  maxSupersteps: dice.chance(0.1) ? dice.between(1, 3) : undefined,
  concurrency: dice.chance(0.2) ? dice.between(1, 2) : undefined
})

const start =
  (abandon: boolean): Request =>
  ({ thread, turn }, world, plan) => {
    const job = world.unique("job")
    return turn(
      "start",
      { input: plan.valuesOf(thread, job), context: plan.contextOf(job), abandon, ...limits(world) },
      { job, abandon }
    )
  }

/** Answers as a person would. For an unknown outcome that means looking whether the side effect happened. */
export const answer = ({ turn }: Caller, world: World, questions) => {
  const given = questions.map(({ id, kind, question }) => {
    if (kind === "ask") return { id, question, answer: world.unique("answer") }
    const done = world.all("effect").find(({ key }) => key === question.idempotencyKey)
    if (done === undefined) world.record("rerun", { key: question.idempotencyKey, id })
    return { id, answer: done ? { result: done.result } : "rerun" }
  })
  const answers = Object.fromEntries(given.map(({ answer, id }) => [id, answer]))
  return turn("answer", { answers, context: { user: "approver" } }, { given })
}

const signal = ({ call, request, thread }: Caller, world: World, name: string) => {
  const [sent, which] = [world.unique("signal"), SIGNALS.find((one) => one.name === name)]
  return request((requestId) =>
    call("signal", (threads) => threads.signal(thread, which, sent, { requestId }), { sent })
  )
}

const send =
  (whenBusy: string): Request =>
  ({ call, request, thread }, world, plan) => {
    const sent = world.unique("job")
    const [input, context] = [plan.valuesOf(thread, sent), plan.contextOf(sent)]
    return request((requestId) =>
      call(whenBusy, (threads) => threads.send(thread, input, { whenBusy, context, requestId }), { sent })
    )
  }

const awaitedSignals = (snapshot): Array<string> =>
  snapshot.waits.flatMap(({ kind, name }) => (kind === "signal" ? name : []))

const setLimit = ({ call }: Caller, user: string, tokens: number) =>
  call("set limits", (threads) => threads.setAccountLimits(user, { tokens }), { user, tokens })

/** Does what the thread's state calls for, as most real requests do. */
const goOn: Request = Effect.fnUntraced(function* (caller, world, plan) {
  const { value: snapshot } = yield* caller.state
  if (snapshot === undefined || snapshot.status === "done") return yield* start(false)(caller, world, plan)
  if (snapshot.questions.length > 0) return yield* answer(caller, world, world.dice.some(snapshot.questions))
  if (awaitedSignals(snapshot).length > 0)
    return yield* signal(caller, world, world.dice.pick(awaitedSignals(snapshot)))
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
    const job = unique("job")
    const options = { requestId, context: plan.contextOf(job), abandon: true }
    const use = (threads) => threads.start(thread, plan.valuesOf(thread, job), options)
    return requestId ? call("start with a used id", use) : Effect.void
  },
  cancel: ({ call, thread }) => call("cancel", (threads) => threads.cancel(thread)),
  abort: ({ call, thread }, { dice, unique }, plan) => {
    const job = unique("job")
    const use = (threads) => {
      const controller = new AbortController()
      const fire = Effect.delay(
        Effect.sync(() => controller.abort()),
        dice.between(0, 200)
      )
      const options = { signal: controller.signal, context: plan.contextOf(job) }
      return Effect.andThen(Effect.forkChild(fire), threads.start(thread, plan.valuesOf(thread, job), options))
    }
    return call("start with a signal", use, { job })
  },
  update: ({ call, thread }, { dice, unique }, plan) => {
    const [job, gate] = [unique("job"), dice.pick(plan.gates)]
    return call("update", (threads) => threads.update(thread, gate, plan.valuesOf(thread, job)), { job, gate })
  },
  keepingUpdate: ({ call, thread }, { dice, unique }, plan) => {
    const job = unique("edit")
    const use = (threads) => threads.update(thread, dice.pick(plan.gates), { log: [job] }, { keepPending: true })
    return call("update that keeps the work", use, { job })
  },
  fork: Effect.fnUntraced(function* ({ call, thread }, { dice }) {
    const options = { branches: true, inner: dice.chance(0.6) }
    const { value: steps } = yield* call("history", (threads) => threads.history(thread, options))
    // Inner steps are few among the rest, and have the most to go wrong.
    const inner = steps?.filter((step) => step.inner) ?? []
    const among = inner.length > 0 && dice.chance(0.5) ? inner : steps
    if (among?.length) yield* call("fork", (threads) => threads.fork(thread, dice.pick<any>(among).checkpointId))
  }),
  prune: ({ call, thread }, { dice }) =>
    call("prune", (threads) => threads.prune(thread, { keep: dice.between(1, 3) })),
  delete: ({ call, thread }) => call("delete", (threads) => threads.delete(thread)),
  wait: ({ call, thread }) => call("wait", (threads) => threads.wait(thread)),
  attach: ({ call, read, thread }) =>
    call("attach", (threads) => read(threads.attach(thread, { after: 0 }), { fromStart: true })),
  list: ({ call }) => call("list", (threads) => threads.list()),
  recover: ({ call }) => call("recover", (threads) => threads.recover()),
  setLimit: (caller, { dice }) => setLimit(caller, dice.pick(USERS), dice.between(5, 30))
}

/** The requests that need a scheduler. */
const inboxRequests: Record<string, Request> = {
  signal: (caller, world) => signal(caller, world, world.dice.pick(SIGNALS).name),
  queue: send("queue"),
  steer: send("steer"),
  interrupt: send("interrupt"),
  withdraw: ({ call, thread }, { all, dice }) => {
    // Any item that ever arrived, so that a withdrawal also races the item's use.
    const arrived = all("arrived").filter((one) => one.thread === thread)
    if (arrived.length === 0) return Effect.void
    const { item } = dice.pick(arrived.slice(-2))
    return call("withdraw", (threads) => threads.withdraw(thread, item), { item })
  }
}

/** Chooses the seed's kinds of request, and gives what makes one. */
export const chooseRequests = (world: World, plan: Plan) => {
  const { dice } = world
  const kinds = dice.some(Object.values(requests))
  const inboxKinds = dice.some(Object.values(inboxRequests))
  const choose = () =>
    world.scheduled && dice.chance(0.5) ? dice.pick(inboxKinds) : dice.chance(0.5) ? goOn : dice.pick(kinds)
  return (caller: Caller) => choose()(caller, world, plan)
}

/** Sees a thread through to its end, with a budget that is enough. */
export const repair = Effect.fnUntraced(function* (caller: Caller, world: World) {
  for (let round = 0; round < 500; round++) {
    const { value: inbox } = yield* caller.call("inbox", (threads) => threads.inbox(caller.thread))
    const { ending, value: snapshot } = yield* caller.state
    if (ending === "ThreadNotFoundError" || snapshot?.status === "done") {
      if (!inbox?.items.some(({ _tag }) => _tag === "Message")) return
      yield* Effect.sleep(LEASE / 4)
      continue
    }
    if (snapshot?.error?.tag === "BudgetExceededError")
      for (const user of USERS) yield* setLimit(caller, user, 1_000_000)
    if (snapshot?.status === "running") yield* caller.call("wait", (threads) => threads.wait(caller.thread))
    else if (snapshot?.status === "paused" && snapshot.questions.length > 0)
      yield* answer(caller, world, snapshot.questions)
    else if (snapshot?.status === "paused" && awaitedSignals(snapshot).length > 0)
      yield* signal(caller, world, awaitedSignals(snapshot)[0])
    else if (snapshot?.status === "paused" && snapshot.waits.length > 0) yield* Effect.sleep(LEASE / 2)
    else yield* caller.turn("continue", { budget: { tokens: 1_000_000 } })
  }
  world.record("stuck", { what: `${caller.thread} is not done after 500 rounds of repair` })
})
