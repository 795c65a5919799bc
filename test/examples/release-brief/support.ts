import { NodeServices } from "@effect/platform-node"
import { Effect, Layer } from "effect"
import { TestModel } from "effect-stategraph/testing"
import { FetchHttpClient } from "effect/http"
import { cpSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { onTestFinished } from "vitest"
import * as App from "../../../examples/release-brief/app.ts"
import { answer, questionIn } from "../../../examples/release-brief/standIn.ts"
import { inputOf } from "./cases.ts"

export const Platform = Layer.merge(NodeServices.layer, FetchHttpClient.layer)

/** A scratch folder with a copy of a case's input. */
export const workspace = (name = "fixed-rounds") => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "brief-test-")))
  onTestFinished(() => rmSync(root, { recursive: true, force: true }))
  const inputDirectory = join(root, "input")
  cpSync(inputOf(name), inputDirectory, { recursive: true })
  return { root, inputDirectory, outputDirectory: join(root, "out") }
}

export const save = (directory, name, content) =>
  writeFileSync(
    join(directory, name),
    typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content)
  )

/** The stand-in, except where `reply` gives something. */
export const modelWith = (reply: (question, call: number) => any = () => undefined) =>
  TestModel.layer((prompt, call) => reply(questionIn(prompt), call) ?? answer(questionIn(prompt)), { strict: true })

export const provide = (directories, reply?) =>
  Effect.provide(Layer.provideMerge(Layer.merge(App.sandboxed(directories), modelWith(reply)), Platform))

export const succeeds = (directories, task, reply?): Promise<any> =>
  Effect.runPromise(provide(directories, reply)(task))

export const fails = (directories, task, reply?) => succeeds(directories, Effect.flip(task), reply)
