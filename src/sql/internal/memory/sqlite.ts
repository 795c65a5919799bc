/**
 * Memory on SQLite. FTS5 finds the terms. Its own `bm25()` is not used, because it counts the rows of every namespace.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import type { SqlClient } from "effect/sql/SqlClient"
import { type Address, best, dot, hashOf, type Scored } from "../../../memory/internal.ts"
import { StoreError } from "../../../threads/Checkpointer.ts"
import { guarded, isBusyFile } from "../errors.ts"
import { type Dialect, isSelected, OPERATORS } from "./dialect.ts"

/** Embeddings are read this many at a time, so that a large namespace does not fill the heap. */
const PAGE = 1000

/**
 * Each term is indexed behind this, so a search reads only its own namespace's part of the index. Two namespaces with the
 * same hash cost each other time and no more, because each row that is found is checked.
 */
const prefixOf = ({ collection, namespace }: Omit<Address, "key">): string =>
  hashOf(`${namespace}\0${collection}`).toString(16).padStart(8, "0")

/** Waits for a busy file without blocking the event loop, and in real time, since no test's clock ends another's lock. */
export const whenFree = <A, E>(work: Effect.Effect<A, E>): Effect.Effect<A, E> =>
  Effect.retry(work, {
    while: isBusyFile,
    schedule: Schedule.spaced("5 millis").pipe(Schedule.jittered, Schedule.upTo({ duration: "5 seconds" }))
  }).pipe(Effect.provideService(Clock.Clock, Clock.Clock.defaultValue()))

export const makeSqlite = (sql: SqlClient): Dialect => {
  const run: Dialect["run"] = (statement) => guarded(whenFree(statement))

  const isAmong: Dialect["isAmong"] = (value, texts) =>
    sql`${value} in (select value from json_each(${JSON.stringify(texts)}))`

  const condition: Dialect["condition"] = (condition) => {
    const path = `$.${condition.field}`
    // Compared as JSON text, in which true is not 1.
    if (condition.op === "in")
      return isAmong(
        sql`fields -> ${path}`,
        condition.values.map((value) => JSON.stringify(value))
      )
    // SQLite reads both numbers from their digits, so it rounds them alike.
    return sql`(json_type(fields, ${path}) in ('integer', 'real')
      and fields ->> ${path} ${sql.literal(OPERATORS[condition.op])} ${JSON.stringify(condition.bound)} ->> '$')`
  }

  return {
    run,
    condition,
    isAmong,
    vector: (vector) => sql`${vector ? new Uint8Array(vector.buffer) : null}`,

    searchColumns: (write) => ({
      fields: sql`${JSON.stringify(write.fields)}`,
      prefix: sql`${prefixOf(write)}`,
      terms: sql`${[...write.terms].flatMap(([term, count]) => Array<string>(count).fill(term)).join(" ")}`
    }),

    deleteBatch: (chosen) =>
      sql`delete from stategraph_memory where pk in (select pk from stategraph_memory ${chosen}) returning 1`,

    occurrences: (selection, terms) => {
      const prefix = prefixOf(selection)
      const selected = isSelected(sql, condition, selection)
      return run(
        sql<{ items: number; total: number; postings: string }>`select count(*) as items, total(length) as total, (
            select json_group_array(json_array(key, length, substr(term, ${prefix.length + 1}), count))
            from (
              select term, doc, count(*) as count from stategraph_memory_postings
              where ${isAmong(
                sql`term`,
                terms.map((term) => prefix + term)
              )} group by term, doc
            ) cross join stategraph_memory indexed by stategraph_memory_ranking
            where pk = doc and ${selected}
          ) as postings
          from stategraph_memory indexed by stategraph_memory_ranking where ${selected}`
      ).pipe(
        Effect.map(([{ items, postings, total }]) => ({ items, totalLength: total, postings: JSON.parse(postings) }))
      )
    },

    nearest: Effect.fnUntraced(function* (selection, query, limit) {
      let nearest: ReadonlyArray<Scored> = []
      let after = 0
      while (true) {
        const rows = yield* run(
          sql<{ pk: number; key: string; model: number; embedding: Uint8Array | null }>`select pk, key, model, embedding
            from stategraph_memory indexed by stategraph_memory_ranking
            where ${isSelected(sql, condition, selection)} and pk > ${after} and model is not null
            order by pk limit ${PAGE}`
        )
        if (rows.some(({ model }) => model !== query.model)) return "other-model"
        const damaged = rows.find(({ embedding }) => embedding?.byteLength !== query.vector.byteLength)
        if (damaged) {
          const message = `The embedding of the item ${JSON.stringify(damaged.key)} has the wrong size. Put the item again`
          return yield* new StoreError({ reason: "damaged", message })
        }
        // Copied, because a driver's bytes need not start where a float may.
        const scored = rows.map(({ embedding, key }) => ({
          key,
          score: dot(new Float32Array(new Uint8Array(embedding!).buffer), query.vector)
        }))
        nearest = best([...nearest, ...scored], limit)
        if (rows.length < PAGE) return nearest
        after = rows[PAGE - 1].pk
      }
    })
  }
}
