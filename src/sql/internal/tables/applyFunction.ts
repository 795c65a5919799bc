/**
 * The PostgreSQL function of version 2 of the tables, which applies a JSON array of the changes in `changes.ts` and
 * gives a JSON array of their answers. It is part of a migration, so it shares no text with code that may change.
 *
 * - A function keeps its plans in the session without a prepared statement, so it is quick behind a pooler too. Those
 *   plans may date from when the tables were empty, which is why they are kept from scanning a table. A thread is
 *   looked up as an ordered range, since otherwise such a plan may scan the index on `status` instead.
 * - Each statement in it sees what was committed before that statement. So a new owner's head includes the entries of
 *   the last owner, for whose lock it had to wait. Likewise a closing write sees each item that was added before it got
 *   the lock, and a later item sets the wake time itself, so no wake-up is lost.
 * - A change locks its thread's row first. Unless it is `alone` it does not wait for that lock, and is answered with
 *   null, so that one locked thread holds up no other.
 * - A schedule's firing locks the schedule's row before the thread's, and waits for it on the same terms.
 * - It takes no lock until all its data has arrived, so a connection that stalls on the way blocks no takeover.
 *
 * `heads.ts` explains how garbled columns are read.
 */
export const APPLY_FUNCTION = `create function stategraph_apply(changes jsonb, alone boolean) returns text
language plpgsql
set enable_seqscan = off set enable_sort = off set plan_cache_mode = force_generic_plan set jit = off as $$
declare
  c record;
  t record;
  new_item integer;
  schedule_row tid;
  schedule_revision text;
  waits boolean;
  labels jsonb;
  relabels boolean;
  answer json;
  answers json[] := '{}';
begin
  for c in select * from jsonb_to_recordset(changes) as (
    op text, graph text, id text, epoch bigint, owner text, now float8, until float8, "create" boolean,
    log jsonb, notes jsonb, "dropNotesBefore" bigint, "truncateAt" jsonb, blobs jsonb, "keepBlobs" text[],
    consume bigint[], wake jsonb, head jsonb, release boolean, "unlessInbox" boolean,
    data text, "group" text, request jsonb, "limit" float8, item bigint, schedule jsonb,
    metadata jsonb, "ifMetadata" jsonb)
  loop
    <<change>> loop
      if c.op = 'items' then
        select coalesce(json_agg(i), '[]') into answer from (
          select id, case when at between 0 and 8.64e15 then at else 0 end as at, data from stategraph_inbox
            where thread = (select pk from stategraph_threads
              where graph = c.graph and id between c.id and c.id order by id)
            order by id) as i;
        exit;
      end if;

      if c.op = 'request' then
        select case when (select seq from stategraph_log
              where thread = logged.thread and kind = 'request' and seq > logged.seq order by seq limit 1) is null
            then '"latest"'::json else '"earlier"'::json end
          into answer from stategraph_log as logged
          where thread = (select pk from stategraph_threads
              where graph = c.graph and id between c.id and c.id order by id)
            and kind = 'request' and data = c.data;
        answer := coalesce(answer, '"missing"');
        exit;
      end if;

      if c.schedule is not null then
        if alone then
          select ctid, revision into schedule_row, schedule_revision from stategraph_schedules
            where graph = c.graph and id between c.schedule ->> 'id' and c.schedule ->> 'id' order by id
            for no key update;
        else
          select ctid, revision into schedule_row, schedule_revision from stategraph_schedules
            where graph = c.graph and id between c.schedule ->> 'id' and c.schedule ->> 'id' order by id
            for no key update skip locked;
        end if;
        if (schedule_revision = c.schedule ->> 'replaces') is not true then
          answer := case when alone or found then '"missing"'::json else 'null'::json end;
          exit;
        end if;
      end if;

      if alone then
        select pk, epoch, owner, leased, cancel, last_item, metadata, status is not null or meta <> '' as started
          into t from stategraph_threads
          where graph = c.graph and id between c.id and c.id order by id for no key update;
      else
        select pk, epoch, owner, leased, cancel, last_item, metadata, status is not null or meta <> '' as started
          into t from stategraph_threads
          where graph = c.graph and id between c.id and c.id order by id for no key update skip locked;
      end if;

      if not found then
        if not alone and (select pk from stategraph_threads
            where graph = c.graph and id between c.id and c.id order by id) is not null then
          answer := 'null';
        elsif c.op not in ('acquire', 'add', 'withdraw', 'label') then
          answer := '"void"';
        elsif c."create" is not true or not coalesce(c.metadata, '{}') @> c."ifMetadata" then
          answer := '"missing"';
        elsif c.op = 'add' or c.metadata is not null then
          insert into stategraph_threads (graph, id, epoch, updated, wake_group)
            values (c.graph, c.id, 0, c.now, coalesce(c."group", '')) on conflict (graph, id) do nothing;
          continue change;
        else
          insert into stategraph_threads (graph, id, epoch, owner, leased, updated)
            values (c.graph, c.id, 1, c.owner, c.until, c.now) on conflict (graph, id) do nothing;
          -- Another caller has just made the thread.
          continue change when not found;
          answer := json_build_object('graph', c.graph, 'id', c.id, 'status', null, 'meta', '', 'epoch', 1,
            'leased', c.until, 'cancel', 0, 'updated', c.now, 'entry', null, 'note', null);
        end if;
        exit;
      end if;

      if c.op = 'label' or c."ifMetadata" is not null
          or (c."create" and not t.started and coalesce(c.metadata, t.metadata) is not null) then
        -- A blank thread gets the metadata of whoever makes it.
        relabels := not t.started and not exists (select from stategraph_inbox where thread = t.pk);
        if c.op = 'label' then
          labels := jsonb_strip_nulls(
            case when jsonb_typeof(t.metadata) = 'object' then t.metadata else '{}' end || c.metadata);
          answer := case when relabels or not coalesce(t.metadata, '{}') @> c."ifMetadata" then '"missing"'
            when (select count(*) from jsonb_object_keys(labels)) > c."limit" then '"full"' else labels::json end;
          exit when json_typeof(answer) = 'string';
          relabels := true;
        else
          relabels := relabels and c."create" is true and ((t.leased > c.now and t.leased <= 8.64e15) is not true
            or (c.op = 'add' and t.metadata is null));
          labels := case when relabels then c.metadata else t.metadata end;
          answer := case when c.op = 'delete' then '"void"' else '"missing"' end;
          exit when not coalesce(labels, '{}') @> c."ifMetadata";
        end if;
        if relabels then
          -- A label has no time, so it ends no lease.
          update stategraph_threads set metadata = nullif(labels, '{}'),
              owner = case when leased <= c.now then null else owner end,
              leased = case when leased <= c.now then null else leased end
            where pk = t.pk;
          delete from stategraph_metadata where thread = t.pk;
          insert into stategraph_metadata (thread, name, value, graph, id)
            select t.pk, key, value, c.graph, c.id from jsonb_each_text(labels);
        end if;
        exit when c.op = 'label';
      end if;

      if c.op = 'acquire' then
        if t.leased > c.now and t.leased <= 8.64e15 then
          answer := '"held"';
        else
          update stategraph_threads set owner = c.owner, leased = c.until,
              epoch = case when epoch between 0 and 1073741823 then epoch + 1 else 1 end
            where pk = t.pk
            returning json_build_object('graph', graph, 'id', id, 'epoch', epoch, 'leased', leased,
              'status', case when status in ('running', 'paused', 'stopped', 'failed', 'done') then status
                when status is not null or meta <> '' then 'failed' end,
              'meta', case when status in ('running', 'paused', 'stopped', 'failed', 'done') then meta else '' end,
              'cancel', cancel, 'metadata', metadata::text,
              'updated', case when updated between 0 and 8.64e15 then updated else 0 end,
              'entry', (select max(seq) from stategraph_log where thread = t.pk),
              'note', (select max(seq) from stategraph_notes where thread = t.pk))
            into answer;
        end if;

      elsif c.op = 'add' then
        select json_build_object('id', item, 'fingerprint', fingerprint) into answer from stategraph_inbox_requests
          where thread = t.pk and id = c.request ->> 'id';
        if not (t.started or c."create") then
          answer := '"missing"';
        elsif not found then
          -- A garbled counter goes on after the items that are there.
          select greatest(max(id), case when t.last_item between 0 and 1073741824 then t.last_item else 0 end) + 1
            into new_item from stategraph_inbox where thread = t.pk having count(*) < c."limit";
          if not found then
            answer := '"full"';
          else
            insert into stategraph_inbox (thread, id, at, data) values (t.pk, new_item, c.now, c.data);
            if c.request is not null then
              insert into stategraph_inbox_requests (thread, id, item, fingerprint)
                values (t.pk, c.request ->> 'id', new_item, c.request ->> 'fingerprint');
            end if;
            if c.schedule is not null then
              update stategraph_schedules set revision = c.schedule ->> 'revision', due = (c.schedule ->> 'due')::float8,
                data = c.schedule ->> 'data' where ctid = schedule_row;
            end if;
            update stategraph_threads set wake = least(wake, c.now), last_item = new_item where pk = t.pk;
            answer := json_build_object('id', new_item, 'fingerprint', c.request ->> 'fingerprint');
          end if;
        end if;

      elsif c.op = 'withdraw' then
        delete from stategraph_inbox where thread = t.pk and id = c.item and (claimed = t.owner) is not true;
        if found then
          update stategraph_threads set wake = least(wake, c.now) where pk = t.pk;
          answer := '"withdrawn"';
        else
          answer := '"missing"';
        end if;

      elsif (t.epoch = c.epoch and t.owner = c.owner) is not true then
        answer := '"void"';

      elsif c.op = 'write' then
        if c.log is not null then
          insert into stategraph_log (thread, seq, kind, data)
            select t.pk, * from jsonb_to_recordset(c.log) as (seq integer, kind text, data text);
        end if;
        if c.notes is not null then
          insert into stategraph_notes (thread, seq, kind, data)
            select t.pk, * from jsonb_to_recordset(c.notes) as (seq integer, kind text, data text);
        end if;
        if c."dropNotesBefore" is not null then
          delete from stategraph_notes where thread = t.pk and seq < c."dropNotesBefore";
        end if;
        if c."truncateAt" is not null then
          delete from stategraph_log
            where thread = t.pk and seq < (c."truncateAt" ->> 'seq')::integer and kind <> 'request';
          update stategraph_log set kind = c."truncateAt" ->> 'kind', data = c."truncateAt" ->> 'data'
            where thread = t.pk and seq = (c."truncateAt" ->> 'seq')::integer;
        end if;
        if c.blobs is not null then
          insert into stategraph_blobs (thread, id, data)
            select t.pk, * from jsonb_to_recordset(c.blobs) as (id text, data text)
            on conflict (thread, id) do update set data = excluded.data;
        end if;
        if c."keepBlobs" is not null then
          delete from stategraph_blobs where thread = t.pk and id not in (select unnest(c."keepBlobs"));
        end if;
        if c.consume is not null then
          delete from stategraph_inbox where thread = t.pk and id = any (c.consume);
        end if;
        waits := false;
        if c.head is not null or c.wake is not null or c.release then
          update stategraph_threads set
              wake = case when c.wake is null then wake
                when exists (select from stategraph_inbox where thread = t.pk and id > (c.wake ->> 'seen')::bigint)
                  then (c.wake ->> 'now')::float8
                else (c.wake ->> 'at')::float8 end,
              wake_group = coalesce(c.wake ->> 'group', wake_group),
              status = coalesce(c.head ->> 'status', status),
              meta = coalesce(c.head ->> 'meta', meta),
              updated = coalesce((c.head ->> 'updated')::float8, updated),
              owner = case when c.release then null else owner end,
              leased = case when c.release then null else leased end,
              cancel = case when c.release and c.head is not null then 0 else cancel end
            where pk = t.pk
            returning wake is not null and owner is null into waits;
        end if;
        answer := case when waits then '"waits"'::json else '"written"'::json end;

      elsif c.op = 'claim' then
        update stategraph_inbox set claimed = c.owner where thread = t.pk and id = c.item;
        answer := case when found then '"claimed"'::json else '"void"'::json end;

      elsif c.op = 'renew' then
        update stategraph_threads set leased = c.until where pk = t.pk;
        answer := case when t.cancel = 1 then '"cancel-requested"' else '"renewed"' end;

      elsif c.op = 'delete' then
        if c."unlessInbox" and exists (select from stategraph_inbox where thread = t.pk) then
          answer := '"void"';
          exit;
        end if;
        delete from stategraph_log where thread = t.pk;
        delete from stategraph_notes where thread = t.pk;
        delete from stategraph_threads where pk = t.pk;
        answer := '"deleted"';

      else
        raise 'stategraph_apply has no operation %', c.op;
      end if;
      exit;
    end loop;
    answers := array_append(answers, answer);
  end loop;
  return array_to_json(answers);
end $$`
