import { afterAll, beforeAll, describe, expect, it } from "@effect/vitest"
import { Layer, ManagedRuntime } from "effect"
import { ClusterThreads } from "effect-stategraph/cluster"
import { once } from "node:events"
import { createServer } from "node:net"
import { chromiumPath } from "../support/chromium.ts"
import { clusterAt } from "../support/cluster.ts"
import { freshPostgres, hasPostgres } from "../support/stores.ts"
import { inChromium } from "./acting.ts"
import { cli, inspect } from "./command.ts"
import { Hangs, Invoices, Releases, Trips } from "./desk.ts"

describe.skipIf(!hasPostgres || chromiumPath === undefined)("threads that a cluster owns", () => {
  const openTab = inChromium()
  let store, runner, inspector
  const call = (Threads, name, ...args) => runner.runPromise(Threads.use((threads) => threads[name](...args)))

  beforeAll(async () => {
    const probe = createServer().listen(0, "127.0.0.1")
    await once(probe, "listening")
    const { port } = probe.address()
    await once(probe.close(), "close")
    store = freshPostgres()
    const layers = [Releases, Hangs, Trips, Invoices].map((threads) => ClusterThreads.layer(threads))
    runner = ManagedRuntime.make(Layer.provide(Layer.mergeAll(...layers), clusterAt(store, port)))
    await call(Releases, "start", "release", {})
    inspector = await inspect(store, "--module", "test/cli/client.ts")
  })
  afterAll(async () => {
    await inspector.stop()
    await runner.dispose()
  })

  it("are cancelled from the command line", async () => {
    await call(Hangs, "submit", "hang", { input: {} })
    const { stdout } = await cli("cancel", store, "hang", "--module", "test/cli/client.ts", "--json")
    expect(JSON.parse(stdout).status).toBe("stopped")
  })

  it("are continued, forked, answered and signalled in the page", async (test) => {
    const tab = await openTab(test, inspector.url, { graph: "releases", thread: "release" })
    await tab.press("Continue")
    await tab.sees("before steps/ship")
    await tab.button("Fork from here").dblclick()
    await tab.sees("fork of #")

    await call(Trips, "start", "trip", {})
    await tab.page.goto(`${inspector.url}/#graph=trips&thread=trip`)
    const plan = tab.card("Where to?")
    await plan.field("city").fill("Atlantis")
    await plan.field("nights").fill("1")
    await plan.field("aisle").check()
    await plan.field("Cash").check()
    await plan.press("Send answer")
    await plan.refuses(/^Nothing flies there$/, "city")
    await plan.field("city").fill("Oslo")
    await plan.press("Send answer")
    await plan.root.waitFor({ state: "detached" })

    await call(Invoices, "start", "invoice", {})
    await tab.page.goto(`${inspector.url}/#graph=invoices&thread=invoice`)
    await tab.field("cents").fill("15")
    await tab.press("Send signal")
    await tab.reaches("done")
    expect((await call(Invoices, "state", "invoice")).state.log).toEqual([{ cents: 15 }])
  })
})
