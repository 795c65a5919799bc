/**
 * Applies one of a graph's migrations to a frame whose values are still JSON.
 */
import * as Record from "effect/Record"
import type * as Schema from "effect/Schema"
import {
  callName,
  changeEntry,
  childPath,
  type Frame,
  isQuestion,
  mapChildren,
  none,
  renameInJoinKey,
  SUBGRAPH,
  type TaskState,
  type Values,
  withFirstName
} from "../../../graph/internal.ts"
import type { Migration } from "../../Migration.ts"

const lookUp = <A>(table: Readonly<Record<string, A>> | undefined, key: string): A | undefined =>
  table !== undefined && Object.hasOwn(table, key) ? table[key] : undefined

export const renameNode = (migration: Migration, node: string): string => lookUp(migration.nodes, node) ?? node

const renameField = (migration: Migration, field: string): string => lookUp(migration.fields, field) ?? field

/** The replay goes on with the same objects, so a migration gets a copy that it may change. */
const through = <A extends Schema.Json>(change: ((value: A) => A) | undefined, value: unknown): A =>
  change === undefined ? (value as A) : change(structuredClone(value as A))

export const migrateValues = (migration: Migration, kind: "state" | "update", values: Values): Values => {
  const renamed = Record.mapKeys(values, (field) => renameField(migration, field))
  // A migration is given JSON, and the write that unsets a field is none.
  const unset = Record.filter(renamed, (json) => json === undefined)
  if (Record.isEmptyRecord(unset)) return through(migration[kind], renamed)
  const given = Record.filter(renamed, (json) => json !== undefined)
  const migrated: Values = through(migration[kind], given)
  return { ...unset, ...migrated }
}

/** The migration of a task's child. `node` is its new name. */
export const childMigration = (migration: Migration, node: string, key: string): Migration =>
  (key === SUBGRAPH ? lookUp(migration.subgraphs, node) : lookUp(migration.calls, node)?.(callName(key))) ?? {}

const migratePayload = (migration: Migration, node: string, value: unknown): Schema.Json =>
  through(lookUp(migration.payloads, node), value)

const migrateTask = (
  migration: Migration,
  parent: Migration,
  path: ReadonlyArray<string>,
  task: TaskState
): TaskState => {
  const node = renameNode(migration, task.node)
  const owner = task.toParent ? parent : migration
  const changes = { answer: lookUp(migration.answers, node), result: lookUp(migration.results, node) }
  const journal = node === task.node || task.finished ? task.journal : withFirstName(task)
  return {
    ...mapChildren(task, (frame, key) =>
      migrate(childMigration(migration, node, key), frame, migration, childPath(path, node, key))
    ),
    node,
    send: task.send && { payload: migratePayload(migration, node, task.send.payload) },
    updates: task.updates?.map((update) => migrateValues(owner, "update", update)),
    targets: task.targets?.map((target) => {
      if (typeof target === "string") return renameNode(owner, target)
      const name = renameNode(owner, target.node)
      return { node: name, payload: migratePayload(owner, name, target.payload) }
    }),
    journal:
      journal && new Map([...journal].map(([key, entry]) => [key, changeEntry(key, structuredClone(entry), changes)])),
    waits:
      task.waits &&
      new Map([...task.waits].map(([key, wait]) => [key, isQuestion(wait) ? { ...wait, node, path } : wait]))
  }
}

/** The shared fields that a subgraph has written. Where a `state` function has replaced one, the new fields stand for it. */
const migrateParentFields = (migration: Migration, frame: Frame, state: Values): ReadonlyArray<string> => {
  const written = frame.parentFields.map((field) => renameField(migration, field))
  const old = Object.keys(frame.state).map((field) => renameField(migration, field))
  const kept = written.filter((field) => Object.hasOwn(state, field) || !old.includes(field))
  if (kept.length === written.length) return written
  const asUpdate = Record.filter(frame.state, (_, field) => frame.parentFields.includes(field))
  const successors = migration.update
    ? Object.keys(migrateValues(migration, "update", asUpdate))
    : Object.keys(state).filter((field) => !old.includes(field))
  return [...new Set([...kept, ...successors])]
}

export const migrate = (
  migration: Migration,
  frame: Frame,
  parent: Migration = {},
  path: ReadonlyArray<string> = none
): Frame => {
  const renamed = (node: string) => renameNode(migration, node)
  const state = migrateValues(migration, "state", frame.state)
  return {
    state,
    partialState: frame.partialState && migrateValues(migration, "state", frame.partialState),
    step: frame.step,
    tasks: frame.tasks.map((task) => migrateTask(migration, parent, path, task)),
    joins: Record.mapEntries(frame.joins, (arrived, key) => [renameInJoinKey(key, renamed), arrived.map(renamed)]),
    deferred: frame.deferred.map(renamed),
    visits: frame.visits && new Map([...frame.visits].map(([node, count]) => [renamed(node), count])),
    breakpoints: frame.breakpoints.map((breakpoint) => ({ ...breakpoint, node: renamed(breakpoint.node) })),
    parentUpdates: frame.parentUpdates.map((update) => migrateValues(migration, "update", update)),
    parentFields: migrateParentFields(migration, frame, state)
  }
}
