/**
 * Stored JSON for people. Texts stand as they were written, and anything long comes in parts.
 */
import type { Json } from "effect/Schema"
import { useState } from "preact/hooks"
import * as words from "./words.ts"

const MAX_CHARACTERS = 4000
const MAX_FIELDS = 50
const MAX_DEPTH = 8
const ONE_LINE = 56

/** As JSON, such a text would show its escapes, or would run the wrong way and take the punctuation with it. */
const UNFIT_FOR_JSON = /[\\\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\p{Bidi_Control}]/u

const Text = ({ isCode, text }: { readonly text: string; readonly isCode: boolean }) => {
  const [isWhole, setWhole] = useState(false)
  const hidden = isWhole ? 0 : text.length - MAX_CHARACTERS
  const Tag = isCode ? "pre" : "p"
  return (
    <Tag class="text" dir={isCode ? "ltr" : "auto"}>
      {hidden > 0 ? text.slice(0, MAX_CHARACTERS) : text}
      {hidden > 0 && (
        <button class="link" onClick={() => setWhole(true)}>
          Show {words.count(hidden, "more character")}
        </button>
      )}
    </Tag>
  )
}

const Fields = ({ depth, value }: { readonly value: object; readonly depth: number }) => {
  const [count, setCount] = useState(MAX_FIELDS)
  const fields: ReadonlyArray<[string, Json]> = Object.entries(value)
  return (
    <dl>
      {fields.slice(0, count).map(([name, field]) => (
        <>
          <dt dir="auto">{name}</dt>
          <dd>
            <Literal value={field} depth={depth + 1} />
          </dd>
        </>
      ))}
      {fields.length > count && (
        <button class="link" onClick={() => setCount(2 * count)}>
          Show more ({words.number(fields.length - count)})
        </button>
      )}
    </dl>
  )
}

export const Literal = ({ depth = 0, value }: { readonly value: Json | undefined; readonly depth?: number }) => {
  if (typeof value === "string" && value !== "") return <Text text={value} isCode={false} />
  const json = JSON.stringify(value, null, 2) ?? ""
  if (typeof value === "object" && value !== null && depth < MAX_DEPTH && UNFIT_FOR_JSON.test(json))
    return <Fields value={value} depth={depth} />
  const line = json.length < 4 * ONE_LINE ? json.replace(/\n */g, " ") : json
  return <Text text={line.length <= ONE_LINE ? line : json} isCode />
}
