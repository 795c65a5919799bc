/**
 * The rules for a store's `schedules`. A store without them passes these.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Option from "effect/Option"
import type { Inbox, Schedules, ScheduleWrite } from "../../threads/Checkpointer.ts"
import * as Unsafe from "../../unsafe.ts"
import type { Rule } from "../Contract.ts"
import { MINUTE, rule, same, type Step, type Tools } from "./rule.ts"

/** `watch` promises two seconds. The rest is for a busy machine. */
const PATIENCE = "5 seconds"

const ODD = `'; -- "%_\\ é😀`

const together = { concurrency: "unbounded" } as const

const write = (id: string, revision: string, replaces?: string, due = 0): ScheduleWrite => ({
  id,
  revision,
  replaces,
  due,
  data: `data ${revision}`
})

const scheduleToolsFor = ({ key: { graph } }: Tools, schedules: Schedules, inbox: Inbox) => ({
  graph,
  schedules,
  /** The revision and the data, or nothing. */
  get: (id: string) =>
    Effect.map(schedules.get(graph, id), (found) =>
      Option.toArray(found).flatMap(({ data, revision }) => [revision, data])
    ),
  list: (tags: ReadonlyArray<string>, limit = 100, after?: string) =>
    Effect.map(schedules.list({ graph, tags, limit, after }), (page) => page.map(({ id }) => id)),
  fire: (id: string, schedule: ScheduleWrite, limit = 100) =>
    Effect.map(
      inbox.add({ graph, id }, { data: schedule.revision, group: "" }, { create: true, limit, schedule }),
      (added) => (typeof added === "string" ? added : "added")
    ),
  texts: (id: string) => Effect.map(inbox.items({ graph, id }), (items) => items.map(({ data }) => data))
})

const scheduleRule = (
  name: string,
  body: (tools: Tools & ReturnType<typeof scheduleToolsFor>) => Generator<Step<unknown>, void, never>
): Rule =>
  rule(name, function* (tools): Generator<Step<unknown>, void, never> {
    const { inbox, schedules } = tools.store
    if (inbox && schedules) yield* body({ ...tools, ...scheduleToolsFor(tools, schedules, inbox) })
  })

export const scheduleRules: ReadonlyArray<Rule> = [
  scheduleRule("sets a schedule only from its current revision", function* ({ get, graph, schedules }) {
    const data = `${JSON.stringify("\0")} ${ODD}\r\n${"x".repeat(100_000)}`
    const writes = [write(ODD, "a", "z"), write(ODD, "a"), write(ODD, "b"), write(ODD, "b", "z"), write(ODD, "b", "a")]
    const answers = yield* Effect.forEach(writes, (one) => schedules.set(graph, { ...one, data }))
    yield* same("the answers", answers, [false, true, false, false, true])
    yield* same("the schedule", yield* get(ODD), ["b", data])
    yield* same("another graph's", Option.isSome(yield* schedules.get(`${graph}!`, ODD)), false)
    const deleted = yield* Effect.forEach([`${graph}!`, graph, graph], (name) => schedules.delete(name, ODD, []))
    yield* same("deleting", [deleted, yield* get(ODD)], [[false, true, false], []])
    yield* same("a write after that", yield* schedules.set(graph, write(ODD, "c", "b")), false)
  }),

  scheduleRule("lists schedules by their tags, in pages", function* ({ fire, graph, list, schedules }) {
    const tagged = { b: ["red", ODD], A: ["red"], c: [], a: [ODD, "red"], d: [ODD] }
    for (const [id, tags] of Object.entries(tagged)) yield* schedules.set(graph, write(id, "1"), tags)
    yield* schedules.set(`${graph}!`, write("e", "1"), ["red"])
    const pages = Effect.fnUntraced(function* (tags: ReadonlyArray<string>) {
      const first = yield* list(tags, 2)
      return [first.length, ...[...first, ...(yield* list(tags, 9, first.at(-1)))].sort()]
    })
    yield* same("all", yield* pages([]), [2, "A", "a", "b", "c", "d"])
    yield* same("one tag", yield* pages(["red"]), [2, "A", "a", "b"])
    yield* same("two tags", yield* pages(["red", ODD]), [2, "a", "b"])
    yield* schedules.set(graph, write("A", "2", "1"))
    yield* fire("t", write("A", "3", "2"))
    yield* schedules.set(graph, write("a", "2", "1"), [ODD])
    yield* schedules.set(graph, write("c", "2", "stale"), ["red"])
    const deleted = [yield* schedules.delete(graph, "A", ["red", ODD]), yield* schedules.delete(graph, "b", ["red"])]
    yield* same("deleting by tags", deleted, [false, true])
    yield* schedules.set(graph, write("b", "2"), [])
    yield* same("after changes", yield* list(["red"]), ["A"])
  }),

  scheduleRule("lists the schedules that are due, and the next time", function* ({ fire, graph, schedules }) {
    const now = yield* Clock.currentTimeMillis
    const times = { late: now + 20 * MINUTE, second: now, soon: now + 10 * MINUTE, first: Math.floor(now / 2) }
    for (const [id, at] of Object.entries(times)) yield* schedules.set(graph, write(id, id, undefined, at))
    yield* schedules.set(`${graph}!`, write("other", "1"))
    const due = (limit: number) =>
      Effect.map(schedules.due({ graph, limit }), (found) => [...found.schedules.map(({ data }) => data), found.next])
    // On a clock that starts at zero, the two are due at the same time.
    if (now > 0) yield* same("with a limit", yield* due(1), ["data first", times.soon])
    yield* fire("t", write("first", "fired", "first", now + 5 * MINUTE))
    yield* same("after a firing", yield* due(9), ["data second", now + 5 * MINUTE])
  }),

  scheduleRule(
    "stores a firing with its schedule, or neither",
    function* ({ fire, get, graph, head, schedules, texts }) {
      yield* schedules.set(graph, write("s", "a"))
      const stale = [yield* fire("t", write("s", "b", "z")), yield* fire("t", write("gone", "b", "a"))]
      yield* same("stale firings, and their thread", [stale, yield* head], [["missing", "missing"], undefined])
      yield* same("a firing", yield* fire("t", write("s", "b", "a")), "added")
      yield* same("one into a full inbox", yield* fire("t", write("s", "c", "b"), 1), "full")
      yield* same("what they left", [yield* get("s"), yield* texts("t")], [["b", "data b"], ["b"]])
    }
  ),

  scheduleRule(
    "lets one of many firings and writes advance a schedule",
    function* ({ fire, get, graph, schedules, texts }) {
      yield* schedules.set(graph, write("s", "start"))
      const sent: Array<string> = []
      for (let round = 0, current = "start"; round < 10; round++) {
        const wins = (by: string) => {
          const change = write("s", `${by}${round}`, current)
          return by === "set"
            ? schedules.set(graph, change)
            : Effect.map(fire(by[0], change), (said) => said === "added")
        }
        const rivals = ["t1", "t2", "u1", "u2"].toSpliced(round % 5, 0, "set")
        const winners = (yield* Effect.filter(rivals, wins, together)).map((by) => `${by}${round}`)
        current = (yield* get("s"))[0]
        yield* same("the winners", winners, [current])
        if (!current.startsWith("set")) sent.push(current)
      }
      yield* same("the items", [...(yield* texts("t")), ...(yield* texts("u"))].sort(), sent.sort())
    }
  ),

  scheduleRule("tells a watcher of a schedule that was set", function* ({ graph, schedules }) {
    const told = yield* Latch.make()
    const isTold = yield* schedules
      .watch(graph, () => Unsafe.open(told))
      .pipe(
        Effect.andThen(schedules.set(graph, write("s", "a"), [])),
        Effect.andThen(Effect.timeoutOption(told.await, PATIENCE)),
        Effect.scoped
      )
    yield* same("whether it was told", Option.isSome(isTold), true)
  })
]
