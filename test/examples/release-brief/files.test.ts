import { Effect, Logger } from "effect"
import { Sandbox } from "effect-stategraph"
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync
} from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { run, runBounded, runRetrieval } from "../../../examples/release-brief/runners.ts"
import { BriefTools } from "../../../examples/release-brief/tools.ts"
import { checkNoReport, checkReport, readJson, recordsIn } from "./cases.ts"
import { fails, save, succeeds, workspace } from "./support.ts"

const spec = { required: ["code"], catalog: [{ id: "a", fields: ["code"] }], initialEvidence: ["a"] }
const taskWith = (files) => {
  const task = workspace()
  for (const [name, content] of Object.entries({ "spec.json": spec, "a.json": { facts: { code: "x" } }, ...files })) {
    save(task.inputDirectory, name, content)
  }
  return task
}
const twoSources = { ...spec, catalog: [...spec.catalog, { id: "b", fields: ["code"] }], initialEvidence: ["a", "b"] }

describe("input", () => {
  it.each([
    ["InvalidSpecError", /spec.json is not UTF-8 JSON/, { "spec.json": "{,}" }],
    [
      "InvalidSpecError",
      /spec.json is not UTF-8/,
      { "spec.json": Buffer.from(`\ufeff${JSON.stringify(spec)}`, "utf16le") }
    ],
    ["InvalidSpecError", /spec.json.*Missing.*"required"/, { "spec.json": { catalog: [] } }],
    ["InvalidSpecError", /lower-case.*"required"\]\[0/, { "spec.json": { ...spec, required: ["Code"] } }],
    ["InvalidSpecError", /"required"/, { "spec.json": { ...spec, required: ["constructor"] } }],
    ["InvalidSpecError", /unique.*"required"/, { "spec.json": { ...spec, required: ["code", "code"] } }],
    ["InvalidSpecError", /twice.*"catalog"/, { "spec.json": { ...spec, catalog: [...spec.catalog, ...spec.catalog] } }],
    ["InvalidSpecError", /"initialDraft"\]\["other"/, { "spec.json": { ...spec, initialDraft: { other: "x" } } }],
    ["InvalidSpecError", /"initialEvidence"/, { "spec.json": { ...spec, initialEvidence: ["b"] } }],
    ["InvalidSourceError", /a.json.*"facts"\]\["Other"/, { "a.json": { facts: { code: "x", Other: "y" } } }],
    ["InvalidSourceError", /a.json.*"facts"\]\["code"/, { "a.json": { facts: { code: " " } } }],
    ["InvalidSourceError", /a.json.*2000/, { "a.json": { facts: { code: "x".repeat(2001) } } }],
    ["InvalidSourceError", /a.json.*"facts"/, { "a.json": { facts: [] } }],
    ["InitialEvidenceMissingError", /b.json/, { "spec.json": twoSources }],
    ["ConflictingEvidenceError", /a.json and b.json/, { "spec.json": twoSources, "b.json": { facts: { code: "y" } } }]
  ])("gives %s matching %s, and leaves nothing", async (_tag, message, files) => {
    const task = taskWith(files)
    expect(await fails(task, runBounded())).toMatchObject({ _tag, message: expect.stringMatching(message) })
    expect(readdirSync(task.root)).toEqual(["input"])
  })

  it.each([
    ["spec.json", "InvalidSpecError"],
    ["a.json", "InvalidSourceError"]
  ])("refuses a huge %s unread", async (name, _tag) => {
    const task = taskWith({})
    // Sparse, and more than Node can read into one buffer.
    truncateSync(join(task.inputDirectory, name), 2 ** 32)
    expect(await fails(task, runBounded())).toMatchObject({ _tag, message: expect.stringContaining("larger than") })
  })

  it("reads files with a byte-order mark, CRLF and tabs, up to the size limit", async () => {
    const saved = (value) => `\ufeff${JSON.stringify(value, null, "\t").replaceAll("\n", "\r\n")}\r\n`
    const source = saved({ facts: { code: " *x* <b>" } })
    const task = taskWith({
      "spec.json": saved(spec),
      "a.json": source + " ".repeat(2 ** 20 - Buffer.byteLength(source))
    })
    await checkReport(task, await succeeds(task, runBounded()))
    expect(readFileSync(join(task.outputDirectory, "brief.md"), "utf8")).toBe(
      "# Release brief\n\nStatus: completed (goal)\n\n- code:  \\*x\\* \\<b\\>\n"
    )
  })

  it("warns of a key that is ignored for its spelling", async () => {
    const lines = []
    const logged = Effect.provide(runBounded(), Logger.layer([Logger.make(({ message }) => lines.push(message))]))
    await succeeds(taskWith({ "spec.json": { ...spec, Initial_Draft: { code: "x" }, note: 1 } }), logged)
    expect(lines.flat()).toEqual([expect.stringContaining('"Initial_Draft" is ignored. Write "initialDraft"')])
  })

  it.each([
    ["nowhere", "does not exist"],
    ["input/spec.json", "is not a directory"]
  ])("explains the input %s", async (name, text) => {
    const task = workspace()
    const error = await fails({ ...task, inputDirectory: join(task.root, name) }, runBounded())
    expect(error).toMatchObject({ _tag: "InvalidSpecError", message: expect.stringContaining(text) })
  })

  it("keeps the later of two equal sources", async () => {
    const report = await succeeds(
      taskWith({ "spec.json": twoSources, "b.json": { facts: { code: "x" } } }),
      runBounded()
    )
    expect(report.snapshot.evidence.code.sourceId).toBe("b")
  })

  it.each(["bounded", "improvement"])("%s calls no model without evidence", async (runner) => {
    const task = taskWith({ "spec.json": { ...spec, initialEvidence: null } })
    expect((await fails(task, run(runner), () => Effect.die("called")))._tag).toBe("EvidenceRequiredError")
  })

  it.each([{ maxRounds: 101 }, { maxRounds: 1.5 }, { modelCallBudget: -1 }])("refuses the limit %j", async (limits) => {
    expect((await fails(workspace(), runBounded(limits)))._tag).toBe("InvalidLimitError")
  })
})

describe("sources", () => {
  it.each([
    ["is rewritten", (input) => save(input, "owner-source.json", { facts: { owner: "new" } })],
    ["is only reformatted", (input) => save(input, "owner-source.json", readJson(input, "owner-source.json"))],
    ["is removed", (input) => rmSync(join(input, "owner-source.json"))]
  ])("fails when one %s mid-run", async (_, change) => {
    const task = workspace()
    const error = await fails(task, runBounded(), (_, call) => {
      if (call === 1) change(task.inputDirectory)
    })
    expect(error).toMatchObject({ _tag: "EvidenceChangedError", message: expect.stringContaining("owner-source.json") })
    expect(recordsIn(task.outputDirectory)).toHaveLength(1)
    checkNoReport(task.outputDirectory)
  })

  const linked = (target, exists = true) => {
    const task = workspace("retrieve-then-compose")
    const file = join(task.inputDirectory, "code-source.json")
    if (exists) renameSync(file, join(task.inputDirectory, target))
    else rmSync(file)
    symlinkSync(target, file)
    return task
  }

  it.each([
    ["../input-2.json", true],
    ["../out/spec.json", false]
  ])("refuses a link to %s", async (target, move) => {
    const task = linked(target, move)
    expect((await fails(task, runRetrieval()))._tag).toBe("SourceOutsideInputError")
    expect(readJson(task.outputDirectory, "state.json").attempts).toEqual([])
  })

  it("follows a link that stays inside", async () => {
    expect((await succeeds(linked("..kept.json"), runRetrieval())).reason).toBe("goal")
  })

  it.each(["gone.json", "../gone.json"])("takes a dangling link to %s as absent", async (target) => {
    expect((await succeeds(linked(target, false), runRetrieval())).reason).toBe("blocked")
  })
})

describe("output", () => {
  it("must be new, even if empty", async () => {
    const task = workspace()
    mkdirSync(task.outputDirectory)
    expect((await fails(task, runBounded()))._tag).toBe("OutputExistsError")
    expect(readdirSync(task.outputDirectory)).toEqual([])
  })

  it("needs its parent", async () => {
    const task = workspace()
    const error = await fails({ ...task, outputDirectory: join(task.root, "no", "out") }, runBounded())
    expect(error).toMatchObject({ _tag: "FileError", message: expect.stringContaining("parent") })
    expect(existsSync(join(task.root, "no"))).toBe(false)
  })
})

it("gives each tool's own error for bad arguments, and saves nothing", async () => {
  const task = workspace()
  const call = (name, args) => Sandbox.call(BriefTools, name, args)
  const round = { round: 1, action: "a", modelCalls: 0, next: null }
  const opened = await succeeds(task, Effect.tap(call("brief_open", {}), call("brief_record", round)))
  for (const [name, args, tag] of [
    ["brief_search", { field: "code", sourceId: "code-source" }, "InvalidActionError"],
    ["brief_patch", { patches: {} }, "InvalidPatchError"],
    ["brief_patch", { patches: ["x"] }, "InvalidPatchError"],
    ["brief_patch", { patches: { code: "x", other: "y" } }, "InvalidActionError"],
    ["brief_record", { ...round, round: 0 }, "InvalidArgumentsError"],
    ["brief_record", { round: 2, action: "a", modelCalls: 0 }, "InvalidActionError"],
    ["brief_record", { ...round, action: "b" }, "RoundExistsError"],
    ["brief_finish", { reason: "goal", rounds: 1, modelCalls: 0 }, "InvalidArgumentsError"],
    ["brief_finish", { reason: "blocked", rounds: 1, modelCalls: 0 }, "InvalidArgumentsError"]
  ]) {
    expect((await fails(task, call(name, args)))._tag, JSON.stringify(args)).toBe(tag)
  }
  expect(await succeeds(task, call("brief_check", {}))).toEqual(opened)
  expect(recordsIn(task.outputDirectory)).toMatchObject([round])
  expect(readdirSync(task.outputDirectory).sort()).toEqual([
    "revisions",
    "rounds",
    "spec.json",
    "state.json",
    "task.json"
  ])
})
