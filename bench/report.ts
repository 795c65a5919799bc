/** The results as Markdown, ready for docs/benchmarks.md. */
import { readFileSync } from "node:fs"
import { availableParallelism, cpus, loadavg, totalmem } from "node:os"
import type { Figures, Suite, Survey } from "./suite.ts"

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

/** A survey's figures, and its targets. */
export const survey = ({ targets, title }: Survey, figures: Readonly<Record<string, number>>): string => {
  const values = Object.entries(figures).map(([name, value]) => [name, number.format(value)])
  const verdicts = targets && Object.entries(targets(figures)).map(([name, met]) => [name, met ? "met" : "MISSED"])
  return [
    `### ${title}`,
    table(["Figure", "Value"], values),
    ...(verdicts ? [table(["Target", "Result"], verdicts)] : [])
  ].join("\n\n")
}

/** A suite's figures, and its ratios beside their targets. */
export const results = (suite: Suite, samples: ReadonlyMap<string, ReadonlyArray<Figures>>): string => {
  const mainOf = (subject: string) => samples.get(subject)!.map(({ figure }) => figure)
  const besideOf = (subject: string, name: string) => median(samples.get(subject)!.map(({ beside }) => beside[name]))
  const columns = Object.keys([...samples.values()][0][0].beside)
  const figures = [...samples.keys()].map((subject) => [
    subject,
    number.format(median(mainOf(subject))),
    `${number.format(Math.min(...mainOf(subject)))} to ${number.format(Math.max(...mainOf(subject)))}`,
    ...columns.map((name) => number.format(besideOf(subject, name)))
  ])
  const verdict = (value: number, atMost: number | undefined, print: (value: number) => string) => [
    print(value),
    ...(atMost === undefined ? ["none", ""] : [`≤ ${print(atMost)}`, value <= atMost ? "met" : "MISSED"])
  ]
  const ratios = suite.ratios.map(({ of, to, atMost }) => [
    of,
    to,
    ...verdict(median(mainOf(of)) / median(mainOf(to)), atMost, fraction)
  ])
  const limits = suite.limits?.map(({ of, figure, atMost }) => [
    of,
    figure,
    ...verdict(besideOf(of, figure), atMost, (value) => number.format(value))
  ])
  return [
    `### ${suite.title}`,
    table(["Subject", `Median, ${suite.unit}`, "Range", ...columns], figures),
    table(["Subject", "Against", "Ratio", "Target", "Result"], ratios),
    ...(limits ? [table(["Subject", "Figure", "Value", "Target", "Result"], limits)] : [])
  ].join("\n\n")
}
