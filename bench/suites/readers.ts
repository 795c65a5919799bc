import { sharePostgres } from "../postgres.ts"
import { besideFirstRelease } from "../readers.ts"
import type { Suite } from "../suite.ts"

export default {
  title: "200 idle readers on PostgreSQL",
  share: sharePostgres,
  ...besideFirstRelease("local")
} satisfies Suite
