/**
 * The list of threads, with its filters.
 */
import type { Listed, Overview } from "../../sql/internal.ts"
import type { Key, Status } from "../../threads/Checkpointer.ts"
import type { Graph } from "../internal/views.ts"
import { byId, h } from "./dom.ts"
import { listbox } from "./listbox.ts"
import { coalesce, get } from "./server.ts"
import * as words from "./words.ts"

const PAGE = 200
const STATUSES: ReadonlyArray<Status> = ["running", "paused", "stopped", "failed", "done"]

export interface Threads {
  readonly refresh: () => Promise<void>
  readonly select: (key: Key | undefined) => void
}

/** With nothing selected at first, it opens the latest thread. */
export const threadList = (open: (key: Key) => void, report: (work: Promise<void>) => void): Threads => {
  const [graph, status] = [byId<HTMLSelectElement>("graph"), byId<HTMLSelectElement>("status")]
  const search = byId<HTMLInputElement>("search")
  const [newer, older] = [byId<HTMLButtonElement>("newer"), byId<HTMLButtonElement>("older")]
  let threads: ReadonlyArray<Listed> = []
  let selected: Key | undefined
  let offset = 0

  const list = listbox<Listed>(
    byId("threads"),
    (thread) => [
      h("span", { class: "name", title: thread.id }, thread.id, " ", h("span", { class: "label" }, thread.graph)),
      h("span", { class: `status ${thread.status}` }, thread.status)
    ],
    open
  )
  const paint = (reveal: boolean): void =>
    list.show(
      threads,
      threads.findIndex(({ graph, id }) => graph === selected?.graph && id === selected.id),
      reveal
    )

  graph.add(new Option("All graphs", ""))
  for (const value of ["", ...STATUSES]) status.add(new Option(value, value))

  const refresh = coalesce(async () => {
    const filter = { graph: graph.value || undefined, status: status.value || undefined, search: search.value }
    const [graphs, { counts, threads: page }] = await Promise.all([
      get<ReadonlyArray<Graph>>("graphs"),
      get<Overview>("threads", { ...filter, offset, limit: PAGE })
    ])
    const known = new Set([...graph.options].map(({ value }) => value))
    for (const { name } of graphs) if (!known.has(name)) graph.add(new Option(name, name))

    const countOf = (value: string) =>
      STATUSES.reduce((sum, one) => sum + (one === (value || one) ? (counts[one] ?? 0) : 0), 0)
    for (const option of status.options)
      option.text = `${option.value || "Any status"} (${words.number(countOf(option.value))})`
    const total = countOf(status.value)
    const [from, to, of] = [offset + 1, offset + page.length, total].map(words.number)
    byId("range").textContent = page.length === 0 ? "No threads" : `${from}–${to} of ${of}`
    newer.disabled = offset === 0
    older.disabled = offset + PAGE >= total

    threads = page
    paint(false)
    if (selected === undefined && page.length > 0) open(page[0])
  })

  const turnTo = (start: number): void => {
    offset = Math.max(0, start)
    byId("threads").scrollTop = 0
    report(refresh())
  }
  for (const control of [graph, status, search]) control.oninput = () => turnTo(0)
  newer.onclick = () => turnTo(offset - PAGE)
  older.onclick = () => turnTo(offset + PAGE)

  return {
    refresh,
    select: (key) => {
      selected = key
      paint(true)
    }
  }
}
