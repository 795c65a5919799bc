// A user's own store: the first release's memory store, which knows nothing that was added to the interface since.
import { Clock, Effect, Option } from "effect"
import type { Checkpointer } from "effect-stategraph"
import type { Mutable } from "effect/Types"

type Entry = Checkpointer.Entry
type Head = Checkpointer.Head
type Key = Checkpointer.Key
type Lease = Checkpointer.Lease
type Service = Checkpointer.Service

interface Stored {
  readonly head: Mutable<Omit<Head, "last">>
  owner: string | undefined
  log: Array<Entry>
}

export const makeOwnStore = (): Service => {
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
    const stored = { head, owner: undefined, log: [] }
    graphs.set(graph, (graphs.get(graph) ?? new Map<string, Stored>()).set(id, stored))
    return stored
  }

  return {
    acquire: (key, options) =>
      Effect.map(Clock.currentTimeMillis, (now) => {
        const stored = find(key) ?? (options.create ? create(key, now) : undefined)
        if (stored === undefined) return "missing"
        if (stored.head.leasedUntil !== undefined && stored.head.leasedUntil > now) return "held"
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

    write: (lease, { dropNotesBefore, entries = [], head, release, truncateAt }) =>
      leased(lease, (stored, now) => {
        for (const entry of entries) stored.log.push(entry)
        if (dropNotesBefore !== undefined)
          stored.log = stored.log.filter(({ kind, seq }) => kind !== "note" || seq >= dropNotesBefore)
        if (truncateAt !== undefined) {
          stored.log = stored.log
            .filter(({ kind, seq }) => kind === "request" || seq >= truncateAt.seq)
            .map((entry) => (entry.seq === truncateAt.seq ? truncateAt : entry))
        }
        if (head) Object.assign(stored.head, { status: head.status, meta: head.meta, updatedAt: now })
        if (release) stored.owner = stored.head.leasedUntil = undefined
        if (release && head) stored.head.cancelRequested = false
        return "written"
      }),

    delete: (lease) =>
      leased(lease, () => {
        graphs.get(lease.graph)!.delete(lease.id)
        return "deleted"
      }),

    requestCancel: (key) =>
      Effect.sync(() => {
        const head = find(key)?.head
        if (head?.status === "running") head.cancelRequested = true
      }),

    head: (key) => Effect.sync(() => Option.map(Option.fromUndefinedOr(find(key)), headOf)),

    read: (key, { from = Infinity, to = Infinity } = {}) =>
      Effect.sync(() => {
        const log = find(key)?.log ?? []
        const start = log.findLastIndex(({ kind, seq }) => kind === "full" && seq <= from)
        return log.slice(Math.max(start, 0), log.findLastIndex(({ seq }) => seq <= to) + 1)
      }),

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

/** The same as a class, whose methods are on its prototype and need their `this`. */
export class OwnStore implements Service {
  readonly #inner = makeOwnStore()

  acquire(...args: Parameters<Service["acquire"]>) {
    return this.#inner.acquire(...args)
  }
  renew(...args: Parameters<Service["renew"]>) {
    return this.#inner.renew(...args)
  }
  write(...args: Parameters<Service["write"]>) {
    return this.#inner.write(...args)
  }
  delete(...args: Parameters<Service["delete"]>) {
    return this.#inner.delete(...args)
  }
  requestCancel(...args: Parameters<Service["requestCancel"]>) {
    return this.#inner.requestCancel(...args)
  }
  head(...args: Parameters<Service["head"]>) {
    return this.#inner.head(...args)
  }
  read(...args: Parameters<Service["read"]>) {
    return this.#inner.read(...args)
  }
  findRequest(...args: Parameters<Service["findRequest"]>) {
    return this.#inner.findRequest(...args)
  }
  list(...args: Parameters<Service["list"]>) {
    return this.#inner.list(...args)
  }
  describe(...args: Parameters<Service["describe"]>) {
    return this.#inner.describe(...args)
  }
  get descriptions() {
    return this.#inner.descriptions
  }
}
