/**
 * The schedules of the store in memory.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Schedules, ScheduleWrite, StoredSchedule } from "../Store.ts"

interface Row {
  readonly stored: StoredSchedule
  readonly due: number
  readonly tags: ReadonlyArray<string>
}

const hasTags = (row: Row | undefined, tags: ReadonlyArray<string>): boolean =>
  row !== undefined && tags.every((tag) => row.tags.includes(tag))

/** `applies` and `write` are the two halves of `set`, between which an inbox stores a firing. */
export interface MemorySchedules {
  readonly schedules: Schedules
  readonly applies: (graph: string, write: ScheduleWrite) => boolean
  readonly write: (graph: string, write: ScheduleWrite) => void
}

export const makeMemorySchedules = (): MemorySchedules => {
  const graphs = new Map<string, Map<string, Row>>()
  const watchers = new Set<{ readonly graph: string; readonly onChange: () => void }>()
  const rowsOf = (graph: string) => [...(graphs.get(graph)?.values() ?? [])]
  const find = (graph: string, id: string) => graphs.get(graph)?.get(id)

  const applies = (graph: string, { id, replaces }: ScheduleWrite) => find(graph, id)?.stored.revision === replaces
  const write = (graph: string, { data, due, id, revision }: ScheduleWrite, tags = find(graph, id)?.tags ?? []) => {
    const rows = graphs.get(graph) ?? new Map<string, Row>()
    graphs.set(graph, rows.set(id, { stored: { id, revision, data }, due, tags }))
  }

  const schedules: Schedules = {
    get: (graph, id) => Effect.sync(() => Option.fromUndefinedOr(find(graph, id)?.stored)),

    set: (graph, change, tags) =>
      Effect.sync(() => {
        if (!applies(graph, change)) return false
        write(graph, change, tags)
        if (tags) for (const watcher of watchers) if (watcher.graph === graph) watcher.onChange()
        return true
      }),

    delete: (graph, id, tags) => Effect.sync(() => hasTags(find(graph, id), tags) && graphs.get(graph)!.delete(id)),

    list: ({ after = "", graph, tags, limit }) =>
      Effect.sync(() =>
        rowsOf(graph)
          .filter((row) => row.stored.id > after && hasTags(row, tags))
          .map(({ stored }) => stored)
          .sort((a, b) => (a.id < b.id ? -1 : 1))
          .slice(0, limit)
      ),

    due: ({ graph, limit }) =>
      Effect.map(Clock.currentTimeMillis, (now) => {
        const rows = rowsOf(graph).sort((a, b) => a.due - b.due)
        return {
          schedules: rows.slice(0, limit).flatMap(({ due, stored }) => (due <= now ? stored : [])),
          next: rows.find(({ due }) => due > now)?.due
        }
      }),

    watch: (graph, onChange) =>
      Effect.suspend(() => {
        const watcher = { graph, onChange }
        watchers.add(watcher)
        return Effect.addFinalizer(() => Effect.sync(() => watchers.delete(watcher)))
      })
  }

  return { schedules, applies, write }
}
