import type { Analysis } from "../Analysis.ts"
import { END, START } from "../Endpoints.ts"

/** Mermaid reads `#35;` as a character, so nothing in a name can be taken for syntax, Markdown or HTML. */
const quote = (text: string): string =>
  `"${text.replace(/[^\p{L}\p{N} .,/-]|(?<=direction) /gu, (character) => `#${character.codePointAt(0)};`)}"`

const ARROWS = { edge: "-->", join: "==>", router: "-.->", goto: "-.->" }

const draw = ({ edges, nodes }: Analysis, prefix: string): ReadonlyArray<string> => {
  const ids = new Map([START, ...nodes.map(({ name }) => name), END].map((name, index) => [name, `${prefix}${index}`]))
  return [
    `${ids.get(START)}(["start"])`,
    ...nodes.flatMap(({ deferred, maxVisits, name, subgraph }) => {
      const limit = maxVisits && `at most ${maxVisits} ${maxVisits === 1 ? "visit" : "visits"}`
      const box = `${ids.get(name)}[${quote([name, deferred && "deferred", limit].filter(Boolean).join(", "))}]`
      return subgraph ? [`subgraph ${box}`, ...draw(subgraph, `${ids.get(name)}_`), "end"] : [box]
    }),
    ...(edges.some(({ to }) => to === END) ? [`${ids.get(END)}(["end"])`] : []),
    ...edges.map(
      ({ from, kind, label, to }) =>
        `${ids.get(from)} ${ARROWS[kind]}${label ? `|${quote(label)}|` : ""} ${ids.get(to)}`
    )
  ].map((line) => `  ${line}`)
}

export const toMermaid = (analysis: Analysis): string => ["flowchart TD", ...draw(analysis, "n"), ""].join("\n")
