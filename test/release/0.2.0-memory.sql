--
-- PostgreSQL database dump
--

\restrict MNJZOigQzhZMqW9wDkZs32dj7dJe8JP13i3E3mQlWrjVYDdOfQUIIKHuneiEyzv

-- Dumped from database version 18.6
-- Dumped by pg_dump version 18.6

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: vector; Type: EXTENSION; Schema: -; Owner: -
--

CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA public;


--
-- Name: EXTENSION vector; Type: COMMENT; Schema: -; Owner: -
--

COMMENT ON EXTENSION vector IS 'vector data type and ivfflat and hnsw access methods';


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: stategraph_memory; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.stategraph_memory (
    namespace text NOT NULL COLLATE pg_catalog."C",
    collection text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL,
    created double precision NOT NULL,
    updated double precision NOT NULL,
    expires double precision,
    length integer NOT NULL,
    model integer,
    fields jsonb NOT NULL,
    terms tsvector NOT NULL,
    "json" text NOT NULL,
    text text NOT NULL,
    embedding real[],
    brief boolean GENERATED ALWAYS AS ((octet_length(((((namespace || collection) || key) || (fields)::text) || (terms)::text)) <= 1200)) STORED NOT NULL,
    small_embedding boolean GENERATED ALWAYS AS (((octet_length((((namespace || collection) || key) || (fields)::text)) + (4 * cardinality(embedding))) <= 2300)) STORED
);
ALTER TABLE ONLY public.stategraph_memory ALTER COLUMN embedding SET STORAGE EXTERNAL;


--
-- Name: stategraph_memory_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.stategraph_memory_migrations (
    migration_id integer NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    name text NOT NULL
);


--
-- Name: stategraph_memory_models; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.stategraph_memory_models (
    model integer NOT NULL,
    probe text NOT NULL
);


--
-- Data for Name: stategraph_memory; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.stategraph_memory (namespace, collection, key, version, created, updated, expires, length, model, fields, terms, "json", text, embedding) FROM stdin;
ada	facts	pet	989c668d-b47c-4863-9345-1d201019cb70	1767614400061	1767614400061	\N	3	1	{"since": 2024}	'a':1 'adopt':1 'kitten':1	{"text":"Adopted a kitten","since":2024}	Adopted a kitten	{0,0,0,0,0,0,0,0.57735026,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57735026,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57735026,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0}
ada	facts	sport	c592eec4-6f48-4e3c-9797-3a68834d64e4	1767614400064	1767614400064	\N	4	1	{"since": 2019}	'goe':1 'in':1 'lodz':1 'run':1	{"text":"Goes running in Łódź","since":2019}	Goes running in Łódź	{0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.5,0,0,0,0.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0}
ada	facts	trip	1f999056-45c9-4806-ba28-041f9b25ae50	1767614400066	1767614400066	1767873600066	4	1	{"since": 2026}	'awai':1 'is':1 'thi':1 'week':1	{"text":"Is away this week","since":2026}	Is away this week	{0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0,0,0.5,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0}
bo	facts	pet	35afeb1d-1e12-486e-8eb5-d32845cd4120	1767614400068	1767614400068	\N	3	1	{"since": 2020}	'a':1 'cat':1 'ha':1	{"text":"Has a cat","since":2020}	Has a cat	{0,0,0.57735026,0,0,0,0,0.57735026,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.57735026,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0}
\.


--
-- Data for Name: stategraph_memory_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.stategraph_memory_migrations (migration_id, created_at, name) FROM stdin;
1	2026-12-31 07:45:41.134538+00	initial
\.


--
-- Data for Name: stategraph_memory_models; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.stategraph_memory_models (model, probe) FROM stdin;
1	[0,0,0,0,0,0,0,0.20851440727710724,0,0,0,0,0,0,0,0,0,0,0,0,0.20851440727710724,0,0,0,0,0,0,0,0,0,0.20851440727710724,0,0,0,0,0,0.4170288145542145,0,0,0,0,0.4170288145542145,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.20851440727710724,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.20851440727710724,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.20851440727710724,0,0,0,0,0,0,0,0,0,0,0,0,0,0.20851440727710724,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.20851440727710724,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.20851440727710724,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.20851440727710724,0,0,0,0,0.20851440727710724,0.20851440727710724,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.20851440727710724,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.20851440727710724,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.20851440727710724,0,0,0,0,0,0,0,0]
\.


--
-- Name: stategraph_memory_migrations stategraph_memory_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_memory_migrations
    ADD CONSTRAINT stategraph_memory_migrations_pkey PRIMARY KEY (migration_id);


--
-- Name: stategraph_memory_models stategraph_memory_models_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_memory_models
    ADD CONSTRAINT stategraph_memory_models_pkey PRIMARY KEY (model);


--
-- Name: stategraph_memory stategraph_memory_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.stategraph_memory
    ADD CONSTRAINT stategraph_memory_pkey PRIMARY KEY (namespace, collection, key);


--
-- Name: stategraph_memory_expires; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX stategraph_memory_expires ON public.stategraph_memory USING btree (expires) WHERE (expires IS NOT NULL);


--
-- Name: stategraph_memory_large_embeddings; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX stategraph_memory_large_embeddings ON public.stategraph_memory USING btree (namespace, collection) WHERE (NOT small_embedding);


--
-- Name: stategraph_memory_long; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX stategraph_memory_long ON public.stategraph_memory USING btree (namespace, collection) WHERE (NOT brief);


--
-- Name: stategraph_memory_ranking; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX stategraph_memory_ranking ON public.stategraph_memory USING btree (namespace, collection) INCLUDE (key, expires, length, fields, terms) WHERE brief;


--
-- Name: stategraph_memory_small_embeddings; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX stategraph_memory_small_embeddings ON public.stategraph_memory USING btree (namespace, collection) INCLUDE (key, expires, model, fields, embedding) WHERE small_embedding;


--
-- PostgreSQL database dump complete
--

\unrestrict MNJZOigQzhZMqW9wDkZs32dj7dJe8JP13i3E3mQlWrjVYDdOfQUIIKHuneiEyzv

