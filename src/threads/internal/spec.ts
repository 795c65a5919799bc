import type { Codec } from "../../graph/internal.ts"
import type { Key } from "../Store.ts"
import type { Versioned } from "./log/decode.ts"
import type { ErrorCodec } from "./log/ending.ts"

export const ThreadsTypeId = "~effect-stategraph/Thread"

/** A named graph, as its threads need it. */
export interface Spec extends Versioned {
  readonly name: string
  /** A hash of its nodes and edges. */
  readonly shape: string
  readonly context: Codec | undefined
  readonly errors: ErrorCodec
}

export const specOf = (threads: { readonly [ThreadsTypeId]: unknown }): Spec => threads[ThreadsTypeId] as Spec

export const keyOf = ({ name }: Spec, id: string): Key => ({ graph: name, id })
