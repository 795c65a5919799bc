import { execFile, spawn } from "node:child_process"
import { once } from "node:events"
import { createInterface } from "node:readline"

const bin = ["--conditions=effect-stategraph-source", "--disable-warning=ExperimentalWarning", "src/cli/bin.ts"]

export const cli = (...args: Array<string>) =>
  new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) =>
    execFile(process.execPath, [...bin, ...args], { maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr })
    )
  )

/** Gives a running inspector. */
export const inspect = async (...args: Array<string>) => {
  const child = spawn(process.execPath, [...bin, "inspect", ...args], { stdio: ["ignore", "pipe", "inherit"] })
  const closed = once(child, "close")
  const stop = async () => {
    child.kill("SIGINT")
    await closed
  }
  for await (const line of createInterface(child.stdout)) {
    const url = /http:\/\/[\d.:]+\d/.exec(line)?.[0]
    if (url === undefined) continue
    child.stdout.resume()
    return { url, stop }
  }
  throw new Error("The inspector ended without an address")
}
