/**
 * The PostgreSQL functions of version 2 of the tables for writes that only add entries, which most writes do. They are
 * quicker than the loop in `applyFunction.ts`, which explains their settings.
 */

/**
 * Stores a group's writes in one statement, and gives a JSON array of the positions, from 1, of those that it stored. It
 * waits for no lock and does not say why it left a write out. Such a write is sent again alone.
 */
export const APPEND_FUNCTION = `create function stategraph_append(writes jsonb) returns text
language plpgsql
set enable_seqscan = off set enable_sort = off set plan_cache_mode = force_generic_plan set jit = off as $$
declare
  stored text;
begin
  with held as (
    select w.ordinality, w.log, w.notes, t.pk
      from rows from (jsonb_to_recordset(writes) as (graph text, id text, epoch bigint, owner text, log jsonb, notes jsonb))
        with ordinality as w,
      lateral (select pk, epoch, owner from stategraph_threads
        where graph = w.graph and id between w.id and w.id order by id for no key update skip locked) as t
      where t.epoch = w.epoch and t.owner = w.owner
  ), log as (
    insert into stategraph_log (thread, seq, kind, data)
      select pk, e.* from held, jsonb_to_recordset(log) as e (seq integer, kind text, data text)
  ), notes as (
    insert into stategraph_notes (thread, seq, kind, data)
      select pk, e.* from held, jsonb_to_recordset(notes) as e (seq integer, kind text, data text)
        where notes is not null
  )
  select coalesce(json_agg(ordinality), '[]') into stored from held;
  return stored;
end $$`

/** Stores one entry of a lone writer, and says whether its lease holds. It waits for the thread's lock. */
export const APPEND_ONE_FUNCTION = `create function stategraph_append_one(
  of_graph text, of_id text, of_epoch bigint, of_owner text, new_seq integer, new_kind text, new_data text) returns boolean
language plpgsql
set enable_seqscan = off set enable_sort = off set plan_cache_mode = force_generic_plan set jit = off as $$
begin
  if new_kind = 'note' then
    insert into stategraph_notes (thread, seq, kind, data)
      select pk, new_seq, new_kind, new_data from (select pk, epoch, owner from stategraph_threads
        where graph = of_graph and id between of_id and of_id order by id for no key update) as t
      where epoch = of_epoch and owner = of_owner;
  else
    insert into stategraph_log (thread, seq, kind, data)
      select pk, new_seq, new_kind, new_data from (select pk, epoch, owner from stategraph_threads
        where graph = of_graph and id between of_id and of_id order by id for no key update) as t
      where epoch = of_epoch and owner = of_owner;
  end if;
  return found;
end $$`
