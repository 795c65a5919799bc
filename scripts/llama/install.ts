/** Installs llama.cpp from conda-forge. */
import { spawnSync } from "node:child_process"
import { existsSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { exclusively, SetUpError, TOOLS } from "./setUp.ts"

const BUILD = 9222

const prefix = join(TOOLS, "llama")
// Written last, so that an interrupted installation is not taken for a whole one.
const record = join(prefix, `installed-${BUILD}`)

const install = (): void => {
  if (existsSync(record)) return
  console.error(`Installing llama.cpp from conda-forge into ${prefix}`)
  rmSync(prefix, { recursive: true, force: true })
  const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"]
  const { error, status } = spawnSync("micromamba", [...args, `llama.cpp=${BUILD}=cpu_*`], { stdio: ["ignore", 2, 2] })
  if (status !== 0) {
    throw new SetUpError(
      `${error ? "Installing llama.cpp needs micromamba on the PATH" : "micromamba could not install llama.cpp"}. ` +
        "To use a llama.cpp of your own, set LLAMA_SERVER to its llama-server."
    )
  }
  writeFileSync(record, "")
}

/** The path of one of llama.cpp's programs: beside the server that LLAMA_SERVER names, or else installed here. */
export const llamaProgram = async (name: "llama-server" | "llama-quantize"): Promise<string> => {
  const own = process.env.LLAMA_SERVER
  if (own) return name === "llama-server" ? own : own.replace(/[^/]*$/, name)
  await exclusively("llama", install)
  return join(prefix, "bin", name)
}
