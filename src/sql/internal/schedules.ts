/**
 * The store's schedules. Each operation is one statement. A firing is not here, since it is part of adding its item.
 */
import * as Arr from "effect/Array"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { Schedules, StoredSchedule } from "../../threads/Checkpointer.ts"
import { guarded } from "./errors.ts"
import { makeWatchers } from "./inbox.ts"
import { isPostgres, type Run } from "./transactions.ts"

/** How often a scheduler looks for schedules that other processes have set. For those that it knows, it has a timer. */
const LOOK_MILLIS = 2000

const storedOf = ({ data, id, revision }: StoredSchedule): StoredSchedule => ({ id, revision, data })

export const makeSchedules = (sql: SqlClient, run: Run): Schedules => {
  const { tell, watch } = makeWatchers(LOOK_MILLIS)
  const json = (tags: ReadonlyArray<string>) =>
    isPostgres(sql) ? sql`cast(${JSON.stringify(tags)} as jsonb)` : sql`${JSON.stringify(tags)}`
  const hasTags = (tags: ReadonlyArray<string>) => {
    if (tags.length === 0) return sql.literal("true")
    return isPostgres(sql)
      ? sql`tags @> ${json(tags)}`
      : sql`not exists (select value from json_each(${json(tags)}) except select value from json_each(tags))`
  }

  const page = ({ after = "", graph, limit, tags }: Parameters<Schedules["list"]>[0]) => {
    // A cross join fixes the order of the tables, so that the first tag leads the search.
    const rows =
      isPostgres(sql) || tags.length === 0
        ? sql`stategraph_schedules where`
        : sql`stategraph_schedule_tags cross join stategraph_schedules using (graph, id) where tag = ${tags[0]} and`
    return sql<StoredSchedule>`select id, revision, data from ${rows}
      graph = ${graph} and ${hasTags(tags)} and id > ${after} order by id limit ${limit}`
  }

  return {
    get: (graph, id) =>
      run(
        sql<StoredSchedule>`select id, revision, data from stategraph_schedules where graph = ${graph} and id = ${id}`
      ).pipe(
        Effect.map((rows) => Arr.head(rows.map(storedOf))),
        guarded
      ),

    set: (graph, { data, due, id, replaces, revision }, tags) =>
      run(
        replaces === undefined
          ? sql`insert into stategraph_schedules (graph, id, revision, due, tags, data)
            values (${graph}, ${id}, ${revision}, ${due}, ${json(tags ?? [])}, ${data})
            on conflict (graph, id) do nothing returning 1`
          : sql`update stategraph_schedules set revision = ${revision}, due = ${due}, data = ${data}
            ${tags ? sql`, tags = ${json(tags)}` : sql.literal("")}
            where graph = ${graph} and id = ${id} and revision = ${replaces} returning 1`
      ).pipe(
        Effect.map((rows) => {
          if (tags) tell(graph)
          return rows.length > 0
        }),
        guarded
      ),

    delete: (graph, id, tags) =>
      run(
        sql`delete from stategraph_schedules where graph = ${graph} and id = ${id} and ${hasTags(tags)} returning 1`
      ).pipe(
        Effect.map((rows) => rows.length > 0),
        guarded
      ),

    list: (options) => guarded(Effect.map(run(page(options)), (rows) => rows.map(storedOf))),

    due: Effect.fnUntraced(function* ({ graph, limit }) {
      const now = yield* Clock.currentTimeMillis
      const rows = yield* run(sql<StoredSchedule & { readonly due: number }>`select * from (
          select id, revision, data, due from stategraph_schedules
          where graph = ${graph} and due <= ${now} order by due limit ${limit}) as timely
        union all select * from (
          select '', '', '', due from stategraph_schedules
          where graph = ${graph} and due > ${now} order by due limit 1) as later
        order by due`)
      return {
        schedules: rows.filter(({ due }) => due <= now).map(storedOf),
        next: rows.find(({ due }) => due > now)?.due
      }
    }, guarded),

    watch
  }
}
