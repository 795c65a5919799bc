/**
 * How far a thread may run after an action.
 */
import { read } from "../../form/draft.ts"
import { fieldOf } from "../../form/field.ts"
import { stepLimit, useShared } from "./shared.ts"

const LIMIT = fieldOf({ type: "integer", minimum: 1, maximum: Number.MAX_SAFE_INTEGER })

export const BAD_LIMIT = `"Run at most" needs a whole number, at least 1. Nothing was done`

export const recursionLimit = (): number | undefined => {
  const reading = read(LIMIT, { text: stepLimit.get() })
  return "value" in reading ? Number(reading.value) : undefined
}

export const StepLimit = () => (
  <label class="step-limit label">
    Run at most{" "}
    <input
      inputMode="numeric"
      value={useShared(stepLimit)}
      aria-invalid={recursionLimit() === undefined}
      onInput={(event) => stepLimit.set(event.currentTarget.value)}
    />{" "}
    supersteps
  </label>
)
