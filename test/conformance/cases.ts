import { readFileSync } from "node:fs"

/** Reads a case file. An error names the line. */
export const readCases = (file: string | URL) =>
  new TextDecoder()
    .decode(readFileSync(file))
    .split("\n")
    .flatMap((line, index) => {
      try {
        return line.trim() === "" ? [] : [JSON.parse(line)]
      } catch (cause) {
        throw new Error(`Line ${index + 1} of ${String(file)} is not JSON`, { cause })
      }
    })
