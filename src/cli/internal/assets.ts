/**
 * The page's files, read once. No path in a request ever reaches the file system.
 */
import * as Effect from "effect/Effect"
import * as HttpRouter from "effect/http/HttpRouter"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import * as Layer from "effect/Layer"
import { readFileSync } from "node:fs"
import { extname, join } from "node:path"

const FILES = [
  ["/", "index.html", "text/html"],
  ["/main.js", "main.js", "text/javascript"],
  ["/style.css", "style.css", "text/css"]
] as const

/** The build leaves the bundle in `dist`. A run from source makes its own, so it is never out of date. */
const reader = async (): Promise<(name: string) => string> => {
  if (extname(import.meta.filename) === ".js")
    return (name) => readFileSync(join(import.meta.dirname, "../page", name), "utf8")
  const files = await (await import("./bundle.ts")).bundle()
  return (name) => files.get(name)!
}

export const assets = () =>
  Layer.unwrap(
    Effect.map(Effect.promise(reader), (read) =>
      HttpRouter.addAll(
        FILES.map(([path, name, type]) =>
          HttpRouter.route("GET", path, HttpServerResponse.text(read(name), { contentType: `${type}; charset=utf-8` }))
        )
      )
    )
  )
