/**
 * The open thread: it follows the store, and keeps the history, the drawing and the step in agreement.
 */
import type { Key } from "../../threads/Checkpointer.ts"
import type { Drawing, Followed, Graph, Standing, Step } from "../internal/views.ts"
import { type Act, actionsOf } from "./actions.ts"
import { byId, fill, h, tell } from "./dom.ts"
import { drawings } from "./drawing.ts"
import { listbox } from "./listbox.ts"
import { coalesce, get, messageOf, post } from "./server.ts"
import { standingOf } from "./standing.ts"
import { showStep } from "./step.ts"
import * as words from "./words.ts"

interface Open {
  readonly key: Key
  readonly steps: Map<number, Step>
  /** The checkpoint that was chosen. Without one, the view follows the newest. */
  pinned?: number | undefined
  loaded?: {
    readonly version: string
    readonly origin: string
    readonly standing: Standing
    readonly drawing: Drawing
    readonly runnable: boolean
  }
  /** What the controls were made for. They are kept while it holds, and with them the focus and any typing. */
  controls?: string
}

export interface ThreadView {
  readonly open: (key: Key) => void
  readonly refresh: () => Promise<void>
}

const ancestry = (steps: Open["steps"], id: number): ReadonlyArray<Step> => {
  const path: Array<Step> = []
  for (let step = steps.get(id); step !== undefined; step = steps.get(step.parentId ?? 0)) path.push(step)
  return path
}

const SETTLE_MILLIS = 600
let settling: ReturnType<typeof setTimeout> | undefined

/** Ignores clicks for a moment, or the second of a double click could approve the next question in its place. */
const settle = (): void => {
  const actions = Object.assign(byId("actions"), { inert: true })
  clearTimeout(settling)
  settling = setTimeout(() => (actions.inert = false), SETTLE_MILLIS)
}

export const threadView = (report: (work: Promise<void>) => void): ThreadView => {
  let current: Open | undefined
  let mainLine = new Set<Step>()

  const chosen = ({ loaded, pinned, steps }: Open): Step | undefined =>
    steps.get(pinned ?? loaded?.standing.checkpointId ?? 0)

  const detail = coalesce(async () => {
    const step = current && chosen(current)
    if (step) await showStep(current!.key, step, current!.steps.get(step.parentId ?? 0))
  })

  const paint = (open: Open, moved: boolean): void => {
    const { drawing, standing } = open.loaded!
    const step = chosen(open)!
    const all = [...open.steps.values()]
    history.show(all, all.indexOf(step), moved)
    fill(byId("drawing"), ...drawings(drawing, ancestry(open.steps, step.checkpointId), standing.error))
    if (moved) report(detail())
  }

  const history = listbox<Step>(
    byId("steps"),
    (step) => [
      h("span", { class: "number quiet" }, String(step.step)),
      h(
        "span",
        mainLine.has(step) ? { class: "name" } : { class: "name left", title: "Left by a fork" },
        words.ran(step)
      ),
      h("span", { class: "label" }, words.took(step))
    ],
    ({ checkpointId }) => {
      if (current?.loaded === undefined || !current.steps.has(checkpointId)) return
      current.pinned = checkpointId === current.loaded.standing.checkpointId ? undefined : checkpointId
      paint(current, true)
    }
  )

  const refresh = coalesce(async () => {
    const open = current
    if (open === undefined) return
    const { key, loaded, steps } = open
    const after = loaded?.standing.checkpointId ?? 0
    const news = await get<Followed | null>("thread", { ...key, after, version: loaded?.version ?? "" })
    if (news === null) return
    const drawing = loaded?.drawing ?? (await get<Drawing>("drawing", { graph: key.graph }))
    const runnable =
      loaded?.runnable ??
      (await get<ReadonlyArray<Graph>>("graphs")).some((graph) => graph.name === key.graph && graph.runnable)
    if (open !== current) return

    const { origin, standing, version } = news
    if (origin !== (loaded?.origin ?? origin)) return view.open(key)
    for (const step of news.steps) steps.set(step.checkpointId, step)
    open.loaded = { version, origin, standing, drawing, runnable }
    mainLine = new Set(ancestry(steps, standing.checkpointId))

    byId("empty").hidden = true
    Object.assign(byId("thread"), { hidden: false, inert: false })
    byId("fork").hidden = !runnable
    fill(byId("standing"), ...standingOf(standing))
    const controls = JSON.stringify([standing.status, standing.orphaned, standing.questions, standing.breakpoints])
    if (controls !== open.controls) {
      fill(byId("actions"), ...actionsOf(standing, runnable ? act : undefined))
      if (open.controls !== undefined) settle()
    }
    open.controls = controls
    paint(open, open.pinned === undefined)
  })

  const act: Act = (route, body) => {
    const open = current!
    const send = async () => {
      await post(route, { ...open.key, ...body() })
      open.pinned = undefined
      report(refresh())
    }
    tell("refusal")
    settle()
    // The control that had the focus cannot keep it.
    byId("steps").focus()
    send().catch((error) => tell("refusal", messageOf(error)))
  }

  byId("fork").onclick = () => act("fork", () => ({ checkpointId: chosen(current!)!.checkpointId }))
  byId("whole").ontoggle = () => report(detail())

  const view: ThreadView = {
    refresh,
    open: (key) => {
      current = { key, steps: new Map() }
      // Until it has loaded, the controls in sight are another thread's.
      byId("thread").inert = true
      tell("refusal")
      report(refresh())
    }
  }
  return view
}
