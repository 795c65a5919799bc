import { Effect, FileSystem, Layer } from "effect"
import { spawnSync } from "node:child_process"
import { randomUUID } from "node:crypto"
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { hostname } from "node:os"
import { basename, dirname, join } from "node:path"
import { expect, it } from "vitest"
import * as App from "../../../examples/release-brief/app.ts"
import { run, runAdaptive, runBounded } from "../../../examples/release-brief/runners.ts"
import { checkNoReport, checkReport, readJson, recordsIn } from "./cases.ts"
import { fails, modelWith, Platform, save, succeeds, workspace } from "./support.ts"

const resume = { resume: true }
const deadPid = spawnSync("true").pid
const claim = (fields) => ({ version: 1, host: hostname(), pid: deadPid, started: null, ...fields })

/** Runs a task on a FileSystem that reports each change and flush once it is done. */
const observe = (task, program, after, reply?) => {
  const observed = Layer.effect(
    FileSystem.FileSystem,
    FileSystem.FileSystem.useSync((fs) => {
      const told = (operation, ...event) => Effect.tap(operation, () => Effect.sync(() => after(...event)))
      const changes = ["rename", "link", "remove", "makeDirectory"].map((name) => [
        name,
        (...args) => told(fs[name](...args), name, ...args)
      ])
      const open = (path, options) =>
        Effect.map(fs.open(path, options), (file) =>
          Object.create(file, { sync: { value: told(file.sync, "sync", path) } })
        )
      return { ...fs, ...Object.fromEntries(changes), open }
    })
  )
  const services = Layer.merge(App.sandboxed(task), modelWith(reply)).pipe(
    Layer.provide(observed),
    Layer.provide(Platform)
  )
  return Effect.runPromise(Effect.provide(program, services))
}

it("flushes each file before it gets its name, and its directory right after", async () => {
  const task = workspace()
  const events = []
  await observe(task, runBounded({ maxRounds: 1 }), (...event) => events.push(event))
  const order = events.filter(([name]) => name !== "remove")
  const named = [...order.entries()].filter(([, [name]]) => name === "rename" || name === "link")
  for (const [at, [, from, to]] of named) {
    expect([order[at - 1], order[at + 1]]).toEqual([
      ["sync", from],
      ["sync", dirname(to)]
    ])
  }
  expect(
    named
      .map(([, [, , to]]) => basename(to))
      .slice(-7)
      .join(" ")
  ).toBe("out task.json 1.json state.json 1.json brief.md result.json")
})

it.each(["adaptive", "retrieval"])("resumes %s from the disk as it is after every single change", async (runner) => {
  const task = workspace()
  const catalog = ["gone", "code-source"].map((id) => ({ id, fields: ["code"] }))
  save(task.inputDirectory, "spec.json", { required: ["code"], catalog })
  const live = join(task.root, "live")
  mkdirSync(live)

  // Each copy is what a kill at that instant would leave, once its claim names a dead process.
  const copies = []
  let calls = 0
  const copy = (name, path) => {
    if (name === "sync" && !path.endsWith(".tmp")) return
    const root = join(task.root, `copy-${copies.length}`)
    cpSync(live, root, { recursive: true })
    for (const file of readdirSync(root, { recursive: true })) if (file.includes("lock-")) save(root, file, claim({}))
    copies.push({ root, calls })
  }
  const reply = () => {
    calls++
    copy("call", "")
  }
  const clean = await observe({ ...task, outputDirectory: join(live, "out") }, run(runner), copy, reply)
  const trace = (output) =>
    recordsIn(output).map(({ action, next, round, snapshot }) => ({ action, next, round, snapshot }))
  expect(copies.length).toBeGreaterThan(35)

  for (const { calls, root } of copies) {
    const outputDirectory = join(root, "out")
    const before = existsSync(outputDirectory) ? recordsIn(outputDirectory) : []
    const charged = existsSync(outputDirectory) ? readJson(outputDirectory, "task.json").modelCalls : 0
    let more = 0
    const report = await succeeds({ ...task, outputDirectory }, run(runner, resume), () => {
      more++
    })
    expect(report).toEqual({ ...clean, modelCalls: charged + more })
    expect(charged - calls).toBeOneOf([0, 1])
    expect(report.modelCalls - clean.modelCalls).toBeOneOf([0, 1])
    expect(recordsIn(outputDirectory).slice(0, before.length)).toEqual(before)
    expect(trace(outputDirectory)).toEqual(trace(join(live, "out")))
    expect(readdirSync(root)).toEqual(["out"])
    await checkReport({ ...task, outputDirectory }, report)
  }
})

it("takes limits as totals, and keeps a pending plan", async () => {
  const task = workspace("adaptive-source-fallback")
  const go = (options) => succeeds(task, runAdaptive(options))
  expect(await go({ maxRounds: 3 })).toMatchObject({ reason: "round-limit", rounds: 3, modelCalls: 2 })
  expect(await go({ ...resume, modelCallBudget: 1 })).toMatchObject({ reason: "budget", rounds: 3, modelCalls: 2 })
  expect(await go({ ...resume, modelCallBudget: 2 })).toMatchObject({ reason: "budget", rounds: 4, modelCalls: 2 })
  const report = await go(resume)
  expect(report).toMatchObject({ reason: "goal", rounds: 14, modelCalls: 10 })
  expect(await go(resume)).toEqual(report)
  await checkReport(task, report)
})

it("charges every refused answer, and leaves no old Report after one", async () => {
  const task = workspace()
  await succeeds(task, runBounded({ maxRounds: 1 }))
  for (const _ of [1, 2]) await fails(task, runBounded(resume), () => "nonsense")
  checkNoReport(task.outputDirectory)
  expect(await succeeds(task, runBounded({ ...resume, modelCallBudget: 4 }))).toMatchObject({
    reason: "budget",
    rounds: 2,
    modelCalls: 4
  })
})

it("refuses another runner, a missing task and a foreign directory, and touches nothing", async () => {
  const task = workspace()
  expect((await fails(task, runBounded(resume)))._tag).toBe("CannotResumeError")
  const report = await succeeds(task, runBounded({ maxRounds: 1 }))
  expect((await fails(task, runAdaptive(resume))).message).toContain('belongs to the runner "bounded"')
  await checkReport(task, report)
  save(task.inputDirectory, "brief.md", "mine")
  expect((await fails({ ...task, outputDirectory: task.inputDirectory }, runBounded(resume)))._tag).toBe(
    "InvalidStateError"
  )
  expect(readFileSync(join(task.inputDirectory, "brief.md"), "utf8")).toBe("mine")
})

it.each([false, true])("lets exactly one of four racing runs in (resume: %s)", async (resume) => {
  const task = workspace()
  if (resume) await succeeds(task, runBounded({ maxRounds: 0 }))
  const refused = []
  // The winner holds on until the others have given up.
  const gate = Promise.withResolvers()
  const hold = () =>
    Effect.as(
      Effect.promise(() => gate.promise),
      '{"patches":{"code":"x"}}'
    )
  const attempt = () =>
    succeeds(task, runBounded({ resume, maxRounds: 1 }), hold).catch((error) => {
      if (refused.push(error._tag) === 3) gate.resolve(undefined)
    })
  const reports = (await Promise.all([attempt(), attempt(), attempt(), attempt()])).filter(Boolean)
  expect(reports).toHaveLength(1)
  for (const tag of refused) expect(tag).toMatch(resume ? /^OutputBusy/ : /^Output(Busy|Exists)/)
  await checkReport(task, reports[0])
  expect(readdirSync(task.root).sort()).toEqual(["input", "out"])
})

it("respects a claim from another host, but not one whose process id was reused", async () => {
  const task = workspace()
  await succeeds(task, runBounded({ maxRounds: 0 }))
  const name = `lock-${randomUUID()}.json`
  save(task.outputDirectory, name, claim({ host: "elsewhere" }))
  expect(await fails(task, runBounded(resume))).toMatchObject({
    _tag: "OutputBusyError",
    message: expect.stringContaining(name)
  })
  if (process.platform !== "linux") return
  save(task.outputDirectory, name, claim({ pid: process.pid, started: "0" }))
  await checkReport(task, await succeeds(task, runBounded(resume)))
})

const edit = (name, change) => (output) => save(output, name, { ...readJson(output, name), ...change })

it.each([
  [/state.json is not UTF-8 JSON/, (output) => save(output, "state.json", "{")],
  [/state.json.*"revision"/, edit("state.json", { revision: -1 })],
  [/state.json.*"revision" does not follow/, edit("state.json", { revision: 7 })],
  [/state.json.*"draft"\]\["other"/, edit("state.json", { draft: { other: "x" } })],
  [/state.json.*"draft".* does not follow/, edit("state.json", { draft: {} })],
  [/task.json.*"version"/, edit("task.json", { version: 2 })],
  [/2.json.*"modelCalls"/, edit("rounds/2.json", { modelCalls: "2" })],
  [/rounds lacks 1.json/, (output) => rmSync(join(output, "rounds/1.json"))]
])("names the damage: %s", async (message, damage) => {
  const task = workspace()
  await succeeds(task, runBounded({ maxRounds: 2 }))
  damage(task.outputDirectory)
  expect(await fails(task, runBounded(resume))).toMatchObject({
    _tag: "InvalidStateError",
    message: expect.stringMatching(message)
  })
})
