/**
 * The tasks of one superstep, each with its payload, its writes, its time and its attempts.
 */
import { useMemo, useState } from "preact/hooks"
import type { Row, TaskPage, TaskView } from "../internal/views.ts"
import { Folded } from "./Folded.tsx"
import { childrenOf, lineTo } from "./lineage.ts"
import { Value } from "./Messages.tsx"
import { nameOf } from "./outline.ts"
import { Problem } from "./Problem.tsx"
import { useRoute } from "./reading.ts"
import type { Shown } from "./ThreadView.tsx"
import * as words from "./words.ts"

/** A subgraph passes on a write for each of its steps, which would bury the other tasks. */
const MOST_UNFOLDED = 4

const STYLE = { finished: "done", failed: "failed", stopped: "stopped", waiting: "paused", unfinished: "quiet" }

const Task = (
  props: Pick<Shown, "choose"> & {
    readonly task: TaskView
    readonly line: ReadonlyArray<Row>
    readonly isAlone: boolean
  }
) => {
  const { choose, isAlone, line, task } = props
  const { id, payload, status, timing, writes } = task
  const send = payload && `[${id.slice(id.lastIndexOf(":") + 1)}]`
  const written = writes.map(({ field, value }) => (
    <div class="pair">
      <p class="label">
        {value === undefined ? "unset" : "wrote"} <bdi>{field}</bdi>
      </p>
      {value !== undefined && <Value value={value} />}
    </div>
  ))
  return (
    <div class={`inset task ${STYLE[status]}`}>
      <p class="row" title={`Task ${id}`}>
        <strong>
          {words.place(task)}
          {send}
        </strong>{" "}
        <span class="label">
          {status !== "finished" && <span class="status">{status}</span>}
          {status !== "finished" && timing && " · "}
          {timing && `${words.duration(timing.took)} · ${words.count(timing.attempts, "attempt")}`}
        </span>
        {childrenOf(line, id).map((first) => (
          <button class="link" onClick={() => choose(first)}>
            Go into {nameOf(first)}
          </button>
        ))}
      </p>
      {payload && (
        <div class="pair">
          <p class="label">payload</p>
          <Value value={payload[0]} />
        </div>
      )}
      {/* What a lone task wrote is, as a rule, the step's change, which stands below. */}
      {writes.length > (isAlone ? 0 : MOST_UNFOLDED) ? (
        <Folded title={<span class="label">What it wrote</span>}>{written}</Folded>
      ) : (
        written
      )}
    </div>
  )
}

/** Without a row, it shows the superstep that the thread is in. */
export const Tasks = (props: Shown & { readonly row: Row | undefined; readonly title: string }) => {
  const { choose, followed, row, thread, title } = props
  const [offsets, setOffsets] = useState([0])
  const offset = offsets.at(-1)!
  const query = { ...thread, checkpointId: row?.checkpointId, offset }
  const { problem, value } = useRoute<TaskPage>("tasks", query, { version: row ? undefined : followed.version })
  const line = useMemo(() => lineTo(followed.steps, row ?? followed.steps.at(-1)!), [followed.steps, row])
  // A task that has not begun says no more than the name of its node.
  const isBare = ({ payload, status }: TaskView) => !payload && status === "unfinished"
  if (value === undefined || (offset === 0 && value.tasks.every(isBare))) return <Problem text={problem} />
  const { tasks, total } = value
  const end = offset + tasks.length
  return (
    <div class={row ? "tasks" : "tasks open"}>
      <h3>{title}</h3>
      <Problem text={problem} />
      {tasks.map((task) => (
        <Task key={task.id} task={task} line={line} choose={choose} isAlone={total === 1} />
      ))}
      {tasks.length < total && (
        <p class="pager">
          <button disabled={offset === 0} onClick={() => setOffsets(offsets.slice(0, -1))}>
            Earlier tasks
          </button>
          {words.number(offset + 1)}–{words.number(end)} of {words.number(total)}
          <button disabled={end >= total} onClick={() => setOffsets([...offsets, end])}>
            Later tasks
          </button>
        </p>
      )}
    </div>
  )
}
