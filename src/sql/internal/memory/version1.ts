/**
 * Version 1 of Memory's tables. Once it is released, it never changes.
 */
import * as Effect from "effect/Effect"
import { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"

const COMMON = [
  "create index stategraph_memory_expires on stategraph_memory (expires) where expires is not null",
  "create table stategraph_memory_models (model integer primary key, probe text not null)"
]

/** In bytes of text. Stored, that is under twice as many, and an entry of a PostgreSQL index holds 2,704. */
const BRIEF = 1200

/** In bytes of an embedding, the names and the fields. Stored, they take under 400 more. */
const SMALL_EMBEDDING = 2300

// The embedding is a plain array, so that the tables are the same with pgvector and without it.
const POSTGRES = [
  `create table stategraph_memory (
    namespace text collate "C" not null, collection text collate "C" not null, key text collate "C" not null,
    version text not null, created double precision not null, updated double precision not null,
    expires double precision, length integer not null, model integer, fields jsonb not null, terms tsvector not null,
    json text not null, text text not null, embedding real[],
    brief boolean not null generated always as (
      octet_length(namespace || collection || key || fields::text || terms::text) <= ${BRIEF}) stored,
    small_embedding boolean generated always as (
      octet_length(namespace || collection || key || fields::text) + 4 * cardinality(embedding) <= ${SMALL_EMBEDDING}
    ) stored,
    primary key (namespace, collection, key))`,
  // A namespace's rows lie all over the table. Here, all that ranking the brief ones by words needs lies together.
  `create index stategraph_memory_ranking on stategraph_memory (namespace, collection)
    include (key, expires, length, fields, terms) where brief`,
  "create index stategraph_memory_long on stategraph_memory (namespace, collection) where not brief",
  // The same for ranking by meaning. An item without an embedding is in neither index.
  `create index stategraph_memory_small_embeddings on stategraph_memory (namespace, collection)
    include (key, expires, model, fields, embedding) where small_embedding`,
  "create index stategraph_memory_large_embeddings on stategraph_memory (namespace, collection) where not small_embedding",
  // Embeddings do not compress.
  "alter table stategraph_memory alter column embedding set storage external"
]

const prefixed = (row: string): string => `${row}.prefix || replace(${row}.terms, ' ', ' ' || ${row}.prefix)`
const INDEX = `insert into stategraph_memory_words (rowid, terms) values (new.pk, ${prefixed("new")});`
const UNINDEX = `insert into stategraph_memory_words (stategraph_memory_words, rowid, terms)
  values ('delete', old.pk, ${prefixed("old")});`

const SQLITE = [
  `create table stategraph_memory (
    pk integer primary key, namespace text not null, collection text not null, key text not null,
    version text not null, created real not null, updated real not null, expires real, length integer not null,
    model integer, fields text not null, prefix text not null, embedding blob, json text not null, text text not null,
    terms text not null, unique (namespace, collection, key))`,
  // A namespace's rows lie all over the table. Here, all that ranking them by words needs lies together.
  "create index stategraph_memory_ranking on stategraph_memory (namespace, collection, pk, expires, length, key, fields)",
  "create virtual table stategraph_memory_words using fts5 (terms, content = '', columnsize = 0, tokenize = 'ascii')",
  "create virtual table stategraph_memory_postings using fts5vocab (stategraph_memory_words, instance)",
  // With these each write is one statement, so it holds the file's lock only while nothing else in its process runs.
  `create trigger stategraph_memory_insert after insert on stategraph_memory begin ${INDEX} end`,
  `create trigger stategraph_memory_delete after delete on stategraph_memory begin ${UNINDEX} end`,
  `create trigger stategraph_memory_update after update of terms on stategraph_memory when old.terms <> new.terms
    begin ${UNINDEX} ${INDEX} end`
]

export const version1: Effect.Effect<unknown, SqlError, SqlClient> = SqlClient.use((sql) =>
  Effect.forEach([...sql.onDialectOrElse({ pg: () => POSTGRES, orElse: () => SQLITE }), ...COMMON], (statement) =>
    sql.unsafe(statement)
  )
)
