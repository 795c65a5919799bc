import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Mutable } from "effect/Types"
import type { Entry, Head, Key, Lease, Records, Service } from "../Store.ts"
import { claim, makeMemoryCatalog } from "./memoryCatalog.ts"
import { Mailbox, makeMemoryInbox } from "./memoryInbox.ts"
import { makeMemorySchedules } from "./memorySchedules.ts"
import { matches } from "./metadata.ts"

interface Stored {
  readonly head: Mutable<Omit<Head, "last">>
  owner: string | undefined
  log: Array<Entry>
  readonly mailbox: Mailbox
  blobs: Map<string, string>
}

const makeRecords = (): Records => {
  const records = new Map<string, { readonly version: number; readonly data: string }>()
  const keyOf = (kind: string, name: string) => JSON.stringify([kind, name])
  return {
    get: (kind, name) => Effect.sync(() => Option.fromUndefinedOr(records.get(keyOf(kind, name)))),
    set: (kind, name, version, data) =>
      Effect.sync(() => {
        if ((records.get(keyOf(kind, name))?.version ?? 0) !== version) return false
        records.set(keyOf(kind, name), { version: version + 1, data })
        return true
      })
  }
}

export const makeMemory = (): Service => {
  const graphs = new Map<string, Map<string, Stored>>()
  const descriptions = new Map<string, string>()

  const find = ({ graph, id }: Key): Stored | undefined => graphs.get(graph)?.get(id)
  const headOf = ({ head, log }: Stored): Head => ({ ...head, last: log.at(-1)?.seq ?? 0 })
  const leased = <A>(lease: Lease, use: (stored: Stored, now: number) => A): Effect.Effect<A | "void"> =>
    Effect.map(Clock.currentTimeMillis, (now) => {
      const stored = find(lease)
      return stored?.owner === lease.owner && stored.head.epoch === lease.epoch ? use(stored, now) : "void"
    })

  const create = ({ graph, id }: Key, updatedAt: number): Stored => {
    const head = {
      graph,
      id,
      status: undefined,
      meta: "",
      epoch: 0,
      leasedUntil: undefined,
      cancelRequested: false,
      updatedAt
    }
    const stored = { head, owner: undefined, log: [], mailbox: new Mailbox(), blobs: new Map<string, string>() }
    graphs.set(graph, (graphs.get(graph) ?? new Map<string, Stored>()).set(id, stored))
    return stored
  }

  const schedules = makeMemorySchedules()
  const all = (graph: string): Iterable<Stored> => graphs.get(graph)?.values() ?? []
  const { changed, inbox } = makeMemoryInbox({ find, create, schedules, all })

  return {
    inbox,
    catalog: makeMemoryCatalog(find, all, headOf),
    records: makeRecords(),
    schedules: schedules.schedules,

    acquire: (key, options) =>
      Effect.map(Clock.currentTimeMillis, (now) => {
        const stored = find(key) ?? (options.create ? create(key, now) : undefined)
        if (stored === undefined) return "missing"
        if (stored.head.leasedUntil !== undefined && stored.head.leasedUntil > now) return "held"
        if (options.create) claim(stored, options.metadata, now)
        stored.owner = options.owner
        stored.head.epoch++
        stored.head.leasedUntil = now + options.millis
        return headOf(stored)
      }),

    renew: (lease, millis) =>
      leased(lease, ({ head }, now) => {
        head.leasedUntil = now + millis
        return head.cancelRequested ? "cancel-requested" : "renewed"
      }),

    write: (
      lease,
      { blobs = [], consume, dropNotesBefore, entries = [], head, keepBlobs, release, truncateAt, wake }
    ) =>
      leased(lease, (stored, now) => {
        for (const entry of entries) stored.log.push(entry)
        if (dropNotesBefore !== undefined)
          stored.log = stored.log.filter(({ kind, seq }) => kind !== "note" || seq >= dropNotesBefore)
        if (truncateAt !== undefined) {
          stored.log = stored.log
            .filter(({ kind, seq }) => kind === "request" || seq >= truncateAt.seq)
            .map((entry) => (entry.seq === truncateAt.seq ? truncateAt : entry))
        }
        for (const { data, id } of blobs) stored.blobs.set(id, data)
        const kept = keepBlobs && new Set(keepBlobs)
        if (kept) stored.blobs = new Map([...stored.blobs].filter(([id]) => kept.has(id)))
        if (head) Object.assign(stored.head, { status: head.status, meta: head.meta, updatedAt: now })
        if (release) stored.owner = stored.head.leasedUntil = undefined
        if (release && head) stored.head.cancelRequested = false
        stored.mailbox.write(consume, wake, now)
        if (wake || release) changed(lease.graph)
        return "written"
      }),

    delete: (lease, options) =>
      leased(lease, ({ head, mailbox }) => {
        if (!matches(head.metadata, options?.ifMetadata)) return "void"
        if (options?.unlessInbox && mailbox.items.length > 0) return "void"
        graphs.get(lease.graph)!.delete(lease.id)
        return "deleted"
      }),

    requestCancel: (key, epoch) =>
      Effect.sync(() => {
        const head = find(key)?.head
        if (head?.status === "running" && head.epoch === (epoch ?? head.epoch)) head.cancelRequested = true
      }),

    head: (key) => Effect.sync(() => Option.map(Option.fromUndefinedOr(find(key)), headOf)),

    read: (key, { from = Infinity, to = Infinity } = {}) =>
      Effect.sync(() => {
        const log = find(key)?.log ?? []
        const start = log.findLastIndex(({ kind, seq }) => kind === "full" && seq <= from)
        return log.slice(Math.max(start, 0), log.findLastIndex(({ seq }) => seq <= to) + 1)
      }),

    readBlobs: (key, ids) =>
      Effect.sync(() =>
        ids.flatMap((id) => {
          const data = find(key)?.blobs.get(id)
          return data === undefined ? [] : { id, data }
        })
      ),

    findRequest: (key, requestId) =>
      Effect.sync(() => {
        const ids = (find(key)?.log ?? []).filter(({ kind }) => kind === "request").map(({ data }) => data)
        return ids.at(-1) === requestId ? "latest" : ids.includes(requestId) ? "earlier" : "missing"
      }),

    list: ({ after, graph, limit, status }) =>
      Effect.sync(() =>
        [...(graphs.get(graph)?.values() ?? [])]
          .filter(
            ({ head }) =>
              head.status !== undefined &&
              head.status === (status ?? head.status) &&
              (after === undefined || head.id > after)
          )
          .sort((a, b) => (a.head.id < b.head.id ? -1 : 1))
          .slice(0, limit)
          .map(headOf)
      ),

    describe: (graph, description) => Effect.sync(() => void descriptions.set(graph, description)),
    descriptions: Effect.sync(() => new Map(descriptions))
  }
}
