/**
 * The keys of the configuration, and what each may hold. The file and the environment share this one table.
 */
import * as Duration from "effect/Duration"
import * as Option from "effect/Option"
import { originOf } from "./grants.ts"
import { isAbsolute } from "./paths.ts"

export interface Kind {
  readonly expected: string
  /** Gives `undefined` for a bad value. `base` goes before a relative path. */
  readonly parse: (value: unknown, base: string) => unknown
  /** A variable's text, as the file would hold it. */
  readonly fromText: (text: string) => unknown
}

const number = (expected: string, fits: (value: number) => boolean): Kind => ({
  expected,
  parse: (value) => (typeof value === "number" && Number.isFinite(value) && fits(value) ? value : undefined),
  fromText: Number
})

const text = (expected: string, parse: (value: string, base: string) => unknown = (value) => value): Kind => ({
  expected,
  parse: (value, base) => (typeof value === "string" && value.trim() !== "" ? parse(value.trim(), base) : undefined),
  fromText: (value) => value
})

const list = (item: Kind): Kind => ({
  expected: `a list of ${item.expected}`,
  parse: (value, base) => {
    const items = (Array.isArray(value) ? value : [value]).map((entry) => item.parse(entry, base))
    return items.includes(undefined) ? undefined : items
  },
  fromText: (value) => value.split(",").filter((entry) => entry.trim() !== "")
})

const count = number("a positive integer", (value) => Number.isSafeInteger(value) && value > 0)

const duration = text(`a positive duration with its unit, such as "30 seconds"`, (value) =>
  Option.getOrUndefined(Option.filter(Duration.fromInput(value.toLowerCase() as Duration.Input), Duration.isPositive))
)

const directories = list(text("directories", (path, base) => (isAbsolute(path) ? path : base + path)))

const address = text("a URL such as http://localhost:8080/v1, with no user name or password", (value) => {
  if (!/^https?:\/\//i.test(value) || !URL.canParse(value)) return undefined
  const { password, username } = new URL(value)
  return username || password ? undefined : value
})

export const settings: ReadonlyMap<string, Kind> = new Map([
  ["runtime.loopMaxIterations", count],
  ["runtime.graphConcurrency", count],
  ["sandbox.tools", list(text(`tool names or "*"`))],
  ["sandbox.network", list(text(`origins such as https://example.com, with no path, or "*"`, originOf))],
  ["sandbox.read", directories],
  ["sandbox.write", directories],
  ["sandbox.limits.timeout", duration],
  ["sandbox.limits.maxResultBytes", count],
  ["model.url", address],
  ["model.name", text("a non-empty string")],
  ["model.timeout", duration],
  ["model.temperature", number("a number of at least 0", (value) => value >= 0)],
  ["model.topP", number("a number from 0 to 1", (value) => value >= 0 && value <= 1)],
  ["model.maxOutputTokens", count],
  ["model.seed", number("an integer", Number.isSafeInteger)]
])

/** The names directly beneath a section, or at the top for the empty one. */
export const keysUnder = (section: string): ReadonlyArray<string> => {
  const prefix = section && `${section}.`
  const beneath = [...settings.keys()].filter((key) => key.startsWith(prefix))
  return [...new Set(beneath.map((key) => key.slice(prefix.length).split(".")[0]))]
}

/** `model.topP` is `MODEL_TOP_P`. */
export const variableOf = (key: string): string => key.replace(/\.|(?=[A-Z])/g, "_").toUpperCase()
