// Holds what the store says of the tickets against what their clients did and were told.
import { Effect } from "effect"
import assert from "node:assert/strict"
import { notes } from "../ledger.ts"
import { CREDITS, LABELS, NAP_MILLIS, ownerOf, teamOf } from "./graph.ts"

const auditTicket = Effect.fnUntraced(function* (threads, ledger: string, id: string) {
  const same = (actual, expected, what: string) =>
    assert.deepEqual(actual, expected, `${id}: ${what}: ${JSON.stringify(actual)}`)
  const owner = ownerOf(id)
  const { state, status } = yield* threads.state(id)
  same([status, (yield* threads.inbox(id)).items], ["done", []], "something is left")
  same(state.parts, [1, 2, 3], "the signals were not received once and in order")
  assert.ok(state.times[1] - state.times[0] >= NAP_MILLIS, `${id} woke early`)

  const metadata = { owner, ...Object.fromEntries(LABELS.map((key) => [key, "yes"])) }
  const listed = yield* threads.list({ where: metadata })
  same(
    listed.map((ticket) => [ticket.id, ticket.metadata]),
    [[id, metadata]],
    "its metadata does not find it"
  )

  // A steering message that cannot be read during an outage takes its place in the queue.
  const wasSteered = state.said[1] === "own-steer"
  const senders = {
    stop: "boss",
    first: "guest",
    ...(!wasSteered && { "own-steer": owner }),
    "other-steer": "guest",
    last: owner
  }
  same(
    state.said,
    ["open", ...(wasSteered ? ["own-steer"] : []), ...Object.keys(senders)],
    "the messages were not applied once and in order"
  )
  same(
    state.acts,
    [
      ...["draw", "nap", "collect", "approve", "stamp"].map((node) => `${node} as ${owner}`),
      ...Object.entries(senders).map(([text, user]) => `reply to ${text} as ${user}`)
    ],
    "the work was not done once and under its own context"
  )

  if (notes(ledger, "edited").flat().includes(id)) same(state.edited, true, "its edit was lost")
  for (const [of, verdict] of notes(ledger, "told"))
    if (of === id) same(state.verdict, verdict, `a client was told "${verdict}"`)
  const answers = (yield* threads.history(id, { inner: true })).flatMap(({ answered }) => answered?.context.user ?? [])
  same(answers, state.verdict === "approved" ? ["clerk"] : [], "the history has the wrong answers")
  return { wasSteered, verdict: state.verdict }
})

/** Gives the credits that were counted and never used, because a fault came between the reservation and the work. */
const auditAccount = Effect.fnUntraced(function* (threads, ledger: string, team: string) {
  const count = (kind: string) => notes(ledger, kind).filter(([of]) => of === team).length
  const [granted, { credits }] = [count("granted"), (yield* threads.account(team)).spent]
  assert.ok(granted <= CREDITS, `${team} was granted ${granted} of ${CREDITS} credits`)
  assert.ok(granted <= credits && credits <= CREDITS, `${team} counts ${credits} credits, and was granted ${granted}`)
  // A draw that a fault cut short before its work gives its credit back, which may be after another was refused.
  const cutShort = count("asked") - granted - count("refused")
  assert.ok(credits - granted <= cutShort, `${team} counts credits that nobody asked for`)
  assert.ok(count("refused") === 0 || credits + cutShort >= CREDITS, `${team} was refused with credits left`)
  return credits - granted
})

export const auditTickets = Effect.fnUntraced(function* (threads, ledger: string) {
  const distinct = (kind: string) => [...new Set(notes(ledger, kind).map(([first]) => first))]
  const [ids, told] = [distinct("begun"), notes(ledger, "told")]
  const tickets = yield* Effect.forEach(ids, (id) => auditTicket(threads, ledger, id))
  const unused = yield* Effect.forEach(new Set(ids.map(teamOf)), (team) => auditAccount(threads, ledger, team))
  const steered = tickets.filter(({ wasSteered }) => wasSteered).length
  assert.ok(steered > 0, "No message was steered")
  return {
    tickets: ids.length,
    steered,
    answeredInTime: tickets.filter(({ verdict }) => verdict === "approved").length,
    answersRefused: new Set(told.flatMap(([id, verdict]) => (verdict === "expired" ? id : []))).size,
    edited: distinct("edited").length,
    stoppedByAccount: distinct("stopped").length,
    accountsExhausted: distinct("refused").length,
    creditsCountedUnused: unused.reduce((sum, credits) => sum + credits, 0)
  }
})
