// Sees tickets through. Every request has an id, so a client may die anywhere and start again, and two may run at once.
import { Effect, Schedule } from "effect"
import assert from "node:assert/strict"
import { inspect } from "node:util"
import { note, notes } from "../ledger.ts"
import { LABELS, ownerOf, Part, raceOf, teamOf } from "./graph.ts"

const STUCK = "2 minutes"

const patiently = (effect) =>
  Effect.retry(effect, {
    while: ({ reason }) => ["unavailable", "busy", "taken-over"].includes(reason),
    schedule: Schedule.spaced(50)
  })

const seeThrough = Effect.fnUntraced(function* (threads, ledger: string, id: string) {
  const owner = ownerOf(id)
  const send = (text: string, user: string, whenBusy = "queue") =>
    patiently(threads.send(id, { said: [text] }, { context: { user }, whenBusy, requestId: text, metadata: { owner } }))
  const signal = (part: number) => patiently(threads.signal(id, Part, part, { requestId: `part-${part}` }))
  const label = (key: string) => patiently(threads.setMetadata(id, { [key]: "yes" }))
  const until = (isReached) =>
    patiently(threads.state(id)).pipe(
      Effect.retry({ while: ({ _tag }) => _tag === "ThreadNotFoundError", schedule: Schedule.spaced(50) }),
      Effect.tap(({ error, status }) => Effect.sync(() => assert.ok(status !== "failed", `${id}: ${error?.message}`))),
      Effect.repeat({ until: isReached, schedule: Schedule.spaced(50) })
    )
  const isPast = (node: string, { state }) => state.acts.some((act) => act.startsWith(node))
  /** A ticket that has gone on without the request may stay busy for good, so the request is then given up. */
  const insist = (request, isNeedless) =>
    patiently(
      Effect.catchTag(request, "ThreadConflictError", (error) =>
        Effect.flatMap(threads.state(id), (ticket) => (isNeedless(ticket) ? Effect.void : Effect.fail(error)))
      )
    )

  yield* send("open", owner)
  yield* Effect.forEach(LABELS, label, { concurrency: "unbounded" })
  // These come early, and one comes twice.
  for (const part of [1, 2, 1]) yield* signal(part)
  yield* send("first", "guest")
  yield* send("own-steer", owner, "steer")
  yield* send("other-steer", "guest", "steer")
  yield* patiently(threads.withdraw(id, yield* send("regret", owner)))
  yield* send("last", owner)

  yield* until((ticket) => isPast("collect", ticket) || ticket.waits.some(({ kind }) => kind === "signal"))
  yield* signal(3)

  const asking = yield* until((ticket) => isPast("approve", ticket) || ticket.questions.length > 0)
  if (!isPast("approve", asking)) {
    const [{ expiresAt, id: question }] = asking.questions
    const isDecided = (ticket) => isPast("approve", ticket)
    const edit = threads.update(id, "collect", { edited: true }, { keepPending: true })
    if (raceOf(id).edit) yield* insist(Effect.andThen(edit, note(ledger, "edited", id)), isDecided)
    yield* Effect.sleep(Math.max(0, expiresAt + raceOf(id).lateness - Date.now()))
    const request = { answers: { [question]: "approved" }, context: { user: "clerk" }, requestId: "answer" }
    const answer = threads.submit(id, request).pipe(
      Effect.andThen(note(ledger, "told", id, "approved")),
      Effect.catchTag("InvalidAnswerError", () => {
        assert.ok(Date.now() >= expiresAt, `${id} was refused an answer before its deadline`)
        return note(ledger, "told", id, "expired")
      })
    )
    yield* insist(answer, isDecided)
  }

  const stamping = yield* until((ticket) => isPast("stamp", ticket) || ticket.status === "stopped")
  if (!isPast("stamp", stamping)) {
    // An edit that comes only after the stop is the thread's latest turn, and that has no error.
    if (stamping.error === undefined) {
      const steps = yield* patiently(threads.history(id))
      assert.equal(steps.find(({ checkpointId }) => checkpointId === stamping.checkpointId).source, "update")
    } else assert.equal(stamping.error.tag, "BudgetExceededError")
    yield* note(ledger, "stopped", id)
    yield* patiently(threads.setAccountLimits(teamOf(id), { stamps: 1000 }))
    yield* insist(threads.submit(id, { requestId: "continue" }), (ticket) => isPast("stamp", ticket))
  }
  yield* until((ticket) => isPast("stamp", ticket))

  yield* send("stop", "boss", "interrupt")
  yield* until((ticket) => ticket.status === "done" && isPast("reply to last", ticket))
})

/** Works on that many tickets at once: first those that were begun, and then new ones for as long as `wantsMore`. */
export const workOnTickets = (threads, ledger: string, lanes: number, wantsMore: () => boolean) => {
  const closed = new Set(notes(ledger, "closed").flat())
  const begun = new Set(notes(ledger, "begun").flat())
  const unfinished = [...begun].filter((id) => !closed.has(id))
  let next = begun.size

  const lane = Effect.gen(function* () {
    while (unfinished.length > 0 || wantsMore()) {
      const id = unfinished.shift() ?? `ticket-${next++}`
      const stuck = Effect.map(Effect.all([threads.state(id), threads.inbox(id)]), (found) =>
        assert.fail(`${id} is stuck: ${inspect(found, { depth: 5 })}`)
      )
      yield* note(ledger, "begun", id)
      yield* Effect.timeoutOrElse(seeThrough(threads, ledger, id), { duration: STUCK, orElse: () => stuck })
      yield* note(ledger, "closed", id)
    }
  })
  return Effect.replicateEffect(lane, lanes, { concurrency: "unbounded", discard: true })
}
