/** Downloads a file whose size and hash are known, going on from where an earlier attempt stopped. */
import { createHash } from "node:crypto"
import { createReadStream, createWriteStream, existsSync, renameSync, rmSync, statSync } from "node:fs"
import { basename } from "node:path"
import { pipeline } from "node:stream/promises"
import { DownloadError, SetUpError } from "./setUp.ts"

export interface Download {
  readonly url: string
  readonly bytes: number
  readonly sha256: string
}

const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0

/** For a large file, shows each percent on one line of a terminal, and each tenth on a line of its own in a log. */
const progress = (name: string, total: number) => {
  const { isTTY } = process.stderr
  const step = isTTY ? 1 : 10
  let shown = -1
  return (bytes: number): void => {
    const percent = Math.floor((100 * bytes) / total / step) * step
    if (percent === shown || total < 1e7) return
    shown = percent
    const line = `Downloading ${name}: ${percent}% of ${Math.round(total / 1e6)} MB`
    process.stderr.write(isTTY ? `\r${line}${percent === 100 ? "\n" : ""}` : `${line}\n`)
  }
}

/** The bytes of a response. Only the network's failures become a `DownloadError`; a full disk does not. */
async function* bodyOf(response: Response, url: string) {
  try {
    yield* response.body!
  } catch (cause) {
    throw new DownloadError(`The download of ${url} broke off. Run the command again to go on with it.`, { cause })
  }
}

const fetchRest = async ({ bytes, url }: Download, partial: string): Promise<void> => {
  const response = await fetch(url, {
    // A range counts bytes as they are sent, so they must not be compressed.
    headers: { range: `bytes=${sizeOf(partial)}-`, "accept-encoding": "identity" }
  }).catch((error: Error) => {
    const reason = error.cause instanceof Error ? error.cause.message : error.message
    throw new DownloadError(`Could not reach ${url}: ${reason}`)
  })
  if (!response.ok) {
    await response.body?.cancel()
    throw new DownloadError(`${url} answered with status ${response.status}`)
  }
  // A server may ignore the range and send the whole file.
  const resumed = response.status === 206
  let received = resumed ? sizeOf(partial) : 0
  const show = progress(basename(url), bytes)
  await pipeline(
    async function* () {
      for await (const chunk of bodyOf(response, url)) {
        show((received += chunk.length))
        yield chunk
      }
    },
    createWriteStream(partial, { flags: resumed ? "a" : "w", flush: true })
  )
}

/** `file` appears only once it is whole and has the right hash. */
export const download = async (source: Download, file: string): Promise<void> => {
  if (existsSync(file)) return
  const partial = `${file}.part`
  if (sizeOf(partial) < source.bytes) await fetchRest(source, partial)
  const hash = createHash("sha256")
  await pipeline(createReadStream(partial), hash)
  if (hash.digest("hex") !== source.sha256) {
    rmSync(partial)
    throw new SetUpError(`${source.url} did not have the expected SHA-256 hash, and was thrown away. Try again.`)
  }
  renameSync(partial, file)
}
