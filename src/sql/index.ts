/**
 * Threads on SQLite and PostgreSQL.
 */
export * as SqlCheckpointer from "./SqlCheckpointer.ts"
