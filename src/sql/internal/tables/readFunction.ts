/**
 * The PostgreSQL function of version 2 of the tables that reads a thread's entries, in no order, from the last full one at
 * or before `from_seq`. Planning this query takes longer than running it, and a function keeps its plans.
 * `applyFunction.ts` explains the settings. As a `stable` function, it reads everything from one snapshot.
 */
export const READ_FUNCTION = `create function stategraph_read(of_graph text, of_id text, from_seq bigint, to_seq bigint)
returns table (seq integer, kind text, data text)
language plpgsql stable
set enable_seqscan = off set enable_sort = off set plan_cache_mode = force_generic_plan set jit = off as $$
declare
  of_thread bigint;
  start integer;
begin
  select pk, coalesce((select e.seq from stategraph_log as e
      where e.thread = pk and e.kind = 'full' and e.seq <= from_seq order by e.seq desc limit 1), 0)
    into of_thread, start from stategraph_threads where graph = of_graph and id between of_id and of_id order by id;
  return query
    select e.seq, e.kind, e.data from stategraph_log as e where e.thread = of_thread and e.seq between start and to_seq
    union all
    select e.seq, e.kind, e.data from stategraph_notes as e where e.thread = of_thread and e.seq between start and to_seq;
end $$`
