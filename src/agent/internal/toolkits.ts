/**
 * Finds each tool and its handler among the toolkits that an agent was given.
 */
import type * as Tool from "effect/ai/Tool"
import * as Toolkit from "effect/ai/Toolkit"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as SchemaGetter from "effect/SchemaGetter"
import * as SchemaIssue from "effect/SchemaIssue"
import * as SchemaParser from "effect/SchemaParser"
import { InvalidGraphError } from "../../graph/GraphError.ts"
import * as Unsafe from "../../unsafe.ts"
import type { Kit, Kits } from "../Kits.ts"

type Handlers = Toolkit.WithHandler<Record<string, Tool.Any>>

/** A tool, and the way to its handler. */
export interface BoundTool {
  readonly tool: Tool.Any
  /** Routed by name here, since `Toolkit.merge` refuses a toolkit that has its handlers. */
  readonly handlers: Effect.Effect<Handlers, never, unknown>
}

/** `JSON.stringify` writes a plain Error as `{}`, which would tell the model nothing. */
const errorAsText = (_key: string, value: unknown): unknown => (value instanceof Error ? String(value) : value)

const stringified = (value: unknown): Effect.Effect<Schema.Json, SchemaIssue.Issue> =>
  Effect.try({
    try: () => JSON.parse(JSON.stringify(value, errorAsText) ?? "null") as Schema.Json,
    catch: (error) => new SchemaIssue.InvalidValue({ message: String(error) })
  })

/**
 * `Schema.Unknown` admits a Date or an undefined key, but Effect's JSON codec for it refuses both, after the handler has
 * run. A value that fits its Schema and that the codec refuses is encoded as `JSON.stringify` writes it.
 */
const encodingLoosely = (schema: Schema.Top): Schema.Top => {
  const strictly = SchemaParser.encodeUnknownEffect(Schema.toCodecJson(schema))
  const plainly = SchemaParser.encodeUnknownEffect(schema)
  const encode = SchemaGetter.transformEffect((value: unknown) =>
    Effect.catch(strictly(value), () => Effect.flatMap(plainly(value), stringified))
  )
  return Schema.decodeTo(Schema.Unknown, { decode: SchemaGetter.passthrough(), encode })(Schema.Unknown)
}

/** A copy keeps the tool's id, and so finds the same handler. `setSuccess` would drop its `toModelOutput`. */
const withLooseResults = (tool: Tool.Any): Tool.Any =>
  Object.assign(Object.create(Object.getPrototypeOf(tool)), tool, {
    successSchema: encodingLoosely(tool.successSchema),
    failureSchema: encodingLoosely(tool.failureSchema)
  })

/**
 * A Toolkit compiles its Schemas again each time that it is yielded, and takes only the tool's handler from the context.
 * So what it gives is kept for as long as that handler.
 */
const handlersOf = (toolkit: Kit, tool: Tool.Any): BoundTool["handlers"] => {
  if (!("toHandlers" in toolkit))
    return (Effect.isEffect(toolkit) ? toolkit : Effect.succeed(toolkit)) as unknown as BoundTool["handlers"]
  const resolve = Effect.suspend(() => Toolkit.make(withLooseResults(tool)) as unknown as BoundTool["handlers"])
  const resolved = new WeakMap<object, Handlers>()
  return Effect.contextWith((context) => {
    const handler = Unsafe.servicesOf(context).get(tool.id) as object | undefined
    const known = handler && resolved.get(handler)
    if (known) return Effect.succeed(known)
    return Effect.tap(resolve, (handlers) => Effect.sync(() => handler && resolved.set(handler, handlers)))
  })
}

export const listOf = (toolkits: Kits | undefined): ReadonlyArray<Kit> =>
  toolkits === undefined ? [] : "tools" in toolkits ? [toolkits] : toolkits

/** The tools by name. Throws if two share one, since either handler would then serve both. */
export const bindTools = (toolkits: Kits | undefined): ReadonlyMap<string, BoundTool> => {
  const tools = new Map<string, BoundTool>()
  for (const toolkit of listOf(toolkits)) {
    for (const [name, tool] of Object.entries(toolkit.tools)) {
      if (tools.has(name)) throw new InvalidGraphError({ problems: [`There are two tools named "${name}"`] })
      tools.set(name, { tool, handlers: handlersOf(toolkit, tool) })
    }
  }
  return tools
}

export const toolsOf = (toolkits: Kits | undefined): Readonly<Record<string, Tool.Any>> =>
  Object.fromEntries([...bindTools(toolkits)].map(([name, { tool }]) => [name, tool]))
