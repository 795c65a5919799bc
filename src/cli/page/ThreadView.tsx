/**
 * The open thread: where it stands, its drawing, its history and the chosen step.
 */
import { useMemo } from "preact/hooks"
import type { Key } from "../../threads/Checkpointer.ts"
import type { Drawing, Followed } from "../internal/views.ts"
import { Actions } from "./acting/Actions.tsx"
import { Fork } from "./acting/Fork.tsx"
import type { Address, Go } from "./address.ts"
import { Drawings } from "./Drawing.tsx"
import { ancestry, useThread } from "./following.ts"
import { Listbox } from "./Listbox.tsx"
import { Problem } from "./Problem.tsx"
import { useRoute } from "./reading.ts"
import { StandingView } from "./Standing.tsx"
import { StepView } from "./Step.tsx"
import * as words from "./words.ts"

interface Props {
  readonly thread: Key
  readonly runnable: boolean
  readonly address: Address
  readonly go: Go
}

const Loaded = (props: Props & { readonly followed: Followed; readonly refresh: () => void }) => {
  const { address, followed, go, refresh, runnable, thread } = props
  const { standing, steps } = followed
  const drawing = useRoute<Drawing>("drawing", { graph: thread.graph }).value
  const byId = useMemo(() => new Map(steps.map((step) => [step.checkpointId, step])), [steps])
  const mainLine = useMemo(() => new Set(ancestry(byId, standing.checkpointId)), [byId, standing.checkpointId])
  const step = byId.get(Number(address.step)) ?? byId.get(standing.checkpointId)!
  const onActed = () => {
    go({ step: undefined }, "replace")
    refresh()
  }
  return (
    <article>
      <header>
        <StandingView standing={standing} />
        <Actions standing={standing} runnable={runnable} onActed={onActed} />
      </header>
      <section class="path" aria-label="Path">
        <h2>Path up to this step</h2>
        <div id="drawing" tabIndex={0} role="group" aria-label="Graph drawing">
          {drawing && <Drawings drawing={drawing} path={ancestry(byId, step.checkpointId)} stop={standing.error} />}
        </div>
      </section>
      <section class="history">
        <h2>History</h2>
        <Listbox
          id="steps"
          label="History"
          rowHeight={28}
          items={steps}
          selected={steps.indexOf(step)}
          reveal={step.checkpointId}
          choose={({ checkpointId }, how) =>
            go({ step: checkpointId === standing.checkpointId ? undefined : String(checkpointId) }, how)
          }
          row={(one) => (
            <>
              <span class="number quiet">{one.step}</span>
              <span class={mainLine.has(one) ? "name" : "name left"}>{words.ran(one)}</span>
              <span class="label">{words.took(one)}</span>
            </>
          )}
        />
      </section>
      <section class="step" aria-label="Step" tabIndex={0}>
        <StepView thread={thread} step={step} parent={byId.get(step.parentId ?? 0)}>
          <Fork key={step.checkpointId} standing={standing} step={step} runnable={runnable} onActed={onActed} />
        </StepView>
      </section>
    </article>
  )
}

export const ThreadView = (props: Props) => {
  const { problem, refresh, value } = useThread(props.thread)
  return (
    <>
      <Problem id="problem" text={problem} />
      {value && <Loaded {...props} followed={value} refresh={refresh} />}
    </>
  )
}
