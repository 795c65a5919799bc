/**
 * Turns what a builder has collected into a definition, or lists everything that is wrong with it.
 */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { END, START } from "../Endpoints.ts"
import { InvalidGraphError } from "../GraphError.ts"
import type { CompileOptions } from "../StateGraph.ts"
import { type Channel, channelOf, type Channels, type Codec, guardOf, mismatch } from "./channel.ts"
import { initialOf } from "./defaults.ts"
import type { Definition, Join, Node, Router, Struct } from "./definition.ts"
import { segment } from "./ids.ts"
import { joinKey } from "./ids.ts"
import { inputDecoder } from "./input.ts"
import { repeatGuard } from "./repeat.ts"
import { successors } from "./topology.ts"
import { otherwiseChain } from "./visits.ts"

export interface NodeDraft extends Partial<
  Pick<Node, "run" | "subgraph" | "retry" | "recover" | "onAbandon" | "defer" | "maxVisits" | "otherwise">
> {
  readonly _tag: "Node"
  readonly name: string
  readonly input?: Codec | undefined
  readonly ends?: ReadonlyArray<string> | undefined
  readonly timeout?: Duration.Input | undefined
}

export type Part =
  | NodeDraft
  | { readonly _tag: "Edge"; readonly from: string; readonly to: string }
  | {
      readonly _tag: "Join"
      readonly from: ReadonlyArray<string>
      readonly to: string
      readonly allowIncomplete: boolean
    }
  | {
      readonly _tag: "Router"
      readonly from: string
      readonly pick: Router["pick"]
      readonly map: ReadonlyArray<string> | Readonly<Record<string, string>> | undefined
    }

export interface Draft {
  readonly fields: Readonly<Record<string, unknown>>
  readonly input: Struct | undefined
  readonly output: Struct | undefined
  readonly parts: ReadonlyArray<Part>
}

type Report = (problem: string) => void

type Wiring = { edges: Array<string>; joins: Array<Join>; routers: Array<Router> }

export const compile = (draft: Draft, options: CompileOptions): Result.Result<Definition, InvalidGraphError> => {
  const problems = new Set<string>()
  const report: Report = (problem) => problems.add(problem)

  const channels = makeChannels(draft, report)
  const input = draft.input ?? structOf(channels, ({ required, update }) => (required ? update : optionalKey(update)))
  const state = stateSchema(channels)
  const nodes = new Map<string, Node & Wiring>([
    [START, makeNode({ _tag: "Node", name: START }, state, options, report)]
  ])
  for (const part of draft.parts) {
    if (part._tag !== "Node") continue
    if (typeof part.name !== "string" || part.name === "") report("A node's name must be a non-empty string")
    else if (part.name === START || part.name === END) report(`The node name "${part.name}" is reserved`)
    else if (nodes.has(part.name)) report(`There are two nodes named "${part.name}"`)
    else nodes.set(part.name, makeNode(part, state, options, report))
  }
  const joins = connect(draft.parts, nodes, report)
  for (const option of ["pauseBefore", "pauseAfter", "steerBefore"] as const) {
    for (const name of options[option] ?? []) {
      if (name === START || !nodes.has(name)) report(`${option} names the unknown node "${name}"`)
    }
  }
  checkReach(nodes, report)
  checkVisitLimits(nodes, report)
  const { maxRepeats } = options
  if (maxRepeats !== undefined && !(Number.isSafeInteger(maxRepeats) && maxRepeats >= 2))
    report("maxRepeats must be an integer of at least 2")
  if (problems.size > 0) return Result.fail(new InvalidGraphError({ problems: [...problems] }))

  const all = [...nodes.values()]
  return Result.succeed({
    identity: {},
    name: options.name,
    channels,
    initial: initialOf(channels),
    input,
    decodeInput: inputDecoder(input, channels, draft.input !== undefined),
    output: draft.output,
    nodes,
    joins,
    recursionLimit: options.recursionLimit,
    steerBefore: options.steerBefore ?? [],
    hasBreakpoints: all.some((node) => node.pauseBefore || node.pauseAfter),
    hasSubgraphs: all.some((node) => node.subgraph !== undefined),
    hasVisitLimits: all.some((node) => node.maxVisits !== undefined),
    attachments: maxRepeats === undefined ? [] : [() => Effect.succeed(repeatGuard(maxRepeats))]
  })
}

const optionalKey = (schema: Codec): Codec => Schema.optionalKey(schema)

const structOf = (channels: Channels, pick: (channel: Channel) => Codec): Struct =>
  Schema.Struct(Object.fromEntries([...channels].map(([key, channel]) => [key, pick(channel)])))

/** The Schema of a whole state. */
export const stateSchema = (channels: Channels): Struct => structOf(channels, ({ schema }) => schema)

const makeChannels = (draft: Draft, report: Report): Channels => {
  const channels = new Map<string, Channel>()
  for (const [key, field] of Object.entries(draft.fields)) {
    const channel = channelOf(field)
    if (key in Object.prototype) report(`The field name "${key}" is reserved`)
    else if (channel === undefined)
      report(`Field "${key}" is neither a Schema nor made by State.last, append or reduce`)
    else channels.set(key, channel)
    const problem = channel?.initial && mismatch(channel.schema, channel.initial.value)
    if (problem) report(`The initial value of "${key}" is invalid: ${problem}`)
    if (channel?.required && draft.input && !Object.hasOwn(draft.input.fields, key)) {
      report(`Field "${key}" has no initial value and is not optional, so the input Schema must have it`)
    }
  }
  for (const side of ["input", "output"] as const) {
    for (const key of Object.keys(draft[side]?.fields ?? {})) {
      if (!channels.has(key)) report(`The ${side} Schema has "${key}", which is not a state field`)
    }
  }
  return channels
}

const makeNode = (draft: NodeDraft, state: Struct, options: CompileOptions, report: Report): Node & Wiring => {
  const { name, subgraph } = draft
  const payload = draft.input ?? subgraph?.input ?? state
  const timeout = draft.timeout === undefined ? undefined : Option.getOrUndefined(Duration.fromInput(draft.timeout))
  if (draft.timeout !== undefined && !(timeout && Duration.isPositive(timeout)))
    report(`The timeout of "${name}" is not a positive duration`)
  if (name !== START && typeof draft.run !== "function" && subgraph === undefined) {
    report(`Node "${name}" needs a function (addNode) or a compiled graph (addSubgraph)`)
  }
  return {
    name,
    id: segment(name),
    run: draft.run,
    subgraph,
    payload,
    takesPayload: guardOf(payload),
    hasInput: draft.input !== undefined,
    ends: new Set(draft.ends),
    defer: draft.defer === true,
    maxVisits: draft.maxVisits,
    otherwise: draft.otherwise,
    retry: draft.retry,
    timeout,
    recover: draft.recover,
    onAbandon: draft.onAbandon,
    pauseBefore: options.pauseBefore?.includes(name) === true,
    pauseAfter: options.pauseAfter?.includes(name) === true,
    edges: [],
    joins: [],
    routers: []
  }
}

const connect = (
  parts: ReadonlyArray<Part>,
  nodes: ReadonlyMap<string, Wiring>,
  report: Report
): ReadonlyArray<Join> => {
  const joins = new Map<string, Join>()
  const anywhere = new Set([...nodes.keys(), END].filter((name) => name !== START))
  const source = (name: string, what: string): Wiring | undefined => {
    if (!nodes.has(name)) report(`${what} starts at the unknown node "${name}"`)
    return nodes.get(name)
  }
  const target = (name: string, what: string): void => {
    if (!anywhere.has(name)) report(`${what} leads to the unknown node "${name}"`)
  }

  for (const part of parts) {
    if (part._tag === "Node") {
      for (const name of part.ends ?? []) target(name, `The ends option of "${part.name}"`)
      if (part.otherwise !== undefined) target(part.otherwise, `The otherwise option of "${part.name}"`)
    } else if (part._tag === "Edge") {
      source(part.from, `The edge to "${part.to}"`)?.edges.push(part.to)
      target(part.to, `The edge from "${part.from}"`)
    } else if (part._tag === "Join") {
      const sources = [...new Set(part.from)].sort()
      const key = joinKey(sources, part.to)
      if (sources.length === 0) report(`The join into "${part.to}" has no sources`)
      if (joins.has(key)) continue
      const join = { key, sources, target: part.to, allowIncomplete: part.allowIncomplete }
      joins.set(key, join)
      for (const name of sources) source(name, `The join into "${part.to}"`)?.joins.push(join)
      target(part.to, `The join of ${sources.join(", ")}`)
    } else {
      const entries = Array.isArray(part.map)
        ? part.map.map((name: string) => [name, name] as const)
        : part.map && Object.entries(part.map)
      const map = entries && new Map<string, string>(entries)
      const targets = map ? new Set(map.values()) : anywhere
      if (typeof part.pick !== "function") report(`The router of "${part.from}" is not a function`)
      source(part.from, "A router")?.routers.push({ pick: part.pick, map, targets })
      for (const name of targets) target(name, `The path map of "${part.from}"`)
    }
  }
  return [...joins.values()]
}

const checkVisitLimits = (nodes: ReadonlyMap<string, Node>, report: Report): void => {
  for (const { maxVisits, name, otherwise } of nodes.values()) {
    if (maxVisits !== undefined && !(Number.isSafeInteger(maxVisits) && maxVisits > 0))
      report(`The maxVisits of "${name}" must be a positive integer`)
    if (otherwise === undefined) continue
    if (maxVisits === undefined) report(`Node "${name}" has otherwise, which needs maxVisits`)
    const chain = otherwiseChain(nodes, name)
    // A circle is reported once, from its first name.
    if (nodes.get(chain.at(-1)!)?.otherwise === name && chain.every((link) => link >= name)) {
      report(
        `The otherwise options go round in a circle, ${[...chain, name].join(" -> ")}, so a run would have nowhere to go`
      )
    }
  }
}

const checkReach = (nodes: ReadonlyMap<string, Node>, report: Report): void => {
  if (successors(nodes.get(START)!).length === 0) return report("Nothing leaves START: add an edge or a router from it")
  const reached = new Set([START])
  for (const name of reached) {
    const node = nodes.get(name)
    for (const { to } of node ? successors(node) : []) reached.add(to)
  }
  for (const name of nodes.keys()) {
    if (!reached.has(name))
      report(`START cannot reach "${name}": add an edge, or list it in a path map or in a node's ends`)
  }
}
