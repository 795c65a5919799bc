/**
 * Memory's store as SQL. Each operation is one statement, so no transaction is open while other code runs.
 */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { SqlClient } from "effect/sql/SqlClient"
import type { Fragment, Statement } from "effect/sql/Statement"
import type { Address, Row, Selection, Store, Unembedded, Write } from "../../../memory/internal.ts"
import { StoreError } from "../../../threads/Checkpointer.ts"
import { type Dialect, isLive, isSelected } from "./dialect.ts"

const parseProbe = Schema.decodeUnknownEffect(Schema.fromJsonString(Schema.Array(Schema.Finite)))

export const makeStore = (sql: SqlClient, dialect: Dialect): Store => {
  const { run } = dialect
  const count = (statement: Statement<unknown>) => Effect.map(run(statement), (rows) => rows.length)
  const changes = (statement: Statement<unknown>) => Effect.map(run(statement), (rows) => rows.length > 0)

  const isAt = ({ collection, key, namespace }: Address) =>
    sql`namespace = ${namespace} and collection = ${collection} and key = ${key}`

  const rows = (selection: Selection, rest: Fragment) =>
    run(
      sql<Row>`select key, version, json, created, updated, expires from stategraph_memory
        where ${isSelected(sql, dialect.condition, selection)} and ${rest}`
    )

  const columnsOf = (write: Write): ReadonlyArray<readonly [name: string, value: Fragment]> =>
    Object.entries({
      version: sql`${write.version}`,
      updated: sql`${write.updated}`,
      expires: sql`${write.expires}`,
      length: sql`${write.length}`,
      json: sql`${write.json}`,
      text: sql`${write.text}`,
      model: sql`${write.embedding?.model ?? null}`,
      embedding: dialect.vector(write.embedding?.vector),
      ...dialect.searchColumns(write)
    })

  const replace = (write: Write, version: string) =>
    sql`update stategraph_memory set ${sql.csv(columnsOf(write).map(([name, value]) => sql`${sql(name)} = ${value}`))}
      where ${isAt(write)} and version = ${version} and ${isLive(sql, write.updated)} returning 1`

  const upsert = (write: Write, onlyIfMissing: boolean) => {
    const columns = columnsOf(write)
    const names = columns.map(([name]) => name)
    const live = isLive(sql, write.updated)
    return sql`insert into stategraph_memory (namespace, collection, key, created, ${sql.csv(names)})
      values (${write.namespace}, ${write.collection}, ${write.key}, ${write.updated},
        ${sql.csv(columns.map(([, value]) => value))})
      on conflict (namespace, collection, key) do update
      set created = case when ${live} then stategraph_memory.created else excluded.created end,
        ${sql.csv(names.map((name) => `${name} = excluded.${name}`))}
      ${onlyIfMissing ? sql`where not ${live}` : sql``} returning 1`
  }

  return {
    read: (selection, keys) => rows(selection, dialect.isAmong(sql`key`, keys)),

    list: (selection, after, limit) => rows(selection, sql`key > ${after} order by key limit ${limit}`),

    write: (write, expected) =>
      changes(typeof expected === "string" ? replace(write, expected) : upsert(write, expected === null)),

    delete: (address, now) =>
      Effect.map(
        run(sql<Pick<Row, "expires">>`delete from stategraph_memory where ${isAt(address)} returning expires`),
        (deleted) => deleted.some(({ expires }) => expires === null || expires > now)
      ),

    // In one order, two deletions cannot wait for each other's rows.
    deleteNamespace: (namespace, limit) =>
      count(dialect.deleteBatch(sql`where namespace = ${namespace} order by collection, key limit ${limit}`, "wait")),

    deleteExpired: (now, limit) =>
      // Asked first, because on SQLite a `delete` takes the write lock even with nothing to do.
      Effect.flatMap(
        count(sql`select 1 from stategraph_memory where expires <= ${now} order by expires limit 1`),
        (due) =>
          due === 0
            ? Effect.succeed(0)
            : count(dialect.deleteBatch(sql`where expires <= ${now} order by expires limit ${limit}`, "skip"))
      ),

    occurrences: dialect.occurrences,
    nearest: dialect.nearest,

    unembedded: ({ after, limit, model, namespace, now }) =>
      run(
        sql<Unembedded>`select namespace, collection, key, version, text from stategraph_memory
          where ${
            namespace === undefined
              ? sql`(namespace, collection, key) > (${after.namespace}, ${after.collection}, ${after.key})`
              : sql`namespace = ${namespace} and (collection, key) > (${after.collection}, ${after.key})`
          } and (model is null or model <> ${model}) and text <> '' and ${isLive(sql, now)}
          order by namespace, collection, key limit ${limit}`
      ),

    setEmbedding: (item, { model, vector }) =>
      changes(
        sql`update stategraph_memory set model = ${model}, embedding = ${dialect.vector(vector)}
          where ${isAt(item)} and version = ${item.version} returning 1`
      ),

    probes: Effect.flatMap(
      run(sql<{ model: number; probe: string }>`select model, probe from stategraph_memory_models order by model`),
      Effect.forEach(({ model, probe }) =>
        Effect.mapBoth(parseProbe(probe), {
          onSuccess: (vector) => ({ model, vector }),
          onFailure: () =>
            new StoreError({ reason: "damaged", message: `Row ${model} of stategraph_memory_models is unreadable` })
        })
      )
    ),

    addProbe: ({ model, vector }) =>
      Effect.asVoid(
        run(
          sql`insert into stategraph_memory_models (model, probe) values (${model}, ${JSON.stringify([...vector])})
            on conflict do nothing`
        )
      )
  }
}
