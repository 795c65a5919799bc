/** The six tools. Their handlers come from the adapter's Layer. */
import { Schema } from "effect"
import { Sandbox } from "effect-stategraph"
import { Tool, Toolkit } from "effect/ai"
import * as Errors from "./errors.ts"
import { Report, RoundRecord, Snapshot } from "./shapes.ts"

/** The handlers decode their own arguments, so that a bad one fails with the tool's error and not a general one. */
const argument = (description: string) => Schema.optionalKey(Schema.Unknown.annotate({ description }))

const reading = [
  Errors.InvalidSourceError,
  Errors.SourceOutsideInputError,
  Errors.InvalidStateError,
  Errors.FileError,
  Sandbox.PermissionDeniedError
] as const
const inspecting = [...reading, Errors.EvidenceChangedError] as const

/** Call one with `Sandbox.call(BriefTools, name, args)`. */
export const BriefTools = Toolkit.make(
  Tool.make("brief_open", {
    description: "Validates the input, reads the initial evidence and creates the output directory",
    success: Snapshot,
    failure: Schema.Union([
      ...reading,
      Errors.InvalidSpecError,
      Errors.InitialEvidenceMissingError,
      Errors.ConflictingEvidenceError,
      Errors.OutputExistsError,
      Errors.OutputBusyError
    ])
  }),
  Tool.make("brief_search", {
    description: "Looks for one missing field in one source that has not been tried for it",
    parameters: Schema.Struct({ field: argument("A missing field"), sourceId: argument("One of its candidates") }),
    success: Snapshot,
    failure: Schema.Union([...inspecting, Errors.InvalidActionError])
  }),
  Tool.make("brief_patch", {
    description: "Saves values in the draft as one new revision",
    parameters: Schema.Struct({ patches: argument("An object from field to value") }),
    success: Snapshot,
    failure: Schema.Union([...inspecting, Errors.InvalidPatchError, Errors.InvalidActionError])
  }),
  Tool.make("brief_check", {
    description: "Compares the draft with the evidence, and the evidence with its sources",
    success: Snapshot,
    failure: Schema.Union(inspecting)
  }).annotate(Tool.Readonly, true),
  Tool.make("brief_record", {
    description: "Records a round, once",
    parameters: Schema.Struct({
      round: argument("The round's number, from 1"),
      action: argument("A label for what it did"),
      modelCalls: argument("The calls made so far"),
      next: argument("The action planned for the next round, or null")
    }),
    success: RoundRecord,
    failure: Schema.Union([
      ...inspecting,
      Errors.InvalidArgumentsError,
      Errors.InvalidActionError,
      Errors.RoundExistsError
    ])
  }),
  Tool.make("brief_finish", {
    description: "Writes brief.md and result.json",
    parameters: Schema.Struct({
      reason: argument("goal, blocked, round-limit or budget"),
      rounds: argument("The rounds recorded"),
      modelCalls: argument("The calls made")
    }),
    success: Report,
    failure: Schema.Union([...inspecting, Errors.InvalidArgumentsError])
  })
)
