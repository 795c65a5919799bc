/**
 * The PostgreSQL function of version 2 of the tables for writes that only add entries, which most writes do. It stores
 * them all in one statement, which is quicker than the loop in `applyFunction.ts`. That file explains its settings.
 *
 * It gives a JSON array of the positions, from 1, of the writes that it stored. It waits for no lock and does not say why
 * it left a write out. Such a write is sent again alone, and goes to `stategraph_apply` if it is left out again.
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
