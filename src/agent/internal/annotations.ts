/**
 * What the agent notes on messages and their parts. Providers read only their own key of `options`, so none of it is
 * sent, and it is stored wherever the history is.
 */
import type * as Prompt from "effect/ai/Prompt"
import * as Predicate from "effect/Predicate"

export const ANNOTATIONS_KEY = "stategraph"

/** These names are stored, so they cannot change. */
export interface Annotations {
  readonly id?: string
  /** On a message without an id: the one that its events had. It gets that one if it is free, and never replaces another. */
  readonly announcedAs?: string
  /** On a reply: its number among its author's replies since the user last wrote. */
  readonly turn?: number
  /** On a reply: the path and name of the node that asked for it, unless that is `model` in the top graph. */
  readonly by?: string
  /** On a reply: it is the extra one that `onTurnLimit` allowed. */
  readonly lastTurn?: true
  /** On a reply: its run was stopped while it was being streamed, and this is the text so far. */
  readonly cutShort?: true
  /** On a reply with signed reasoning: a hash of the tools and messages that it answered. */
  readonly prefix?: number
  /** On a reply: where its author's window stood. */
  readonly window?: unknown
  /** On a reply: the summary that was made for its prompt. */
  readonly summary?: unknown
  /** On a call that reads part of an earlier result: its answer. */
  readonly page?: { readonly isFailure: boolean; readonly result: unknown }
  /** On a user's message: the tools and the context that their client sent with it. */
  readonly fromClient?: unknown
  /** On a call: its tool is one of the client's. */
  readonly forClient?: true
  /** On a call: its arguments, which were not JSON. */
  readonly unparsable?: string
  /** On a call to a tool that was not on offer: the tools that were. */
  readonly offered?: ReadonlyArray<string>
  /** On a result: the model's call was at fault. */
  readonly invalid?: true
  /** On a result: a reviewer changed the arguments of its call. */
  readonly edited?: true
}

interface WithOptions {
  readonly options: Prompt.ProviderOptions
}

export const annotationsOf = ({ options }: WithOptions): Annotations =>
  Predicate.isObject(options[ANNOTATIONS_KEY]) ? (options[ANNOTATIONS_KEY] as Annotations) : {}

export const annotate = <A extends WithOptions>(value: A, annotations: Annotations): A =>
  Object.assign({}, value, {
    options: { ...value.options, [ANNOTATIONS_KEY]: { ...annotationsOf(value), ...annotations } }
  })

export const idOf = (message: Prompt.Message): string | undefined => {
  const { id } = annotationsOf(message)
  return typeof id === "string" ? id : undefined
}
