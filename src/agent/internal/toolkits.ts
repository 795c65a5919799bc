import type * as Tool from "effect/ai/Tool"
import type * as Toolkit from "effect/ai/Toolkit"
import * as Effect from "effect/Effect"
import { InvalidGraphError } from "../../graph/GraphError.ts"
import type { Kit, Kits } from "../Kits.ts"

export type Handlers = Toolkit.WithHandler<Record<string, Tool.Any>>

export interface Entry {
  readonly tool: Tool.Any
  /** Routed by name here, since `Toolkit.merge` refuses a toolkit that has its handlers. */
  readonly handlers: Effect.Effect<Handlers, never, unknown>
}

/**
 * A Toolkit compiles its Schemas again each time that it is yielded, and takes only the tool's handler from the context.
 * So what it gives is kept for as long as that handler.
 */
const handlersOf = (kit: Kit, tool: Tool.Any): Entry["handlers"] => {
  const resolve = (Effect.isEffect(kit) ? kit : Effect.succeed(kit)) as unknown as Entry["handlers"]
  if (!("toHandlers" in kit)) return resolve
  const resolved = new WeakMap<object, Handlers>()
  return Effect.contextWith(({ mapUnsafe }) => {
    const handler: object | undefined = mapUnsafe.get(tool.id)
    const known = handler && resolved.get(handler)
    if (known) return Effect.succeed(known)
    return Effect.tap(resolve, (handlers) => Effect.sync(() => handler && resolved.set(handler, handlers)))
  })
}

export const listOf = (kits: Kits | undefined): ReadonlyArray<Kit> =>
  kits === undefined ? [] : "tools" in kits ? [kits] : kits

/** The tools by name. Throws if two share one, since either handler would then serve both. */
export const entriesOf = (kits: Kits | undefined): ReadonlyMap<string, Entry> => {
  const entries = new Map<string, Entry>()
  for (const kit of listOf(kits)) {
    for (const [name, tool] of Object.entries(kit.tools)) {
      if (entries.has(name)) throw new InvalidGraphError({ problems: [`There are two tools named "${name}"`] })
      entries.set(name, { tool, handlers: handlersOf(kit, tool) })
    }
  }
  return entries
}

export const toolsOf = (kits: Kits | undefined): Readonly<Record<string, Tool.Any>> =>
  Object.fromEntries([...entriesOf(kits)].map(([name, { tool }]) => [name, tool]))
