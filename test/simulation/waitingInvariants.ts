// What must hold of the inbox, of waits, and of contexts and accounts.
import { acceptedAnswers, asked, beginnings, distinct, type Invariant, wentBack } from "./invariants.ts"
import type { Fact, World } from "./world.ts"

const about = (world: World, kind: string, sent: string) => world.all(kind).filter((fact) => fact.sent === sent)

/** Whether pending work may have been dropped, and with it a signal that was stored for a task which never ran again. */
const droppedWork = (world: World, thread: string) =>
  wentBack(world, thread) ||
  world.all("call").some((call) => call.thread === thread && call.abandon) ||
  asked(world, thread, "interrupt", "update", "start with a used id").length > 0

export const waitingInvariants: Record<string, Invariant> = {
  *"an accepted message or signal enters the inbox once"(world) {
    for (const sent of distinct(world.all("call"), "sent").filter(Boolean)) {
      const arrivals = about(world, "arrived", sent)
      if (arrivals.length === 0 && about(world, "return", sent).some(({ ending }) => ending === "ok"))
        yield `${sent} was accepted, and never listed`
      if (distinct(arrivals, "life").length < arrivals.length) yield `${sent} arrived twice`
    }
  },

  *"a message is applied once, unless it is withdrawn or still listed"(world, lives) {
    for (const { life, sent, thread } of world.all("arrived").filter(({ isMessage }) => isMessage)) {
      const { by, isPendingInput } = about(world, "left", sent).find((left) => left.life === life) ?? ({} as Fact)
      if (by === undefined && about(world, "listed", sent).length === 0) yield `${sent} has vanished`
      const found = lives.find((one) => one.thread === thread && one.life === life)
      const applied = found ? beginnings(found, sent).length : 0
      // A turn that is stopped before it has merged its message keeps it as pending work, which a fork or a delete drops.
      if (applied === 0 && isPendingInput && wentBack(world, thread)) continue
      if (applied !== (by === "write" ? 1 : 0)) yield `${sent} left by ${by}, and was applied ${applied} times`
    }
  },

  *"a signal is received once, unless it is withdrawn or still listed"(world) {
    for (const { sent, thread } of world.all("arrived").filter(({ isMessage }) => !isMessage)) {
      const ways = about(world, "left", sent).map(({ by }) => by)
      if (ways.length + about(world, "listed", sent).length === 0) yield `${sent} has vanished`
      const used = ways.filter((by) => by === "write").length
      const receivers = distinct(about(world, "received", sent), "place").length
      if (receivers > used || (receivers < used && !droppedWork(world, thread)))
        yield `${sent} left by ${ways.join() || "nothing"}, and was received by ${receivers} tasks`
    }
    for (const [place, facts] of Map.groupBy(world.all("received"), ({ place, run }) => `${place} of ${run}`))
      if (distinct(facts, "sent").length > 1) yield `${place} received ${distinct(facts, "sent").join(" and ")}`
  },

  *"messages and signals are used in order"(world) {
    for (const { isMessage, passed, sent, way } of world.all("left").filter(({ by }) => by === "write"))
      for (const earlier of passed) {
        const comesFirst =
          way === "steer"
            ? earlier.way === way && world.users.get(earlier.sent) === world.users.get(sent)
            : earlier.way === way || (way === "queue" && isMessage && earlier.isMessage)
        if (comesFirst) yield `${sent} overtook ${earlier.sent}`
      }
  },

  *"an item whose withdrawal succeeded was not used"(world) {
    for (const { call, item, thread } of world.all("return").filter(({ withdrawn }) => withdrawn))
      if (
        !world.all("left").some((left) => left.thread === thread && left.item === item && left.by === "inbox.withdraw")
      )
        yield `${call} succeeded, and did not remove item ${item}`
  },

  *"exactly one of an answer and its deadline wins"(world) {
    const accepted = acceptedAnswers(world)
    for (const { place, question, run } of world.all("expired")) {
      if (world.all("heard").some((heard) => heard.question === question)) yield `"${question}" was heard, and expired`
      if (accepted.some((answer) => answer.question === question)) yield `"${question}" accepted an answer, and expired`
      if (world.all("received").some((one) => one.place === place && one.run === run))
        yield `${place} received a signal, and expired`
    }
  },

  *"no sleep ends early"(world) {
    if (world.all("fault").some(({ fault }) => fault === "clock skew")) return
    const began = Map.groupBy(world.all("lay down"), ({ place }) => place as string)
    for (const { at, millis, place } of world.all("woke"))
      if (at - began.get(place)![0].at < millis) yield `${place} woke before ${millis} ms had passed`
  },

  *"work runs only under the context of its input"(world) {
    for (const { current, job, place, provided } of world.all("acted")) {
      const user = world.users.get(job) ?? current
      if (provided !== user || current !== user || user === "approver")
        yield `${place} of ${user} ran as ${current}, with the services of ${provided}`
    }
  },

  *"an account never grants more than its limit, and never undercounts"(world) {
    if (world.accountLimit === undefined) return
    for (const { tokens: counted, user } of world.all("account")) {
      let [spent, limit] = [0, world.accountLimit]
      for (const { kind, tokens } of world.facts.filter((fact) => fact.user === user)) {
        if (kind === "call") limit = Math.max(limit, tokens)
        if (kind === "spend" && (spent += tokens) > limit) yield `${user} spent ${spent} of ${limit} tokens`
      }
      if (counted < spent) yield `${user} spent ${spent}, and the account counts ${counted}`
    }
  }
}
