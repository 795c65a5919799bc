/**
 * The threads that wait for a person, each with its cards. It fills the page's main part.
 */
import { useState } from "preact/hooks"
import type { Key } from "../../../threads/Checkpointer.ts"
import type { Graph } from "../../internal/views.ts"
import type { WaitingPage, WaitingThread } from "../../internal/waiting.ts"
import { Problem } from "../Problem.tsx"
import { useReading } from "../reading.ts"
import { get } from "../server.ts"
import * as words from "../words.ts"
import { NO_MODULE } from "./Actions.tsx"
import { Cards } from "./Cards.tsx"
import { useLingering } from "./lingering.ts"
import { Above } from "./sending.tsx"
import { drafts, nameOf, useShared } from "./shared.ts"
import { StepLimit } from "./StepLimit.tsx"
import { Turn } from "./Turn.tsx"

const POLL_MILLIS = 2000
const MOST_EMPTY_PAGES = 4

interface WaitingProps {
  readonly graphs: ReadonlyArray<Graph>
  /** The graph that the list's filter names, if any. */
  readonly graph: string | undefined
  /** Shows a thread in place of this view. */
  readonly open: (thread: Key) => void
}

interface EntryProps {
  readonly thread: WaitingThread
  readonly isGone: boolean
  readonly runnable: boolean
  readonly open: (thread: Key) => void
  readonly onActed: () => void
}

const Entry = ({ isGone, onActed, open, runnable, thread }: EntryProps) => {
  const needs = isGone || "problem" in thread ? undefined : thread
  const breakpoints = needs?.breakpoints ?? []
  return (
    <section class="waits" aria-label={thread.id}>
      <div class="row">
        <h2>
          <button class="link" title="Show this thread" onClick={() => open(thread)}>
            {thread.id}
          </button>
        </h2>
        <span class="quiet">{thread.graph}</span>
        <span class="label">{isGone ? "has moved on" : `${thread.status} since ${words.time(thread.updatedAt)}`}</span>
      </div>
      <Cards thread={thread} needs={needs} runnable={runnable} isRunning={false} onActed={onActed} />
      {needs && needs.more > 0 && <p class="label">Open the thread for {words.number(needs.more)} more questions.</p>}
      {breakpoints.length > 0 && (
        <p class="notice paused">At a breakpoint {breakpoints.map(words.breakpoint).join(", ")}</p>
      )}
      {"problem" in thread ? (
        <Problem text={thread.problem} />
      ) : runnable ? (
        <Turn thread={thread} offer={breakpoints.length > 0 ? "Continue" : undefined} onActed={onActed} />
      ) : (
        <p class="buttons label">{NO_MODULE}</p>
      )}
    </section>
  )
}

/** Where many threads only sleep, the server's pages are empty. */
const readPage = async (graph: string | undefined, after: string | undefined, signal: AbortSignal) => {
  let page = await get<WaitingPage>("waiting", { graph, after }, signal)
  for (let empty = 0; empty < MOST_EMPTY_PAGES && page.threads.length === 0 && page.next !== undefined; empty++)
    page = await get<WaitingPage>("waiting", { graph, after: page.next }, signal)
  return page
}

interface PageProps extends WaitingProps {
  readonly after: string | undefined
  readonly back: () => void
  readonly forward: (after: string) => void
}

const Page = ({ after, back, forward, graph, graphs, open }: PageProps) => {
  const { problem, refresh, value } = useReading<WaitingPage>(
    "waiting",
    (_, signal) => readPage(graph, after, signal),
    {
      every: POLL_MILLIS
    }
  )
  const typed = useShared(drafts)
  // A thread that was touched keeps its place, so a refusal stays in sight, and the way to the thread stays open.
  const [touched] = useState(new Set<string>())
  const threads = useLingering(value?.threads ?? [], nameOf, (name) => touched.has(name) || !!typed.get(name)?.size)
  const marks = threads.map(({ isGone, item }) => (isGone ? "" : item.updatedAt))
  const next = value?.next
  return (
    <>
      <Problem id="problem" text={problem} />
      {threads.map(({ isGone, item, key }, index) => (
        <div key={key} onClickCapture={() => touched.add(key)}>
          <Above.Provider value={marks.slice(0, index).join()}>
            <Entry
              thread={item}
              isGone={isGone}
              runnable={graphs.some(({ name, runnable }) => runnable && name === item.graph)}
              open={open}
              onActed={refresh}
            />
          </Above.Provider>
        </div>
      ))}
      {value?.threads.length === 0 && (
        <p class="waits quiet">{(after ?? next) ? "Nothing on this page waits for a person." : "Nothing waits."}</p>
      )}
      <div class="buttons">
        {after !== undefined && <button onClick={back}>Previous page</button>}
        {next !== undefined && <button onClick={() => forward(next)}>Next page</button>}
      </div>
    </>
  )
}

const Pages = (props: WaitingProps) => {
  const [cursors, setCursors] = useState<ReadonlyArray<string>>([])
  return (
    <section id="waiting" aria-label="Waiting for a person">
      <div class="row">
        <h1>Waiting for a person</h1>
        {props.graphs.some(({ runnable }) => runnable) && <StepLimit />}
      </div>
      <Page
        {...props}
        key={cursors.length}
        after={cursors.at(-1)}
        back={() => setCursors(cursors.slice(0, -1))}
        forward={(after) => setCursors([...cursors, after])}
      />
    </section>
  )
}

export const Waiting = (props: WaitingProps) => <Pages key={props.graph} {...props} />
