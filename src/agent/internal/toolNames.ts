/**
 * The tool names that providers accept, in declarations and in a history's calls.
 */
const LONGEST = 64

export const isToolName = (name: string): boolean => name.length <= LONGEST && /^[\w-]+$/.test(name)

/** The nearest accepted name that is not taken. */
export const toToolName = (wanted: string, isTaken: (name: string) => boolean): string => {
  const base = wanted.replaceAll(/[^\w-]+/g, "_") || "_"
  let name = base.slice(0, LONGEST)
  for (let count = 2; isTaken(name); count++) name = `${base.slice(0, LONGEST - `_${count}`.length)}_${count}`
  return name
}
