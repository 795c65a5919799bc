/**
 * An agent's fields and Schemas: its own, and those of the `state` that it was given.
 */
import * as Prompt from "effect/ai/Prompt"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { InvalidGraphError } from "../../graph/GraphError.ts"
import { schemasOf } from "../../graph/internal.ts"
import * as State from "../../graph/State.ts"
import * as Messages from "../Messages.ts"

export const makeAgentState = (given: State.Fields, answer: Schema.Codec<unknown, unknown> | undefined) => {
  const own = {
    messages: Messages.field,
    endedByLimit: State.last(Schema.Boolean, { initial: false }),
    ...(answer && { answer: Schema.optional(answer) })
  }
  const added = Record.filter(given, (_, name) => !Object.hasOwn(own, name))
  if (Object.hasOwn(given, "messages") && given.messages !== Messages.field)
    throw new InvalidGraphError({ problems: [`The "messages" of an agent's state must be Messages.field`] })
  const schemas = schemasOf({ fields: added })
  const inputs = Record.map(added, (field, name) =>
    Schema.isSchema(field) ? field : Schema.optionalKey(schemas.get(name)!.update)
  )
  const outputs = Record.map(added, (_, name) => schemas.get(name)!.value)
  return {
    added: Object.keys(added),
    state: State.make({ ...own, ...added }),
    input: Schema.Struct({ messages: Schema.optionalKey(Messages.Update), ...inputs }),
    output:
      answer &&
      Schema.Struct({ messages: Schema.Array(Prompt.Message), endedByLimit: Schema.Boolean, answer, ...outputs })
  }
}
