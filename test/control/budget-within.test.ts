import { assert, it } from "@effect/vitest"
import { Effect, Schedule } from "effect"
import { Budget, START, StateGraph } from "effect-stategraph"
import { chain, Log } from "../threads/fixtures.ts"

const search = (work = Effect.void) => Budget.spend({ searches: 1 }, work)
const logged = (work) => Effect.map(work, ({ _tag, failure }) => ({ log: [failure?.limit ?? _tag] }))

it.effect("keeps its spend through a node's retries, and each key's apart", () =>
  Effect.gen(function* () {
    let started = 0
    const failing = search(Effect.suspend(() => (started++, Effect.fail("no"))))
    const graph = StateGraph.make(Log)
      .addNode(
        "a",
        () =>
          logged(
            Effect.tap(Budget.within("k", { searches: 2 }, failing), Budget.within("other", { searches: 1 }, search()))
          ),
        { retry: Schedule.recurs(9) }
      )
      .addEdge(START, "a")
      .compile()
    const { log } = yield* graph.invoke({})
    assert.deepEqual([log, started, (yield* Budget.usage("searches")).spent], [[2], 2, 3])
  }).pipe(Effect.provide(Budget.layer({})))
)

it.effect("gives a refusal to the budget whose limit it was", () =>
  Effect.gen(function* () {
    const inner = Effect.as(Budget.within("inner", { searches: 5 }, Effect.andThen(search(), search())), "not refused")
    const graph = (searches) => chain({ a: () => logged(Budget.within("outer", { searches }, inner)) })
    assert.deepEqual([(yield* graph(1).invoke({})).log, (yield* graph(2).invoke({})).log], [[1], ["Success"]])
  })
)
