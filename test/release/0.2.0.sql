--
-- PostgreSQL database dump
--

\restrict 8uYk8VUHmPDtOjrvUhX3kyCVfKsbZFFJG2Og5lbWkiDeUtelQa27ePwf7kF26zT

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: stategraph_append(jsonb); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.stategraph_append(writes jsonb) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_sort TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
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
end $$;


--
-- Name: stategraph_append_one(text, text, bigint, text, integer, text, text); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.stategraph_append_one(of_graph text, of_id text, of_epoch bigint, of_owner text, new_seq integer, new_kind text, new_data text) RETURNS boolean
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_sort TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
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
end $$;


--
-- Name: stategraph_apply(jsonb, boolean); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.stategraph_apply(changes jsonb, alone boolean) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_sort TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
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
end $$;


--
-- Name: stategraph_read(text, text, bigint, bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.stategraph_read(of_graph text, of_id text, from_seq bigint, to_seq bigint) RETURNS TABLE(seq integer, kind text, data text)
    LANGUAGE plpgsql STABLE
    SET enable_seqscan TO 'off'
    SET enable_sort TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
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
end $$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: cluster_locks; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.cluster_locks (
    shard_id character varying(50) NOT NULL,
    address character varying(255) NOT NULL,
    acquired_at timestamp without time zone NOT NULL
);


--
-- Name: cluster_messages; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.cluster_messages (
    id bigint NOT NULL,
    rowid bigint NOT NULL,
    message_id character varying(255),
    shard_id character varying(50) NOT NULL,
    entity_type character varying(150) NOT NULL,
    entity_id character varying(255) NOT NULL,
    kind integer NOT NULL,
    tag character varying(50),
    payload text,
    headers text,
    trace_id character varying(32),
    span_id character varying(16),
    sampled boolean,
    processed boolean DEFAULT false NOT NULL,
    request_id bigint NOT NULL,
    reply_id bigint,
    last_reply_id bigint,
    last_read timestamp without time zone,
    deliver_at bigint
);


--
-- Name: cluster_messages_rowid_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.cluster_messages_rowid_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: cluster_messages_rowid_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.cluster_messages_rowid_seq OWNED BY public.cluster_messages.rowid;


--
-- Name: cluster_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.cluster_migrations (
    migration_id integer NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    name text NOT NULL
);


--
-- Name: cluster_replies; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.cluster_replies (
    id bigint NOT NULL,
    rowid bigint NOT NULL,
    kind integer,
    request_id bigint NOT NULL,
    payload text NOT NULL,
    sequence integer,
    acked boolean DEFAULT false NOT NULL
);


--
-- Name: cluster_replies_rowid_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.cluster_replies_rowid_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: cluster_replies_rowid_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.cluster_replies_rowid_seq OWNED BY public.cluster_replies.rowid;


--
-- Name: cluster_runner_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.cluster_runner_migrations (
    migration_id integer NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    name text NOT NULL
);


--
-- Name: cluster_runners; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.cluster_runners (
    machine_id integer NOT NULL,
    address character varying(255) NOT NULL,
    runner text NOT NULL,
    healthy boolean DEFAULT true NOT NULL,
    last_heartbeat timestamp without time zone DEFAULT now() NOT NULL
);


--
-- Name: cluster_runners_machine_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.cluster_runners_machine_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: cluster_runners_machine_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.cluster_runners_machine_id_seq OWNED BY public.cluster_runners.machine_id;


--
-- Name: stategraph_blobs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.stategraph_blobs (
    thread bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    data text NOT NULL
);


--
-- Name: stategraph_graphs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.stategraph_graphs (
    graph text NOT NULL COLLATE pg_catalog."C",
    description text NOT NULL
);


--
-- Name: stategraph_inbox; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.stategraph_inbox (
    thread bigint NOT NULL,
    id integer NOT NULL,
    at double precision NOT NULL,
    data text NOT NULL,
    claimed text,
    CONSTRAINT stategraph_inbox_id_check CHECK ((((id >= 1) AND (id <= 2147483647)) AND (id = id)))
);


--
-- Name: stategraph_inbox_requests; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.stategraph_inbox_requests (
    thread bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    item integer NOT NULL,
    fingerprint text NOT NULL
);


--
-- Name: stategraph_log; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.stategraph_log (
    thread bigint NOT NULL,
    seq integer NOT NULL,
    kind text NOT NULL,
    data text NOT NULL
);


--
-- Name: stategraph_metadata; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.stategraph_metadata (
    thread bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL COLLATE pg_catalog."C",
    graph text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: stategraph_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.stategraph_migrations (
    migration_id integer NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    name text NOT NULL
);


--
-- Name: stategraph_notes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.stategraph_notes (
    thread bigint NOT NULL,
    seq integer NOT NULL,
    kind text NOT NULL,
    data text NOT NULL
);


--
-- Name: stategraph_records; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.stategraph_records (
    kind text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    data text NOT NULL
);


--
-- Name: stategraph_schedules; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.stategraph_schedules (
    graph text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    revision text NOT NULL,
    due double precision NOT NULL,
    tags jsonb NOT NULL,
    data text NOT NULL,
    CONSTRAINT stategraph_schedules_due_check CHECK (((due >= (0)::double precision) AND (due <= ('8640000000000000'::numeric)::double precision)))
);


--
-- Name: stategraph_threads; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.stategraph_threads (
    pk bigint NOT NULL,
    graph text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    status text,
    meta text DEFAULT ''::text NOT NULL,
    epoch integer NOT NULL,
    owner text,
    leased double precision,
    cancel integer DEFAULT 0 NOT NULL,
    updated double precision NOT NULL,
    wake double precision,
    wake_group text DEFAULT ''::text NOT NULL,
    last_item integer DEFAULT 0 NOT NULL,
    metadata jsonb
);


--
-- Name: stategraph_threads_pk_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.stategraph_threads ALTER COLUMN pk ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.stategraph_threads_pk_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: cluster_messages rowid; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cluster_messages ALTER COLUMN rowid SET DEFAULT nextval('public.cluster_messages_rowid_seq'::regclass);


--
-- Name: cluster_replies rowid; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cluster_replies ALTER COLUMN rowid SET DEFAULT nextval('public.cluster_replies_rowid_seq'::regclass);


--
-- Name: cluster_runners machine_id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cluster_runners ALTER COLUMN machine_id SET DEFAULT nextval('public.cluster_runners_machine_id_seq'::regclass);


--
-- Data for Name: cluster_locks; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.cluster_locks (shard_id, address, acquired_at) FROM stdin;
\.


--
-- Data for Name: cluster_messages; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.cluster_messages (id, rowid, message_id, shard_id, entity_type, entity_id, kind, tag, payload, headers, trace_id, span_id, sampled, processed, request_id, reply_id, last_reply_id, last_read, deliver_at) FROM stdin;
133902316779606016	1	\N	default:299	stategraph/desks	served	0	Turn	{"requestId":"greeting","order":"{\\"v\\":2,\\"sum\\":\\"89ba7c44457f2d25\\",\\"limits\\":{},\\"context\\":{\\"user\\":\\"di\\"},\\"order\\":{\\"_tag\\":\\"Start\\",\\"input\\":{\\"job\\":\\"greet\\"},\\"metadata\\":{\\"user\\":\\"di\\"}}}"}	{}	5efef7da4e645b65c65659ad11ec4333	e42a5067995824d9	t	t	133902316779606016	\N	133902317006098432	2026-12-31 07:45:35.219864	\N
133902316529913856	2	\N	default:295	stategraph/desks	unsent	0	Turn	{"requestId":"greeting","order":"{\\"v\\":2,\\"sum\\":\\"89ba7c44457f2d25\\",\\"limits\\":{},\\"context\\":{\\"user\\":\\"di\\"},\\"order\\":{\\"_tag\\":\\"Start\\",\\"input\\":{\\"job\\":\\"greet\\"},\\"metadata\\":{\\"user\\":\\"di\\"}}}"}	{}	643be36833980c5f842747a7fd03fa95	1ec270cf6f120119	t	f	133902316529913856	\N	\N	\N	\N
\.


--
-- Data for Name: cluster_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.cluster_migrations (migration_id, created_at, name) FROM stdin;
1	2026-12-31 07:45:35.13906+00	create_tables
2	2026-12-31 07:45:35.13906+00	entity_type_size
3	2026-12-31 07:45:35.13906+00	pg_messages_rowid_index
4	2026-12-31 07:45:35.13906+00	mssql_lookup_indexes
5	2026-12-31 07:45:35.13906+00	retention_index
6	2026-12-31 07:45:35.13906+00	address_index
\.


--
-- Data for Name: cluster_replies; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.cluster_replies (id, rowid, kind, request_id, payload, sequence, acked) FROM stdin;
133902317006098432	1	0	133902316779606016	{"_tag":"Success","value":"{\\"v\\":2,\\"sum\\":\\"bd21ec723330155b\\",\\"last\\":5,\\"status\\":\\"done\\",\\"checkpoint\\":{\\"version\\":0,\\"runId\\":\\"a3da0aa8b56369eb1d23046934934db9\\",\\"slots\\":{\\"budget\\":{\\"money\\":{\\"spent\\":\\"2\\",\\"estimated\\":\\"0\\"}}},\\"frame\\":{\\"step\\":1,\\"changes\\":{\\"job\\":{\\"set\\":\\"greet\\"},\\"log\\":{\\"set\\":[\\"Hello, di\\"]}},\\"tasks\\":[]}}}"}	\N	f
\.


--
-- Data for Name: cluster_runner_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.cluster_runner_migrations (migration_id, created_at, name) FROM stdin;
1	2026-12-31 07:45:35.116048+00	create_tables
\.


--
-- Data for Name: cluster_runners; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.cluster_runners (machine_id, address, runner, healthy, last_heartbeat) FROM stdin;
\.


--
-- Data for Name: stategraph_blobs; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.stategraph_blobs (thread, id, data) FROM stdin;
2	1.0.6c2fb32cb7bd2552	"AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8gISIjJCUmJygpKissLS4vMDEyMzQ1Njc4OTo7PD0+P0BBQkNERUZHSElKS0xNTk9QUVJTVFVWV1hZWltcXV5fYGFiY2RlZmdoaWprbG1ub3BxcnN0dXZ3eHl6e3x9fn+AgYKDhIWGh4iJiouMjY6PkJGSk5SVlpeYmZqbnJ2en6ChoqOkpaanqKmqq6ytrq+wsbKztLW2t7i5uru8vb6/wMHCw8TFxsfIycrLzM3Oz9DR0tPU1dbX2Nna29zd3t/g4eLj5OXm5+jp6uvs7e7v8PHy8/T19vf4+foAAQIDBAUGBwgJCgsMDQ4PEBESExQVFhcYGRobHB0eHyAhIiMkJSYnKCkqKywtLi8wMTIzNDU2Nzg5Ojs8PT4/QEFCQ0RFRkdISUpLTE1OT1BRUlNUVVZXWFlaW1xdXl9gYWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4eXp7fH1+f4CBgoOEhYaHiImKi4yNjo+QkZKTlJWWl5iZmpucnZ6foKGio6SlpqeoqaqrrK2ur7CxsrO0tba3uLm6u7y9vr/AwcLDxMXGx8jJysvMzc7P0NHS09TV1tfY2drb3N3e3+Dh4uPk5ebn6Onq6+zt7u/w8fLz9PX29/j5+gABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4fICEiIyQlJicoKSorLC0uLzAxMjM0NTY3ODk6Ozw9Pj9AQUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVpbXF1eX2BhYmNkZWZnaGlqa2xtbm9wcXJzdHV2d3h5ent8fX5/gIGCg4SFhoeIiYqLjI2Oj5CRkpOUlZaXmJmam5ydnp+goaKjpKWmp6ipqqusra6vsLGys7S1tre4ubq7vL2+v8DBwsPExcbHyMnKy8zNzs/Q0dLT1NXW19jZ2tvc3d7f4OHi4+Tl5ufo6err7O3u7/Dx8vP09fb3+Pn6AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8gISIjJCUmJygpKissLS4vMDEyMzQ1Njc4OTo7PD0+P0BBQkNERUZHSElKS0xNTk9QUVJTVFVWV1hZWltcXV5fYGFiY2RlZmdoaWprbG1ub3BxcnN0dXZ3eHl6e3x9fn+AgYKDhIWGh4iJiouMjY6PkJGSk5SVlpeYmZqbnJ2en6ChoqOkpaanqKmqq6ytrq+wsbKztLW2t7i5uru8vb6/wMHCw8TFxsfIycrLzM3Oz9DR0tPU1dbX2Nna29zd3t/g4eLj5OXm5+jp6uvs7e7v8PHy8/T19vf4+foAAQIDBAUGBwgJCgsMDQ4PEBESExQVFhcYGRobHB0eHyAhIiMkJSYnKCkqKywtLi8wMTIzNDU2Nzg5Ojs8PT4/QEFCQ0RFRkdISUpLTE1OT1BRUlNUVVZXWFlaW1xdXl9gYWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4eXp7fH1+f4CBgoOEhYaHiImKi4yNjo+QkZKTlJWWl5iZmpucnZ6foKGio6SlpqeoqaqrrK2ur7CxsrO0tba3uLm6u7y9vr/AwcLDxMXGx8jJysvMzc7P0NHS09TV1tfY2drb3N3e3+Dh4uPk5ebn6Onq6+zt7u/w8fLz9PX29/j5+gABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4fICEiIyQlJicoKSorLC0uLzAxMjM0NTY3ODk6Ozw9Pj9AQUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVpbXF1eX2BhYmNkZWZnaGlqa2xtbm9wcXJzdHV2d3h5ent8fX5/gIGCg4SFhoeIiYqLjI2Oj5CRkpOUlZaXmJmam5ydnp+goaKjpKWmp6ipqqusra6vsLGys7S1tre4ubq7vL2+v8DBwsPExcbHyMnKy8zNzs/Q0dLT1NXW19jZ2tvc3d7f4OHi4+Tl5ufo6err7O3u7/Dx8vP09fb3+Pn6AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8gISIjJCUmJygpKissLS4vMDEyMzQ1Njc4OTo7PD0+P0BBQkNERUZHSElKS0xNTk9QUVJTVFVWV1hZWltcXV5fYGFiY2RlZmdoaWprbG1ub3BxcnN0dXZ3eHl6e3x9fn+AgYKDhIWGh4iJiouMjY6PkJGSk5SVlpeYmZqbnJ2en6ChoqOkpaanqKmqq6ytrq+wsbKztLW2t7i5uru8vb6/wMHCw8TFxsfIycrLzM3Oz9DR0tPU1dbX2Nna29zd3t/g4eLj5OXm5+jp6uvs7e7v8PHy8/T19vf4+foAAQIDBAUGBwgJCgsMDQ4PEBESExQVFhcYGRobHB0eHyAhIiMkJSYnKCkqKywtLi8wMTIzNDU2Nzg5Ojs8PT4/QEFCQ0RFRkdISUpLTE1OT1BRUlNUVVZXWFlaW1xdXl9gYWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4eXp7fH1+f4CBgoOEhYaHiImKi4yNjo+QkZKTlJWWl5iZmpucnZ6foKGio6SlpqeoqaqrrK2ur7CxsrO0tba3uLm6u7y9vr/AwcLDxMXGx8jJysvMzc7P0NHS09TV1tfY2drb3N3e3+Dh4uPk5ebn6Onq6+zt7u/w8fLz9PX29/j5+gABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4fICEiIyQlJicoKSorLC0uLzAxMjM0NTY3ODk6Ozw9Pj9AQUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVpbXF1eX2BhYmNkZWZnaGlqa2xtbm9wcXJzdHV2d3h5ent8fX5/gIGCg4SFhoeIiYqLjI2Oj5CRkpOUlZaXmJmam5ydnp+goaKjpKWmp6ipqqusra6vsLGys7S1tre4ubq7vL2+v8DBwsPExcbHyMnKy8zNzs/Q0dLT1NXW19jZ2tvc3d7f4OHi4+Tl5ufo6err7O3u7/Dx8vP09fb3+Pn6AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8gISIjJCUmJygpKissLS4vMDEyMzQ1Njc4OTo7PD0+P0BBQkNERUZHSElKS0xNTk9QUVJTVFVWV1hZWltcXV5fYGFiY2RlZmdoaWprbG1ub3BxcnN0dXZ3eHl6e3x9fn+AgYKDhIWGh4iJiouMjY6PkJGSk5SVlpeYmZqbnJ2en6ChoqOkpaanqKmqq6ytrq+wsbKztLW2t7i5uru8vb6/wMHCw8TFxsfIycrLzM3Oz9DR0tPU1dbX2Nna29zd3t/g4eLj5OXm5+jp6uvs7e7v8PHy8/T19vf4+foAAQIDBAUGBwgJCgsMDQ4PEBESExQVFhcYGRobHB0eHyAhIiMkJSYnKCkqKywtLi8wMTIzNDU2Nzg5Ojs8PT4/QEFCQ0RFRkdISUpLTE1OT1BRUlNUVVZXWFlaW1xdXl9gYWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4eXp7fH1+f4CBgoOEhYaHiImKi4yNjo+QkZKTlJWWl5iZmpucnZ6foKGio6SlpqeoqaqrrK2ur7CxsrO0tba3uLm6u7y9vr/AwcLDxMXGx8jJysvMzc7P0NHS09TV1tfY2drb3N3e3+Dh4uPk5ebn6Onq6+zt7u/w8fLz9PX29/j5+gABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4fICEiIyQlJicoKSorLC0uLzAxMjM0NTY3ODk6Ozw9Pj9AQUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVpbXF1eX2BhYmNkZWZnaGlqa2xtbm9wcXJzdHV2d3h5ent8fX5/gIGCg4SFhoeIiYqLjI2Oj5CRkpOUlZaXmJmam5ydnp+goaKjpKWmp6ipqqusra6vsLGys7S1tre4ubq7vL2+v8DBwsPExcbHyMnKy8zNzs/Q0dLT1NXW19jZ2tvc3d7f4OHi4+Tl5ufo6err7O3u7/Dx8vP09fb3+Pn6AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8gISIjJCUmJygpKissLS4vMDEyMzQ1Njc4OTo7PD0+P0BBQkNERUZHSElKS0xNTk9QUVJTVFVWV1hZWltcXV5fYGFiY2RlZmdoaWprbG1ub3BxcnN0dXZ3eHl6e3x9fn+AgYKDhIWGh4iJiouMjY6PkJGSk5SVlpeYmZqbnJ2en6ChoqOkpaanqKmqq6ytrq+wsbKztLW2t7i5uru8vb6/wMHCw8TFxsfIycrLzM3Oz9DR0tPU1dbX2Nna29zd3t/g4eLj5OXm5+jp6uvs7e7v8PHy8/T19vf4+foAAQIDBAUGBwgJCgsMDQ4PEBESExQVFhcYGRobHB0eHyAhIiMkJSYnKCkqKywtLi8wMTIzNDU2Nzg5Ojs8PT4/QEFCQ0RFRkdISUpLTE1OT1BRUlNUVVZXWFlaW1xdXl9gYWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4eXp7fH1+f4CBgoOEhYaHiImKi4yNjo+QkZKTlJWWl5iZmpucnZ6foKGio6SlpqeoqaqrrK2ur7CxsrO0tba3uLm6u7y9vr/AwcLDxMXGx8jJysvMzc7P0NHS09TV1tfY2drb3N3e3+Dh4uPk5ebn6Onq6+zt7u/w8fLz9PX29/j5+gABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4fICEiIyQlJicoKSorLC0uLzAxMjM0NTY3ODk6Ozw9Pj9AQUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVpbXF1eX2BhYmNkZWZnaGlqa2xtbm9wcXJzdHV2d3h5ent8fX5/gIGCg4SFhoeIiYqLjI2Oj5CRkpOUlZaXmJmam5ydnp+goaKjpKWmp6ipqqusra6vsLGys7S1tre4ubq7vL2+v8DBwsPExcbHyMnKy8zNzs/Q0dLT1NXW19jZ2tvc3d7f4OHi4+Tl5ufo6err7O3u7/Dx8vP09fb3+Pn6AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8gISIjJCUmJygpKissLS4vMDEyMzQ1Njc4OTo7PD0+P0BBQkNERUZHSElKS0xNTk9QUVJTVFVWV1hZWltcXV5fYGFiY2RlZmdoaWprbG1ub3BxcnN0dXZ3eHl6e3x9fn+AgYKDhIWGh4iJiouMjY6PkJGSk5SVlpeYmZqbnJ2en6ChoqOkpaanqKmqq6ytrq+wsbKztLW2t7i5uru8vb6/wMHCw8TFxsfIycrLzM3Oz9DR0tPU1dbX2Nna29zd3t/g4eLj5OXm5+jp6uvs7e7v8PHy8/T19vf4+foAAQIDBAUGBwgJCgsMDQ4PEBESExQVFhcYGRobHB0eHyAhIiMkJSYnKCkqKywtLi8wMTIzNDU2Nzg5Ojs8PT4/QEFCQ0RFRkdISUpLTE1OT1BRUlNUVVZXWFlaW1xdXl9gYWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4eXp7fH1+f4CBgoOEhYaHiImKi4yNjo+QkZKTlJWWl5iZmpucnZ6foKGio6SlpqeoqaqrrK2ur7CxsrO0tba3uLm6u7y9vr/AwcLDxMXGx8jJysvMzc7P0NHS09TV1tfY2drb3N3e3+Dh4uPk5ebn6Onq6+zt7u/w8fLz9PX29/j5+gABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4fICEiIyQlJicoKSorLC0uLzAxMjM0NTY3ODk6Ozw9Pj9AQUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVpbXF1eX2BhYmNkZWZnaGlqa2xtbm9wcXJzdHV2d3h5ent8fX5/gIGCg4SFhoeIiYqLjI2Oj5CRkpOUlZaXmJmam5ydnp+goaKjpKWmp6ipqqusra6vsLGys7S1tre4ubq7vL2+v8DBwsPExcbHyMnKy8zNzs/Q0dLT1NXW19jZ2tvc3d7f4OHi4+Tl5ufo6err7O3u7/Dx8vP09fb3+Pn6AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8gISIjJCUmJygpKissLS4vMDEyMzQ1Njc4OTo7PD0+P0BBQkNERUZHSElKS0xNTk9QUVJTVFVWV1hZWltcXV5fYGFiY2RlZmdoaWprbG1ub3BxcnN0dXZ3eHl6e3x9fn+AgYKDhIWGh4iJiouMjY6PkJGSk5SVlpeYmZqbnJ2en6ChoqOkpaanqKmqq6ytrq+wsbKztLW2t7i5uru8vb6/wMHCw8TFxsfIycrLzM3Oz9DR0tPU1dbX2Nna29zd3t/g4eLj5OXm5+jp6uvs7e7v8PHy8/T19vf4+foAAQIDBAUGBwgJCgsMDQ4PEBESExQVFhcYGRobHB0eHyAhIiMkJSYnKCkqKywtLi8wMTIzNDU2Nzg5Ojs8PT4/QEFCQ0RFRkdISUpLTE1OT1BRUlNUVVZXWFlaW1xdXl9gYWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4eXp7fH1+f4CBgoOEhYaHiImKi4yNjo+QkZKTlJWWl5iZmpucnZ6foKGio6SlpqeoqaqrrK2ur7CxsrO0tba3uLm6u7y9vr/AwcLDxMXGx8jJysvMzc7P0NHS09TV1tfY2drb3N3e3+Dh4uPk5ebn6Onq6+zt7u/w8fLz9PX29/j5+gABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4fICEiIyQlJicoKSorLC0uLzAxMjM0NTY3ODk6Ozw9Pj9AQUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVpbXF1eX2BhYmNkZWZnaGlqa2xtbm9wcXJzdHV2d3h5ent8fX5/gIGCg4SFhoeIiYqLjI2Oj5CRkpOUlZaXmJmam5ydnp+goaKjpKWmp6ipqqusra6vsLGys7S1tre4ubq7vL2+v8DBwsPExcbHyMnKy8zNzs/Q0dLT1NXW19jZ2tvc3d7f4OHi4+Tl5ufo6err7O3u7/Dx8vP09fb3+Pn6AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8gISIjJCUmJygpKissLS4vMDEyMzQ1Njc4OTo7PD0+P0BBQkNERUZHSElKS0xNTk9QUVJTVFVWV1hZWltcXV5fYGFiY2RlZmdoaWprbG1ub3BxcnN0dXZ3eHl6e3x9fn+AgYKDhIWGh4iJiouMjY6PkJGSk5SVlpeYmZqbnJ2en6ChoqOkpaanqKmqq6ytrq+wsbKztLW2t7i5uru8vb6/wMHCw8TFxsfIycrLzM3Oz9DR0tPU1dbX2Nna29zd3t/g4eLj5OXm5+jp6uvs7e7v8PHy8/T19vf4+foAAQIDBAUGBwgJCgsMDQ4PEBESExQVFhcYGRobHB0eHyAhIiMkJSYnKCkqKywtLi8wMTIzNDU2Nzg5Ojs8PT4/QEFCQ0RFRkdISUpLTE1OT1BRUlNUVVZXWFlaW1xdXl9gYWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4eXp7fH1+f4CBgoOEhYaHiImKi4yNjo+QkZKTlJWWl5iZmpucnZ6foKGio6SlpqeoqaqrrK2ur7CxsrO0tba3uLm6u7y9vr/AwcLDxMXGx8jJysvMzc7P0NHS09TV1tfY2drb3N3e3+Dh4uPk5ebn6Onq6+zt7u/w8fLz9PX29/j5+gABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4fICEiIyQlJicoKSorLC0uLzAxMjM0NTY3ODk6Ozw9Pj9AQUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVpbXF1eX2BhYmNkZWZnaGlqa2xtbm9wcXJzdHV2d3h5ent8fX5/gIGCg4SFhoeIiYqLjI2Oj5CRkpOUlZaXmJmam5ydnp+goaKjpKWmp6ipqqusra6vsLGys7S1tre4ubq7vL2+v8DBwsPExcbHyMnKy8zNzs/Q0dLT1NXW19jZ2tvc3d7f4OHi4+Tl5ufo6err7O3u7/Dx8vP09fb3+Pn6AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8gISIjJCUmJygpKissLS4vMDEyMzQ1Njc4OTo7PD0+P0BBQkNERUZHSElKS0xNTk9QUVJTVFVWV1hZWltcXV5fYGFiY2RlZmdoaWprbG1ub3BxcnN0dXZ3eHl6e3x9fn+AgYKDhIWGh4iJiouMjY6PkJGSk5SVlpeYmZqbnJ2en6ChoqOkpaanqKmqq6ytrq+wsbKztLW2t7i5uru8vb6/wMHCw8TFxsfIycrLzM3Oz9DR0tPU1dbX2Nna29zd3t/g4eLj5OXm5+jp6uvs7e7v8PHy8/T19vf4+foAAQIDBAUGBwgJCgsMDQ4PEBESExQVFhcYGRobHB0eHyAhIiMkJSYnKCkqKywtLi8wMTIzNDU2Nzg5Ojs8PT4/QEFCQ0RFRkdISUpLTE1OT1BRUlNUVVZXWFlaW1xdXl9gYWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4eXp7fH1+f4CBgoOEhYaHiImKi4yNjo+QkZKTlJWWl5iZmpucnZ6foKGio6SlpqeoqaqrrK2ur7CxsrO0tba3uLm6u7y9vr/AwcLDxMXGx8jJysvMzc7P0NHS09TV1tfY2drb3N3e3+A="
\.


--
-- Data for Name: stategraph_graphs; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.stategraph_graphs (graph, description) FROM stdin;
jobs	{"v":2,"sum":"25fa15b1ebaa6549","nodes":[{"name":"model"},{"name":"tools"}],"edges":[{"from":"__start__","to":"model","kind":"edge"},{"from":"model","to":"tools","kind":"router"},{"from":"model","to":"__end__","kind":"router","label":"end"},{"from":"tools","to":"model","kind":"router"}]}
desks	{"v":2,"sum":"31746d8a7af77dbf","nodes":[{"name":"call"},{"name":"sleep"},{"name":"collect"},{"name":"confirm"},{"name":"fetch"},{"name":"greet"}],"edges":[{"from":"__start__","to":"call","kind":"router"},{"from":"__start__","to":"sleep","kind":"router"},{"from":"__start__","to":"collect","kind":"router"},{"from":"__start__","to":"confirm","kind":"router"},{"from":"__start__","to":"fetch","kind":"router"},{"from":"__start__","to":"greet","kind":"router"}]}
\.


--
-- Data for Name: stategraph_inbox; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.stategraph_inbox (thread, id, at, data, claimed) FROM stdin;
4	1	1767614400173	{"v":2,"sum":"60594b9cd9bb85fe","signal":"paid","value":"100000000000000000000"}	\N
4	2	1767614400178	{"v":2,"sum":"b1b141c8240a9876","input":{"job":"greet"},"whenBusy":"queue","context":{"user":"cy"},"limits":{},"version":0}	\N
\.


--
-- Data for Name: stategraph_inbox_requests; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.stategraph_inbox_requests (thread, id, item, fingerprint) FROM stdin;
4	webhook	1	8fda62e7d10bf951
4	message	2	2fb7087f802211c0
\.


--
-- Data for Name: stategraph_log; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.stategraph_log (thread, seq, kind, data) FROM stdin;
1	1	full	{"v":2,"sum":"98622c5543cdc044","version":0,"runId":"2bc5e73dbfd55bc0e9b992d789424ee4","shape":"884396d65968ae14","context":{"user":"ada"},"source":"input","at":1767614400063,"ran":[{"node":"__start__","to":["greet"]}],"slots":{},"frame":{"step":0,"changes":{"job":{"set":"greet"},"log":{"set":[]}},"tasks":[{"node":"greet"}]}}
1	4	delta	{"v":2,"sum":"f5fcd4752b343e1a","parent":1,"source":"step","at":1767614400074,"took":11,"ran":[{"node":"greet"}],"results":[[0,{"writes":[{"log":["old",{"set":["Hello, ada"]}]}],"took":8}]],"slots":{"budget":{"money":{"spent":"2","estimated":"0"}}},"frame":{"step":1,"changes":{"log":{"set":["Hello, ada"]}},"tasks":[]}}
2	1	full	{"v":2,"sum":"6c8e9791d5d5ae89","blobs":["1.0.6c2fb32cb7bd2552"],"version":0,"runId":"2180a2834bd13a3fc1de924e1e80b612","shape":"884396d65968ae14","context":{"user":"ada"},"source":"input","at":1767614400096,"ran":[{"node":"__start__","to":["call"]}],"slots":{},"frame":{"step":0,"changes":{"job":{"set":"call"},"scan":{"set":"\\u00000"},"where":{"set":{"~as":"string","value":"Room 12"}},"stock":{"set":[["tea",3]]},"log":{"set":[]}},"tasks":[{"node":"call"}]}}
2	2	request	first
3	1	full	{"v":2,"sum":"0c2de81b06c03294","version":0,"runId":"293c08f84797883f0b6a229b05996632","shape":"884396d65968ae14","context":{"user":"ada"},"source":"input","at":1767614400117,"ran":[{"node":"__start__","to":["call"]}],"slots":{},"frame":{"step":0,"changes":{"job":{"set":"call"},"log":{"set":[]}},"tasks":[{"node":"call"}]}}
3	10	delta	{"v":2,"sum":"f65d964c572d1995","parent":1,"source":"step","at":1767614400144,"took":6,"ran":[{"node":"call"}],"results":[[0,{"writes":[{"log":["old",{"set":["read","stamped","signed by A"]}]}],"took":5}]],"frame":{"step":1,"changes":{"log":{"set":["read","stamped","signed by A"]}},"tasks":[]}}
3	11	full	{"v":2,"sum":"204a98669d11ccf7","version":0,"runId":"b99154d29cfc354f1d24a60a5557d3ea","shape":"884396d65968ae14","context":{"user":"ada"},"parent":3,"source":"fork","at":1767614400153,"ran":[],"slots":{},"frame":{"step":0,"changes":{"job":{"set":"call"},"log":{"set":[]}},"tasks":[{"node":"call","calls":[["call=legal",{"step":1,"inherit":[],"changes":{"notes":{"set":["read"]}},"tasks":[{"node":"sign"}]}]]}]}}
4	1	full	{"v":2,"sum":"77130ea3c072bbdb","version":0,"runId":"565991842debcacad78a5420d1f06204","shape":"884396d65968ae14","context":{"user":"ada"},"source":"input","at":1767614400170,"ran":[{"node":"__start__","to":["sleep"]}],"slots":{},"frame":{"step":0,"changes":{"job":{"set":"sleep"},"log":{"set":[]}},"tasks":[{"node":"sleep"}]}}
5	1	full	{"v":2,"sum":"2d4386f99428b3cd","version":0,"runId":"5ffe4c582dd5140526c68a5f4c0af2b2","shape":"884396d65968ae14","context":{"user":"ada"},"source":"input","at":1767614400184,"ran":[{"node":"__start__","to":["collect"]}],"slots":{},"frame":{"step":0,"changes":{"job":{"set":"collect"},"log":{"set":[]}},"tasks":[{"node":"collect"}]}}
6	1	full	{"v":2,"sum":"51336ef3d3c501f1","version":0,"runId":"aea1aa03b974a4c528e946e40fb47717","shape":"884396d65968ae14","context":{"user":"ada"},"source":"input","at":1767614400189,"ran":[{"node":"__start__","to":["confirm"]}],"slots":{},"frame":{"step":0,"changes":{"job":{"set":"confirm"},"log":{"set":[]}},"tasks":[{"node":"confirm"}]}}
7	1	full	{"v":2,"sum":"f5dcd08feeeb867b","version":0,"runId":"9dfbb9231a5646e1773356eb2e5abf71","shape":"884396d65968ae14","context":{"user":"ada"},"source":"input","at":1767614400194,"ran":[{"node":"__start__","to":["fetch"]}],"slots":{},"frame":{"step":0,"changes":{"job":{"set":"fetch"},"log":{"set":[]}},"tasks":[{"node":"fetch"}]}}
8	1	full	{"v":2,"sum":"e64184c47c7b8f58","version":0,"runId":"0126f055a8ec9b37f837ecff6c12e0b1","shape":"884396d65968ae14","context":{"user":"bo"},"source":"input","at":1767614400201,"ran":[{"node":"__start__","to":["greet"]}],"slots":{},"frame":{"step":0,"changes":{"job":{"set":"greet"},"log":{"set":[]}},"tasks":[{"node":"greet"}]}}
8	4	delta	{"v":2,"sum":"9ee86a59319d58cc","parent":1,"source":"step","at":1767614400222,"took":21,"ran":[{"node":"greet"}],"results":[[0,{"writes":[{"log":["old",{"set":["Hello, bo"]}]}],"took":20}]],"slots":{"budget":{"money":{"spent":"2","estimated":"0"}}},"frame":{"step":1,"changes":{"log":{"set":["Hello, bo"]}},"tasks":[]}}
8	5	delta	{"v":2,"sum":"4117f1e529ba29a2","runId":"a5f374ad4ba8ac1bf3c4632ba1470d03","context":{"user":"bo"},"parent":4,"source":"input","at":1767614400227,"ran":[{"node":"__start__","to":["greet"]}],"frame":{"step":1,"changes":{},"tasks":[{"node":"greet"}]}}
9	1	full	{"v":2,"sum":"e123304af5591f02","version":0,"runId":"26a327c22b5a2db77fafd67f3b51577d","shape":"7263b25b5f973f24","source":"input","at":1767614400233,"ran":[{"node":"__start__"}],"slots":{},"frame":{"step":0,"changes":{"messages":{"set":[{"options":{"stategraph":{"id":"user-1i3do77"}},"role":"user","content":"We need tea."}]},"endedByLimit":{"set":false}},"tasks":[{"node":"model"}]}}
9	4	delta	{"v":2,"sum":"154c4cee9b96c7b0","parent":1,"source":"step","at":1767614400238,"took":5,"ran":[{"node":"model","to":["tools"]}],"results":[[0,{"writes":[{"messages":["added",{"list":[{"at":0,"change":{"put":[["options",{"stategraph":{"announcedAs":"assistant-9m2zf5-1nona4o","turn":1}}]],"drop":[]}}]}]}],"took":3}]],"slots":{"budget":{"modelCalls":{"spent":"1","estimated":"0"},"tokens":{"spent":"0","estimated":"0"}}},"frame":{"step":1,"changes":{"messages":{"list":[[0,1],{"add":[{"options":{"stategraph":{"turn":1,"id":"assistant-9m2zf5-1nona4o"}},"role":"assistant","content":[{"options":{},"type":"tool-call","id":"call-1-0","name":"buyer","params":{"task":"Buy tea."},"providerExecuted":false}]}]}]}},"tasks":[{"node":"tools"}]}}
10	1	full	{"v":2,"sum":"7852e2fe0f5ade42","version":0,"runId":"a3da0aa8b56369eb1d23046934934db9","shape":"884396d65968ae14","context":{"user":"di"},"source":"input","at":1767614400141,"ran":[{"node":"__start__","to":["greet"]}],"slots":{},"frame":{"step":0,"changes":{"job":{"set":"greet"},"log":{"set":[]}},"tasks":[{"node":"greet"}]}}
10	2	request	greeting
10	5	delta	{"v":2,"sum":"3192d4b19813f234","parent":1,"source":"step","at":1767614400151,"took":10,"ran":[{"node":"greet"}],"results":[[0,{"writes":[{"log":["old",{"set":["Hello, di"]}]}],"took":6}]],"slots":{"budget":{"money":{"spent":"2","estimated":"0"}}},"frame":{"step":1,"changes":{"log":{"set":["Hello, di"]}},"tasks":[]}}
\.


--
-- Data for Name: stategraph_metadata; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.stategraph_metadata (thread, name, value, graph, id) FROM stdin;
1	user	ada	desks	daily@2026-01-05T08:00:00Z
2	user	ada	desks	called
2	title	Lease	desks	called
3	user	ada	desks	forked
4	user	ada	desks	asleep
5	user	ada	desks	unpaid
6	user	ada	desks	unconfirmed
7	user	ada	desks	failed
8	user	bo	desks	capped
10	user	di	desks	served
\.


--
-- Data for Name: stategraph_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.stategraph_migrations (migration_id, created_at, name) FROM stdin;
1	2026-12-31 07:45:34.756574+00	initial
2	2026-12-31 07:45:34.756574+00	blobs_inboxes_and_records
\.


--
-- Data for Name: stategraph_notes; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.stategraph_notes (thread, seq, kind, data) FROM stdin;
1	2	note	{"v":2,"sum":"82a4541cf000b192","slot":"budget","value":{"money":{"spent":"2","estimated":"2"}}}
1	3	note	{"v":2,"sum":"4ff6fddecd3608d7","slot":"budget","value":{"money":{"spent":"2","estimated":"0"}}}
2	3	note	{"v":2,"sum":"5fdc63303fe7c5cc","path":[0,"call=legal"],"frame":{"step":0,"changes":{"notes":{"set":[]}},"tasks":[{"node":"read"}],"inherit":[]},"step":{"source":"input","at":1767614400102,"ran":[{"node":"__start__"}]}}
2	4	note	{"v":2,"sum":"64c8ede661815c85","path":[0,"call=legal"],"frame":{"step":1,"changes":{"notes":{"set":["read"]}},"tasks":[{"node":"sign"}]},"step":{"source":"step","at":1767614400103,"took":1,"ran":[{"node":"read"}],"results":[[0,{"writes":[{"notes":["old",{"set":["read"]}]}]}]]}}
2	5	note	{"v":2,"sum":"eed139857ab5dda0","path":[0,"call=legal",0],"key":"once=stamp","value":{"id":"2180a2834bd13a3fc1de924e1e80b612/1:call/call=legal/2:sign/once=stamp","starts":1,"open":true}}
2	6	note	{"v":2,"sum":"47e78c35acc5c40b","path":[0,"call=legal",0],"key":"once=stamp","value":{"result":"stamped"}}
2	7	note	{"v":2,"sum":"1abff2ac723087c3","path":[0,"call=legal",0],"result":{"questions":[["ask:0",{"id":"2180a2834bd13a3fc1de924e1e80b612/1:call/call=legal/2:sign/ask:0","kind":"ask","path":["call","legal"],"node":"sign","question":"Who signs?","answerSchema":{"type":"string"}}]],"took":3}}
2	8	note	{"v":2,"sum":"5efe28cb230d7bbe","path":[0],"result":{"questions":[["call=legal",{"kind":"child"}]],"took":8}}
3	2	note	{"v":2,"sum":"aae11f0740fe2ead","path":[0,"call=legal"],"frame":{"step":0,"changes":{"notes":{"set":[]}},"tasks":[{"node":"read"}],"inherit":[]},"step":{"source":"input","at":1767614400119,"ran":[{"node":"__start__"}]}}
3	3	note	{"v":2,"sum":"4e43078b49429453","path":[0,"call=legal"],"frame":{"step":1,"changes":{"notes":{"set":["read"]}},"tasks":[{"node":"sign"}]},"step":{"source":"step","at":1767614400121,"took":2,"ran":[{"node":"read"}],"results":[[0,{"writes":[{"notes":["old",{"set":["read"]}]}]}]]}}
3	4	note	{"v":2,"sum":"3d125ec9d2a38c23","path":[0,"call=legal",0],"key":"once=stamp","value":{"id":"293c08f84797883f0b6a229b05996632/1:call/call=legal/2:sign/once=stamp","starts":1,"open":true}}
3	5	note	{"v":2,"sum":"364a1ca636647a6a","path":[0,"call=legal",0],"key":"once=stamp","value":{"result":"stamped"}}
3	6	note	{"v":2,"sum":"d2d4eec0c41f5253","path":[0,"call=legal",0],"result":{"questions":[["ask:0",{"id":"293c08f84797883f0b6a229b05996632/1:call/call=legal/2:sign/ask:0","kind":"ask","path":["call","legal"],"node":"sign","question":"Who signs?","answerSchema":{"type":"string"}}]],"took":4}}
3	7	note	{"v":2,"sum":"614f11e501e137dd","path":[0],"result":{"questions":[["call=legal",{"kind":"child"}]],"took":8}}
3	8	note	{"v":2,"sum":"fd72389f3185dbee","path":[0,"call=legal",0],"key":"ask:0","value":"A","answered":{"at":1767614400140}}
3	9	note	{"v":2,"sum":"6d8381a143d295e1","path":[0,"call=legal"],"frame":{"step":2,"changes":{"notes":{"list":[[0,1],{"add":["stamped","signed by A"]}]}},"tasks":[]},"step":{"source":"step","at":1767614400141,"took":2,"ran":[{"node":"sign"}],"results":[[0,{"writes":[{"notes":["added",{"list":[[0,2]]}]}],"took":1}]]}}
3	12	note	{"v":2,"sum":"1e1474946cb39b6c","path":[0,"call=legal",0],"key":"once=stamp","value":{"id":"b99154d29cfc354f1d24a60a5557d3ea/1:call/call=legal/2:sign/once=stamp","starts":1,"open":true}}
3	13	note	{"v":2,"sum":"4aa6bdbde2622e0f","path":[0,"call=legal",0],"key":"once=stamp","value":{"result":"stamped"}}
3	14	note	{"v":2,"sum":"9435d0b09034cdd0","path":[0,"call=legal",0],"result":{"questions":[["ask:0",{"id":"b99154d29cfc354f1d24a60a5557d3ea/1:call/call=legal/2:sign/ask:0","kind":"ask","path":["call","legal"],"node":"sign","question":"Who signs?","answerSchema":{"type":"string"}}]],"took":2}}
3	15	note	{"v":2,"sum":"901d399604584f50","path":[0],"result":{"questions":[["call=legal",{"kind":"child"}]],"took":2}}
4	2	note	{"v":2,"sum":"c9bfbe92d57b89c5","path":[0],"result":{"questions":[["sleep:0",{"kind":"timer","until":1767873600171}]]}}
5	2	note	{"v":2,"sum":"10ed9e5ce8923b1a","path":[0],"result":{"questions":[["timeout:0/signal=paid:0",{"kind":"signal","name":"paid"}],["timeout:0",{"kind":"timer","until":1767873600185}]],"took":1}}
6	2	note	{"v":2,"sum":"6162b034d14b5fa8","path":[0],"result":{"questions":[["timeout:0/ask:0",{"id":"aea1aa03b974a4c528e946e40fb47717/1:confirm/timeout:0/ask:0","kind":"ask","path":[],"node":"confirm","question":"Confirm?","answerSchema":{"type":"string"},"expiresAt":1767873600190}],["timeout:0",{"kind":"timer","until":1767873600190}]],"took":1}}
7	2	note	{"v":2,"sum":"ed6d3d75f5f788c0","failure":{"tag":"OutOfStock","message":"","fields":{"item":"tea"},"data":{"_tag":"OutOfStock","item":"tea"},"task":{"id":"1:fetch","node":"fetch","path":[]},"timing":{"attempts":1,"took":0}},"at":1767614400196}
8	2	note	{"v":2,"sum":"82a4541cf000b192","slot":"budget","value":{"money":{"spent":"2","estimated":"2"}}}
8	3	note	{"v":2,"sum":"4ff6fddecd3608d7","slot":"budget","value":{"money":{"spent":"2","estimated":"0"}}}
8	6	note	{"v":2,"sum":"f13a4f6a502fd01c","slot":"budget","value":{"money":{"spent":"2","estimated":"0"}}}
9	2	note	{"v":2,"sum":"6809157d3e74ab20","slot":"budget","value":{"modelCalls":{"spent":"1","estimated":"1"},"tokens":{"spent":"3","estimated":"3"}}}
9	3	note	{"v":2,"sum":"529d1e99158ca2ea","slot":"budget","value":{"modelCalls":{"spent":"1","estimated":"0"},"tokens":{"spent":"0","estimated":"0"}}}
9	5	note	{"v":2,"sum":"f6bacedcf5b397cf","slot":"budget","value":{"modelCalls":{"spent":"1","estimated":"0"},"tokens":{"spent":"0","estimated":"0"},"toolCalls":{"spent":"1","estimated":"1"}}}
9	6	note	{"v":2,"sum":"4229ec281ccaaa59","slot":"budget","value":{"modelCalls":{"spent":"1","estimated":"0"},"tokens":{"spent":"0","estimated":"0"},"toolCalls":{"spent":"1","estimated":"0"}}}
9	7	note	{"v":2,"sum":"eb78cec43b45020e","path":[0],"key":"call0/once=call","value":{"id":"26a327c22b5a2db77fafd67f3b51577d/2:tools/call0/once=call","starts":1,"open":true}}
9	8	note	{"v":2,"sum":"a29fbeffa5c88734","path":[0,"call0/once=call/call=buyer"],"frame":{"step":0,"changes":{"messages":{"set":[{"options":{"stategraph":{"id":"user-7gui45"}},"role":"user","content":"Buy tea."}]}},"tasks":[{"node":"model"}],"inherit":["messages","endedByLimit"]},"step":{"source":"input","at":1767614400243,"ran":[{"node":"__start__"}]}}
9	9	note	{"v":2,"sum":"d3057f44ffbbde69","slot":"budget[\\"tools\\",\\"buyer\\"]","value":{"modelCalls":{"spent":"1","estimated":"1"},"tokens":{"spent":"2","estimated":"2"}}}
9	10	note	{"v":2,"sum":"3b487a4a05008358","slot":"budget[\\"tools\\",\\"buyer\\"]","value":{"modelCalls":{"spent":"1","estimated":"0"},"tokens":{"spent":"0","estimated":"0"}}}
9	11	note	{"v":2,"sum":"71f00bfd9708c354","path":[0,"call0/once=call/call=buyer"],"frame":{"step":1,"changes":{"messages":{"list":[[0,1],{"add":[{"options":{"stategraph":{"turn":1,"by":"tools/buyer/model","id":"assistant-420s3i-1q46sth"}},"role":"assistant","content":[{"options":{},"type":"tool-call","id":"call-1-0","name":"quote","params":{},"providerExecuted":false},{"options":{},"type":"tool-call","id":"call-1-1","name":"pay","params":{"cents":450},"providerExecuted":false}]}]}]}},"tasks":[{"node":"tools"}]},"step":{"source":"step","at":1767614400249,"took":6,"ran":[{"node":"model","to":["tools"]}],"results":[[0,{"writes":[{"messages":["added",{"list":[{"at":0,"change":{"put":[["options",{"stategraph":{"announcedAs":"assistant-420s3i-1q46sth","turn":1,"by":"tools/buyer/model"}}]],"drop":[]}}]}]}],"took":5}]]}}
9	12	note	{"v":2,"sum":"ed34463ccaa4f6d5","slot":"budget[\\"tools\\",\\"buyer\\"]","value":{"modelCalls":{"spent":"1","estimated":"0"},"tokens":{"spent":"0","estimated":"0"},"toolCalls":{"spent":"1","estimated":"1"}}}
9	13	note	{"v":2,"sum":"63ca8f0844bcf6f5","path":[0,"call0/once=call/call=buyer",0],"key":"call1/once=approval-required","value":{"result":true}}
9	14	note	{"v":2,"sum":"72cbb901d574d4ad","path":[0,"call0/once=call/call=buyer",0],"key":"call0/once=call","value":{"id":"26a327c22b5a2db77fafd67f3b51577d/2:tools/call0/once=call/call=buyer/2:tools/call0/once=call","starts":1,"open":true}}
9	15	note	{"v":2,"sum":"4486e1b4618c4a61","slot":"budget[\\"tools\\",\\"buyer\\"]","value":{"modelCalls":{"spent":"1","estimated":"0"},"tokens":{"spent":"0","estimated":"0"},"toolCalls":{"spent":"1","estimated":"0"}}}
9	16	note	{"v":2,"sum":"228c0bbd75688fcf","path":[0,"call0/once=call/call=buyer",0],"key":"call0/once=call","value":{"result":{"isFailure":false,"result":450}}}
9	17	note	{"v":2,"sum":"83b446cbe7abb624","path":[0,"call0/once=call/call=buyer",0],"result":{"questions":[["call1/ask=approval",{"id":"26a327c22b5a2db77fafd67f3b51577d/2:tools/call0/once=call/call=buyer/2:tools/call1/ask=approval","kind":"ask","path":["tools","buyer"],"node":"tools","question":{"_tag":"ApprovalRequest","tool":"pay","callId":"call-1-1","params":{"cents":450}},"answerSchema":{"anyOf":[{"type":"object","properties":{"decision":{"type":"string","enum":["approve"]},"params":{"not":{}}},"required":["decision"],"additionalProperties":true},{"type":"object","properties":{"decision":{"type":"string","enum":["edit"]},"params":{"type":"object","properties":{"cents":{"type":"integer","minimum":-9007199254740991,"maximum":9007199254740991}},"required":["cents"],"additionalProperties":true}},"required":["decision","params"],"additionalProperties":true},{"type":"object","properties":{"decision":{"type":"string","enum":["reject"]},"reason":{"anyOf":[{"type":"string"},{"type":"null"}]}},"required":["decision"],"additionalProperties":true}]}}]],"took":5}}
9	18	note	{"v":2,"sum":"0ca44e0a83d3cc37","path":[0],"key":"call0/once=call","value":{"id":"26a327c22b5a2db77fafd67f3b51577d/2:tools/call0/once=call","starts":1,"open":false,"paused":true}}
9	19	note	{"v":2,"sum":"4bf41e7aef1c35f1","path":[0],"result":{"questions":[["call0/once=call/call=buyer",{"kind":"child"}]],"took":18}}
10	3	note	{"v":2,"sum":"f3e602c07b1e14d1","slot":"budget","value":{"money":{"spent":"2","estimated":"2"}}}
10	4	note	{"v":2,"sum":"30086e6278fc31ae","slot":"budget","value":{"money":{"spent":"2","estimated":"0"}}}
\.


--
-- Data for Name: stategraph_records; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.stategraph_records (kind, name, version, data) FROM stdin;
account	ada	1	{"v":2,"sum":"6daa73f50f733ce7","spent":{"money":"2"},"limits":{"money":"100"},"period":"month","timeZone":"UTC","overrides":{},"resetsAt":1769904000000}
account	bo	2	{"v":2,"sum":"b086384316058d3c","spent":{"money":"2"},"limits":{"money":"100"},"period":"month","timeZone":"UTC","overrides":{"money":"3"},"resetsAt":1769904000000}
account	di	1	{"v":2,"sum":"6daa73f50f733ce7","spent":{"money":"2"},"limits":{"money":"100"},"period":"month","timeZone":"UTC","overrides":{},"resetsAt":1769904000000}
\.


--
-- Data for Name: stategraph_schedules; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.stategraph_schedules (graph, id, revision, due, tags, data) FROM stdin;
desks	daily	e5419e24c65583fc7d1ba940f81c790b	1767686400000	["[\\"user\\",\\"ada\\"]"]	{"v":2,"sum":"cc3950a4292e3fbf","cron":"0 9 * * *","timeZone":"Europe/Berlin","overlap":"skip","message":{"input":{"job":"greet"},"whenBusy":"queue","context":{"user":"ada"},"limits":{},"version":0,"schedule":"daily"},"metadata":{"user":"ada"},"next":1767686400000,"last":{"at":1767600000000,"thread":"daily@2026-01-05T08:00:00Z"},"sentTo":"daily@2026-01-05T08:00:00Z"}
\.


--
-- Data for Name: stategraph_threads; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.stategraph_threads (pk, graph, id, status, meta, epoch, owner, leased, cancel, updated, wake, wake_group, last_item, metadata) FROM stdin;
4	desks	asleep	paused	{"v":2,"sum":"b1c516375391ba6a","turn":"ade03d4e288e8a47a3c783bc9d4f28bc","limits":{},"last":2,"epoch":1}	3	\N	\N	0	1767614400172	1767873600171	47755461dd562838	2	{"user": "ada"}
1	desks	daily@2026-01-05T08:00:00Z	done	{"v":2,"sum":"7a4e44a1c7eb2886","turn":"6b7a1756697e27a5b03677415fa49ce3","limits":{},"last":4,"epoch":1}	1	\N	\N	0	1767614400077	\N	47755461dd562838	1	{"user": "ada"}
2	desks	called	paused	{"v":2,"sum":"8731281069e6122a","turn":"17cd7ea7f575339f1a9886ddb04d3347","limits":{},"requested":true,"request":{"id":"first","parts":{"input":"93301b6ef7b4b0cc","context":"47755461dd562838"}},"last":8,"epoch":1}	1	\N	\N	0	1767614400111	\N	47755461dd562838	0	{"user": "ada", "title": "Lease"}
10	desks	served	done	{"v":2,"sum":"4a9c842bb12fa3f2","turn":"6f57ba983834fd946f2296f06e795811","limits":{},"requested":true,"request":{"id":"greeting","parts":{"input":"734bf825dea58a8d","context":"a6a33d47bf6ed74d"}},"last":5,"epoch":1}	1	\N	\N	0	1767614400153	\N	a6a33d47bf6ed74d	0	{"user": "di"}
5	desks	unpaid	paused	{"v":2,"sum":"632242d834500fa4","turn":"d9ed810bc8661a3a844b1c2de0835071","limits":{},"last":2,"epoch":1}	1	\N	\N	0	1767614400187	1767873600185	47755461dd562838	0	{"user": "ada"}
3	desks	forked	paused	{"v":2,"sum":"46a2915e28c858fc","turn":"1df9f335a8a91fd81b5079a4fc4ee524","limits":{},"last":15,"epoch":4}	4	\N	\N	0	1767614400167	\N	47755461dd562838	0	{"user": "ada"}
6	desks	unconfirmed	paused	{"v":2,"sum":"9a1708c7370bfe60","turn":"1269d316dd6bca25985f95536972c5ae","limits":{},"last":2,"epoch":1}	1	\N	\N	0	1767614400192	1767873600190	47755461dd562838	0	{"user": "ada"}
7	desks	failed	failed	{"v":2,"sum":"67c86b685871e380","last":2,"epoch":1,"turn":"9197492ffb3d36b0a5fe0aabcd3fb8ae","limits":{},"error":{"tag":"OutOfStock","message":"","data":{"_tag":"OutOfStock","item":"tea"},"task":{"id":"1:fetch","node":"fetch","path":[]},"timing":{"attempts":1,"took":0},"fields":{"item":"tea"}}}	1	\N	\N	0	1767614400196	\N	47755461dd562838	0	{"user": "ada"}
8	desks	capped	stopped	{"v":2,"sum":"71b5573e24e105ce","last":6,"epoch":2,"turn":"397390f3742811cbf5894a1ee49653f8","limits":{},"error":{"tag":"BudgetExceededError","message":"The budget of 3 money cannot cover 2 more: 2 spent, 0 reserved","data":{"_tag":"BudgetExceededError","unit":"money","limit":3,"spent":2,"reserved":0,"asked":2,"account":"bo"},"task":{"id":"2:greet","node":"greet","path":[]},"timing":{"attempts":1,"took":2},"fields":{"unit":"money","limit":3,"spent":2,"reserved":0,"asked":2,"account":"bo"}}}	2	\N	\N	0	1767614400231	\N	1f4bd665028687dd	0	{"user": "bo"}
9	jobs	delegated	paused	{"v":2,"sum":"6ef673d5892bcb1f","turn":"05b9d8e022ae25004ebc9c70d781e8df","limits":{},"last":19,"epoch":1}	1	\N	\N	0	1767614400258	\N		0	\N
\.


--
-- Name: cluster_messages_rowid_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.cluster_messages_rowid_seq', 2, true);


--
-- Name: cluster_replies_rowid_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.cluster_replies_rowid_seq', 1, true);


--
-- Name: cluster_runners_machine_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.cluster_runners_machine_id_seq', 1, true);


--
-- Name: stategraph_threads_pk_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.stategraph_threads_pk_seq', 10, true);


--
-- Name: cluster_locks cluster_locks_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cluster_locks
    ADD CONSTRAINT cluster_locks_pkey PRIMARY KEY (shard_id);


--
-- Name: cluster_messages cluster_messages_message_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cluster_messages
    ADD CONSTRAINT cluster_messages_message_id_key UNIQUE (message_id);


--
-- Name: cluster_messages cluster_messages_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cluster_messages
    ADD CONSTRAINT cluster_messages_pkey PRIMARY KEY (id);


--
-- Name: cluster_migrations cluster_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cluster_migrations
    ADD CONSTRAINT cluster_migrations_pkey PRIMARY KEY (migration_id);


--
-- Name: cluster_replies cluster_replies_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cluster_replies
    ADD CONSTRAINT cluster_replies_pkey PRIMARY KEY (id);


--
-- Name: cluster_replies cluster_replies_request_id_kind_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cluster_replies
    ADD CONSTRAINT cluster_replies_request_id_kind_key UNIQUE (request_id, kind);


--
-- Name: cluster_replies cluster_replies_request_id_sequence_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cluster_replies
    ADD CONSTRAINT cluster_replies_request_id_sequence_key UNIQUE (request_id, sequence);


--
-- Name: cluster_runner_migrations cluster_runner_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cluster_runner_migrations
    ADD CONSTRAINT cluster_runner_migrations_pkey PRIMARY KEY (migration_id);


--
-- Name: cluster_runners cluster_runners_address_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cluster_runners
    ADD CONSTRAINT cluster_runners_address_key UNIQUE (address);


--
-- Name: cluster_runners cluster_runners_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.cluster_runners
    ADD CONSTRAINT cluster_runners_pkey PRIMARY KEY (machine_id);


--
-- Name: stategraph_blobs stategraph_blobs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_blobs
    ADD CONSTRAINT stategraph_blobs_pkey PRIMARY KEY (thread, id);


--
-- Name: stategraph_graphs stategraph_graphs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_graphs
    ADD CONSTRAINT stategraph_graphs_pkey PRIMARY KEY (graph);


--
-- Name: stategraph_inbox stategraph_inbox_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_inbox
    ADD CONSTRAINT stategraph_inbox_pkey PRIMARY KEY (thread, id);


--
-- Name: stategraph_inbox_requests stategraph_inbox_requests_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_inbox_requests
    ADD CONSTRAINT stategraph_inbox_requests_pkey PRIMARY KEY (thread, id);


--
-- Name: stategraph_log stategraph_log_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_log
    ADD CONSTRAINT stategraph_log_pkey PRIMARY KEY (thread, seq);


--
-- Name: stategraph_metadata stategraph_metadata_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_metadata
    ADD CONSTRAINT stategraph_metadata_pkey PRIMARY KEY (thread, name);


--
-- Name: stategraph_migrations stategraph_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_migrations
    ADD CONSTRAINT stategraph_migrations_pkey PRIMARY KEY (migration_id);


--
-- Name: stategraph_notes stategraph_notes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_notes
    ADD CONSTRAINT stategraph_notes_pkey PRIMARY KEY (thread, seq);


--
-- Name: stategraph_records stategraph_records_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_records
    ADD CONSTRAINT stategraph_records_pkey PRIMARY KEY (kind, name);


--
-- Name: stategraph_schedules stategraph_schedules_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_schedules
    ADD CONSTRAINT stategraph_schedules_pkey PRIMARY KEY (graph, id);


--
-- Name: stategraph_threads stategraph_threads_graph_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_threads
    ADD CONSTRAINT stategraph_threads_graph_id_key UNIQUE (graph, id);


--
-- Name: stategraph_threads stategraph_threads_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_threads
    ADD CONSTRAINT stategraph_threads_pkey PRIMARY KEY (pk);


--
-- Name: cluster_messages_address_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX cluster_messages_address_idx ON public.cluster_messages USING btree (entity_type, entity_id, tag);


--
-- Name: cluster_messages_request_id_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX cluster_messages_request_id_idx ON public.cluster_messages USING btree (request_id);


--
-- Name: cluster_messages_retention_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX cluster_messages_retention_idx ON public.cluster_messages USING btree (entity_type, processed, last_reply_id);


--
-- Name: cluster_messages_rowid_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX cluster_messages_rowid_idx ON public.cluster_messages USING btree (rowid);


--
-- Name: cluster_messages_shard_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX cluster_messages_shard_idx ON public.cluster_messages USING btree (shard_id, processed, last_read, deliver_at);


--
-- Name: cluster_replies_request_lookup_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX cluster_replies_request_lookup_idx ON public.cluster_replies USING btree (request_id, kind, acked);


--
-- Name: stategraph_log_full; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX stategraph_log_full ON public.stategraph_log USING btree (thread, seq) WHERE (kind = 'full'::text);


--
-- Name: stategraph_log_request; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX stategraph_log_request ON public.stategraph_log USING btree (thread, data) WHERE (kind = 'request'::text);


--
-- Name: stategraph_metadata_value; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX stategraph_metadata_value ON public.stategraph_metadata USING btree (graph, name, value, id, thread);


--
-- Name: stategraph_schedules_due; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX stategraph_schedules_due ON public.stategraph_schedules USING btree (graph, due);


--
-- Name: stategraph_schedules_tags; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX stategraph_schedules_tags ON public.stategraph_schedules USING gin (tags jsonb_path_ops) WITH (fastupdate=off);


--
-- Name: stategraph_threads_status; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX stategraph_threads_status ON public.stategraph_threads USING btree (graph, status, id);


--
-- Name: stategraph_threads_updated; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX stategraph_threads_updated ON public.stategraph_threads USING btree (graph, status, updated, id) WHERE (status <> 'running'::text);


--
-- Name: stategraph_threads_wake; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX stategraph_threads_wake ON public.stategraph_threads USING btree (graph, wake) WHERE (wake IS NOT NULL);


--
-- Name: stategraph_blobs stategraph_blobs_thread_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_blobs
    ADD CONSTRAINT stategraph_blobs_thread_fkey FOREIGN KEY (thread) REFERENCES public.stategraph_threads(pk) ON DELETE CASCADE;


--
-- Name: stategraph_inbox_requests stategraph_inbox_requests_thread_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_inbox_requests
    ADD CONSTRAINT stategraph_inbox_requests_thread_fkey FOREIGN KEY (thread) REFERENCES public.stategraph_threads(pk) ON DELETE CASCADE;


--
-- Name: stategraph_inbox stategraph_inbox_thread_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_inbox
    ADD CONSTRAINT stategraph_inbox_thread_fkey FOREIGN KEY (thread) REFERENCES public.stategraph_threads(pk) ON DELETE CASCADE;


--
-- Name: stategraph_metadata stategraph_metadata_thread_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_metadata
    ADD CONSTRAINT stategraph_metadata_thread_fkey FOREIGN KEY (thread) REFERENCES public.stategraph_threads(pk) ON DELETE CASCADE;


--
-- PostgreSQL database dump complete
--

\unrestrict 8uYk8VUHmPDtOjrvUhX3kyCVfKsbZFFJG2Og5lbWkiDeUtelQa27ePwf7kF26zT

