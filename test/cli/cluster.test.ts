import { expect, it } from "@effect/vitest"
import { Layer, ManagedRuntime } from "effect"
import { ClusterThreads } from "effect-stategraph/cluster"
import { once } from "node:events"
import { createServer } from "node:net"
import { clusterAt } from "../support/cluster.ts"
import { freshPostgres, hasPostgres } from "../support/stores.ts"
import { cli } from "./command.ts"
import { Hangs, Releases } from "./desk.ts"

it.skipIf(!hasPostgres)("continues and cancels threads that a cluster owns", async ({ onTestFinished }) => {
  const probe = createServer().listen(0, "127.0.0.1")
  await once(probe, "listening")
  const { port } = probe.address()
  await once(probe.close(), "close")
  const store = freshPostgres()
  const runner = ManagedRuntime.make(
    Layer.provide(Layer.merge(ClusterThreads.layer(Releases), ClusterThreads.layer(Hangs)), clusterAt(store, port))
  )
  onTestFinished(() => runner.dispose())
  await runner.runPromise(Releases.use((threads) => threads.start("release", {})))
  await runner.runPromise(Hangs.use((threads) => threads.submit("hang", { input: {} })))

  const act = async (command, id) =>
    JSON.parse((await cli(command, store, id, "--module", "test/cli/client.ts", "--json")).stdout)
  expect(await Promise.all([act("continue", "release"), act("cancel", "hang")])).toMatchObject([
    { status: "paused", breakpoints: [{ node: "ship" }] },
    { status: "stopped" }
  ])
})
