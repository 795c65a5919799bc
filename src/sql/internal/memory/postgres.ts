/**
 * Memory on PostgreSQL. Text search matches the terms and pgvector compares the embeddings, both over the rows that a
 * B-tree gives for one namespace. A GIN or HNSW index would span all namespaces, and slow down as the others grow.
 */
import * as Effect from "effect/Effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { Scored } from "../../../memory/internal.ts"
import { StoreError } from "../../../threads/Checkpointer.ts"
import { guarded } from "../errors.ts"
import { makeRun } from "../transactions.ts"
import { type Dialect, isSelected, OPERATORS } from "./dialect.ts"

/** Turns pgvector on in the database if it is not yet, or says why it cannot. */
export const requirePgvector = Effect.fnUntraced(function* (sql: SqlClient) {
  const run = makeRun(sql)
  const isOn = guarded(run(sql`select 1 where to_regtype('vector') is not null`)).pipe(
    Effect.map((rows) => rows.length > 0)
  )
  if (yield* isOn) return
  const failure = yield* Effect.match(guarded(run(sql`create extension if not exists vector`)), {
    onFailure: (error) => error,
    onSuccess: () => undefined
  })
  // It also fails if another process did the same at that moment.
  if (yield* isOn) return
  const said = failure?.message ?? "It is in a schema that is not on the search_path"
  return yield* new StoreError({
    reason: "unavailable",
    permanent: true,
    message: `Memory with \`embeddings\` needs pgvector. Install it on the server and run "create extension vector" in this database, or leave out \`embeddings\` to search by words. ${said}`
  })
})

/** The positions only count the term. */
const lexemeOf = ([term, count]: readonly [string, number]): string =>
  `'${term}':${Array.from({ length: count }, (_, index) => index + 1).join()}`

export const makePostgres = (sql: SqlClient): Dialect => {
  const runAlone = makeRun(sql)
  const run: Dialect["run"] = (statement) => guarded(runAlone(statement))

  const jsonb = (value: unknown) => sql`${JSON.stringify(value)}::text::jsonb`
  const array = (texts: ReadonlyArray<string>) => sql`array(select jsonb_array_elements_text(${jsonb(texts)}))`
  const vector: Dialect["vector"] = (vector) => sql`${vector ? `{${vector.join()}}` : null}::text::real[]`

  const condition: Dialect["condition"] = (condition) => {
    const field = sql`(fields -> ${condition.field}::text)`
    if (condition.op === "in") return sql`${jsonb(condition.values)} @> ${field}`
    return sql`(jsonb_typeof(${field}) = 'number' and ${field} ${sql.literal(OPERATORS[condition.op])} ${jsonb(condition.bound)})`
  }

  return {
    run,
    condition,
    isAmong: (value, texts) => sql`${value} = any(${array(texts)})`,
    vector,

    searchColumns: ({ fields, terms }) => ({
      fields: jsonb(fields),
      terms: sql`${Array.from(terms, lexemeOf).join(" ")}::text::tsvector`
    }),

    deleteBatch: (chosen, locked) =>
      sql`with batch as materialized (
          select namespace, collection, key from stategraph_memory ${chosen}
          for update ${sql.literal(locked === "skip" ? "skip locked" : "")}
        )
        delete from stategraph_memory where (namespace, collection, key) in (select * from batch) returning 1`,

    occurrences: (selection, terms) => {
      const selected = sql`select key, length, terms from stategraph_memory where ${isSelected(sql, condition, selection)}`
      return run(
        // Giving the query's terms a weight and keeping only those is quicker than unpacking all of an item's terms.
        sql<{ items: number; total: number; postings: string }>`with selected as materialized (
            select key, length, ts_filter(setweight(terms, 'A', ${array(terms)}), '{a}') as found
            from (${selected} and brief union all ${selected} and not brief) as from_each_index
          )
          select count(*)::float8 as items, coalesce(sum(length), 0)::float8 as total, (
            select coalesce(json_agg(json_build_array(key, length, lexeme, cardinality(positions))), '[]')::text
            from selected, unnest(found) where length(found) > 0
          ) as postings
          from selected`
      ).pipe(
        Effect.map(([{ items, postings, total }]) => ({ items, totalLength: total, postings: JSON.parse(postings) }))
      )
    },

    nearest: (selection, query, limit) => {
      const selected = sql`select key, model, embedding from stategraph_memory where ${isSelected(sql, condition, selection)}`
      return run(
        // Another model's embedding may have another size, so it gets no score, and comes first.
        sql<{ key: string; score: number | null }>`select key, case when model = ${query.model}
            then inner_product(embedding::vector, (select ${vector(query.vector)}::vector)) end as score
          from (${selected} and small_embedding union all ${selected} and not small_embedding) as from_each_index
          order by score desc nulls first, key limit ${limit}`
      ).pipe(Effect.map((rows) => (rows.every((row): row is Scored => row.score !== null) ? rows : "other-model")))
    }
  }
}
