import { sharePostgres } from "../postgres.ts"
import { besideFirstRelease } from "../readers.ts"
import type { Suite } from "../suite.ts"

export default {
  title: "200 idle readers in a cluster's client",
  share: sharePostgres,
  ...besideFirstRelease("client")
} satisfies Suite
