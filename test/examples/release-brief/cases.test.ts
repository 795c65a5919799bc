import { Layer } from "effect"
import { expect, it } from "vitest"
import * as App from "../../../examples/release-brief/app.ts"
import * as StandIn from "../../../examples/release-brief/standIn.ts"
import { caseNames, checkExpected, runCase } from "./cases.ts"
import { workspace } from "./support.ts"

const onStandIn = (directories) => Layer.merge(App.sandboxed(directories), StandIn.layer)

it("has seventeen cases", () => expect(caseNames).toHaveLength(17))

it.each(caseNames)("%s", async (name) =>
  checkExpected(name, await runCase(name, workspace().outputDirectory, onStandIn))
)
