/**
 * The values that the listed threads must have in their metadata.
 */
import { useState } from "preact/hooks"
import type { Address } from "./address.ts"
import { Problem } from "./Problem.tsx"

const PREFIX = "where."

export const whereIn = (address: Address): Readonly<Record<string, string>> =>
  Object.fromEntries(
    Object.entries(address).flatMap(([name, value]) =>
      name.startsWith(PREFIX) ? [[name.slice(PREFIX.length), value]] : []
    )
  )

interface Props {
  readonly where: Readonly<Record<string, string>>
  readonly filter: (change: Address) => void
}

export const MetadataFilter = ({ filter, where }: Props) => {
  const [{ problem, text }, setDraft] = useState<{ text: string; problem?: string }>({ text: "" })
  const add = () => {
    const [, key, value] = /^([^=]+)=(.*)$/.exec(text) ?? []
    if (key === undefined) return setDraft({ text, problem: "Write a key and its value, such as owner=ada" })
    filter({ [PREFIX + key.trim()]: value.trim() })
    setDraft({ text: "" })
  }
  return (
    <>
      <input
        aria-label="Filter by metadata"
        placeholder="Metadata: key=value ⏎"
        value={text}
        onInput={(event) => setDraft({ text: event.currentTarget.value })}
        onKeyDown={({ key }) => key === "Enter" && add()}
      />
      <Problem text={problem} />
      {Object.keys(where).length > 0 && (
        <div class="row">
          {Object.entries(where).map(([key, value]) => (
            <button
              key={key}
              class="chip"
              title="Remove this filter"
              onClick={() => filter({ [PREFIX + key]: undefined })}
            >
              {key}=<bdi>{value}</bdi> ✕
            </button>
          ))}
        </div>
      )}
    </>
  )
}
