import { Effect, Exit, FileSystem, Layer } from "effect"
import { Budget, Sandbox, Task, Workers } from "effect-stategraph"
import { rmSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import * as Adapter from "../../../examples/release-brief/adapter/Adapter.ts"
import { Sources } from "../../../examples/release-brief/adapter/Sources.ts"
import * as App from "../../../examples/release-brief/app.ts"
import { runAdaptive, runBounded, runRetrieval } from "../../../examples/release-brief/runners.ts"
import { BriefTools } from "../../../examples/release-brief/tools.ts"
import { checkNoReport, checkReport, readJson } from "./cases.ts"
import { fails, modelWith, Platform, provide, succeeds, workspace } from "./support.ts"

const without = (grant, at) => {
  const task = workspace("retrieve-then-compose")
  return Effect.gen(function* () {
    const policy = yield* Adapter.policy(task)
    const sandbox = Sandbox.layer({ ...policy, [grant]: policy[grant].toSpliced(at, 1) })
    return yield* Effect.provide(runRetrieval(), [Layer.provideMerge(Adapter.layer(task), sandbox), modelWith()])
  }).pipe(Effect.provide(Platform), Effect.runPromise)
}

it.each([
  ...Object.keys(BriefTools.tools).map((_, at) => ["tools", at]),
  ...[0, 1, 2].map((at) => ["read", at]),
  ...[0, 1].map((at) => ["write", at])
])("fails without the %s grant number %d", async (grant, at) => {
  await expect(without(grant, at)).rejects.toMatchObject({ _tag: "PermissionDeniedError", grant })
})

it("succeeds in the same set-up when no grant is removed", async () => {
  expect([(await without("read", 3)).reason, (await without("write", 2)).reason]).toEqual(["goal", "goal"])
})

it("lets two tasks share one parent budget", async () => {
  const tasks = [workspace(), workspace()]
  let calls = 0
  const [reports, usage] = await Effect.forEach(
    tasks,
    (task) =>
      provide(task, () => {
        calls++
      })(runBounded()),
    {
      concurrency: 2
    }
  ).pipe(Effect.zip(Budget.usage("modelCalls")), Effect.provide(Budget.layer({ modelCalls: 3 })), Effect.runPromise)
  expect(reports[0].modelCalls + reports[1].modelCalls).toBe(3)
  expect(reports.map(({ reason }) => reason)).toContain("budget")
  expect({ calls, ...usage }).toMatchObject({ calls: 3, spent: 3, reserved: 0 })
  for (const [at, task] of tasks.entries()) await checkReport(task, reports[at])
})

it("stops for budget when the parent's last call goes after the stop rule saw it", async () => {
  const task = workspace()
  const thief = Layer.succeed(
    Workers.Workers,
    new Map([["w", (work) => Effect.andThen(Budget.spend({ modelCalls: 1 }, Effect.void), work)]])
  )
  const run = runBounded({ workers: { "brief-bounded-round": { sampled: "w" } } })
  const report = await succeeds(task, Effect.provide(run, [thief, Budget.layer({ modelCalls: 3 })]))
  expect(report).toMatchObject({ reason: "budget", rounds: 1, modelCalls: 1 })
  await checkReport(task, report)
})

it("places the searched node of brief-search on a worker", async () => {
  const task = workspace("adaptive-source-fallback")
  const nodes = new Set()
  const layer = Layer.effect(
    Sources,
    FileSystem.FileSystem.useSync((fs) => ({
      read: Effect.fnUntraced(function* (id) {
        nodes.add((yield* Task.Task).node)
        return yield* Effect.orElseSucceed(fs.readFile(join(task.inputDirectory, `${id}.json`)), () => undefined)
      })
    }))
  )
  const run = runAdaptive({ workers: { "brief-search": { searched: "librarian" } } })
  const report = await succeeds(task, Effect.provide(run, Workers.layer({ librarian: { layer, capacity: 1 } })))
  expect(report).toMatchObject({ reason: "goal", rounds: 14 })
  expect([...nodes]).toEqual(["searched"])
  expect((await fails(workspace("adaptive-source-fallback"), run))._tag).toBe("InvalidPlacementError")
})

it.each(["around the run", "beneath the adapter"])("reads sources from a Layer %s", async (where) => {
  const task = workspace("retrieve-then-compose")
  rmSync(join(task.inputDirectory, "code-source.json"))
  const facts = { code: "from-memory", owner: "o", deadline: "d" }
  const memory = Layer.succeed(Sources, { read: () => Effect.succeed(Buffer.from(JSON.stringify({ facts }))) })
  const services = App.sandboxed(task).pipe(where === "around the run" ? Layer.merge(memory) : Layer.provide(memory))
  const report = await runRetrieval().pipe(
    Effect.provide([services, modelWith()]),
    Effect.provide(Platform),
    Effect.runPromise
  )
  expect(report.snapshot.draft).toEqual(facts)
})

it("interrupts the model when the signal fires, and charges the call", async () => {
  const task = workspace()
  const stop = new AbortController()
  let ended
  const hang = Effect.sync(() => stop.abort("enough")).pipe(
    Effect.andThen(Effect.never),
    Effect.onExit((exit) => Effect.sync(() => (ended = Exit.hasInterrupts(exit))))
  )
  const error = await fails(task, runBounded({ signal: stop.signal }), (_, call) => (call === 1 ? hang : undefined))
  expect(error).toMatchObject({ _tag: "CancelledError", reason: "enough" })
  expect(ended).toBe(true)
  expect(readJson(task.outputDirectory, "task.json")).toEqual({ version: 1, runner: "bounded", modelCalls: 2 })
  checkNoReport(task.outputDirectory)
})
