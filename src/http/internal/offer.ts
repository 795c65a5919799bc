/**
 * What a group offers beyond the routes that every group has.
 */
import * as Context from "effect/Context"
import type { Signal } from "../../graph/Task.ts"
import type { AgUiOptions, AttachmentOptions } from "../Wire.ts"
import { type AttachmentLimits, limitsOf } from "./attachments.ts"
import type { Route } from "./optIn.ts"

export interface Offered {
  readonly routes: ReadonlySet<Route>
  readonly signals: ReadonlyMap<string, Signal<unknown>>
  /** The keys of metadata that clients see, and those that they may set. */
  readonly shownKeys: ReadonlyArray<string>
  readonly writableKeys: ReadonlyArray<string>
  /** Absent if clients can attach nothing. */
  readonly attachments: AttachmentLimits | undefined
  readonly agUi: AgUiOptions
}

/** The annotation by which the handlers find what their group offers. */
export class Offer extends Context.Service<Offer, Offered>()("effect-stategraph/ThreadApi/Offer") {}

export const offerOf = (options: {
  readonly routes?: ReadonlyArray<Route> | undefined
  readonly signals?: ReadonlyArray<Signal<unknown>> | undefined
  readonly metadata?:
    | { readonly show?: ReadonlyArray<string> | undefined; readonly write?: ReadonlyArray<string> | undefined }
    | undefined
  readonly attachments?: AttachmentOptions | undefined
  readonly agUi?: AgUiOptions | undefined
}): Offered => {
  const { attachments, metadata: { show = [], write } = {}, signals } = options
  const routes = new Set(options.routes)
  if (signals) routes.add("signal")
  if (write) routes.add("metadata")
  return {
    routes,
    signals: new Map(signals?.map((signal) => [signal.name, signal])),
    shownKeys: [...show, ...(write ?? [])],
    writableKeys: write ?? [],
    attachments: attachments && limitsOf(attachments),
    agUi: options.agUi ?? {}
  }
}
