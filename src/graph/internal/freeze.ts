const thawed = (value: unknown): value is Record<string, unknown> => {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return false
  const prototype: unknown = Object.getPrototypeOf(value)
  return prototype === Object.prototype || prototype === Array.prototype || prototype === null
}

/**
 * Freezes plain objects and arrays in place, at any depth. It stops at whatever is already frozen, which ends cycles
 * and keeps the cost in proportion to what is new.
 */
export const freeze = <A>(value: A): A => {
  if (!thawed(value)) return value
  const open: Array<Record<string, unknown>> = [Object.freeze(value)]
  for (let next = open.pop(); next !== undefined; next = open.pop()) {
    for (const child of Array.isArray(next) ? next : Object.values(next)) {
      if (thawed(child)) open.push(Object.freeze(child))
    }
  }
  return value
}
