import { Effect } from "effect"
import { Messages } from "effect-stategraph"
import { TestModel } from "effect-stategraph/testing"
import { expect, it } from "vitest"
import { run, runAdaptive, runBounded } from "../../../examples/release-brief/runners.ts"
import { answer } from "../../../examples/release-brief/standIn.ts"
import { checkNoReport, checkReport, readJson, recordsIn } from "./cases.ts"
import { fails, succeeds, workspace } from "./support.ts"

it("saves a wrong value, rejects it and has it corrected", async () => {
  const task = workspace()
  const report = await succeeds(task, runBounded(), (_, call) =>
    call === 0 ? '{"patches":{"code":"wrong"}}' : undefined
  )
  expect(report).toMatchObject({ reason: "goal", rounds: 4, modelCalls: 4 })
  expect(readJson(task.outputDirectory, "revisions/1.json")).toEqual({ code: "wrong" })
  expect(recordsIn(task.outputDirectory).map(({ snapshot }) => snapshot.issues.length)).toEqual([3, 2, 1, 0])
  await checkReport(task, report)
})

it("ignores a claim to have finished", async () => {
  const claim = JSON.stringify({ patches: { code: "done" }, complete: true, status: "completed" })
  const report = await succeeds(workspace(), runBounded({ modelCallBudget: 2 }), () => claim)
  expect(report).toMatchObject({ status: "stopped", reason: "budget", snapshot: { complete: false } })
})

it("accepts a fenced answer, and drops an action's extra keys", async () => {
  const task = workspace("adaptive-source-fallback")
  const reply = (question) => `\n\`\`\`json\n${JSON.stringify({ ...JSON.parse(answer(question)), why: "x" })}\n\`\`\` `
  await succeeds(task, runAdaptive({ maxRounds: 1 }), reply)
  expect(recordsIn(task.outputDirectory)[0].next).toEqual({ kind: "search", field: "code", sourceId: "stale-source" })
})

const search = (sourceId) => JSON.stringify({ kind: "search", field: "code", sourceId })
const repairOnceFound = ({ evidence }) => (evidence.code ? '{"kind":"repair","field":"code"}' : search("code-source"))

it.each([
  ["a tried source", "adaptive", search("stale-source"), "InvalidActionError", 2],
  ["a path as a source id", "adaptive", search("../input/code-source"), "InvalidActionError", 0],
  ["a source that does not list the field", "adaptive", search("owner-source"), "InvalidActionError", 0],
  ["a repair without evidence", "adaptive", '{"kind":"repair","field":"code"}', "InvalidActionError", 0],
  ["a plan to finish", "adaptive", '{"kind":"finish"}', "InvalidActionError", 0],
  ["a repair when asked to retrieve", "retrieval", repairOnceFound, "InvalidActionError", 1],
  ["an extra patch", "bounded", '{"patches":{"code":"a","owner":"b"}}', "InvalidPatchError", 0],
  ["a patch of __proto__", "bounded", '{"patches":{"code":"a","__proto__":"b"}}', "InvalidPatchError", 0],
  ["a patch of another field", "bounded", '{"patches":{"owner":"b"}}', "InvalidPatchError", 0],
  ["no patch", "bounded", '{"patches":{}}', "InvalidPatchError", 0],
  ["a value of two lines", "bounded", '{"patches":{"code":"a\\nb"}}', "InvalidPatchError", 0],
  ["a cut-off reply", "bounded", { text: '{"patches":{"code":"a"}}', finishReason: "length" }, "ModelFailedError", 0],
  ["an empty reply", "bounded", {}, "ModelFailedError", 0],
  ["prose", "bounded", "All done!", "InvalidModelOutputError", 0],
  ["an array", "bounded", "[]", "InvalidModelOutputError", 0]
])("refuses %s", async (_, runner, reply, tag, rounds) => {
  const task = workspace(runner === "bounded" ? "fixed-rounds" : "adaptive-source-fallback")
  const error = await fails(task, run(runner), typeof reply === "function" ? reply : () => reply)
  expect(error._tag).toBe(tag)
  expect(recordsIn(task.outputDirectory)).toHaveLength(rounds)
  expect(readJson(task.outputDirectory, "state.json").revision).toBe(0)
  checkNoReport(task.outputDirectory)
})

it("shows the model two messages, with no path and no unsearched content", async () => {
  const task = workspace("adaptive-source-fallback")
  const prompts = await succeeds(task, Effect.andThen(runAdaptive({ maxRounds: 6 }), TestModel.prompts))
  expect(prompts.map(({ content }) => content.map(({ role }) => role).join())).toEqual(Array(4).fill("system,user"))
  const keys = prompts.map(({ content }) => Object.keys(JSON.parse(Messages.text(content[1]))).join())
  expect(keys.slice(2)).toEqual([
    "task,draft,evidence,issues,missing,attempts,candidates",
    "task,fields,draft,evidence,issues"
  ])
  expect(JSON.stringify(prompts)).not.toContain(task.root)
  expect(JSON.stringify(prompts)).not.toContain(readJson(task.inputDirectory, "owner-source.json").facts.owner)
})
