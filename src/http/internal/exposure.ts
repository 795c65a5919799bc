/**
 * What clients may send to a graph and see of it. Whatever is not named here stays on the server.
 */
import * as Context from "effect/Context"
import * as Option from "effect/Option"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { Event as AgentEvent } from "../../agent/Events.ts"
import { channelOf, type Codec, type Definition, stateSchema, type Struct, type Values } from "../../graph/internal.ts"
import { type AudienceOptions, makeAudience } from "./audience.ts"
import { stoppedBy } from "./errors.ts"
import * as Messages from "../../agent/Messages.ts"
import type * as Thread from "../../threads/Thread.ts"
import type * as Wire from "../Wire.ts"

export interface Exposed extends AudienceOptions {
  readonly input: Struct
  readonly state: Struct
  readonly output: Struct
  readonly emitted: Codec
  readonly errors: ReadonlyArray<Codec>
  /** Clients see a conversation in `messages`. */
  readonly showsMessages: boolean
  /** Clients add to a conversation in `messages`. */
  readonly takesMessages: boolean
  /** Whether the input Schema takes this as `messages`. */
  readonly fitsMessages: (update: unknown) => boolean
}

/** The annotation by which the handlers find what their group exposes. */
export class Exposure extends Context.Service<Exposure, Exposed>()("effect-stategraph/ThreadApi/Exposure") {}

/** An endpoint needs its errors one by one, since each has its own status. */
const membersOf = (schema: Codec): ReadonlyArray<Codec> =>
  "members" in schema ? (schema.members as ReadonlyArray<Codec>).flatMap(membersOf) : [schema]

export const expose = (
  definition: Definition,
  options: {
    readonly input?: Struct | undefined
    readonly emitted?: Codec | undefined
    readonly errors?: Codec | undefined
    readonly showProgress?: AudienceOptions["showProgress"]
  }
): Exposed => {
  const chats = definition.channels.get("messages") === channelOf(Messages.field)
  const own = definition.input
  // Whole messages would let a client forge the system prompt, tool results and the count of turns.
  const input =
    options.input ??
    (chats && "messages" in own.fields
      ? Schema.Struct({ ...own.fields, messages: Schema.optionalKey(Schema.String) })
      : own)
  const output = definition.output ?? stateSchema(definition.channels)
  const showsMessages = chats && "messages" in output.fields
  return {
    definition,
    input,
    output,
    state: definition.output ? Schema.Struct(Record.map(output.fields, Schema.optionalKey)) : output,
    emitted: options.emitted ?? (showsMessages || options.showProgress ? AgentEvent : Schema.Never),
    showsAgent: showsMessages || options.emitted !== undefined,
    showProgress: options.showProgress,
    errors: options.errors ? membersOf(options.errors) : [],
    showsMessages,
    takesMessages: chats && "messages" in input.fields,
    fitsMessages: Schema.is(input.fields.messages ?? Schema.Never)
  }
}

export type PublicEvent = Wire.Event<Values, Values, unknown>

/** Cuts what the threads give down to what is exposed. */
export const makeView = (exposed: Exposed) => {
  const { definition, emitted, output } = exposed
  const audience = makeAudience(exposed)
  const fits = Record.map(definition.output?.fields ?? {}, Schema.is)
  // Before the end, a field may hold what the output Schema does not allow yet.
  const stateOf = (state: unknown): Values =>
    definition.output === undefined
      ? (state as Values)
      : Record.filter(state as Values, (value, key) => key in output.fields && fits[key](value))
  // From a cluster, an emitted value comes as JSON.
  const valueOf = Schema.decodeUnknownOption(Schema.Union([Schema.toType(emitted), Schema.toCodecJson(emitted)]))

  // Fields are named one by one, so that one which steps gain later stays on the server.
  const step = (given: Thread.Step & Pick<Wire.Step<unknown>, "olderOmitted">): Wire.Step<Values> => {
    const { at, checkpointId, next, olderOmitted, parentId, ran, source, state, took } = given
    return {
      checkpointId,
      parentId,
      source,
      at,
      took,
      ran,
      step: given.step,
      state: stateOf(state),
      next,
      ...(olderOmitted && { olderOmitted })
    }
  }

  const outcome = (ended: Thread.Outcome): Wire.Outcome<Values, Values> => {
    if (ended._tag === "Done") return { _tag: "Done", output: ended.output as Values }
    const { checkpoint: _, ...rest } = ended
    return { ...rest, state: stateOf(rest.state) }
  }

  const snapshot = ({
    context: _context,
    error,
    metadata: _metadata,
    waits: _waits,
    spent: _,
    spentByPath: _byPath,
    ...rest
  }: Thread.Snapshot): Wire.Snapshot<Values> => ({
    ...rest,
    state: stateOf(rest.state),
    ...(error && stoppedBy(error) && { stoppedBy: stoppedBy(error) })
  })

  const event = (given: Thread.Event | Thread.Outcome): ReadonlyArray<PublicEvent> => {
    switch (given._tag) {
      case "NodeStart":
      case "NodeEnd":
        return audience.seesNode(given) ? [given] : []
      case "Emitted":
        return audience
          .valuesFor(given, given.value)
          .flatMap((value) => Option.toArray(valueOf(value)))
          .map((value) => ({ ...given, value }))
      case "Committed":
        return [{ ...step(given), _tag: "Committed" }]
      case "Done":
      case "Paused":
      case "Suspended":
        return [outcome(given)]
      default:
        return []
    }
  }

  return { stateOf, step, outcome, snapshot, event }
}
