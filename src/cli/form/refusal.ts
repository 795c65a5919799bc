/**
 * Turns what a Schema said of a refused value into problems that can stand beside a form's fields. Only the process that
 * runs the node has that Schema, and only its message comes back.
 */
import type { Path, Problem } from "./check.ts"

/** A Schema prints each issue as its message, and then a line such as `  at ["guests"][0]`. */
const ISSUE = /(.+?)(?:\n {2}at ((?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])+)(?:\n|$)|$)/gs
const KEY = /\[(\d+|"(?:[^"\\]|\\.)*")\]/g

const pathOf = (printed: string): Path =>
  [...printed.matchAll(KEY)].map(([, key]) => JSON.parse(key) as string | number)

const plainly = (message: string): string => message.replace(/^Expected (.+?)(?:, got .*)?$/s, "Give $1")

/** Gives nothing for a refusal that is not about the value. */
export const problemsIn = (refusal: string): ReadonlyArray<Problem> | undefined => {
  const issues = /^Invalid (?:answer to|signal) ".*?": (.+)/s.exec(refusal)?.[1]
  if (issues === undefined) return undefined
  return [...issues.matchAll(ISSUE)].map(([, message, path = ""]) => ({
    path: pathOf(path),
    message: plainly(message)
  }))
}
