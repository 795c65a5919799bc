/**
 * The open thread: where it stands, its history, and what the chosen tab says of the chosen step.
 */
import { useMemo } from "preact/hooks"
import type { Json } from "effect/Schema"
import type { Key } from "../../threads/Checkpointer.ts"
import type { Followed, InboxEntry, Row } from "../internal/views.ts"
import { Actions } from "./acting/Actions.tsx"
import { Fork } from "./acting/Fork.tsx"
import { SendSignal } from "./acting/SendSignal.tsx"
import type { Address, Go } from "./address.ts"
import { Conversation } from "./Conversation.tsx"
import { useThread } from "./following.ts"
import { GraphPane } from "./GraphPane.tsx"
import { type Choose, History } from "./History.tsx"
import { Inbox } from "./Inbox.tsx"
import { around, isStep, stepsTo } from "./lineage.ts"
import { nameOf } from "./outline.ts"
import { Problem } from "./Problem.tsx"
import { useRoute } from "./reading.ts"
import { StandingView } from "./Standing.tsx"
import { StepView } from "./Step.tsx"
import { Timeline } from "./Timeline.tsx"
import { Literal } from "./Value.tsx"

const INBOX_MILLIS = 2000

interface Props {
  readonly thread: Key
  readonly runnable: boolean
  readonly address: Address
  readonly go: Go
}

/** What the parts of a thread's view share. */
export interface Shown {
  readonly thread: Key
  readonly followed: Followed<Row>
  readonly chosen: Row
  /** The steps of the chosen row's run up to it, the latest first. */
  readonly steps: ReadonlyArray<Row>
  /** No row is pinned, so the chosen one moves with the thread. */
  readonly isFollowing: boolean
  readonly choose: Choose
}

const Trail = ({ choose, chosen, followed, thread }: Shown) => (
  <p class="trail">
    {around(followed.steps, chosen).map((row) => (
      <>
        <button class="link" onClick={() => choose(row)}>
          {row.run.prefix === "" ? thread.graph : nameOf(row)}
        </button>
        {" / "}
      </>
    ))}
    <bdi>{chosen.run.prefix === "" ? thread.graph : nameOf(chosen)}</bdi>
  </p>
)

const Loaded = (props: Props & { readonly followed: Followed<Row>; readonly refresh: () => void }) => {
  const { address, followed, go, refresh, runnable, thread } = props
  const { origin, standing, steps: rows, version } = followed
  const inbox = useRoute<ReadonlyArray<InboxEntry>>("inbox", { ...thread }, { every: INBOX_MILLIS, version })

  const last = rows.at(-1)!
  const newest = last.failed && standing.status === "failed" ? last : rows.findLast(isStep)!
  const pinned = rows.find(({ checkpointId }) => String(checkpointId) === address.step)
  const chosen = pinned ?? newest
  const steps = useMemo(() => stepsTo(rows, chosen), [rows, chosen])
  const choose: Choose = (row, how) =>
    go({ step: row === newest ? undefined : String(row.checkpointId), inside: undefined }, how)
  const shown: Shown = { thread, followed, chosen, steps, isFollowing: pinned === undefined, choose }

  const onActed = () => {
    go({ step: undefined, inside: undefined }, "replace")
    refresh()
  }
  const open: Choose = (row) => go({ step: String(row.checkpointId), inside: undefined, tab: undefined })

  const waiting = inbox.value?.length ?? 0
  const tabs = new Map([
    ["", "Step"],
    ["conversation", "Conversation"],
    ["timeline", "Timeline"],
    ["inbox", waiting > 0 ? `Inbox (${waiting})` : "Inbox"],
    ["context", "Context"]
  ])
  const tab = tabs.has(address.tab ?? "") ? (address.tab ?? "") : ""

  return (
    <article>
      <header>
        <StandingView standing={standing} rows={rows} open={open} go={go} />
        <Actions standing={standing} runnable={runnable} onActed={onActed} />
      </header>
      <History rows={rows} chosen={chosen} choose={choose} />
      {/* Another origin is another history, whose rows may have the same ids. */}
      <div key={origin} class="work">
        <div class="tabs" role="group" aria-label="View">
          {[...tabs].map(([name, title]) => (
            <button key={name} aria-pressed={name === tab} onClick={() => go({ tab: name })}>
              {title}
            </button>
          ))}
        </div>
        {address.step && !pinned && (
          <Problem text={`This thread has no step #${address.step}. It may have been pruned. The newest is shown.`} />
        )}
        {tab === "" && (
          <div class="split">
            <GraphPane {...shown} inside={address.inside} go={go} trail={<Trail {...shown} />} />
            <StepView {...shown}>
              {isStep(chosen) && (
                <Fork
                  key={chosen.checkpointId}
                  standing={standing}
                  step={chosen}
                  runnable={runnable}
                  onActed={onActed}
                />
              )}
            </StepView>
          </div>
        )}
        {tab === "conversation" && <Conversation {...shown} trail={<Trail {...shown} />} />}
        {tab === "timeline" && <Timeline {...shown} open={open} />}
        {tab === "inbox" && (
          <Inbox inbox={inbox}>{runnable && <SendSignal thread={thread} onActed={inbox.refresh} />}</Inbox>
        )}
        {tab === "context" && (
          <section id="context" class="pane" aria-label="Context" tabIndex={0}>
            {standing.context === undefined ? (
              <p class="quiet">This thread has no context.</p>
            ) : (
              <Literal value={standing.context as Json} />
            )}
          </section>
        )}
      </div>
    </article>
  )
}

export const ThreadView = (props: Props) => {
  const { problem, refresh, value } = useThread(props.thread)
  return (
    <>
      <Problem id="problem" text={problem && value ? `${problem} (What is shown may be out of date.)` : problem} />
      {value && <Loaded {...props} followed={value} refresh={refresh} />}
    </>
  )
}
