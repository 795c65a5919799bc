/**
 * The page's files, read once. No path in a request ever reaches the file system.
 */
import * as HttpRouter from "effect/http/HttpRouter"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import { readdirSync, readFileSync } from "node:fs"
import * as Module from "node:module"
import { extname, join } from "node:path"

/** Scripts are beside this file, compiled or not as it is. The package ships `src`, where the rest stays. */
const SCRIPTS = join(import.meta.dirname, "../page")
const SOURCE = join(import.meta.dirname, "../../../src/cli/page")

const file = (path: `/${string}`, type: string, text: string) =>
  HttpRouter.route("GET", path, HttpServerResponse.text(text, { contentType: `${type}; charset=utf-8` }))

const script = (name: string) => {
  const text = readFileSync(join(SCRIPTS, name), "utf8")
  const code = extname(name) === ".ts" ? Module.stripTypeScriptTypes(text) : text
  return file(name.startsWith("main.") ? "/main.js" : `/${name}`, "text/javascript", code)
}

export const assets = () =>
  HttpRouter.addAll([
    file("/", "text/html", readFileSync(join(SOURCE, "index.html"), "utf8")),
    file("/style.css", "text/css", readFileSync(join(SOURCE, "style.css"), "utf8")),
    ...readdirSync(SCRIPTS)
      .filter((name) => name.endsWith(extname(import.meta.filename)))
      .map(script)
  ])
