/**
 * The whole page, as a function of its address and of what the server says.
 */
import type { Graph } from "../internal/views.ts"
import { Waiting } from "./acting/Waiting.tsx"
import { toThread, useAddress } from "./address.ts"
import { useRoute } from "./reading.ts"
import { ThreadList } from "./ThreadList.tsx"
import { ThreadView } from "./ThreadView.tsx"

export const App = () => {
  const [address, go] = useAddress()
  const graphs = useRoute<ReadonlyArray<Graph>>("graphs", {}, { every: 2000 }).value
  const { graph, thread, view } = address
  return (
    <>
      <ThreadList address={address} go={go} graphs={graphs ?? []} />
      <main>
        {graphs === undefined ? null : view === "waiting" ? (
          <Waiting graphs={graphs} graph={address.of} open={(key) => go(toThread(key))} />
        ) : graph && thread ? (
          <ThreadView
            key={JSON.stringify([graph, thread])}
            thread={{ graph, id: thread }}
            runnable={graphs.some(({ name, runnable }) => name === graph && runnable)}
            address={address}
            go={go}
          />
        ) : (
          <p class="empty">Choose a thread.</p>
        )}
      </main>
    </>
  )
}
