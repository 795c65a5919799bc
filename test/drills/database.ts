import { SqlCheckpointer } from "effect-stategraph/sql"

export const storeAt = (database: string) =>
  database.startsWith("postgres:") ? SqlCheckpointer.layerPostgres(database) : SqlCheckpointer.layerSqlite(database)
