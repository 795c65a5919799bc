/**
 * The schedules' part of version 2 of the tables. `tags` is a JSON array of texts, and a schedule is written by one
 * statement. PostgreSQL indexes the array itself, and SQLite keeps a table of its texts by triggers.
 */

// A schedule whose time was garbled would never be due again.
const DUE = "not null check (due between 0 and 8.64e15)"
const DUE_INDEX = "create index stategraph_schedules_due on stategraph_schedules (graph, due)"

export const POSTGRES_SCHEDULES: ReadonlyArray<string> = [
  `create table stategraph_schedules (
    graph text collate "C" not null, id text collate "C" not null, revision text not null, due double precision ${DUE},
    tags jsonb not null, data text not null, primary key (graph, id))`,
  DUE_INDEX,
  // Otherwise new entries wait in a list that every search reads whole, and each firing adds to it.
  "create index stategraph_schedules_tags on stategraph_schedules using gin (tags jsonb_path_ops) with (fastupdate = off)"
]

const ADD_TAGS = "insert into stategraph_schedule_tags select new.graph, value, new.id from json_each(new.tags);"
const DROP_TAGS = `delete from stategraph_schedule_tags
  where graph = old.graph and tag in (select value from json_each(old.tags)) and id = old.id;`

export const SQLITE_SCHEDULES: ReadonlyArray<string> = [
  `create table stategraph_schedules (
    graph text not null, id text not null, revision text not null, due real ${DUE},
    tags text not null, data text not null, primary key (graph, id)) strict`,
  DUE_INDEX,
  `create table stategraph_schedule_tags (
    graph text not null, tag text not null, id text not null, primary key (graph, tag, id)) strict, without rowid`,
  `create trigger stategraph_schedules_insert after insert on stategraph_schedules begin ${ADD_TAGS} end`,
  `create trigger stategraph_schedules_update after update of tags on stategraph_schedules
    begin ${DROP_TAGS} ${ADD_TAGS} end`,
  `create trigger stategraph_schedules_delete after delete on stategraph_schedules begin ${DROP_TAGS} end`
]
