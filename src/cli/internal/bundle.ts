/**
 * Bundles the page. Only the build and a run from source load this module, so users never need esbuild or Preact.
 */
import { build } from "esbuild"
import { readFileSync } from "node:fs"
import { basename, join } from "node:path"

const SOURCE = join(import.meta.dirname, "../page")

/** Gives the text of each of the page's files, by name. */
export const bundle = async (): Promise<ReadonlyMap<string, string>> => {
  const licence = readFileSync(new URL("LICENSE", import.meta.resolve("preact/package.json")), "utf8")
  const { outputFiles } = await build({
    entryPoints: ["main.tsx", "style.css", "index.html"].map((name) => join(SOURCE, name)),
    loader: { ".html": "copy" },
    banner: { js: `/*! This file includes Preact.\n\n${licence}*/` },
    bundle: true,
    format: "esm",
    jsx: "automatic",
    jsxImportSource: "preact",
    minify: true,
    outdir: SOURCE,
    entryNames: "bundled/[name]",
    write: false
  })
  return new Map(outputFiles.map(({ path, text }) => [basename(path), text]))
}
