/** What the set-up steps share: their folder, their lock and their errors. */
import { mkdirSync } from "node:fs"
import { join, resolve } from "node:path"
import { DatabaseSync } from "node:sqlite"

/** The folder that holds llama.cpp and the model. Git ignores the default one. */
export const TOOLS = resolve(process.env.LOCAL_TOOLS || join(import.meta.dirname, "..", "..", ".tools"))

/** A failure whose message tells the user what to do. */
export class SetUpError extends Error {}

/** The model hub did not give a file. */
export class DownloadError extends SetUpError {}

/** Runs `work` in one process at a time. The lock is SQLite's, since the system frees it when its holder is killed. */
export const exclusively = async <A>(name: string, work: () => A | Promise<A>): Promise<A> => {
  mkdirSync(TOOLS, { recursive: true })
  const lock = new DatabaseSync(join(TOOLS, `${name}.lock`), { timeout: 3_600_000 })
  try {
    lock.exec("begin exclusive")
    return await work()
  } finally {
    lock.close()
  }
}
