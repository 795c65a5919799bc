/**
 * The list of threads, with its filters.
 */
import { useEffect } from "preact/hooks"
import type { Listed, Overview } from "../../sql/internal.ts"
import type { Status } from "../../threads/Checkpointer.ts"
import type { Graph } from "../internal/views.ts"
import { type Address, type Go, toThread } from "./address.ts"
import { Listbox } from "./Listbox.tsx"
import { MetadataFilter, whereIn } from "./MetadataFilter.tsx"
import { Problem } from "./Problem.tsx"
import { useRoute } from "./reading.ts"
import * as words from "./words.ts"

const PAGE = 200
const STATUSES: ReadonlyArray<Status> = ["running", "paused", "stopped", "failed", "done"]

/** The list's queries scan the store, so it is read less often than a thread. */
const POLL_MILLIS = 2000

/** Long ids tend to differ at their ends, so the middle gives way. */
const KEPT_END = 10

const Cells = ({ thread: { graph, id, status, updatedAt } }: { readonly thread: Listed }) => {
  const characters = [...new Intl.Segmenter().segment(id)].map(({ segment }) => segment)
  const end = characters.length > 2 * KEPT_END ? characters.splice(-KEPT_END).join("") : ""
  const isToday = new Date(updatedAt).toDateString() === new Date().toDateString()
  return (
    <>
      <span class="name" title={id} dir="auto">
        <span>{characters.join("")}</span>
        {end}
      </span>{" "}
      <span class="label graph">{graph}</span> <span class={`status ${status}`}>{status}</span>{" "}
      <time class="label" title={words.time(updatedAt)}>
        {new Date(updatedAt).toLocaleString(undefined, isToday ? { timeStyle: "medium" } : { dateStyle: "medium" })}
      </time>
    </>
  )
}

interface Props {
  readonly address: Address
  readonly go: Go
  readonly graphs: ReadonlyArray<Graph>
}

export const ThreadList = ({ address, go, graphs }: Props) => {
  const { of, search = "", status } = address
  const offset = Number(address.offset ?? 0)
  const where = whereIn(address)
  const query = { graph: of, status, search, where: JSON.stringify(where), offset, limit: PAGE }
  const { problem, value } = useRoute<Overview>("threads", query, { every: POLL_MILLIS })
  const threads = value?.threads ?? []

  const isBlank = address.thread === undefined && address.view === undefined
  useEffect(() => {
    if (isBlank && threads.length > 0) go(toThread(threads[0]), "replace")
  }, [isBlank, value])

  const countOf = (wanted: string | undefined) =>
    STATUSES.reduce((sum, one) => sum + (one === (wanted || one) ? (value?.counts[one] ?? 0) : 0), 0)
  const total = countOf(status)
  const [from, to, all] = [offset + 1, offset + threads.length, total].map(words.number)
  const filter = (change: Address, how?: "replace") => go({ ...change, offset: undefined }, how)
  const turnTo = (start: number) => go({ offset: start > 0 ? String(start) : undefined })
  const isWaiting = address.view === "waiting"

  return (
    <nav aria-label="Thread list">
      <p class="brand">effect-stategraph</p>
      <div class="filters">
        <button aria-pressed={isWaiting} onClick={() => go({ view: isWaiting ? undefined : "waiting" })}>
          Waiting for a person
        </button>
        <select aria-label="Graph" value={of ?? ""} onChange={(event) => filter({ of: event.currentTarget.value })}>
          <option value="">All graphs</option>
          {graphs.map(({ name }) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
        <select
          aria-label="Status"
          value={status ?? ""}
          onChange={(event) => filter({ status: event.currentTarget.value })}
        >
          {["", ...STATUSES].map((one) => (
            <option key={one} value={one}>
              {one || "Any status"}
              {value && ` (${words.number(countOf(one))})`}
            </option>
          ))}
        </select>
        <input
          id="search"
          type="search"
          aria-label="Find a thread"
          placeholder="Find a thread"
          maxLength={255}
          value={search}
          onInput={(event) => filter({ search: event.currentTarget.value }, "replace")}
        />
        <MetadataFilter where={where} filter={filter} />
      </div>
      <Problem text={problem} />
      <Listbox
        id="threads"
        label="Threads"
        rowHeight={46}
        items={threads}
        selected={
          isWaiting ? -1 : threads.findIndex(({ graph, id }) => graph === address.graph && id === address.thread)
        }
        reveal={address.thread}
        choose={(thread, how) => go(toThread(thread), how)}
        row={(thread) => <Cells thread={thread} />}
      />
      <div class="pager">
        <button disabled={offset === 0} onClick={() => turnTo(offset - PAGE)}>
          Newer
        </button>
        <span id="range">{value && (threads.length === 0 ? "No threads" : `${from}–${to} of ${all}`)}</span>
        <button disabled={value && offset + PAGE >= total} onClick={() => turnTo(offset + PAGE)}>
          Older
        </button>
      </div>
    </nav>
  )
}
