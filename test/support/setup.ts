// Starts the PostgreSQL servers of all test files. Tests that need a missing program are skipped, which CI does not allow.
import { hasPgvector, startPgvector } from "../../scripts/pgvector.ts"
import { postgresBin, startPostgres } from "../../scripts/postgres.ts"
import { chromiumPath } from "./chromium.ts"
import { nginxPath } from "./nginx.ts"
import { pgbouncerPath } from "./pgbouncer.ts"

const missing = (program: string, tests: string) => {
  if (process.env.CI) throw new Error(`${program} is not installed, and CI may not skip its tests`)
  console.warn(`${program} is not installed: skipping the tests of ${tests}.`)
}

export default async function setup() {
  if (chromiumPath === undefined) missing("Chromium", "the inspector's page")
  if (nginxPath === undefined) missing("nginx", "streams behind a proxy")
  if (pgbouncerPath === undefined) missing("PgBouncer", "the store behind a pooler")
  if (postgresBin === undefined) return missing("PostgreSQL", "its store, of the cluster, and its crash drill")
  const postgres = await startPostgres({ fsync: "off" })
  process.env.TEST_POSTGRES_URL = postgres.url
  if (!hasPgvector()) {
    missing("pgvector (`npm run install:pgvector`)", "searching by meaning on PostgreSQL")
    return postgres.stop
  }
  const pgvector = await startPgvector({ fsync: "off" })
  process.env.TEST_PGVECTOR_URL = pgvector.url
  return () => Promise.all([postgres.stop(), pgvector.stop()])
}
