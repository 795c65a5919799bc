/**
 * A file in a message. One that the store holds is shown or saved from there, and a URL is only named, never loaded.
 */
import type { Json, JsonObject } from "effect/Schema"
import { isObject } from "../form/field.ts"
import { Literal } from "./Value.tsx"
import * as words from "./words.ts"

const IMAGES = new Set(["image/png", "image/jpeg", "image/gif", "image/webp", "image/avif"])

const base64Of = (data: Json): string | undefined => {
  const text = isObject(data) ? data.base64 : data
  const bare = typeof text === "string" ? text.replace(/^data:[^,]*;base64,/, "") : undefined
  return bare === undefined || /[^A-Za-z\d+/=]/.test(bare) ? undefined : bare
}

export const Attachment = ({ part: { data, fileName, mediaType } }: { readonly part: JsonObject }) => {
  const name = typeof fileName === "string" ? fileName : "attachment"
  const type = typeof mediaType === "string" ? mediaType : ""
  const base64 = base64Of(data)
  return (
    <div class="attachment">
      <p>
        {base64 === undefined ? (
          <bdi>{name}</bdi>
        ) : (
          <a download={name} href={`data:application/octet-stream;base64,${base64}`} dir="auto">
            {name}
          </a>
        )}{" "}
        <span class="label">
          {type}
          {base64 !== undefined && `, ${words.count(Math.floor((base64.replaceAll("=", "").length * 3) / 4), "byte")}`}
        </span>
      </p>
      {base64 === undefined ? (
        <Literal value={isObject(data) ? (data.href ?? data) : data} />
      ) : (
        IMAGES.has(type) && <img alt={name} src={`data:${type};base64,${base64}`} />
      )}
    </div>
  )
}
