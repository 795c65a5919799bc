/**
 * What the agent notes on messages and their parts. Providers read only their own key of `options`, so none of it is
 * sent, and it is stored wherever the history is.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Predicate from "effect/Predicate"

export const KEY = "stategraph"

export interface Marks {
  readonly id?: string
  /** On a reply: its number among the model's turns since the user last wrote. */
  readonly turn?: number
  /** On a reply: it is the extra one that the turn limit allowed. */
  readonly lastTurn?: true
  /** On a reply with signed reasoning: a hash of the tools and messages that it answered. */
  readonly prefix?: number
  /** On a call: its arguments, which were not JSON. */
  readonly unparsable?: string
  /** On a result: the model's call was at fault. */
  readonly invalid?: true
}

interface Marked {
  readonly options: Prompt.ProviderOptions
}

export const marksOf = ({ options }: Marked): Marks => (Predicate.isObject(options[KEY]) ? (options[KEY] as Marks) : {})

export const mark = <A extends Marked>(value: A, marks: Marks): A =>
  Object.assign({}, value, { options: { ...value.options, [KEY]: { ...marksOf(value), ...marks } } })
