/** Where a run begins. */
export const START = "__start__"

/** Where a branch ends. */
export const END = "__end__"
