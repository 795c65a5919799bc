/** The results as Markdown, ready for docs/benchmarks.md. */
import { readFileSync } from "node:fs"
import { availableParallelism, cpus, loadavg, totalmem } from "node:os"
import type { Suite } from "./suite.ts"

const number = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 })

const fraction = (ratio: number) => (ratio <= 0.5 ? `1/${number.format(1 / ratio)}` : number.format(ratio))

const median = (figures: ReadonlyArray<number>) => figures.toSorted((a, b) => a - b)[figures.length >> 1]

const table = (head: ReadonlyArray<string>, rows: ReadonlyArray<ReadonlyArray<string>>) =>
  [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n")

const manifest = (path: string) => JSON.parse(readFileSync(new URL(path, import.meta.url), "utf8"))

/** The hardware and versions that the figures belong to. */
export const machine = (): string => {
  const versions = {
    effect: manifest("../package.json").devDependencies.effect,
    ...manifest("package.json").dependencies
  }
  const packages = Object.entries<string>(versions).map(([name, version]) => `\`${name}\` ${version}`)
  return (
    `${cpus()[0].model}, ${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GB, ` +
    `${process.platform} ${process.arch}, load average ${loadavg()[0].toFixed(1)} at the start. ` +
    `Node ${process.versions.node}, ${packages.join(", ")}.`
  )
}

/** A survey's figures. */
export const survey = (title: string, figures: Readonly<Record<string, number>>): string =>
  `### ${title}\n\n${table(
    ["Figure", "Value"],
    Object.entries(figures).map(([name, value]) => [name, number.format(value)])
  )}`

/** A suite's figures, and its ratios beside their targets. */
export const results = (suite: Suite, samples: ReadonlyMap<string, ReadonlyArray<number>>): string => {
  const figures = [...samples].map(([name, all]) => [
    name,
    number.format(median(all)),
    `${number.format(Math.min(...all))} to ${number.format(Math.max(...all))}`
  ])
  const ratios = suite.ratios.map(({ of, to, atMost }) => {
    const ratio = median(samples.get(of)!) / median(samples.get(to)!)
    const verdict = atMost === undefined ? ["none", ""] : [`≤ ${fraction(atMost)}`, ratio <= atMost ? "met" : "MISSED"]
    return [of, to, fraction(ratio), ...verdict]
  })
  return [
    `### ${suite.title}`,
    table(["Subject", `Median, ${suite.unit}`, "Range"], figures),
    table(["Subject", "Against", "Ratio", "Target", "Result"], ratios)
  ].join("\n\n")
}
