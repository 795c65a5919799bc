/**
 * Memory's tables, by version. They are numbered apart from those of threads, so a database may have either or both.
 */
import type { Tables } from "../migrator.ts"
import { version1 } from "./version1.ts"

export const memoryTables: Tables = {
  name: "Memory's tables",
  versionTable: "stategraph_memory_migrations",
  migrations: { "1_initial": version1 }
}
