/**
 * Makes a user message of a client's text and files. A file is only ever the bytes that came with the request.
 */
import * as Prompt from "effect/ai/Prompt"
import * as Effect from "effect/Effect"
import * as Messages from "../../agent/Messages.ts"
import { InvalidInputError } from "../../graph/GraphError.ts"
import type { Attachment, AttachmentOptions, AttachmentType } from "../Wire.ts"

/** How a file of each type begins, with its bytes read as Latin-1. */
const SIGNATURES: Readonly<Record<AttachmentType, RegExp>> = {
  "image/png": /^\x89PNG\r\n/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8[79]a/,
  "image/webp": /^RIFF.{4}WEBP/s,
  // PDF readers skip a byte-order mark and blank lines, so such files are in use.
  "application/pdf": /^(\xef\xbb\xbf)?\s*%PDF-/
}

/** The characters of base64 that hold any signature. */
const SIGNATURE_LENGTH = 64
const LONGEST_NAME = 255
const DATA_URL = /^data:[^,]*;base64,/i
const NOT_BASE64 = /[^A-Za-z0-9+/]/

export interface AttachmentLimits {
  readonly types: ReadonlyArray<AttachmentType>
  readonly maxFiles: number
  readonly maxFileBytes: number
}

export const limitsOf = ({
  maxFileBytes = 5 * 2 ** 20,
  maxFiles = 4,
  types = Object.keys(SIGNATURES) as Array<AttachmentType>
}: AttachmentOptions): AttachmentLimits => ({ types, maxFiles, maxFileBytes })

/** The bytes that the most files of the largest size take in a body. */
export const bodyBytesOf = (limits: AttachmentLimits | undefined): number =>
  limits ? limits.maxFiles * Math.ceil(limits.maxFileBytes / 3) * 4 : 0

const refuse = (message: string) => Effect.fail(new InvalidInputError({ field: "attachments", message }))

const partOf = (
  { maxFileBytes, types }: AttachmentLimits,
  { data, fileName, mediaType }: Attachment,
  index: number
): Effect.Effect<Prompt.FilePart, InvalidInputError> => {
  const subject = `Attachment ${index + 1}`
  const type = types.find((one) => one === mediaType.toLowerCase())
  if (type === undefined) return refuse(`${subject} must have one of the types ${types.join(", ")}`)
  if (
    fileName !== undefined &&
    (fileName.length > LONGEST_NAME || !fileName.isWellFormed() || /\p{Cc}/u.test(fileName))
  )
    return refuse(`${subject} needs a name of at most ${LONGEST_NAME} characters, without control characters`)
  // The `base64` command and mail programs break their lines.
  const digits = data
    .replace(DATA_URL, "")
    .replace(/[\r\n]/g, "")
    .replace(/={1,2}$/, "")
  if (NOT_BASE64.test(digits) || digits.length % 4 === 1)
    return refuse(`${subject} must hold the file itself, as base64 or a data URL. No other URL is fetched`)
  if (Math.floor((digits.length * 3) / 4) > maxFileBytes) return refuse(`${subject} is over ${maxFileBytes} bytes`)
  if (!SIGNATURES[type].test(atob(digits.slice(0, SIGNATURE_LENGTH))))
    return refuse(`${subject} is not a file of the type ${type}`)
  const padded = digits.padEnd(Math.ceil(digits.length / 4) * 4, "=")
  return Effect.succeed(Prompt.makePart("file", { mediaType: type, data: padded, ...(fileName && { fileName }) }))
}

/** What a client has typed and attached. Without an `id`, the message gets one when it is stored. */
export interface Draft {
  readonly id?: string | undefined
  readonly text: string
  readonly attachments?: ReadonlyArray<Attachment> | undefined
}

export const userMessage = Effect.fnUntraced(function* (
  limits: AttachmentLimits | undefined,
  { attachments = [], id, text }: Draft
): Effect.fn.Return<Prompt.UserMessage, InvalidInputError> {
  if (attachments.length > (limits?.maxFiles ?? 0))
    return yield* refuse(limits ? `A message has at most ${limits.maxFiles} attachments` : "Attachments are not taken")
  const files = yield* Effect.forEach(attachments, (one, index) => partOf(limits!, one, index))
  // Providers refuse an empty text beside a file.
  const texts = text === "" && files.length > 0 ? [] : [Prompt.makePart("text", { text })]
  const message = Prompt.makeMessage("user", { content: [...texts, ...files] })
  return id === undefined ? message : Messages.withId(message, id)
})
