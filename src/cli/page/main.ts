/**
 * The inspector's page. The address names the open thread, so it can be reloaded and passed on.
 */
import type { Key } from "../../threads/Checkpointer.ts"
import { tell } from "./dom.ts"
import { messageOf } from "./server.ts"
import { threadView } from "./thread.ts"
import { threadList } from "./threads.ts"

const POLL_MILLIS = 500

/** The list's queries scan the store, so it is read less often. */
const LIST_EVERY = 4

const complain = (error: unknown): void => tell("problem", messageOf(error))
const report = (work: Promise<void>): void => void work.catch(complain)

const open = ({ graph, id }: Key): void => {
  history.replaceState(null, "", `#${new URLSearchParams({ graph, thread: id })}`)
  list.select({ graph, id })
  thread.open({ graph, id })
}

const thread = threadView(report)
const list = threadList(open, report)

const openAddress = (): void => {
  const address = new URLSearchParams(location.hash.slice(1))
  const [graph, id] = [address.get("graph"), address.get("thread")]
  if (graph && id) open({ graph, id })
}
addEventListener("hashchange", openAddress)
openAddress()

for (let tick = 0; ; tick++) {
  if (tick === 0 || !document.hidden)
    await Promise.all([thread.refresh(), tick % LIST_EVERY === 0 ? list.refresh() : undefined]).then(
      () => tell("problem"),
      complain
    )
  await new Promise((resume) => setTimeout(resume, POLL_MILLIS))
}
