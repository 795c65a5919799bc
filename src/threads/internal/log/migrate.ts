import type * as Schema from "effect/Schema"
import type { Migration } from "../../Migration.ts"
import type { JsonValues } from "./format.ts"
import type { StoredFrame, StoredTask } from "./replay.ts"

const lookUp = <A>(table: Readonly<Record<string, A>> | undefined, key: string): A | undefined =>
  table !== undefined && Object.hasOwn(table, key) ? table[key] : undefined

const rename = (migration: Migration, node: string): string => lookUp(migration.nodes, node) ?? node

/** The replay goes on with the same objects, so a migration gets a copy that it may change. */
const through = <A extends Schema.Json>(change: ((value: A) => A) | undefined, value: A): A =>
  change === undefined ? value : change(structuredClone(value))

const payload = (migration: Migration, node: string, value: Schema.Json): Schema.Json =>
  through(lookUp(migration.payloads, rename(migration, node)), value)

const migrateTask = (migration: Migration, parent: Migration, task: StoredTask): StoredTask => {
  const node = rename(migration, task.node)
  const owner = task.toParent ? parent : migration
  return {
    ...task,
    node,
    send: task.send && [payload(migration, task.node, task.send[0])],
    updates: task.updates?.map((update) => through<JsonValues>(owner.update, update)),
    targets: task.targets?.map((target) =>
      typeof target === "string"
        ? rename(owner, target)
        : { node: rename(owner, target.node), payload: payload(owner, target.node, target.payload) }
    ),
    questions: task.questions?.map(([key, question]) => [key, { ...question, node }]),
    nested: task.nested && migrate(lookUp(migration.subgraphs, node) ?? {}, task.nested, migration)
  }
}

/** Applies one migration to a frame that is still JSON. */
export const migrate = (migration: Migration, frame: StoredFrame, parent: Migration = {}): StoredFrame => {
  const renamed = (node: string) => rename(migration, node)
  const { deferred, holds, joins = {} } = frame.plan
  const waiting = Object.entries(joins).map(([key, arrived]) => {
    const [sources, target] = JSON.parse(key) as [Array<string>, string]
    return [JSON.stringify([sources.map(renamed).sort(), renamed(target)]), arrived.map(renamed)] as const
  })
  return {
    plan: {
      ...frame.plan,
      joins: Object.fromEntries(waiting),
      deferred: deferred?.map(renamed),
      holds: holds?.map((hold) => ({ ...hold, node: renamed(hold.node) }))
    },
    state: through<JsonValues>(migration.state, frame.state),
    view: frame.view && through(migration.state, frame.view),
    outbox: frame.outbox.map((update) => through(migration.update, update)),
    tasks: frame.tasks.map((task) => migrateTask(migration, parent, task))
  }
}
