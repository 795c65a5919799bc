import * as Hex from "effect/encoding/Hex"

export const CheckpointTypeId = "~effect-stategraph/Checkpoint"
export const CommandTypeId = "~effect-stategraph/Command"
export const GraphTypeId = "~effect-stategraph/StateGraph"
export const SendTypeId = "~effect-stategraph/Send"

/** One segment of an id. Ids end up in headers and URLs, and a name must not pass for a separator. */
export const segment = (name: string): string => encodeURIComponent(name.toWellFormed())

/** `crypto.randomUUID` is missing on a page served over plain HTTP. */
export const randomId = (): string => Hex.encode(crypto.getRandomValues(new Uint8Array(16)))
