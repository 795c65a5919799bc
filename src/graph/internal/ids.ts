import * as Hex from "effect/encoding/Hex"

export const CheckpointTypeId = "~effect-stategraph/Checkpoint"
export const CommandTypeId = "~effect-stategraph/Command"
export const GraphTypeId = "~effect-stategraph/StateGraph"
export const SendTypeId = "~effect-stategraph/Send"

/** One segment of an id. Ids end up in headers and URLs, and a name must not pass for a separator. */
export const segment = (name: string): string => encodeURIComponent(name.toWellFormed())

const ID_BYTES = 16
let unusedBytes = new Uint8Array(0)

/** `crypto.randomUUID` is missing on a page served over plain HTTP. Like it, this draws the bytes for many ids at once. */
export const randomId = (): string => {
  if (unusedBytes.length === 0) unusedBytes = crypto.getRandomValues(new Uint8Array(128 * ID_BYTES))
  const id = Hex.encode(unusedBytes.subarray(0, ID_BYTES))
  unusedBytes = unusedBytes.subarray(ID_BYTES)
  return id
}

/** The key of the child that a subgraph's task runs. */
export const SUBGRAPH = ""

/** The journal key of a task's draft. */
export const DRAFT = "!draft"

const ROUTER = "!router"

/** What the keys of a router's records and calls start with. */
export const routerPrefix = (index: number): string => `${ROUTER}${index}/`

export const isRouterKey = (key: string): boolean => key.startsWith(ROUTER)

const CALL = "call="

/** The key of the child that `Task.call` runs under `name`, in the pause scope with this prefix. */
export const callKey = (prefix: string, name: string): string => prefix + CALL + segment(name)

/** The name that `Task.call` was given for the child with this key. */
export const callName = (key: string): string => decodeURIComponent(key.slice(key.lastIndexOf(CALL) + CALL.length))

/** The path of a task's child: a subgraph is named by its node, and a called graph by its node and its name. */
export const childPath = (path: ReadonlyArray<string>, node: string, key: string): ReadonlyArray<string> =>
  key === SUBGRAPH ? [...path, node] : [...path, node, callName(key)]

/** What the ids of a child's tasks start with. */
export const childPrefix = (taskId: string, key: string): string =>
  key === SUBGRAPH ? `${taskId}/` : `${taskId}/${key}/`

/** A task's id. Several tasks of one node differ by the index of their Send. */
export const taskId = (prefix: string, step: number, nodeSegment: string, sendIndex: number | undefined): string =>
  `${prefix}${step + 1}:${nodeSegment}${sendIndex === undefined ? "" : `:${sendIndex}`}`

/** Names a join in checkpoints, whatever the order in which its sources were declared. */
export const joinKey = (sources: ReadonlyArray<string>, target: string): string =>
  JSON.stringify([sources.toSorted(), target])

export const renameInJoinKey = (key: string, rename: (node: string) => string): string => {
  const [sources, target] = JSON.parse(key) as [Array<string>, string]
  return joinKey(sources.map(rename), rename(target))
}
