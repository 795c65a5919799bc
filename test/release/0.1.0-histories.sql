--
-- PostgreSQL database dump
--

\restrict Svl6jtKFD7Q0YjnDV9Rx8GlskgV99AaaDtacCkYjGlKQDr9yaXgZNDBc7uNFwKw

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
-- Name: stategraph_graphs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.stategraph_graphs (
    graph text NOT NULL COLLATE pg_catalog."C",
    description text NOT NULL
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
    updated double precision NOT NULL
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
262509513659523072	1	\N	default:93	stategraph/orders	answered	0	Turn	{"requestId":"555c967d-c3c7-4802-abe5-15dd3b9652ce","order":"{\\"v\\":1,\\"limits\\":{},\\"order\\":{\\"_tag\\":\\"Start\\",\\"input\\":{\\"items\\":[\\"tea\\",\\"pot\\"],\\"placed\\":\\"2026-12-25T00:00:00.000Z\\"}}}"}	{}	9a9ab2cee44575d7c29b4f13ff762bb3	870bc575ef52e12e	t	t	262509513659523072	\N	262509514270445568	2026-12-26 09:19:05.322622	\N
262509514467577856	2	\N	default:135	stategraph/orders	pending	0	Turn	{"requestId":"74172626-0ea5-49e6-aa1e-68e2200490dd","order":"{\\"v\\":1,\\"limits\\":{},\\"order\\":{\\"_tag\\":\\"Start\\",\\"input\\":{\\"items\\":[\\"tea\\",\\"pot\\"],\\"placed\\":\\"2026-12-25T00:00:00.000Z\\"}}}"}	{}	b0a813b119e27c8c67e2b19d9f0d8dc2	22c547b4e5a962b0	t	t	262509514467577856	\N	262509514740207616	2026-12-26 09:19:05.44679	\N
262509514861842432	3	\N	default:93	stategraph/orders	answered	0	Turn	{"requestId":"18fce940-95ab-486e-8205-eb0a47f23532","order":"{\\"v\\":1,\\"limits\\":{},\\"order\\":{\\"_tag\\":\\"Answer\\",\\"answers\\":{\\"a24746a0-5cfb-4306-a391-6e33d9447117/2:review/2:sign/ask:0\\":\\"A\\"}}}"}	{}	1ad5b9bbdae9364bbe0312fc6864a019	4b42f53a7464a8ae	t	t	262509514861842432	\N	262509515109306368	2026-12-26 09:19:05.536695	\N
262509515209969664	4	\N	default:135	stategraph/orders	pending	0	Turn	{"requestId":"signature","order":"{\\"v\\":1,\\"limits\\":{},\\"order\\":{\\"_tag\\":\\"Answer\\",\\"answers\\":{\\"075d01db-a532-40d1-8d0e-fa8d03ce9070/2:review/2:sign/ask:0\\":\\"C\\"}}}"}	{}	9b3f9148d990986dc59b2f0e0acd182d	5f0237201d86ba90	t	f	262509515209969664	\N	\N	2026-12-26 09:19:05.638621	\N
262509520149221376	5	\N	default:295	stategraph/orders	unsent	0	Turn	{"requestId":"order","order":"{\\"v\\":1,\\"limits\\":{},\\"order\\":{\\"_tag\\":\\"Start\\",\\"input\\":{\\"items\\":[\\"tea\\",\\"pot\\"],\\"placed\\":\\"2026-12-25T00:00:00.000Z\\"}}}"}	{}	8d8294ee8c87f53a76c47aef4f12076a	47a990fca4ec1358	t	f	262509520149221376	\N	\N	\N	\N
\.


--
-- Data for Name: cluster_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.cluster_migrations (migration_id, created_at, name) FROM stdin;
1	2026-12-26 09:19:05.115324+00	create_tables
2	2026-12-26 09:19:05.115324+00	entity_type_size
3	2026-12-26 09:19:05.115324+00	pg_messages_rowid_index
4	2026-12-26 09:19:05.115324+00	mssql_lookup_indexes
5	2026-12-26 09:19:05.115324+00	retention_index
6	2026-12-26 09:19:05.115324+00	address_index
\.


--
-- Data for Name: cluster_replies; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.cluster_replies (id, rowid, kind, request_id, payload, sequence, acked) FROM stdin;
262509514270445568	1	0	262509513659523072	{"_tag":"Success","value":"{\\"v\\":1,\\"last\\":4,\\"status\\":\\"paused\\",\\"checkpoint\\":{\\"version\\":0,\\"runId\\":\\"a24746a0-5cfb-4306-a391-6e33d9447117\\",\\"slots\\":{},\\"frame\\":{\\"step\\":1,\\"changes\\":{\\"items\\":{\\"set\\":[\\"tea\\",\\"pot\\"]},\\"placed\\":{\\"set\\":\\"2026-12-25T00:00:00.000Z\\"},\\"prices\\":{\\"set\\":{\\"tea\\":\\"100000000000000000000\\",\\"pot\\":\\"100000000000000000000\\"}},\\"log\\":{\\"set\\":[]}},\\"view\\":{\\"log\\":{\\"list\\":[{\\"add\\":[\\"packed\\"]}]}},\\"tasks\\":[{\\"node\\":\\"pack\\",\\"updates\\":[{\\"log\\":[\\"packed\\"]}],\\"finished\\":true},{\\"node\\":\\"review\\",\\"nested\\":{\\"step\\":1,\\"inherit\\":[\\"log\\"],\\"changes\\":{\\"log\\":{\\"list\\":[{\\"add\\":[\\"read\\"]}]}},\\"tasks\\":[{\\"node\\":\\"sign\\",\\"questions\\":[[\\"ask:0\\",{\\"id\\":\\"a24746a0-5cfb-4306-a391-6e33d9447117/2:review/2:sign/ask:0\\",\\"kind\\":\\"ask\\",\\"path\\":[\\"review\\"],\\"node\\":\\"sign\\",\\"question\\":\\"Who signs?\\",\\"answerSchema\\":{\\"type\\":\\"string\\"}}]]}],\\"outbox\\":[{\\"log\\":[\\"read\\"]}]}}]}}}"}	\N	f
262509514740207616	2	0	262509514467577856	{"_tag":"Success","value":"{\\"v\\":1,\\"last\\":4,\\"status\\":\\"paused\\",\\"checkpoint\\":{\\"version\\":0,\\"runId\\":\\"075d01db-a532-40d1-8d0e-fa8d03ce9070\\",\\"slots\\":{},\\"frame\\":{\\"step\\":1,\\"changes\\":{\\"items\\":{\\"set\\":[\\"tea\\",\\"pot\\"]},\\"placed\\":{\\"set\\":\\"2026-12-25T00:00:00.000Z\\"},\\"prices\\":{\\"set\\":{\\"tea\\":\\"100000000000000000000\\",\\"pot\\":\\"100000000000000000000\\"}},\\"log\\":{\\"set\\":[]}},\\"view\\":{\\"log\\":{\\"list\\":[{\\"add\\":[\\"packed\\"]}]}},\\"tasks\\":[{\\"node\\":\\"pack\\",\\"updates\\":[{\\"log\\":[\\"packed\\"]}],\\"finished\\":true},{\\"node\\":\\"review\\",\\"nested\\":{\\"step\\":1,\\"inherit\\":[\\"log\\"],\\"changes\\":{\\"log\\":{\\"list\\":[{\\"add\\":[\\"read\\"]}]}},\\"tasks\\":[{\\"node\\":\\"sign\\",\\"questions\\":[[\\"ask:0\\",{\\"id\\":\\"075d01db-a532-40d1-8d0e-fa8d03ce9070/2:review/2:sign/ask:0\\",\\"kind\\":\\"ask\\",\\"path\\":[\\"review\\"],\\"node\\":\\"sign\\",\\"question\\":\\"Who signs?\\",\\"answerSchema\\":{\\"type\\":\\"string\\"}}]]}],\\"outbox\\":[{\\"log\\":[\\"read\\"]}]}}]}}}"}	\N	f
262509515109306368	3	0	262509514861842432	{"_tag":"Success","value":"{\\"v\\":1,\\"last\\":17,\\"status\\":\\"done\\",\\"checkpoint\\":{\\"version\\":0,\\"runId\\":\\"a24746a0-5cfb-4306-a391-6e33d9447117\\",\\"slots\\":{},\\"frame\\":{\\"step\\":3,\\"changes\\":{\\"items\\":{\\"set\\":[\\"tea\\",\\"pot\\"]},\\"placed\\":{\\"set\\":\\"2026-12-25T00:00:00.000Z\\"},\\"prices\\":{\\"set\\":{\\"tea\\":\\"100000000000000000000\\",\\"pot\\":\\"100000000000000000000\\"}},\\"log\\":{\\"set\\":[\\"packed\\",\\"read\\",\\"signed by A\\",\\"receipt\\"]}},\\"tasks\\":[]}}}"}	\N	f
\.


--
-- Data for Name: cluster_runner_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.cluster_runner_migrations (migration_id, created_at, name) FROM stdin;
1	2026-12-26 09:19:05.052885+00	create_tables
\.


--
-- Data for Name: cluster_runners; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.cluster_runners (machine_id, address, runner, healthy, last_heartbeat) FROM stdin;
\.


--
-- Data for Name: stategraph_graphs; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.stategraph_graphs (graph, description) FROM stdin;
orders	{"v":1,"nodes":[{"name":"price","deferred":false},{"name":"review","deferred":false,"subgraph":{"nodes":[{"name":"read","deferred":false},{"name":"sign","deferred":false}],"edges":[{"from":"__start__","to":"read","kind":"edge"},{"from":"read","to":"sign","kind":"edge"}],"cycles":[],"endless":[],"minSupersteps":2}},{"name":"pack","deferred":false},{"name":"charge","deferred":false}],"edges":[{"from":"__start__","to":"price","kind":"router"},{"from":"price","to":"review","kind":"edge"},{"from":"price","to":"pack","kind":"edge"},{"from":"review","to":"charge","kind":"join"},{"from":"pack","to":"charge","kind":"join"},{"from":"charge","to":"__end__","kind":"edge"}]}
diaries	{"v":1,"nodes":[{"name":"file","deferred":false,"subgraph":{"nodes":[{"name":"number","deferred":false},{"name":"trim","deferred":false}],"edges":[{"from":"__start__","to":"number","kind":"edge"},{"from":"number","to":"trim","kind":"edge"}],"cycles":[],"endless":[],"minSupersteps":2}}],"edges":[{"from":"__start__","to":"file","kind":"edge"}]}
\.


--
-- Data for Name: stategraph_log; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.stategraph_log (thread, seq, kind, data) FROM stdin;
1	1	full	{"v":1,"version":0,"runId":"1b910365-6f67-4d9f-99d1-db8b5a56880b","source":"input","at":1798276743118,"ran":[{"node":"__start__","to":["price"]}],"frame":{"step":0,"changes":{"items":{"set":["tea","pot"]},"placed":{"set":"2026-12-25T00:00:00.000Z"},"prices":{"set":{}},"log":{"set":[]}},"tasks":[{"node":"price","send":["tea"]},{"node":"price","send":["pot"]}]}}
1	3	delta	{"v":1,"parent":1,"source":"step","at":1798276743138,"took":20,"ran":[{"node":"price","tasks":2}],"frame":{"step":1,"changes":{"prices":{"put":[["tea","100000000000000000000"],["pot","100000000000000000000"]],"drop":[]}},"tasks":[{"node":"pack"},{"node":"review"}]}}
2	1	full	{"v":1,"version":0,"runId":"1127084e-bdc8-4736-9365-a7eacfa32b5d","source":"input","at":1798276743166,"ran":[{"node":"__start__","to":["price"]}],"frame":{"step":0,"changes":{"items":{"set":["tea","pot"]},"placed":{"set":"2026-12-25T00:00:00.000Z"},"prices":{"set":{}},"log":{"set":[]}},"tasks":[{"node":"price","send":["tea"]},{"node":"price","send":["pot"]}]}}
2	3	delta	{"v":1,"parent":1,"source":"step","at":1798276743183,"took":17,"ran":[{"node":"price","tasks":2}],"frame":{"step":1,"changes":{"prices":{"put":[["tea","100000000000000000000"],["pot","100000000000000000000"]],"drop":[]}},"tasks":[{"node":"pack"},{"node":"review"}]}}
3	1	full	{"v":1,"version":0,"runId":"aabf15a3-6e96-4469-b2f3-5299560a150b","source":"input","at":1798276743203,"ran":[{"node":"__start__","to":["price"]}],"frame":{"step":0,"changes":{"items":{"set":["tea","unicorn"]},"placed":{"set":"2026-12-25T00:00:00.000Z"},"prices":{"set":{}},"log":{"set":[]}},"tasks":[{"node":"price","send":["tea"]},{"node":"price","send":["unicorn"]}]}}
2	10	request	signature
2	13	delta	{"v":1,"parent":3,"source":"step","at":1798276743267,"took":18,"ran":[{"node":"pack"},{"node":"review"}],"frame":{"step":2,"changes":{"log":{"list":[{"add":["packed","read","signed by C"]}]}},"tasks":[{"node":"charge"}]}}
4	1	full	{"v":1,"version":0,"runId":"61dc2e23-1295-4b85-af9d-8668bb9b1514","source":"input","at":1798276743278,"ran":[{"node":"__start__"}],"frame":{"step":0,"changes":{"text":{"set":"Day 0                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                               "},"pages":{"set":[]}},"tasks":[{"node":"file"}]}}
4	2	request	day 0
4	8	delta	{"v":1,"parent":1,"source":"step","at":1798276743288,"took":10,"ran":[{"node":"file"}],"frame":{"step":1,"changes":{"text":{"set":"Day 0"},"pages":{"list":[{"add":[0]}]}},"tasks":[]}}
4	9	delta	{"v":1,"runId":"9f384f64-3764-4a2e-b156-5934ebeef8ac","parent":8,"source":"input","at":1798276743298,"ran":[{"node":"__start__"}],"frame":{"step":1,"changes":{"text":{"set":"Day 1                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                               "}},"tasks":[{"node":"file"}]}}
4	10	request	day 1
4	16	delta	{"v":1,"parent":9,"source":"step","at":1798276743312,"took":14,"ran":[{"node":"file"}],"frame":{"step":2,"changes":{"text":{"set":"Day 1"},"pages":{"list":[[0,1],{"add":[1]}]}},"tasks":[]}}
4	17	delta	{"v":1,"runId":"9ec57699-60e8-4ad4-93d2-a74d9b97260a","parent":16,"source":"input","at":1798276743328,"ran":[{"node":"__start__"}],"frame":{"step":2,"changes":{"text":{"set":"Day 2                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                               "}},"tasks":[{"node":"file"}]}}
4	18	request	day 2
4	24	delta	{"v":1,"parent":17,"source":"step","at":1798276743345,"took":17,"ran":[{"node":"file"}],"frame":{"step":3,"changes":{"text":{"set":"Day 2"},"pages":{"list":[[0,2],{"add":[2]}]}},"tasks":[]}}
4	25	delta	{"v":1,"runId":"9b35c615-7f7b-41a3-b588-d202387bfb75","parent":24,"source":"input","at":1798276743359,"ran":[{"node":"__start__"}],"frame":{"step":3,"changes":{"text":{"set":"Day 3                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                               "}},"tasks":[{"node":"file"}]}}
4	26	request	day 3
4	32	delta	{"v":1,"parent":25,"source":"step","at":1798276743378,"took":19,"ran":[{"node":"file"}],"frame":{"step":4,"changes":{"text":{"set":"Day 3"},"pages":{"list":[[0,3],{"add":[3]}]}},"tasks":[]}}
4	33	delta	{"v":1,"runId":"e8feaed1-d192-4f35-a0cc-18a31df9c4a4","parent":32,"source":"input","at":1798276743394,"ran":[{"node":"__start__"}],"frame":{"step":4,"changes":{"text":{"set":"Day 4                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                               "}},"tasks":[{"node":"file"}]}}
4	34	request	day 4
4	40	delta	{"v":1,"parent":33,"source":"step","at":1798276743409,"took":15,"ran":[{"node":"file"}],"frame":{"step":5,"changes":{"text":{"set":"Day 4"},"pages":{"list":[[0,4],{"add":[4]}]}},"tasks":[]}}
4	41	delta	{"v":1,"runId":"05b079ab-1bd8-4b38-bcbf-bfd4a184287a","parent":40,"source":"input","at":1798276743425,"ran":[{"node":"__start__"}],"frame":{"step":5,"changes":{"text":{"set":"Day 5                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                               "}},"tasks":[{"node":"file"}]}}
4	42	request	day 5
4	48	delta	{"v":1,"parent":41,"source":"step","at":1798276743449,"took":24,"ran":[{"node":"file"}],"frame":{"step":6,"changes":{"text":{"set":"Day 5"},"pages":{"list":[[0,5],{"add":[5]}]}},"tasks":[]}}
4	49	delta	{"v":1,"runId":"84ee6aef-a11c-4700-aa79-48f25586c055","parent":48,"source":"input","at":1798276743465,"ran":[{"node":"__start__"}],"frame":{"step":6,"changes":{"text":{"set":"Day 6                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                               "}},"tasks":[{"node":"file"}]}}
4	50	request	day 6
4	56	delta	{"v":1,"parent":49,"source":"step","at":1798276743493,"took":28,"ran":[{"node":"file"}],"frame":{"step":7,"changes":{"text":{"set":"Day 6"},"pages":{"list":[[0,6],{"add":[6]}]}},"tasks":[]}}
4	57	full	{"v":1,"version":0,"runId":"e9bdae53-1599-49b4-b0d6-ae758cc5d21d","parent":56,"source":"input","at":1798276743507,"ran":[{"node":"__start__"}],"frame":{"step":7,"changes":{"text":{"set":"Day 7                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                               "},"pages":{"set":[0,1,2,3,4,5,6]}},"tasks":[{"node":"file"}]}}
4	58	request	day 7
4	64	delta	{"v":1,"parent":57,"source":"step","at":1798276743523,"took":16,"ran":[{"node":"file"}],"frame":{"step":8,"changes":{"text":{"set":"Day 7"},"pages":{"list":[[0,7],{"add":[7]}]}},"tasks":[]}}
4	65	delta	{"v":1,"runId":"8911c13b-4b40-4c64-ba98-9a74cdd67b32","parent":64,"source":"input","at":1798276743538,"ran":[{"node":"__start__"}],"frame":{"step":8,"changes":{"text":{"set":"Day 8                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                               "}},"tasks":[{"node":"file"}]}}
4	66	request	day 8
4	72	delta	{"v":1,"parent":65,"source":"step","at":1798276743552,"took":14,"ran":[{"node":"file"}],"frame":{"step":9,"changes":{"text":{"set":"Day 8"},"pages":{"list":[[0,8],{"add":[8]}]}},"tasks":[]}}
4	73	delta	{"v":1,"runId":"758a23a3-8a3d-4269-a051-9c94c8eda38b","parent":72,"source":"input","at":1798276743573,"ran":[{"node":"__start__"}],"frame":{"step":9,"changes":{"text":{"set":"Day 9                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                               "}},"tasks":[{"node":"file"}]}}
4	74	request	day 9
4	80	delta	{"v":1,"parent":73,"source":"step","at":1798276743585,"took":12,"ran":[{"node":"file"}],"frame":{"step":10,"changes":{"text":{"set":"Day 9"},"pages":{"list":[[0,9],{"add":[9]}]}},"tasks":[]}}
4	81	delta	{"v":1,"runId":"b277cd98-1129-401e-8f43-8d6a9c35eefc","parent":80,"source":"input","at":1798276743602,"ran":[{"node":"__start__"}],"frame":{"step":10,"changes":{"text":{"set":"Day 10                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
4	82	request	day 10
4	88	delta	{"v":1,"parent":81,"source":"step","at":1798276743612,"took":10,"ran":[{"node":"file"}],"frame":{"step":11,"changes":{"text":{"set":"Day 10"},"pages":{"list":[[0,10],{"add":[10]}]}},"tasks":[]}}
4	89	delta	{"v":1,"runId":"32a0068c-449a-4ff1-ab83-88500c474a1f","parent":88,"source":"input","at":1798276743637,"ran":[{"node":"__start__"}],"frame":{"step":11,"changes":{"text":{"set":"Day 11                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
4	90	request	day 11
4	96	delta	{"v":1,"parent":89,"source":"step","at":1798276743649,"took":12,"ran":[{"node":"file"}],"frame":{"step":12,"changes":{"text":{"set":"Day 11"},"pages":{"list":[[0,11],{"add":[11]}]}},"tasks":[]}}
4	97	delta	{"v":1,"runId":"bf1c6e76-73ae-46d1-8ed5-88b0d6a0074e","parent":96,"source":"input","at":1798276743666,"ran":[{"node":"__start__"}],"frame":{"step":12,"changes":{"text":{"set":"Day 12                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
4	98	request	day 12
4	104	delta	{"v":1,"parent":97,"source":"step","at":1798276743675,"took":9,"ran":[{"node":"file"}],"frame":{"step":13,"changes":{"text":{"set":"Day 12"},"pages":{"list":[[0,12],{"add":[12]}]}},"tasks":[]}}
4	105	delta	{"v":1,"runId":"1b84aad3-c242-40fd-b003-4a3dcbef3f2a","parent":104,"source":"input","at":1798276743697,"ran":[{"node":"__start__"}],"frame":{"step":13,"changes":{"text":{"set":"Day 13                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
4	106	request	day 13
4	112	delta	{"v":1,"parent":105,"source":"step","at":1798276743707,"took":10,"ran":[{"node":"file"}],"frame":{"step":14,"changes":{"text":{"set":"Day 13"},"pages":{"list":[[0,13],{"add":[13]}]}},"tasks":[]}}
4	113	full	{"v":1,"version":0,"runId":"f41dbd6e-117e-4f9e-abc3-5d1dd6625180","parent":112,"source":"input","at":1798276743804,"ran":[{"node":"__start__"}],"frame":{"step":14,"changes":{"text":{"set":"Day 14                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "},"pages":{"set":[0,1,2,3,4,5,6,7,8,9,10,11,12,13]}},"tasks":[{"node":"file"}]}}
4	114	request	day 14
4	120	delta	{"v":1,"parent":113,"source":"step","at":1798276743815,"took":11,"ran":[{"node":"file"}],"frame":{"step":15,"changes":{"text":{"set":"Day 14"},"pages":{"list":[[0,14],{"add":[14]}]}},"tasks":[]}}
4	121	delta	{"v":1,"runId":"b714532c-2244-405d-bf87-e13186c92394","parent":120,"source":"input","at":1798276743849,"ran":[{"node":"__start__"}],"frame":{"step":15,"changes":{"text":{"set":"Day 15                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
4	122	request	day 15
4	128	delta	{"v":1,"parent":121,"source":"step","at":1798276743857,"took":8,"ran":[{"node":"file"}],"frame":{"step":16,"changes":{"text":{"set":"Day 15"},"pages":{"list":[[0,15],{"add":[15]}]}},"tasks":[]}}
4	129	delta	{"v":1,"runId":"0ed93236-a9bf-4773-b3ad-1d90bf29e7f6","parent":128,"source":"input","at":1798276743865,"ran":[{"node":"__start__"}],"frame":{"step":16,"changes":{"text":{"set":"Day 16                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
4	130	request	day 16
4	136	delta	{"v":1,"parent":129,"source":"step","at":1798276743875,"took":10,"ran":[{"node":"file"}],"frame":{"step":17,"changes":{"text":{"set":"Day 16"},"pages":{"list":[[0,16],{"add":[16]}]}},"tasks":[]}}
4	137	delta	{"v":1,"runId":"bb296032-e130-4cc1-a3c6-ac7f64bd4c5b","parent":136,"source":"input","at":1798276743885,"ran":[{"node":"__start__"}],"frame":{"step":17,"changes":{"text":{"set":"Day 17                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
4	138	request	day 17
4	144	delta	{"v":1,"parent":137,"source":"step","at":1798276743894,"took":9,"ran":[{"node":"file"}],"frame":{"step":18,"changes":{"text":{"set":"Day 17"},"pages":{"list":[[0,17],{"add":[17]}]}},"tasks":[]}}
4	145	delta	{"v":1,"runId":"f952f2e0-a60d-4db8-870e-1e99fd7e0ec4","parent":144,"source":"input","at":1798276743905,"ran":[{"node":"__start__"}],"frame":{"step":18,"changes":{"text":{"set":"Day 18                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
4	146	request	day 18
4	152	delta	{"v":1,"parent":145,"source":"step","at":1798276743915,"took":10,"ran":[{"node":"file"}],"frame":{"step":19,"changes":{"text":{"set":"Day 18"},"pages":{"list":[[0,18],{"add":[18]}]}},"tasks":[]}}
4	153	delta	{"v":1,"runId":"caf6c264-2a42-4409-bfc7-262a307f60b8","parent":152,"source":"input","at":1798276743923,"ran":[{"node":"__start__"}],"frame":{"step":19,"changes":{"text":{"set":"Day 19                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
4	154	request	day 19
4	160	delta	{"v":1,"parent":153,"source":"step","at":1798276743933,"took":10,"ran":[{"node":"file"}],"frame":{"step":20,"changes":{"text":{"set":"Day 19"},"pages":{"list":[[0,19],{"add":[19]}]}},"tasks":[]}}
4	161	delta	{"v":1,"runId":"cde4b323-6109-4ad8-9f4d-ce7c80e15559","parent":160,"source":"input","at":1798276743945,"ran":[{"node":"__start__"}],"frame":{"step":20,"changes":{"text":{"set":"Day 20                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
4	162	request	day 20
4	168	delta	{"v":1,"parent":161,"source":"step","at":1798276743965,"took":20,"ran":[{"node":"file"}],"frame":{"step":21,"changes":{"text":{"set":"Day 20"},"pages":{"list":[[0,20],{"add":[20]}]}},"tasks":[]}}
4	169	full	{"v":1,"version":0,"runId":"7e701a57-9cc7-42ca-b51e-5c2402a551af","parent":168,"source":"input","at":1798276743976,"ran":[{"node":"__start__"}],"frame":{"step":21,"changes":{"text":{"set":"Day 21                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "},"pages":{"set":[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20]}},"tasks":[{"node":"file"}]}}
4	170	request	day 21
4	176	delta	{"v":1,"parent":169,"source":"step","at":1798276743993,"took":17,"ran":[{"node":"file"}],"frame":{"step":22,"changes":{"text":{"set":"Day 21"},"pages":{"list":[[0,21],{"add":[21]}]}},"tasks":[]}}
4	177	delta	{"v":1,"runId":"02e7601b-cc5c-4a6f-a6db-f8e76dc5db4a","parent":176,"source":"input","at":1798276744009,"ran":[{"node":"__start__"}],"frame":{"step":22,"changes":{"text":{"set":"Day 22                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
4	178	request	day 22
4	184	delta	{"v":1,"parent":177,"source":"step","at":1798276744021,"took":12,"ran":[{"node":"file"}],"frame":{"step":23,"changes":{"text":{"set":"Day 22"},"pages":{"list":[[0,22],{"add":[22]}]}},"tasks":[]}}
4	185	delta	{"v":1,"runId":"a4b20c0e-97fc-40fb-ab08-668c862de2ec","parent":184,"source":"input","at":1798276744038,"ran":[{"node":"__start__"}],"frame":{"step":23,"changes":{"text":{"set":"Day 23                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
4	186	request	day 23
4	192	delta	{"v":1,"parent":185,"source":"step","at":1798276744069,"took":31,"ran":[{"node":"file"}],"frame":{"step":24,"changes":{"text":{"set":"Day 23"},"pages":{"list":[[0,23],{"add":[23]}]}},"tasks":[]}}
4	193	delta	{"v":1,"runId":"069c929e-261c-4e7d-b7ea-baac2a64dea1","parent":192,"source":"input","at":1798276744124,"ran":[{"node":"__start__"}],"frame":{"step":24,"changes":{"text":{"set":"Day 24                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
4	194	request	day 24
4	200	delta	{"v":1,"parent":193,"source":"step","at":1798276744142,"took":18,"ran":[{"node":"file"}],"frame":{"step":25,"changes":{"text":{"set":"Day 24"},"pages":{"list":[[0,24],{"add":[24]}]}},"tasks":[]}}
4	201	delta	{"v":1,"runId":"8b5f0f10-7302-4e6a-ac3f-624616c85382","parent":200,"source":"input","at":1798276744153,"ran":[{"node":"__start__"}],"frame":{"step":25,"changes":{"text":{"set":"Day 25                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
4	202	request	day 25
4	208	delta	{"v":1,"parent":201,"source":"step","at":1798276744167,"took":14,"ran":[{"node":"file"}],"frame":{"step":26,"changes":{"text":{"set":"Day 25"},"pages":{"list":[[0,25],{"add":[25]}]}},"tasks":[]}}
4	209	delta	{"v":1,"runId":"750381af-d574-4d43-a249-b7a24e71f8b0","parent":208,"source":"input","at":1798276744180,"ran":[{"node":"__start__"}],"frame":{"step":26,"changes":{"text":{"set":"Day 26                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
4	210	request	day 26
4	216	delta	{"v":1,"parent":209,"source":"step","at":1798276744201,"took":21,"ran":[{"node":"file"}],"frame":{"step":27,"changes":{"text":{"set":"Day 26"},"pages":{"list":[[0,26],{"add":[26]}]}},"tasks":[]}}
4	217	delta	{"v":1,"runId":"92a0278f-f8a6-405c-9d1d-8386fd5d96f0","parent":216,"source":"input","at":1798276744214,"ran":[{"node":"__start__"}],"frame":{"step":27,"changes":{"text":{"set":"Day 27                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
4	218	request	day 27
4	224	delta	{"v":1,"parent":217,"source":"step","at":1798276744224,"took":10,"ran":[{"node":"file"}],"frame":{"step":28,"changes":{"text":{"set":"Day 27"},"pages":{"list":[[0,27],{"add":[27]}]}},"tasks":[]}}
4	225	full	{"v":1,"version":0,"runId":"3ca10f1c-e0a6-4a8d-94f2-a9a50450289b","parent":224,"source":"input","at":1798276744238,"ran":[{"node":"__start__"}],"frame":{"step":28,"changes":{"text":{"set":"Day 28                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "},"pages":{"set":[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27]}},"tasks":[{"node":"file"}]}}
4	226	request	day 28
4	232	delta	{"v":1,"parent":225,"source":"step","at":1798276744247,"took":9,"ran":[{"node":"file"}],"frame":{"step":29,"changes":{"text":{"set":"Day 28"},"pages":{"list":[[0,28],{"add":[28]}]}},"tasks":[]}}
4	233	delta	{"v":1,"runId":"8946fb42-fd83-4267-b0e7-4344e5f3e7cf","parent":232,"source":"input","at":1798276744256,"ran":[{"node":"__start__"}],"frame":{"step":29,"changes":{"text":{"set":"Day 29                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
4	234	request	day 29
4	240	delta	{"v":1,"parent":233,"source":"step","at":1798276744265,"took":9,"ran":[{"node":"file"}],"frame":{"step":30,"changes":{"text":{"set":"Day 29"},"pages":{"list":[[0,29],{"add":[29]}]}},"tasks":[]}}
34	1	full	{"v":1,"version":0,"runId":"d8e1f28d-935a-44a8-a97c-e474724e35b9","source":"input","at":1798276744277,"ran":[{"node":"__start__"}],"frame":{"step":0,"changes":{"text":{"set":"Day 0                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                               "},"pages":{"set":[]}},"tasks":[{"node":"file"}]}}
34	2	request	day 0
34	8	delta	{"v":1,"parent":1,"source":"step","at":1798276744285,"took":8,"ran":[{"node":"file"}],"frame":{"step":1,"changes":{"text":{"set":"Day 0"},"pages":{"list":[{"add":[0]}]}},"tasks":[]}}
34	9	delta	{"v":1,"runId":"a769a053-bd9b-4149-aa71-cc6b49968d88","parent":8,"source":"input","at":1798276744295,"ran":[{"node":"__start__"}],"frame":{"step":1,"changes":{"text":{"set":"Day 1                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                               "}},"tasks":[{"node":"file"}]}}
34	10	request	day 1
34	16	delta	{"v":1,"parent":9,"source":"step","at":1798276744302,"took":7,"ran":[{"node":"file"}],"frame":{"step":2,"changes":{"text":{"set":"Day 1"},"pages":{"list":[[0,1],{"add":[1]}]}},"tasks":[]}}
34	17	delta	{"v":1,"runId":"19070a41-2695-45eb-a70b-22b2dfe2c3c0","parent":16,"source":"input","at":1798276744311,"ran":[{"node":"__start__"}],"frame":{"step":2,"changes":{"text":{"set":"Day 2                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                               "}},"tasks":[{"node":"file"}]}}
34	18	request	day 2
34	24	delta	{"v":1,"parent":17,"source":"step","at":1798276744319,"took":8,"ran":[{"node":"file"}],"frame":{"step":3,"changes":{"text":{"set":"Day 2"},"pages":{"list":[[0,2],{"add":[2]}]}},"tasks":[]}}
34	25	delta	{"v":1,"runId":"cf95b5ff-4b88-4fa2-958c-f02f1f96abc4","parent":24,"source":"input","at":1798276744331,"ran":[{"node":"__start__"}],"frame":{"step":3,"changes":{"text":{"set":"Day 3                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                               "}},"tasks":[{"node":"file"}]}}
34	26	request	day 3
34	32	delta	{"v":1,"parent":25,"source":"step","at":1798276744338,"took":7,"ran":[{"node":"file"}],"frame":{"step":4,"changes":{"text":{"set":"Day 3"},"pages":{"list":[[0,3],{"add":[3]}]}},"tasks":[]}}
34	33	delta	{"v":1,"runId":"8ee0bfa8-82c8-4e75-836b-d51dfdebc98d","parent":32,"source":"input","at":1798276744354,"ran":[{"node":"__start__"}],"frame":{"step":4,"changes":{"text":{"set":"Day 4                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                               "}},"tasks":[{"node":"file"}]}}
34	34	request	day 4
34	40	delta	{"v":1,"parent":33,"source":"step","at":1798276744364,"took":10,"ran":[{"node":"file"}],"frame":{"step":5,"changes":{"text":{"set":"Day 4"},"pages":{"list":[[0,4],{"add":[4]}]}},"tasks":[]}}
34	41	delta	{"v":1,"runId":"b703d965-0eca-48e0-b656-6c21e34091a6","parent":40,"source":"input","at":1798276744374,"ran":[{"node":"__start__"}],"frame":{"step":5,"changes":{"text":{"set":"Day 5                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                               "}},"tasks":[{"node":"file"}]}}
34	42	request	day 5
34	48	delta	{"v":1,"parent":41,"source":"step","at":1798276744386,"took":12,"ran":[{"node":"file"}],"frame":{"step":6,"changes":{"text":{"set":"Day 5"},"pages":{"list":[[0,5],{"add":[5]}]}},"tasks":[]}}
34	49	delta	{"v":1,"runId":"60f53e41-8b2d-4168-9694-02482158f29a","parent":48,"source":"input","at":1798276744396,"ran":[{"node":"__start__"}],"frame":{"step":6,"changes":{"text":{"set":"Day 6                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                               "}},"tasks":[{"node":"file"}]}}
34	50	request	day 6
34	56	delta	{"v":1,"parent":49,"source":"step","at":1798276744408,"took":12,"ran":[{"node":"file"}],"frame":{"step":7,"changes":{"text":{"set":"Day 6"},"pages":{"list":[[0,6],{"add":[6]}]}},"tasks":[]}}
34	57	full	{"v":1,"version":0,"runId":"224540de-7a23-4319-ad8c-0148ae58d161","parent":56,"source":"input","at":1798276744429,"ran":[{"node":"__start__"}],"frame":{"step":7,"changes":{"text":{"set":"Day 7                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                               "},"pages":{"set":[0,1,2,3,4,5,6]}},"tasks":[{"node":"file"}]}}
34	58	request	day 7
34	64	delta	{"v":1,"parent":57,"source":"step","at":1798276744463,"took":34,"ran":[{"node":"file"}],"frame":{"step":8,"changes":{"text":{"set":"Day 7"},"pages":{"list":[[0,7],{"add":[7]}]}},"tasks":[]}}
34	65	delta	{"v":1,"runId":"ae647523-c523-49c4-8d4d-26d91f431f7a","parent":64,"source":"input","at":1798276744481,"ran":[{"node":"__start__"}],"frame":{"step":8,"changes":{"text":{"set":"Day 8                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                               "}},"tasks":[{"node":"file"}]}}
34	66	request	day 8
34	72	delta	{"v":1,"parent":65,"source":"step","at":1798276744494,"took":13,"ran":[{"node":"file"}],"frame":{"step":9,"changes":{"text":{"set":"Day 8"},"pages":{"list":[[0,8],{"add":[8]}]}},"tasks":[]}}
34	73	delta	{"v":1,"runId":"a903be34-8935-41b0-9bd3-80620d3767f6","parent":72,"source":"input","at":1798276744517,"ran":[{"node":"__start__"}],"frame":{"step":9,"changes":{"text":{"set":"Day 9                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                               "}},"tasks":[{"node":"file"}]}}
34	74	request	day 9
34	80	delta	{"v":1,"parent":73,"source":"step","at":1798276744529,"took":12,"ran":[{"node":"file"}],"frame":{"step":10,"changes":{"text":{"set":"Day 9"},"pages":{"list":[[0,9],{"add":[9]}]}},"tasks":[]}}
34	81	delta	{"v":1,"runId":"0b798829-2d8a-4941-bede-7fd4f232c228","parent":80,"source":"input","at":1798276744538,"ran":[{"node":"__start__"}],"frame":{"step":10,"changes":{"text":{"set":"Day 10                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
34	82	request	day 10
34	88	delta	{"v":1,"parent":81,"source":"step","at":1798276744553,"took":15,"ran":[{"node":"file"}],"frame":{"step":11,"changes":{"text":{"set":"Day 10"},"pages":{"list":[[0,10],{"add":[10]}]}},"tasks":[]}}
34	89	delta	{"v":1,"runId":"86806d86-eaea-4e4f-9b73-45222eb0846a","parent":88,"source":"input","at":1798276744562,"ran":[{"node":"__start__"}],"frame":{"step":11,"changes":{"text":{"set":"Day 11                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
34	90	request	day 11
34	96	delta	{"v":1,"parent":89,"source":"step","at":1798276744569,"took":7,"ran":[{"node":"file"}],"frame":{"step":12,"changes":{"text":{"set":"Day 11"},"pages":{"list":[[0,11],{"add":[11]}]}},"tasks":[]}}
46	2	request	day 0
46	10	request	day 1
46	18	request	day 2
46	26	request	day 3
46	34	request	day 4
46	42	request	day 5
46	50	request	day 6
46	58	request	day 7
46	66	request	day 8
46	74	request	day 9
46	81	delta	{"v":1,"runId":"8cfb7805-eafd-4636-a264-dab18adb359e","parent":80,"source":"input","at":1798276744835,"ran":[{"node":"__start__"}],"frame":{"step":10,"changes":{"text":{"set":"Day 10                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
46	82	request	day 10
46	88	delta	{"v":1,"parent":81,"source":"step","at":1798276744844,"took":9,"ran":[{"node":"file"}],"frame":{"step":11,"changes":{"text":{"set":"Day 10"},"pages":{"list":[[0,10],{"add":[10]}]}},"tasks":[]}}
46	89	delta	{"v":1,"runId":"a06231c4-7b2f-4009-99f1-ada3424ec0e6","parent":88,"source":"input","at":1798276744861,"ran":[{"node":"__start__"}],"frame":{"step":11,"changes":{"text":{"set":"Day 11                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                              "}},"tasks":[{"node":"file"}]}}
46	90	request	day 11
46	96	delta	{"v":1,"parent":89,"source":"step","at":1798276744874,"took":13,"ran":[{"node":"file"}],"frame":{"step":12,"changes":{"text":{"set":"Day 11"},"pages":{"list":[[0,11],{"add":[11]}]}},"tasks":[]}}
34	97	full	{"v":1,"version":0,"runId":"6c23f678-0876-4a77-8723-bb8244bffd58","parent":40,"source":"fork","at":1798276744929,"ran":[],"frame":{"step":5,"changes":{"text":{"set":"Day 4"},"pages":{"set":[0,1,2,3,4]}},"tasks":[]}}
34	98	request	3148fd96-287f-4cd8-a041-997516ea2a71
46	80	full	{"v":1,"parent":73,"source":"step","at":1798276744825,"took":19,"ran":[{"node":"file"}],"frame":{"step":10,"changes":{"text":{"set":"Day 9"},"pages":{"set":[0,1,2,3,4,5,6,7,8,9]}},"tasks":[]},"version":0,"runId":"05f46824-fa4f-4d0b-9897-fcc67b2b2a73"}
34	99	delta	{"v":1,"runId":"3833807e-0288-433a-953f-04eb53401454","parent":97,"source":"input","at":1798276744957,"ran":[{"node":"__start__"}],"frame":{"step":5,"changes":{"text":{"set":"Day 100                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                                             "}},"tasks":[{"node":"file"}]}}
34	105	delta	{"v":1,"parent":99,"source":"step","at":1798276744973,"took":16,"ran":[{"node":"file"}],"frame":{"step":6,"changes":{"text":{"set":"Day 100"},"pages":{"list":[[0,5],{"add":[5]}]}},"tasks":[]}}
59	1	full	{"v":1,"version":0,"runId":"a24746a0-5cfb-4306-a391-6e33d9447117","source":"input","at":1798276745346,"ran":[{"node":"__start__","to":["price"]}],"frame":{"step":0,"changes":{"items":{"set":["tea","pot"]},"placed":{"set":"2026-12-25T00:00:00.000Z"},"prices":{"set":{}},"log":{"set":[]}},"tasks":[{"node":"price","send":["tea"]},{"node":"price","send":["pot"]}]}}
59	2	request	555c967d-c3c7-4802-abe5-15dd3b9652ce
59	4	delta	{"v":1,"parent":1,"source":"step","at":1798276745365,"took":19,"ran":[{"node":"price","tasks":2}],"frame":{"step":1,"changes":{"prices":{"put":[["tea","100000000000000000000"],["pot","100000000000000000000"]],"drop":[]}},"tasks":[{"node":"pack"},{"node":"review"}]}}
60	1	full	{"v":1,"version":0,"runId":"075d01db-a532-40d1-8d0e-fa8d03ce9070","source":"input","at":1798276745462,"ran":[{"node":"__start__","to":["price"]}],"frame":{"step":0,"changes":{"items":{"set":["tea","pot"]},"placed":{"set":"2026-12-25T00:00:00.000Z"},"prices":{"set":{}},"log":{"set":[]}},"tasks":[{"node":"price","send":["tea"]},{"node":"price","send":["pot"]}]}}
60	2	request	74172626-0ea5-49e6-aa1e-68e2200490dd
60	4	delta	{"v":1,"parent":1,"source":"step","at":1798276745477,"took":15,"ran":[{"node":"price","tasks":2}],"frame":{"step":1,"changes":{"prices":{"put":[["tea","100000000000000000000"],["pot","100000000000000000000"]],"drop":[]}},"tasks":[{"node":"pack"},{"node":"review"}]}}
59	11	request	18fce940-95ab-486e-8205-eb0a47f23532
59	14	delta	{"v":1,"parent":4,"source":"step","at":1798276745575,"took":19,"ran":[{"node":"pack"},{"node":"review"}],"frame":{"step":2,"changes":{"log":{"list":[{"add":["packed","read","signed by A"]}]}},"tasks":[{"node":"charge"}]}}
59	17	delta	{"v":1,"parent":14,"source":"step","at":1798276745576,"took":1,"ran":[{"node":"charge"}],"frame":{"step":3,"changes":{"log":{"list":[[0,3],{"add":["receipt"]}]}},"tasks":[]}}
60	11	request	signature
60	14	delta	{"v":1,"parent":4,"source":"step","at":1798276745669,"took":8,"ran":[{"node":"pack"},{"node":"review"}],"frame":{"step":2,"changes":{"log":{"list":[{"add":["packed","read","signed by C"]}]}},"tasks":[{"node":"charge"}]}}
\.


--
-- Data for Name: stategraph_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.stategraph_migrations (migration_id, created_at, name) FROM stdin;
1	2026-12-26 09:19:03.032891+00	initial
\.


--
-- Data for Name: stategraph_notes; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.stategraph_notes (thread, seq, kind, data) FROM stdin;
1	4	note	{"v":1,"path":[0],"result":{"updates":[{"log":["packed"]}],"finished":true}}
1	5	note	{"v":1,"path":[1],"frame":{"step":0,"inherit":["log"],"changes":{},"tasks":[{"node":"read"}]}}
1	6	note	{"v":1,"path":[1],"frame":{"step":1,"changes":{"log":{"list":[{"add":["read"]}]}},"tasks":[{"node":"sign"}],"outbox":[{"log":["read"]}]}}
1	7	note	{"v":1,"path":[1,0],"result":{"questions":[["ask:0",{"id":"1b910365-6f67-4d9f-99d1-db8b5a56880b/2:review/2:sign/ask:0","kind":"ask","path":["review"],"node":"sign","question":"Who signs?","answerSchema":{"type":"string"}}]]}}
1	8	note	{"v":1,"path":[1],"result":{}}
1	9	note	{"v":1,"view":{"log":{"list":[{"add":["packed"]}]}}}
2	4	note	{"v":1,"path":[0],"result":{"updates":[{"log":["packed"]}],"finished":true}}
2	5	note	{"v":1,"path":[1],"frame":{"step":0,"inherit":["log"],"changes":{},"tasks":[{"node":"read"}]}}
2	6	note	{"v":1,"path":[1],"frame":{"step":1,"changes":{"log":{"list":[{"add":["read"]}]}},"tasks":[{"node":"sign"}],"outbox":[{"log":["read"]}]}}
2	7	note	{"v":1,"path":[1,0],"result":{"questions":[["ask:0",{"id":"1127084e-bdc8-4736-9365-a7eacfa32b5d/2:review/2:sign/ask:0","kind":"ask","path":["review"],"node":"sign","question":"Who signs?","answerSchema":{"type":"string"}}]]}}
2	8	note	{"v":1,"path":[1],"result":{}}
2	9	note	{"v":1,"view":{"log":{"list":[{"add":["packed"]}]}}}
3	2	note	{"v":1,"path":[0],"result":{"updates":[{"prices":{"tea":"100000000000000000000"}}],"finished":true}}
3	3	note	{"v":1,"view":{"prices":{"put":[["tea","100000000000000000000"]],"drop":[]}}}
2	11	note	{"v":1,"path":[1,0],"key":"ask:0","value":"C"}
2	12	note	{"v":1,"path":[1],"frame":{"step":2,"changes":{"log":{"list":[[0,1],{"add":["signed by C"]}]}},"tasks":[],"outbox":[{"log":["signed by C"]}]}}
2	14	note	{"v":1,"path":[0],"key":"once=card","value":{"id":"1127084e-bdc8-4736-9365-a7eacfa32b5d/3:charge/once=card","starts":1,"open":true}}
60	5	note	{"v":1,"path":[0],"result":{"updates":[{"log":["packed"]}],"finished":true}}
60	6	note	{"v":1,"path":[1],"frame":{"step":0,"inherit":["log"],"changes":{},"tasks":[{"node":"read"}]}}
60	7	note	{"v":1,"path":[1],"frame":{"step":1,"changes":{"log":{"list":[{"add":["read"]}]}},"tasks":[{"node":"sign"}],"outbox":[{"log":["read"]}]}}
60	8	note	{"v":1,"path":[1,0],"result":{"questions":[["ask:0",{"id":"075d01db-a532-40d1-8d0e-fa8d03ce9070/2:review/2:sign/ask:0","kind":"ask","path":["review"],"node":"sign","question":"Who signs?","answerSchema":{"type":"string"}}]]}}
60	9	note	{"v":1,"path":[1],"result":{}}
60	10	note	{"v":1,"view":{"log":{"list":[{"add":["packed"]}]}}}
60	12	note	{"v":1,"path":[1,0],"key":"ask:0","value":"C"}
60	13	note	{"v":1,"path":[1],"frame":{"step":2,"changes":{"log":{"list":[[0,1],{"add":["signed by C"]}]}},"tasks":[],"outbox":[{"log":["signed by C"]}]}}
60	15	note	{"v":1,"path":[0],"key":"once=card","value":{"id":"075d01db-a532-40d1-8d0e-fa8d03ce9070/3:charge/once=card","starts":1,"open":true}}
\.


--
-- Data for Name: stategraph_threads; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.stategraph_threads (pk, graph, id, status, meta, epoch, owner, leased, cancel, updated) FROM stdin;
1	orders	paused	paused	{"v":1,"last":9,"limits":{}}	1	\N	\N	0	1798276743157
3	orders	failed	failed	{"v":1,"last":3,"limits":{},"error":{"tag":"OutOfStock","message":"","data":{"_tag":"OutOfStock","item":"unicorn"}}}	1	\N	\N	0	1798276743211
4	diaries	long	done	{"v":1,"last":240,"limits":{},"requested":true}	30	\N	\N	0	1798276744266
34	diaries	forked	done	{"v":1,"last":105,"limits":{}}	14	\N	\N	0	1798276744974
46	diaries	pruned	done	{"v":1,"last":96,"limits":{},"requested":true}	13	\N	\N	0	1798276744875
2	orders	cut-off	running	{"v":1,"last":10,"limits":{},"requested":true}	2	\N	\N	0	1798276743249
59	orders	answered	done	{"v":1,"last":17,"limits":{},"requested":true}	2	\N	\N	0	1798276745577
60	orders	pending	running	{"v":1,"last":11,"limits":{},"requested":true}	2	\N	\N	0	1798276745661
\.


--
-- Name: cluster_messages_rowid_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.cluster_messages_rowid_seq', 5, true);


--
-- Name: cluster_replies_rowid_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.cluster_replies_rowid_seq', 3, true);


--
-- Name: cluster_runners_machine_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.cluster_runners_machine_id_seq', 1, true);


--
-- Name: stategraph_threads_pk_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.stategraph_threads_pk_seq', 60, true);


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
-- Name: stategraph_graphs stategraph_graphs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_graphs
    ADD CONSTRAINT stategraph_graphs_pkey PRIMARY KEY (graph);


--
-- Name: stategraph_log stategraph_log_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_log
    ADD CONSTRAINT stategraph_log_pkey PRIMARY KEY (thread, seq);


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
-- Name: stategraph_threads_status; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX stategraph_threads_status ON public.stategraph_threads USING btree (graph, status, id);


--
-- PostgreSQL database dump complete
--

\unrestrict Svl6jtKFD7Q0YjnDV9Rx8GlskgV99AaaDtacCkYjGlKQDr9yaXgZNDBc7uNFwKw

