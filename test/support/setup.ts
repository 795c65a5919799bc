// Starts one PostgreSQL for all test files. Where it is not installed they skip its tests, which CI does not allow.
import { postgresBin, startPostgres } from "../../scripts/postgres.ts"

export default async function setup() {
  if (postgresBin === undefined) {
    if (process.env.CI) throw new Error("PostgreSQL is not installed, and CI may not skip its tests")
    console.warn("PostgreSQL is not installed: skipping the tests of its store, of the cluster, and its crash drill.")
    return undefined
  }
  const postgres = await startPostgres({ fsync: "off" })
  process.env.TEST_POSTGRES_URL = postgres.url
  return postgres.stop
}
