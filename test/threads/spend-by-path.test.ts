import { assert, it } from "@effect/vitest"
import { Effect } from "effect"
import { Budget, END, START, StateGraph, Task } from "effect-stategraph"
import { bytes, chain, Log, open, withStore } from "./fixtures.ts"

const pay = (money) => () => Budget.spend({ money }, Effect.void)
const job = chain({ pay: pay(0.1) })
const parts = ({ spentByPath }) => spentByPath.map(({ path, spent }) => [path.join("/"), spent.money])

/** Each superstep calls the job under a new key. */
const jobs = (count) =>
  StateGraph.make(Log)
    .addNode("each", () => Task.Task.use(({ step }) => Effect.asVoid(Task.call(`job${step}`, job, {}))))
    .addEdge(START, "each")
    .addConditionalEdges("each", () => Task.Task.useSync(({ step }) => (step < count ? "each" : END)), ["each", END])
    .compile()

it.effect(
  "shows a thread's spend by path through restarts, forks and pruning, with that of a failed child",
  withStore(function* () {
    const failing = chain({ pay: pay(4), fail: () => Effect.fail("no") })
    const graph = chain({
      own: pay(1),
      sub: chain({ pay: pay(2), apart: () => Effect.asVoid(chain({ inner: job }).invoke({})) }),
      call: () => Effect.ignore(Task.call("a/b", failing, {})),
      idle: () => Effect.void
    })
    const restarted = open(graph, { budget: {} })
    yield* (yield* restarted).start("t", {})
    const threads = yield* restarted
    assert.deepEqual(parts(yield* threads.state("t")), [
      ["", 1.1],
      ["call/a/b", 4],
      ["sub", 2]
    ])
    const history = yield* threads.history("t")
    assert.deepEqual(
      history.map(({ spent }) => spent.money),
      [7.1, 7.1, 3.1, 1, undefined]
    )

    yield* threads.fork("t", history[2].checkpointId)
    yield* threads.continue("t")
    yield* threads.prune("t", { keep: 1 })
    const last = yield* (yield* restarted).state("t")
    assert.deepEqual(
      [last.spent, parts(last)],
      [
        { money: 11.1 },
        [
          ["", 1.1],
          ["call/a/b", 8],
          ["sub", 2]
        ]
      ]
    )
  })
)

it.effect(
  "stores spend in proportion to the charges, however many paths they have",
  withStore(function* (store) {
    for (const count of [50, 200]) yield* (yield* open(jobs(count), { budget: {} })).start(`t${count}`, {})
    assert.isBelow((yield* bytes(store, "t200")) / (yield* bytes(store, "t50")), 5)
  })
)

it.effect(
  "counts what is spent past a thousand paths at the nearest path above",
  withStore(function* () {
    const threads = yield* open(jobs(1003), { budget: {} })
    yield* threads.start("t", {})
    const snapshot = yield* threads.state("t")
    assert.deepEqual([snapshot.spent, parts(snapshot).length, parts(snapshot)[0]], [{ money: 100.3 }, 1001, ["", 0.3]])
  })
)
