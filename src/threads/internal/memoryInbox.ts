/**
 * The inboxes of the store in memory.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { InboxItem, Wake } from "../Inbox.ts"
import type { Head, Inbox, Key, Lease } from "../Store.ts"
import type { MemorySchedules } from "./memorySchedules.ts"
import { claim, isUnclaimed } from "./memoryCatalog.ts"
import { matches } from "./metadata.ts"

/** What the store keeps for one thread's inbox. */
export class Mailbox {
  items: Array<InboxItem & { claimedBy?: string }> = []
  lastId = 0
  wakeAt: number | undefined
  group = ""
  readonly requests = new Map<string, { readonly id: number; readonly fingerprint: string }>()

  write(consume: ReadonlyArray<number> | undefined, wake: Wake | undefined, now: number): void {
    if (consume) this.items = this.items.filter(({ id }) => !consume.includes(id))
    if (wake === undefined) return
    this.wakeAt = this.items.some(({ id }) => id > wake.seen) ? now : wake.at
    this.group = wake.group
  }
}

interface Thread {
  readonly head: Omit<Head, "last">
  owner: string | undefined
  readonly mailbox: Mailbox
}

export interface Threads {
  readonly find: (key: Key) => Thread | undefined
  readonly create: (key: Key, now: number) => Thread
  readonly all: (graph: string) => Iterable<Thread>
  readonly schedules: MemorySchedules
}

/** When a thread will be due and its lease free. */
const dueAt = ({ head, mailbox }: Thread): number =>
  Math.max(mailbox.wakeAt ?? (head.status === "running" ? -Infinity : Infinity), head.leasedUntil ?? -Infinity)

export const makeMemoryInbox = ({
  all,
  create,
  find,
  schedules
}: Threads): { readonly inbox: Inbox; readonly changed: (graph: string) => void } => {
  const watchers = new Set<{ readonly graph: string; readonly onChange: () => void }>()
  const changed = (graph: string): void => {
    for (const watcher of watchers) if (watcher.graph === graph) watcher.onChange()
  }
  const makeDue = ({ head, mailbox }: Thread, now: number): void => {
    mailbox.wakeAt = Math.min(mailbox.wakeAt ?? now, now)
    changed(head.graph)
  }
  const atNow = <A>(use: (now: number) => A): Effect.Effect<A> => Effect.map(Clock.currentTimeMillis, use)

  const inbox: Inbox = {
    add: (key, { data, group, request }, options) =>
      atNow((now) => {
        if (options.schedule && !schedules.applies(key.graph, options.schedule)) return "missing"
        const found = find(key)
        if (found?.head.status === undefined && !options.create) return "missing"
        const makesIt = found === undefined || isUnclaimed(found, now)
        if (!matches(makesIt ? options.metadata : found.head.metadata, options.ifMetadata)) return "missing"
        const thread = found ?? create(key, now)
        claim(thread, options.metadata, now)
        const { mailbox } = thread
        if (found === undefined) mailbox.group = group
        const earlier = request && mailbox.requests.get(request.id)
        if (earlier) return earlier
        if (mailbox.items.length >= options.limit) return "full"
        const id = ++mailbox.lastId
        mailbox.items.push({ id, at: now, data })
        if (options.schedule) schedules.write(key.graph, options.schedule)
        if (request) mailbox.requests.set(request.id, { id, fingerprint: request.fingerprint })
        makeDue(thread, now)
        return { id, fingerprint: request?.fingerprint }
      }),

    items: (key) => Effect.sync(() => find(key)?.mailbox.items.map(({ at, data, id }) => ({ id, at, data })) ?? []),

    claim: (lease: Lease, id) =>
      Effect.sync(() => {
        const thread = find(lease)
        const item = thread?.owner === lease.owner ? thread.mailbox.items.find((one) => one.id === id) : undefined
        if (item) item.claimedBy = lease.owner
        return item !== undefined
      }),

    withdraw: (key, id, ifMetadata) =>
      atNow((now) => {
        const thread = find(key)
        const item = thread?.mailbox.items.find((one) => one.id === id)
        if (!thread || !item || (item.claimedBy !== undefined && item.claimedBy === thread.owner)) return false
        if (!matches(thread.head.metadata, ifMetadata)) return false
        thread.mailbox.write([id], undefined, now)
        makeDue(thread, now)
        return true
      }),

    due: ({ except, graph, limit }) =>
      atNow((now) => {
        // Only the first few are kept in order, since a scheduler asks again after every turn.
        const first: Array<Thread> = []
        let next = Infinity
        for (const thread of all(graph)) {
          const at = dueAt(thread)
          if (at > now) next = Math.min(next, at)
          else if ((first.length < limit || at < dueAt(first[limit - 1])) && !except.includes(thread.mailbox.group)) {
            first.splice(first.findLastIndex((other) => dueAt(other) <= at) + 1, 0, thread)
            if (first.length > limit) first.pop()
          }
        }
        const threads = first.map(({ head, mailbox }) => ({ id: head.id, group: mailbox.group }))
        return { threads, next: next < Infinity ? next : undefined }
      }),

    watch: (graph, onChange) => {
      const watcher = { graph, onChange }
      return Effect.asVoid(
        Effect.acquireRelease(
          Effect.sync(() => watchers.add(watcher)),
          () => Effect.sync(() => watchers.delete(watcher))
        )
      )
    }
  }
  return { inbox, changed }
}
