/**
 * Checks where a router or a Command wants to go.
 */
import * as Formatter from "effect/Formatter"
import * as Predicate from "effect/Predicate"
import { END } from "../Endpoints.ts"
import { InvalidRouteError } from "../GraphError.ts"
import type { Send } from "../Send.ts"
import { mismatch } from "./channel.ts"
import type { Definition } from "./definition.ts"
import type { Target } from "./frame.ts"
import { freeze } from "./freeze.ts"
import { SendTypeId } from "./ids.ts"

/** Where a choice may lead. */
interface Choices {
  readonly map?: ReadonlyMap<string, string> | undefined
  readonly targets: ReadonlySet<string>
}

const isSend = (value: unknown): value is Send => Predicate.hasProperty(value, SendTypeId)

/** Adds one label or Send, or a list of them, to `into`. Gives an error for the first that leads nowhere. */
export const resolve = (
  definition: Definition,
  from: string,
  by: "router" | "Command",
  { map, targets }: Choices,
  chosen: unknown,
  into: Array<Target>
): InvalidRouteError | undefined => {
  const refuse = (target: string, problem: string) =>
    new InvalidRouteError({ node: from, target, message: `The ${by} of "${from}" ${problem}` })
  const unknown = (target: string, known: Iterable<string>) =>
    refuse(
      target,
      `chose "${target}", which is not among its ${by === "router" ? "targets" : "ends"}: ${[...known].join(", ") || "none declared"}`
    )

  for (const choice of Array.isArray(chosen) ? (chosen as ReadonlyArray<unknown>) : [chosen]) {
    if (typeof choice === "string") {
      const name = map === undefined ? choice : map.get(choice)
      if (name === undefined || (name !== END && !targets.has(name))) return unknown(choice, map?.keys() ?? targets)
      into.push(name)
    } else if (isSend(choice)) {
      const node = targets.has(choice.node) ? definition.nodes.get(choice.node) : undefined
      if (node === undefined) return unknown(choice.node, targets)
      if (!node.takesPayload(choice.payload)) {
        return refuse(node.name, `sent a bad payload to "${node.name}": ${mismatch(node.payload, choice.payload)}`)
      }
      freeze(choice.payload)
      into.push(choice)
    } else {
      const shown = Formatter.format(choice)
      return refuse(shown, `gave ${shown}, which is neither a name nor a Send`)
    }
  }
  return undefined
}
