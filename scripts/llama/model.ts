/** The small trained model that the examples and checks run on: downloaded, converted and served on demand. */
import { spawnSync } from "node:child_process"
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs"
import { dirname, join } from "node:path"
import { download } from "./download.ts"
import { convert } from "./granite.ts"
import { llamaProgram } from "./install.ts"
import { type Server, type ServerOptions, startServer } from "./server.ts"
import { exclusively, SetUpError, TOOLS } from "./setUp.ts"

export const MODEL = "ibm-granite/granite-4.0-350m"
const REVISION = "bd8a1497065c0d6ba1ef19af6b0d2b14bacf71c2"

const FILES = {
  "config.json": { bytes: 1764, sha256: "089690e22b9eafadcdd385afa5b6f3ea2446674ff5398c71df23be059d7c795d" },
  "chat_template.jinja": { bytes: 6418, sha256: "9524df67b77a7b25a2dfee898f75b316a157eb9d855b51e32aeac79d7c8a83ce" },
  "tokenizer.json": { bytes: 7153421, sha256: "e2bad66439538cb4d5a7580680932432ed9ece9d3b8577e675512bdf11599253" },
  "model.safetensors": { bytes: 704786224, sha256: "21bc1ccaf0eb6a8a503addd93cb7422df71129de0a641a5525e4a665813b6dfc" }
}

const folder = join(TOOLS, "models", `granite-4.0-350m-${REVISION.slice(0, 7)}`)
// Raise the number when the conversion changes, so that an older file is not used.
const file = `${folder}-q8_0.1.gguf`

const setUp = async (): Promise<void> => {
  if (existsSync(file)) return
  const quantize = await llamaProgram("llama-quantize")
  console.error(`Setting up ${MODEL} (Apache 2.0) in ${dirname(file)}`)
  mkdirSync(folder, { recursive: true })
  const hub = (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/$/, "")
  for (const [name, expected] of Object.entries(FILES))
    await download({ url: `${hub}/${MODEL}/resolve/${REVISION}/${name}`, ...expected }, join(folder, name))

  console.error("Converting the weights for llama.cpp")
  const [exact, quantized] = [join(folder, "bf16.gguf"), join(folder, "q8_0.gguf")]
  convert(folder, exact)
  const { error, status, stderr } = spawnSync(quantize, [exact, quantized, "Q8_0"], { encoding: "utf8" })
  if (status !== 0) throw new SetUpError(`${quantize} failed:\n${error?.message ?? stderr.slice(-2000)}`)
  renameSync(quantized, file)
  rmSync(folder, { recursive: true })
}

export interface LocalModel extends Server {
  /** The environment variables that point the examples at it. */
  readonly env: Readonly<Record<"MODEL_URL" | "MODEL_NAME" | "MODEL_API_KEY" | "MODEL_JSON_SCHEMA", string>>
}

/** Sets up whatever is missing, and serves the model. A request that names no temperature gets the likeliest tokens. */
export const startLocalModel = async (options: ServerOptions = {}): Promise<LocalModel> => {
  await exclusively("models", setUp)
  const flags = ["--alias", MODEL, "--temp", "0", "--n-predict", "512", ...(options.flags ?? [])]
  const server = await startServer(file, { ...options, flags })
  return { ...server, env: { MODEL_URL: server.url, MODEL_NAME: MODEL, MODEL_API_KEY: "", MODEL_JSON_SCHEMA: "true" } }
}
