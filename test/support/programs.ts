/**
 * Runs programs one after another in this process, so that Effect and the library are loaded only once.
 *
 * The argument is a JSON list of `{ file, cwd }`. What a program prints is followed by a NUL, its failure if it has
 * one, and another NUL.
 */
import { once } from "node:events"
import { setImmediate } from "node:timers/promises"
import { pathToFileURL } from "node:url"
import { inspect } from "node:util"

for (const { file, cwd } of JSON.parse(process.argv[2])) {
  process.chdir(cwd)
  const thrown = await import(pathToFileURL(file).href).then(() => "", inspect)
  // As in a process of its own, a program has ended only when it has left nothing running.
  await Promise.all([once(process, "beforeExit"), setImmediate()])
  process.stdout.write(`\0${thrown || (process.exitCode ? `Exit code ${process.exitCode}` : "")}\0`)
  process.exitCode = 0
}
