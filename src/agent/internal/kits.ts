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

export const listOf = (kits: Kits | undefined): ReadonlyArray<Kit> =>
  kits === undefined ? [] : "tools" in kits ? [kits] : kits

/** The tools by name. Throws if two share one, since either handler would then serve both. */
export const entriesOf = (kits: Kits | undefined): ReadonlyMap<string, Entry> => {
  const entries = new Map<string, Entry>()
  for (const kit of listOf(kits)) {
    const handlers = (Effect.isEffect(kit) ? kit : Effect.succeed(kit)) as unknown as Entry["handlers"]
    for (const [name, tool] of Object.entries(kit.tools)) {
      if (entries.has(name)) throw new InvalidGraphError({ problems: [`There are two tools named "${name}"`] })
      entries.set(name, { tool, handlers })
    }
  }
  return entries
}

export const toolsOf = (kits: Kits | undefined): Readonly<Record<string, Tool.Any>> =>
  Object.fromEntries([...entriesOf(kits)].map(([name, { tool }]) => [name, tool]))
