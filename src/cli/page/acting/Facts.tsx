import type { Json } from "effect/Schema"
import { isObject } from "../../form/field.ts"
import { Literal } from "../Value.tsx"

/** A question or a call's arguments: an object as its named values, and anything else as it is. */
export const Facts = ({ value }: { readonly value: Json }) =>
  isObject(value) ? (
    <div class="fields">
      {Object.entries(value).map(([name, part]) => (
        <div class="field fact" key={name}>
          <span>{name}</span>
          <Literal value={part} />
        </div>
      ))}
    </div>
  ) : (
    <Literal value={value} />
  )
