import { Effect } from "effect"
import { expect, it } from "vitest"
import { ConstrainReply } from "../../../examples/release-brief/prompts.ts"
import { run } from "../../../examples/release-brief/runners.ts"
import { succeeds, workspace } from "./support.ts"

/** The Schema of each model call in a run of the stand-in. */
const schemasOf = async (runner) => {
  const schemas = []
  const record = (call, schema) => (schemas.push(schema), call)
  await succeeds(workspace("adaptive-source-fallback"), Effect.provideService(run(runner), ConstrainReply, record))
  return schemas
}

const stepsIn = ({ anyOf }) =>
  anyOf.map(({ properties: { field, kind, sourceId } }) =>
    [kind.const, field.const, ...(sourceId?.enum ?? [])].join(" ")
  )

it("allows every valid step and no other, and leaves values to the model", async () => {
  const [first, afterMiss, afterFind, revision] = await schemasOf("adaptive")
  expect(stepsIn(first)).toContain("search code stale-source code-source")
  expect(stepsIn(first)).not.toContain("repair code")
  expect(stepsIn(afterMiss)).toContain("search code code-source")
  expect(stepsIn(afterFind).filter((step) => step.includes(" code"))).toEqual(["repair code"])
  expect(revision.properties.patches).toMatchObject({ properties: { code: { type: "string" } }, required: ["code"] })
})

it("allows no repair when it asks for a search", async () => {
  const steps = (await schemasOf("retrieval")).filter(({ anyOf }) => anyOf).flatMap(stepsIn)
  expect(new Set(steps.map((step) => step.split(" ")[0]))).toEqual(new Set(["search"]))
})
