/** The checker: pure rules that compare the draft with the evidence. Nothing else can call a brief finished. */
import { Effect } from "effect"
import { InvalidActionError } from "./errors.ts"
import { Action, decode, type Report, type Snapshot, type SpecFile, type TaskState } from "./shapes.ts"

/** The sources that list `field` and have not been searched for it, in source order. */
export const candidates = (
  { attempts, catalog }: Pick<Snapshot, "attempts" | "catalog">,
  field: string
): Array<string> =>
  catalog
    .filter(({ fields, id }) => fields.includes(field) && !attempts.some((a) => a.field === field && a.sourceId === id))
    .map(({ id }) => id)

/** Judges a state. */
export const snapshotOf = ({ catalog, required }: SpecFile, state: TaskState): Snapshot => {
  const { attempts, draft, evidence } = state
  const missing = required.filter((field) => !(field in evidence))
  const issues = required.filter((field) => !(field in evidence) || draft[field] !== evidence[field].value)
  const blocked = missing.some((field) => candidates({ attempts, catalog }, field).length === 0)
  return { ...state, required, catalog, missing, issues, complete: issues.length === 0, blocked }
}

/** The part of a Snapshot that is saved. */
export const stateOf = ({ attempts, draft, evidence, revision }: TaskState): TaskState => ({
  draft,
  evidence,
  attempts,
  revision
})

const objection = (snapshot: Snapshot, action: Action): string | undefined => {
  const { field } = action
  if (action.kind === "repair") {
    if (!snapshot.issues.includes(field)) return `Cannot repair "${field}": it is not among the issues`
    return field in snapshot.evidence ? undefined : `Cannot repair "${field}": it has no evidence`
  }
  if (!snapshot.missing.includes(field)) return `Cannot search for "${field}": it is not missing`
  const open = candidates(snapshot, field)
  if (open.includes(action.sourceId)) return undefined
  return `Cannot search "${action.sourceId}" for "${field}": its untried sources are ${JSON.stringify(open)}`
}

/** Gives `proposal` as an Action without extra keys, if it is valid now. */
export const validAction = (snapshot: Snapshot, proposal: unknown): Effect.Effect<Action, InvalidActionError> =>
  Effect.tap(decode(Action, proposal, "The action", InvalidActionError), (action) => {
    const message = objection(snapshot, action)
    return message === undefined ? Effect.void : Effect.fail(new InvalidActionError({ message }))
  })

/** The text of `brief.md`. */
export const markdown = ({ reason, snapshot: { draft, required }, status }: Report): string =>
  [
    "# Release brief",
    "",
    `Status: ${status} (${reason})`,
    "",
    ...required.map((field) => `- ${field}: ${(draft[field] ?? "[missing]").replaceAll(/[\\`*_{}[\]<>#|]/g, "\\$&")}`),
    ""
  ].join("\n")
