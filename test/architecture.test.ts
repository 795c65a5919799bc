// The rules of docs/architecture.md that the linter cannot state.
import { globSync, readFileSync } from "node:fs"
import { expect, it } from "vitest"

const matching = (files, pattern) => globSync(files).filter((file) => pattern.test(readFileSync(file, "utf8")))

it("uses Effect's unsafe and internal API in one file", () => {
  expect(
    matching("src/**/*.{ts,tsx}", /\wUnsafe\b|onExitPrimitive|Effect\.withFiber|\.addObserver|effect\/internal/)
  ).toEqual(["src/unsafe.ts"])
})

it("imports down the layers of threads, and never up", () => {
  const layers = ["scheduler", "operations", "turn", "read", "log"]
  for (const [index, layer] of layers.entries()) {
    const importing = (other) => matching(`src/threads/internal/${layer}/*.ts`, new RegExp(`from "\\.\\./${other}/`))
    expect(layers.slice(0, index).flatMap(importing)).toEqual([])
    if (index < layers.length - 1) expect(importing(layers[index + 1])).not.toEqual([])
  }
})
