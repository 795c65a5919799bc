/**
 * Threads and memory on SQLite and PostgreSQL.
 */
export * as SqlCheckpointer from "./SqlCheckpointer.ts"
export * as SqlMemory from "./SqlMemory.ts"
